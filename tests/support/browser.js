// A real host's web UI in real Chromium. browser-chat.js works its pages.
import { existsSync, writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { after, before, describe, it } from 'node:test'
import { fileURLToPath } from 'node:url'
import { chromium } from 'playwright-core'
import { HOSTS } from '../../scripts/hosts.js'
import { Chat } from './browser-chat.js'
import { Home } from './home.js'
import { MODELS, OPENAI } from './overlay.js'
import { startProvider } from './provider.js'

const SETTING = 'DSH_RIDEOUT_CHROMIUM'
const PROGRAMS = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable', 'chrome.exe', 'msedge.exe']
const NO_CHROMIUM = `no Chromium or Chrome on PATH: install one, or set ${SETTING} to its executable`
const LOOPBACK_ONLY = '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'
/** Only a failing test waits this long. */
const TIMEOUT_MS = 60_000

function findChromium() {
  const folders = process.env.PATH.split(delimiter)
  return process.env[SETTING] || PROGRAMS.flatMap(name => folders.map(folder => join(folder, name))).find(existsSync)
}

export class Web {
  #models = [...MODELS]
  #modelFile

  constructor(host) {
    this.host = host
  }

  /** Boots the host with the plugin and its `config`. Conversations begin on `route` and `model`. */
  async start({ config, route = OPENAI, model = MODELS[0] } = {}) {
    const executablePath = findChromium()
    if (!executablePath) throw new Error(NO_CHROMIUM)
    this.provider = await startProvider()
    this.home = new Home(this.host, this.provider, { profile: 'web' })
    await this.home.addPlugin()
    if (config) this.home.configure(config)
    this.#modelFile = join(this.home.folder, 'model')
    writeFileSync(this.#modelFile, model)
    const helper = new URL('browser-plugin.js', import.meta.url).href
    const preload = fileURLToPath(new URL('browser-preload.cjs', import.meta.url))
    const child = this.home.start(['--no-open', '--port', '0'], {
      env: this.host.line === '0.2' ? { NODE_OPTIONS: `--require ${JSON.stringify(preload)}` } : {},
      rows: [
        { id: 'ui-plugin-manager', config: { registryProbeEnabled: false } },
        { insert: [{ id: 'test-browser', name: helper, config: { route, modelFile: this.#modelFile } }] },
      ],
    })
    this.browser = await chromium.launch({ executablePath, args: [LOOPBACK_ONLY] })
    this.url = (await child.until(() => /dsh web: (http\S+)\s/.exec(child.stdout)))[1]
    this.chat = await this.open()
    await this.chat.button('Continue').click()
  }

  /** Opens the UI in a browser profile of its own. `prepare` gets the page before it loads. */
  async open({ prepare, ...options } = {}) {
    // The host's shimmer would keep a core busy.
    const defaults = { locale: 'en-US', viewport: { width: 1200, height: 700 }, reducedMotion: 'reduce' }
    const page = await this.browser.newPage({ ...defaults, ...options })
    page.setDefaultTimeout(TIMEOUT_MS)
    const chat = new Chat(page)
    await prepare?.(page)
    await page.goto(this.url)
    return chat
  }

  /** A model that nothing has used yet, playing this scenario. */
  async model(scenario = {}) {
    const model = this.#models.shift()
    await this.provider.play(model, scenario)
    return model
  }

  /** Begins a conversation with a model of its own, and returns that model. */
  async task(scenario, chat = this.chat) {
    const model = await this.model(scenario)
    await this.begin(model, chat)
    return model
  }

  /** Begins a conversation with this model. */
  begin(model, chat = this.chat) {
    writeFileSync(this.#modelFile, model)
    return chat.begin()
  }

  async stop() {
    await this.browser?.close()
    await this.home?.dispose()
    await this.provider?.stop()
  }
}

/** Declares tests for each host, which is booted once. Without Chromium they are skipped, except in CI on Linux. */
export function describeWeb(title, options, declare) {
  const required = process.env.CI === 'true' && process.platform === 'linux'
  for (const host of HOSTS) {
    describe(`${title}, on ${host.name}`, { skip: host.skip || (!required && !findChromium() && NO_CHROMIUM) }, () => {
      const web = new Web(host)
      before(() => web.start(options))
      after(() => web.stop())
      declare(web)
    })
  }
}

/** Declares a test that cannot hang its file, as a wait for a request that never comes would. */
export function test(name, body) {
  it(name, { timeout: 2 * TIMEOUT_MS }, body)
}
