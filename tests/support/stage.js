// A real host with the plugin installed, a provider, and agents that each have a model and a scenario of their own.
import assert from 'node:assert/strict'
import { after, before, describe, it } from 'node:test'
import { HOSTS } from '../../scripts/hosts.js'
import { Actor } from './actor.js'
import { Driver, reopenSessions } from './driver.js'
import { Home, ROW } from './home.js'
import { MODELS, OPENAI } from './overlay.js'
import { startProvider } from './provider.js'
import { assertValidRetryChains } from './sessions.js'

/** Far above what any test needs, and far below the waits that tests interrupt. */
const TIMEOUT = { timeout: 180_000 }
/** After this long the host gives up on a plugin that does not unload, and forces the exit. */
const FORCED_EXIT_MS = 5000
/** A host arms its file watcher some time after boot, without a signal. DSH 0.2 wants a file unchanged for 2 s. */
const SAVE_AGAIN_MS = 5000

/** DSH 0.1 can check each event as it is logged. DSH 0.2 checks them when a session is opened. */
const INVARIANTS = {
  insert: ['invariants', 'llm/invariant', 'llm-retry/invariant', 'session/invariant', 'agent-loop/invariant'].map(
    name => ({ id: name.replace('/', '-'), name: `@deepseek-ai/dsh-${name}` }),
  ),
}
/** The web profile reloads an edited config on both hosts; DSH 0.2's headless one has to be told to. */
const LIVE_RELOAD = { id: 'hmr', disabled: false }

/** Declares a suite for each host. With `concurrency`, its tests run side by side. */
export function onEachHost(title, declare, { concurrency = 1 } = {}) {
  for (const host of HOSTS) describe(`${title} (${host.name})`, { skip: host.skip, concurrency }, () => declare(host))
}

/** A test that fails, and does not hang, when what it waits for never comes. */
export const check = (name, body) => it(name, TIMEOUT, body)

/** A home with the plugin installed and a provider of its own, both gone after the test `t`. */
export async function freshHome(t, host, scenario) {
  const provider = await startProvider(scenario)
  const home = new Home(host, provider)
  t.after(() => Promise.all([home.dispose(), provider.stop()]))
  await home.addPlugin()
  return home
}

/** Boots a host for one test. The options are `Stage.boot`'s. */
export async function ownStage(t, host, options) {
  const stage = new Stage(await freshHome(t, host))
  await stage.boot(options)
  return stage
}

/**
 * Boots one host for the tests that `declare` makes, which run side by side. A last test then checks that the host
 * exits and that their sessions reopen. `declare` gets a function that returns the stage.
 */
export function onSharedStage(title, options, declare, { concurrency = true } = {}) {
  onEachHost(title, host => {
    const cleanUps = []
    let stage
    before(async () => {
      stage = await ownStage({ after: cleanUp => cleanUps.push(cleanUp) }, host, options)
    }, TIMEOUT)
    after(() => Promise.all(cleanUps.map(cleanUp => cleanUp())))
    describe('in one host', { concurrency }, () => declare(() => stage, host))
    check('the host then exits promptly, and every session reopens with and without the plugin', () => stage.finish())
  })
}

export class Stage {
  #freeModels = [...MODELS]
  #agents = 0

  constructor(home) {
    this.home = home
    this.provider = home.provider
  }

  /** `config` is the plugin's; the other options are `Driver.start`'s. */
  async boot({ config, rows = [], ...options } = {}) {
    if (config) this.home.configure(config)
    const checks = this.home.host.line === '0.1' ? INVARIANTS : LIVE_RELOAD
    this.driver = await Driver.start(this.home, { rows: [checks, ...rows], ...options })
  }

  /** A model that nobody has used, playing `scenario`. */
  async model(scenario = {}) {
    const model = this.#freeModels.shift()
    await this.provider.play(model, scenario)
    return model
  }

  /** A new, idle agent on a model of its own. */
  async agent(scenario, route = OPENAI) {
    return this.agentOn({ provider: route, model: await this.model(scenario) })
  }

  /** A new, idle agent on the given `{provider, model}`. */
  async agentOn(route) {
    const actor = new Actor(this, `agent-${++this.#agents}.`, route)
    await this.driver.call('create', actor.id, route)
    return actor
  }

  /** Saves the profile's patch in the running host, and waits until the plugin's row has reached `state`. */
  async edit(patch, state) {
    const { child, notes } = this.driver
    const from = notes.length
    this.home.savePatch(patch)
    const saving = setInterval(() => this.home.savePatch(patch), SAVE_AGAIN_MS)
    await child
      .until(() => notes.slice(from).some(note => note.row === ROW && note.state === state))
      .finally(() => clearInterval(saving))
  }

  /** Ends the host, by `signal` or as its own app would, and checks that nothing held it up. */
  async exit(signal) {
    const started = performance.now()
    const { code, stderr } = await (signal ? this.driver.child.kill(signal) : this.driver.exit())
    assert.equal(code, 0, stderr)
    assert.ok(performance.now() - started < FORCED_EXIT_MS, 'the host had to force its exit')
  }

  /** Checks a clean exit, then `assertSessionsReopen`. */
  async finish(signal) {
    await this.exit(signal)
    return assertSessionsReopen(this.home)
  }
}

/** Opens every stored session with the plugin, removes the plugin, and opens them again. Returns their events. */
export async function assertSessionsReopen(home) {
  const withPlugin = await reopenSessions(home)
  assert.ok(withPlugin.size > 0, 'no session was stored')
  await home.removePlugin()
  const sessions = await reopenSessions(home)
  assert.deepEqual([...sessions.keys()].toSorted(), [...withPlugin.keys()].toSorted())
  for (const events of sessions.values()) assertValidRetryChains(events)
  return sessions
}
