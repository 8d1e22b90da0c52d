// One attempt at a request: held until the core sends it, then watched to its end.
import { forCore } from './failure.js'
import { Exchange } from './http-observer.js'
import { lastUserText } from './messages.js'
import { isSameRoute } from './purpose.js'
import { describeReasoning, hasReasoning, readLog, repaired } from './reasoning.js'
import { charsOf } from './size.js'
import { Stall } from './stall.js'

/** @import { Agent, Chunk, Finish, Llm, Request, Stream } from './dsh.js' */
/** @import { AgentRef, Ending, Failure, Purpose, TokenUsage } from './protocol.js' */
/**
 * @typedef {object} Tools What all attempts share.
 * @property {import('./core.js').Core} core
 * @property {import('./compat.js').Host} host
 * @property {import('./http-observer.js').HttpObserver} http
 * @property {boolean} repairs
 * @property {Llm} llm
 */
/** @typedef {{ request: Request, purpose: Purpose, agent?: Agent, ref?: AgentRef }} Job */

/** @type {Finish} */
export const STOPPED = {
  type: 'finish',
  reason: { kind: 'aborted', failure: { code: 'ABORTED', message: 'Stopped while waiting for the provider' } },
}
/** @type {IteratorReturnResult<undefined>} */
const DONE = { done: true, value: undefined }

/**
 * Written as an iterator because a generator costs several more promises for each chunk.
 * @implements {AsyncIterableIterator<Chunk>}
 */
export class Attempt {
  #tools
  #job
  #send
  id
  isRerouted = false
  stall
  #sent
  #exchange
  /** @type {AsyncIterator<Chunk> | undefined} */
  #chunks
  /** @type {TokenUsage | null} */
  #usage = null
  /** @type {string[]} */
  #stripped = []
  #outputBegan = false
  #accepted = false
  #over = false

  /**
   * @param {Tools} tools
   * @param {Job} job
   * @param {() => Stream} send sends the request unchanged
   */
  constructor(tools, job, send) {
    this.#tools = tools
    this.#job = job
    this.#send = send
    this.#sent = job.request
    this.id = tools.core.newId()
    this.#exchange = new Exchange(this)
    this.stall = new Stall(tools.core, this.#exchange)
  }

  [Symbol.asyncIterator]() {
    return this
  }

  /** @returns {Promise<IteratorResult<Chunk>>} */
  next() {
    if (!this.#chunks && this.#over) return Promise.resolve(DONE)
    return (this.#chunks?.next() ?? this.#begin()).then(this.#watch, this.#rethrow)
  }

  async return() {
    this.#tools.core.withdraw(this.id)
    this.#end('abandoned')
    await this.#chunks?.return?.()
    return DONE
  }

  /** @returns {Promise<IteratorResult<Chunk>>} */
  async #begin() {
    const { core, host, http, llm, repairs } = this.#tools
    const { request, purpose, agent, ref } = this.#job
    const reading = repairs && agent && ref && readLog(this.#tools, agent, ref)
    if (reading) {
      await reading
      if (this.#over) return DONE
    }
    if (agent && purpose === 'step') core.failedAttempts.delete(agent)
    const route = { provider: request.provider, model: request.model }
    const chars = (core.measuring ? core.guard('measuring a request', () => charsOf(request)) : null) ?? null
    const hostRetry = host.retryPolicyOf(request.provider)
    const asked = core.ask(
      { type: 'request', id: this.id, agent: ref ?? null, route, purpose, chars, hostRetry },
      request.signal,
    )
    const orders = asked.first ?? (await asked.final)
    if (orders?.type === 'fail') {
      this.#markFailed()
      return { value: { type: 'finish', reason: { kind: 'error', failure: orders.failure } } }
    }
    if (orders?.type !== 'send' && (orders || this.#over || request.signal?.aborted)) return { value: STOPPED }

    if (repairs && agent && orders) {
      this.#sent = core.guard('removing reasoning', () => repaired(request, agent.session, orders)) ?? request
      if (orders.strip) this.#stripped = request.messages.filter(hasReasoning).map(({ id }) => id)
    }
    // The adapter makes its HTTP request during the first pull.
    return http.during(this.#exchange, () => {
      this.#chunks = (this.#sent === request ? this.#send() : llm.stream(this.#sent))[Symbol.asyncIterator]()
      return this.#chunks.next()
    })
  }

  /** @param {IteratorResult<Chunk>} result */
  #watch = result => {
    this.stall.sawOutput()
    if (result.done) this.#end('abandoned')
    else if (result.value?.type === 'finish') return this.#finish(result.value)
    else if (result.value?.type === 'usage') this.#usage = result.value.usage
    else if (!this.#outputBegan) {
      this.#outputBegan = true
      this.accepted()
    }
    return result
  }

  /** @param {unknown} error thrown by another plugin, so not ours to hide */
  #rethrow = error => {
    this.#end('abandoned')
    throw error
  }

  /**
   * Hears of a request that a plugin behind us makes in the course of this one, and tells whether this attempt covers it.
   * A version for the same model must not be counted twice, nor wait for the slot that it already has. One for another
   * model takes this attempt's place.
   * @param {Request} inner
   */
  covers(inner) {
    const sent = this.#sent
    if (this.isRerouted || inner.sessionId !== sent.sessionId || inner.purpose !== sent.purpose) return false
    if (isSameRoute(inner, sent)) return true
    this.isRerouted = inner.system === sent.system && inner.messages.at(-1)?.id === sent.messages.at(-1)?.id
    if (this.isRerouted) this.#end('rerouted')
    return false
  }

  departed() {
    this.#tools.core.tell({ type: 'departed', id: this.id })
  }

  accepted() {
    if (this.#accepted || this.#over) return
    this.#accepted = true
    this.#tools.core.tell({ type: 'accepted', id: this.id, headers: this.#exchange.response?.headers ?? {} })
  }

  /**
   * @param {Finish} chunk
   * @returns {Promise<IteratorResult<Chunk>>}
   */
  async #finish(chunk) {
    const { core } = this.#tools
    if (this.#over) return { done: false, value: chunk }
    try {
      const { reason } = chunk
      if (reason.kind === 'error') {
        return { done: false, value: { ...chunk, reason: { ...reason, failure: await this.#fail(reason.failure) } } }
      }
      if (reason.kind === 'aborted') this.#end('abandoned')
      else this.#end(reason.kind === 'tool-calls' ? 'called-tools' : 'answered')
    } catch (error) {
      core.fault('llm/stream', error)
      this.#end('abandoned')
    }
    return { done: false, value: chunk }
  }

  /** @param {Failure} failure */
  async #fail(failure) {
    const { core, http } = this.#tools
    const { request } = this.#job
    const { first: report } = core.ask({
      type: 'failed',
      id: this.id,
      failure: forCore(failure, core.setup.maxText),
      exchange: http.describe(this.#exchange),
      reasoning: await describeReasoning(this.#tools, request, this.#sent),
      outputBegan: this.#outputBegan,
      usage: this.#usage && countsOf(this.#usage),
      userText: lastUserText(request.messages),
    })
    this.#markFailed()
    return report?.type === 'report' && report.corrected ? { ...failure, ...report.corrected } : failure
  }

  #markFailed() {
    const { purpose, agent } = this.#job
    this.#over = true
    if (agent && purpose === 'step') this.#tools.core.failedAttempts.set(agent, this.id)
  }

  /** @param {Ending} ending */
  #end(ending) {
    if (this.#over) return
    this.#over = true
    const usage = this.#usage && countsOf(this.#usage)
    const address = this.#exchange.address ?? null
    this.#tools.core.tell({ type: 'ended', id: this.id, ending, usage, stripped: this.#stripped, address })
  }
}

/**
 * @param {TokenUsage} usage whose optional counts may be missing or not numbers
 * @returns {TokenUsage}
 */
function countsOf({ inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens }) {
  const count = (/** @type {number} */ tokens) => (Number.isFinite(tokens) ? tokens : 0)
  return {
    inputTokens: count(inputTokens),
    outputTokens: count(outputTokens),
    cacheReadTokens: count(cacheReadTokens),
    cacheWriteTokens: count(cacheWriteTokens),
  }
}
