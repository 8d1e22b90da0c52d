// node tests/web/screenshots.js [FOLDER]: takes the README's pictures of the strip. With a folder, saves whole pages
// there instead, for each host, language, theme and width.
import { join } from 'node:path'
import { HOSTS } from '../../scripts/hosts.js'
import { ROOT } from '../../scripts/lib/run.js'
import { Web } from '../support/browser.js'
import { throttle } from '../support/cues.js'
import { DEEPSEEK, MODELS } from '../support/overlay.js'

const [folder] = process.argv.slice(2)
const MODEL = 'deepseek-v4-pro'
const WIDE = { width: 1200, height: 560 }
const NARROW = { width: 380, height: 560 }
const MARGIN = 14

async function saveCropped({ page, strip }, file) {
  const card = await strip.boundingBox()
  const composer = await page.locator('[data-composer-card]').boundingBox()
  const [x, y] = [composer.x - MARGIN, card.y - MARGIN]
  const clip = { x, y, width: composer.width + 2 * MARGIN, height: composer.y + composer.height + MARGIN / 2 - y }
  await page.screenshot({ clip, path: join(ROOT, 'docs', 'img', file) })
}

async function saveVariants({ page, strip }, name) {
  for (const [colorScheme, size] of [
    ['light', WIDE],
    ['dark', WIDE],
    ['dark', NARROW],
    ['light', NARROW],
  ]) {
    await page.emulateMedia({ colorScheme })
    await page.setViewportSize(size)
    await strip.locator('[aria-expanded]').click()
    await page.screenshot({ animations: 'disabled', path: join(folder, `${name}-${colorScheme}-${size.width}.png`) })
  }
  await page.setViewportSize(WIDE)
}

// The routes list these models, and the composer names only one that is listed.
MODELS.push(MODEL)
const hosts = HOSTS.filter(({ skip }) => !skip)
for (const host of folder ? hosts : hosts.slice(-1)) {
  const web = new Web(host)
  try {
    await web.start({ route: DEEPSEEK, model: MODEL })
    const message = 'Rate limit reached: 60 requests per minute. Please try again later.'
    await web.provider.play(MODEL, { script: [throttle(270, { message })] })
    const chat = await web.open({ viewport: WIDE, deviceScaleFactor: folder ? 1 : 2 })
    await chat.begin()
    await chat.strip.waitFor()
    await (folder ? saveVariants(chat, `${host.line}-en`) : saveCropped(chat, 'strip.png'))
    await chat.switchLanguage('English', '中文')
    await (folder ? saveVariants(chat, `${host.line}-zh`) : saveCropped(chat, 'strip.zh.png'))
  } finally {
    await web.stop()
  }
}
