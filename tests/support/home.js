// A throwaway DSH home, whose hosts talk to the loopback provider only.
import { mkdirSync, mkdtempSync, realpathSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { delimiter, dirname, join } from 'node:path'
import { hostModules } from '../../scripts/hosts.js'
import { ROOT } from '../../scripts/lib/run.js'
import { API_KEY, loopbackRows } from './overlay.js'
import { Child } from './process.js'

/** @typedef {import('./overlay.js').Routing & { rows?: object[], env?: NodeJS.ProcessEnv }} Boot */

export const PACKAGE = 'dsh-rideout'
export const ROW = 'model-auto-retry'
export const OMP_ROW = 'omp-rate-limit-retry'

/** The developer's own keys, DSH settings and proxies, which a test must not use. */
const PRIVATE_VARIABLE = /^(DSH_(?!RIDEOUT_)|DEEPSEEK_|ANTHROPIC_|OPENAI_|NODE_TEST_|PATH$)|_API_KEY$/i

export class Home {
  /** @type {Child[]} */
  #children = []
  #overlays = 0

  /**
   * The plugin is not installed yet.
   * @param {import('../../scripts/hosts.js').Host} host
   * @param {import('./provider.js').Provider} provider
   */
  constructor(host, provider, { profile = 'headless' } = {}) {
    this.host = host
    this.provider = provider
    this.profile = profile
    this.folder = realpathSync(mkdtempSync(join(tmpdir(), 'dsh-rideout-')))
    this.workspace = join(this.folder, 'workspace')
    this.profileFolder = join(this.folder, 'home', 'profiles', profile)
    mkdirSync(this.workspace)
    this.env = {
      ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !PRIVATE_VARIABLE.test(name))),
      // `dsh plugin` runs the first pnpm on PATH.
      PATH: [dirname(process.execPath), join(hostModules(), '.bin'), process.env.PATH].join(delimiter),
      DSH_HOME: join(this.folder, 'home'),
      DSH_TELEMETRY_DISABLED: '1',
      MOCK_API_KEY: API_KEY,
      npm_config_update_notifier: 'false',
      NO_PROXY: ['127.0.0.1', process.env.NO_PROXY].filter(Boolean).join(),
    }
  }

  /**
   * Starts `dsh` with exactly these arguments.
   * @param {string[]} args
   * @param {NodeJS.ProcessEnv} [env]
   */
  dsh(args, env) {
    const child = new Child([...this.host.command(), ...args], { cwd: this.workspace, env: { ...this.env, ...env } })
    this.#children.push(child)
    return child
  }

  /**
   * Runs `dsh plugin`, and throws if it fails.
   * @param {string[]} args
   * @param {NodeJS.ProcessEnv} [env]
   */
  async plugin(args, env) {
    const result = await this.dsh(['plugin', '--profile', this.profile, ...args], env).exited()
    if (result.code !== 0) throw new Error(`dsh plugin ${args.join(' ')} failed:\n${result.stdout}${result.stderr}`)
    return result
  }

  /** Installs the plugin: by default this checkout, as a linked folder. */
  addPlugin(spec = ROOT) {
    return this.plugin(['add', spec])
  }

  removePlugin() {
    return this.plugin(['remove', PACKAGE])
  }

  /**
   * Saves the profile's own patch file. A running host may reload it.
   * @param {object[] | string} patch its rows, or its very text
   */
  savePatch(patch) {
    const draft = join(this.folder, 'draft.yml')
    writeFileSync(draft, Array.isArray(patch) ? JSON.stringify(patch) : patch)
    renameSync(draft, join(this.profileFolder, 'cordis.patch.yml'))
  }

  /** @param {object} config the plugin's */
  configure(config) {
    this.savePatch([{ id: ROW, config }])
  }

  /**
   * Boots the profile.
   * @param {string[]} args the app's
   * @param {Boot} [options] `rows` join the overlay
   */
  start(args, { rows = [], env, ...routing } = {}) {
    const overlay = join(this.folder, `overlay-${this.#overlays++}.yml`)
    writeFileSync(overlay, JSON.stringify([...loopbackRows(this.provider.url, routing), ...rows]))
    return this.dsh(['--profile', this.profile, '--patch', overlay, ...args], env)
  }

  /**
   * Runs one headless task to its end.
   * @param {string} task
   * @param {Boot} [options]
   */
  run(task, options) {
    return this.start([task], options).exited()
  }

  /** Ends this home's processes and deletes it. */
  async dispose() {
    await Promise.all(this.#children.map(child => child.kill()))
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 })
  }
}
