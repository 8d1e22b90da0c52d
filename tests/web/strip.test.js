// What the strip shows, and how it behaves on the page.
import assert from 'node:assert/strict'
import { describeWeb, test } from '../support/browser.js'
import { Staged } from '../support/browser-staged.js'
import { A_WHILE, AN_HOUR, longThrottle, throttle } from '../support/cues.js'
import { API_KEY } from '../support/overlay.js'

const SECOND = 1000
const MINUTE = 60 * SECOND

/** The time that a countdown stands for. */
function leftIn(text) {
  const [, h = 0, m = 0, s] = /(?:(\d+)h )?(?:(\d+)m )?(\d+)s/.exec(text)
  return (h * 3600 + m * 60 + Number(s)) * SECOND
}

describeWeb('the status strip', {}, web => {
  async function wait(cue = throttle(A_WHILE), chat = web.chat) {
    const model = await web.task({ script: [cue] }, chat)
    await chat.strip.waitFor()
    return model
  }
  const focused = () => web.chat.page.evaluate(() => document.activeElement.textContent)

  test('names each cause in plain words, and the reset only when the next try is a check before it', async () => {
    await wait(longThrottle(3 * AN_HOUR, { message: 'You have reached your 5-hour usage limit.' }))
    await web.chat.stripShows(/Usage limit reached.*Next try at .*in (19m|20m) \d+sLimit resets at .*\d:\d\d/)
    await wait(throttle(A_WHILE, { status: 529, message: 'Overloaded' }))
    await web.chat.stripShows('Provider overloaded')
    assert.doesNotMatch(await web.chat.strip.textContent(), /resets/)
  })

  test('names an outage as what it is', async () => {
    await wait(throttle(A_WHILE, { status: 502, message: 'Bad Gateway' }))
    await web.chat.stripShows(/^Server error 502/)
  })

  test('shows the provider’s message on a click, as text and without the key', async () => {
    const html = "<img src='x' onerror='document.title = 1'><b>slow down</b>"
    await wait(throttle(A_WHILE, { message: `Rate limit reached for ${API_KEY} ${html}` }))
    const { strip } = web.chat
    assert.doesNotMatch(await strip.textContent(), /slow down/)
    await web.chat.button('Details').click()
    await web.chat.stripShows(`Rate limit reached for [redacted] ${html}`)
    assert.equal(await strip.locator('img, b').count(), 0)
    assert.ok(!JSON.stringify(await web.chat.status()).includes(API_KEY))
  })

  test('works by keyboard, and hands the focus back to the composer', async () => {
    await wait()
    const { keyboard } = web.chat.page
    await web.chat.composer.focus()
    for (const name of ['Stop', 'Retry now', 'Details']) {
      await keyboard.press('Shift+Tab')
      assert.equal(await focused(), name)
    }
    await keyboard.press('Space')
    await web.chat.strip.getByRole('button', { expanded: true }).waitFor()
    await keyboard.press('Tab')
    await keyboard.press('Enter')
    await web.chat.shows('Done.')
    await web.chat.stripGone()
    await web.chat.composer.and(web.chat.page.locator(':focus')).waitFor()
  })

  test('fits a phone’s width, with a long message open', async t => {
    await wait(longThrottle(3 * AN_HOUR, { message: `Rate limit reached ${'-'.repeat(2000)}` }))
    const { page, strip } = web.chat
    const wide = page.viewportSize()
    t.after(() => page.setViewportSize(wide))
    await page.setViewportSize({ width: 360, height: 640 })
    await web.chat.button('Details').click()
    await strip.getByRole('blockquote').waitFor()
    const spilling = await strip.evaluate(card =>
      [card, ...card.querySelectorAll('*')]
        .filter(part => {
          const { left, right } = part.getBoundingClientRect()
          return (
            left < card.getBoundingClientRect().left || right > innerWidth || part.scrollWidth > part.clientWidth + 1
          )
        })
        .map(part => part.outerHTML),
    )
    assert.deepEqual(spilling, [])
  })

  test('follows the UI’s language at once', async t => {
    await wait(longThrottle(3 * AN_HOUR))
    await web.chat.switchLanguage('English', '中文')
    t.after(() => web.chat.switchLanguage('中文', 'English'))
    await web.chat.stripShows(
      /本时段用量已达上限.*将于 .*\d:\d\d:\d\d 重试还剩 \d+ 分 \d+ 秒限额将于 .*\d:\d\d 重置1 个智能体在等待详情立即重试停止/,
    )
  })

  test('counts down to the host’s time in the browser’s zone, through a reload and with a wrong clock', async t => {
    const skew = -47 * MINUTE
    const timeZone = 'Asia/Kathmandu'
    const prepare = page => page.clock.setSystemTime(Date.now() + skew)
    const chat = await web.open({ timezoneId: timeZone, locale: 'en-GB', prepare })
    t.after(() => chat.page.close())
    await wait(throttle(A_WHILE), chat)
    const { nextTry } = (await chat.status()).shown

    /** The browser's clock will read the time shown when the host's reads `nextTry`. Returns the countdown. */
    async function assertTrue() {
      const timer = chat.strip.getByRole('timer')
      const shownAt = new Date(await chat.strip.locator('time').getAttribute('datetime'))
      assert.equal(Math.round((shownAt - nextTry) / MINUTE), skew / MINUTE)
      await chat.stripShows(shownAt.toLocaleString('en-GB', { timeZone, hour: 'numeric', minute: '2-digit' }))
      return leftIn(await timer.textContent())
    }
    const first = await assertTrue()
    await chat.strip
      .getByRole('timer')
      .filter({ hasText: /4m (3[0-7]|[12]?\d)s/ })
      .waitFor()
    const beforeReload = await assertTrue()
    await chat.page.reload()
    const afterReload = await assertTrue()
    assert.ok(
      afterReload <= beforeReload && beforeReload <= first && afterReload < A_WHILE * SECOND,
      `${afterReload} ms`,
    )
  })

  let staging
  const stage = () => (staging ??= Staged.open(web))

  test('does not flicker for a short wait or between retries, and is announced once', async () => {
    const staged = await stage()
    const { chat } = staged
    await chat.page.locator('.rideout-spoken').evaluate(spoken => {
      globalThis.heard = []
      new MutationObserver(() => globalThis.heard.push(spoken.textContent)).observe(spoken, {
        childList: true,
        characterData: true,
        subtree: true,
      })
    })
    await staged.setHidden(true)
    await staged.waitFor(900)
    assert.equal(await staged.setHidden(false), 1)
    assert.equal(await chat.strip.count(), 0)

    await staged.waitFor(MINUTE)
    await staged.pass(10)
    await chat.stripShows(/in 50s.*2 agents waiting/)
    await staged.endWait()
    await staged.pass(2)
    await chat.stripShows('Trying now…')
    await staged.waitFor(2 * MINUTE)
    await staged.pass(2)
    await chat.stripShows('in 1m 58s')
    await staged.endWait()
    await staged.pass(5)
    await chat.stripGone()

    const [announced, ...later] = await chat.page.evaluate(() => globalThis.heard)
    assert.match(announced, /^Rate limit reached: staged\. Next try at /)
    assert.deepEqual(later, [''])
  })

  test('polls slowly while idle, not at all in a hidden tab, and at once on its return', async () => {
    const staged = await stage()
    await staged.setHidden(true)
    assert.equal(await staged.pass(60), 0)
    assert.equal(await staged.setHidden(false), 1)
    assert.equal(await staged.pass(14), 3)
  })
})
