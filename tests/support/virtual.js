// The plugin in the real agent loop, against a scripted model, on a virtual clock.
import assert from 'node:assert/strict'
import FakeTimers from '@sinonjs/fake-timers'
import * as ompRow from '../../host/omp-row.js'
import * as rideout from '../../index.js'
import { onLaterHost } from './later-host.js'
import { bootLoop, fromHost, mount } from './virtual-host.js'

const { LlmAdapter, createUserMessage, resolveRetryPolicy } = await fromHost('dsh-llm')
const { defineContentToolFixture } = await fromHost('dsh-tools')

export const SECOND = 1000
export const MINUTE = 60 * SECOND
export const HOUR = 60 * MINUTE
export const START = Date.UTC(2030, 4, 6, 10)
/** How long the model takes over an answer. */
export const ANSWER_MS = 100
export const ROUTE = { provider: 'acme', model: 'm1' }

export const throttle = (more = {}) => ({ code: 'RATE_LIMIT', status: 429, message: 'Too many requests', ...more })
export const toldToWait = ms => throttle({ providerRetryAfterMs: ms })
/** How often the host's own retry would send a step that keeps failing. */
export const HOST_TRIES = 6
/** An answer that fails after its output has begun. */
export const cutBy = failure => [{ type: 'text', text: 'half' }, { failure }]
export const callsTool = id => [{ type: 'tool-call', id: `call-${id}`, name: 'work', arguments: '{}' }]
/** A script for a route that opens at the time `opens`, and says so. */
export const closedUntil =
  opens =>
  ({ at }) =>
    at < opens ? toldToWait(opens - at) : undefined
/** A script that fails the first `count` requests. */
export const times =
  (count, failure) =>
  ({ index }) =>
    index < count ? failure : undefined

const nextTurn = () => new Promise(done => setImmediate(done))
const failing = failure => ({ type: 'finish', reason: { kind: 'error', failure } })

class ScriptedModel extends LlmAdapter {
  constructor(world, retryPolicy) {
    super()
    Object.assign(this, { world, retryPolicy })
  }

  providerRetryPolicy() {
    return this.retryPolicy && resolveRetryPolicy(this.retryPolicy, 'retryPolicy')
  }

  async resolveModel(provider, id) {
    const efforts = (id === 'always-thinks' ? ['high'] : ['off', 'high']).map(name => ({ id: name, name }))
    return { provider, id, name: id, reasoning: { efforts, defaultEffort: 'high' } }
  }

  async *stream(options) {
    const { requests, script } = this.world
    const request = { ...options, index: requests.length, at: this.world.now }
    requests.push(request)
    const outcome = script(request) ?? [{ type: 'text', text: 'done' }]
    if (!Array.isArray(outcome)) return yield failing(outcome)
    yield { type: 'block-start', index: 0, blockType: outcome[0].type }
    if (outcome[0].text) yield { type: `${outcome[0].type}-delta`, index: 0, text: outcome[0].text }
    await new Promise(done => setTimeout(done, ANSWER_MS))
    if (outcome.at(-1).failure) return yield failing(outcome.at(-1).failure)
    for (const [index, block] of outcome.entries()) yield { type: 'block-end', index, block }
    yield { type: 'usage', usage: { inputTokens: 100, outputTokens: 10 } }
    yield { type: 'finish', reason: { kind: outcome.at(-1).type === 'tool-call' ? 'tool-calls' : 'stop' } }
  }
}

export class World {
  /** Each request that reached the model, with its `index` and its time `at`. */
  requests = []
  /** What the plugin printed. */
  stderr = []
  /** Returns a request's failure, its content blocks, or nothing for a plain answer. */
  script
  /** Requests over real sockets. The clock stands still while there are any. */
  onTheWire = 0
  #handles = new Map()
  #scope

  /** `before` adds listeners ahead of the plugin, `stock` leaves it out, and `host` is a later host to emulate. */
  static async start(t, { script = () => {}, config, omp, retryPolicy, before, stock, host } = {}) {
    const world = Object.assign(new World(), { script, host })
    world.clock = FakeTimers.install({ now: START, toFake: ['setTimeout', 'clearTimeout', 'Date'] })
    t.mock.method(console, 'error', (_format, line) => world.stderr.push(line))
    const ctx = (world.ctx = await bootLoop())
    t.after(async () => {
      const disposed = ctx.fiber.dispose()
      await world.run(MINUTE)
      await disposed
      world.clock.uninstall()
    })
    ctx.llm.registerAdapter([ROUTE.provider, 'other'], new ScriptedModel(world, retryPolicy))
    const execute = async () => [{ type: 'text', text: 'ok' }]
    ctx.tools.register(defineContentToolFixture({ name: 'work', description: 'Works.', parameters: {}, execute }))
    await before?.(ctx)
    if (omp) await ctx.plugin(onLaterHost(ompRow, host), omp)
    if (!stock) await world.load(config)
    return world
  }

  get now() {
    return Date.now() - START
  }

  /** When each request was sent. */
  get times() {
    return this.requests.map(({ at }) => at)
  }

  get gaps() {
    return this.times.slice(1).map((at, i) => at - this.times[i])
  }

  /** When each of a session's requests was sent. */
  timesOf(id) {
    return this.requests.filter(({ sessionId }) => sessionId === id).map(({ at }) => at)
  }

  async load(config) {
    this.plugin = await (this.#scope ?? this.ctx).plugin(onLaterHost(rideout, this.host), config)
  }

  /** As when the config is saved: the core lives on. */
  async reload(config) {
    await this.plugin.dispose()
    await this.load(config)
    await this.#settle()
  }

  /** Reloads into another scope, and so with a core that knows nothing. */
  async restart(config) {
    this.#scope = (await this.ctx.plugin(() => {})).ctx
    await this.reload(config)
  }

  async #settle() {
    do await nextTurn()
    while (this.onTheWire > 0)
  }

  /** Creates an agent and gives it a task. */
  async task(id = 'a', { text = 'go', parent, route = ROUTE, source } = {}) {
    const meta = parent ? { origin: 'subagent', parentSession: parent.id } : {}
    const handle = await this.ctx.agents.create({ sessionId: id, meta, agentOptions: route })
    this.#handles.set(handle.agent, handle)
    await this.say(handle.agent, text, source)
    return handle.agent
  }

  /** A task that no person has just typed, so that the gate may hold it. */
  background(id, options) {
    return this.task(id, { ...options, source: { kind: 'plugin', plugin: 'test' } })
  }

  async say(agent, text, source = { kind: 'user' }) {
    agent.followup(createUserMessage({ content: [{ type: 'text', text }], source }))
    await this.#settle()
  }

  /** Runs a slash command, and resolves to its result. */
  async command(agent, line) {
    if (!this.ctx.get('commands')) await mount(this.ctx, 'dsh-commands').then(() => this.#settle())
    const { result } = await this.ctx.commands.execute(agent, line, [], new AbortController().signal)
    await this.#settle()
    return result
  }

  /** Moves the wall clock on while the timers stand still. */
  sleep(ms) {
    this.clock.setSystemTime(Date.now() + ms)
  }

  dispose(agent) {
    return this.#handles.get(agent).dispose()
  }

  /** Lets `ms` pass, or without it runs until no timer is left. */
  async run(ms) {
    let over = false
    if (ms !== undefined) setTimeout(() => (over = true), ms)
    for (await this.#settle(); this.clock.countTimers() > 0; await this.#settle()) {
      if (over) return
      if (this.now > 48 * HOUR) throw new Error('the timers never end')
      this.clock.next()
    }
  }

  /** Makes a request outside the agent loop, as compaction and titles do. Resolves to its chunks. */
  async request(agent, purpose, messages = agent.session.deriveMessages()) {
    return Array.fromAsync(this.ctx.llm.stream({ ...ROUTE, messages, sessionId: agent.id, purpose }))
  }
}

export function assertBetween(value, least, most) {
  assert.ok(value >= least && value <= most, `${value} is not between ${least} and ${most}`)
}

export const logged = (agent, type) => agent.session.events.filter(event => event.type === type).map(({ data }) => data)
export const endings = agent => logged(agent, 'turn/end').map(({ reason }) => reason.kind)
export const lastError = agent => logged(agent, 'turn/end').at(-1).reason.error
export const ourRetries = agent => logged(agent, 'llm/retry').filter(({ policyKey }) => policyKey.startsWith('rideout'))
export const said = agent => logged(agent, 'user/message').map(({ content }) => content[0].text)
