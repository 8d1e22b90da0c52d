// One attempt at a request: held until the core sends it, then watched to its end.
import { forCore } from './failure.js'
import { Exchange } from './http-observer.js'
import { lastUserText } from './messages.js'
import { describeReasoning } from './reasoning.js'
import { charsOf } from './size.js'

/** @import { Agent, Chunk, Finish, Llm, Request, Stream } from './dsh.js' */
/** @import { AgentRef, Ending, Failure, Purpose, TokenUsage } from './protocol.js' */
/**
 * @typedef {object} Tools What all attempts share.
 * @property {import('./core.js').Core} core
 * @property {import('./compat.js').Host} host
 * @property {import('./http-observer.js').HttpObserver} http
 * @property {import('./reasoning.js').KeptOut} keptOut
 * @property {Llm} llm
 */
/** @typedef {{ request: Request, purpose: Purpose, agent?: Agent, ref?: AgentRef }} Job */

/** @type {Finish} */
export const STOPPED = {
  type: 'finish',
  reason: { kind: 'aborted', failure: { code: 'ABORTED', message: 'Stopped while waiting for a rate limit' } },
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
  #id
  #sent
  #exchange
  /** @type {AsyncIterator<Chunk> | undefined} */
  #chunks
  /** @type {TokenUsage | null} */
  #usage = null
  #stripped = false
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
    this.#id = tools.core.newId()
    this.#exchange = new Exchange(job.request, this)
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
    this.#tools.core.withdraw(this.#id)
    this.#end('abandoned')
    await this.#chunks?.return?.()
    return DONE
  }

  /** @returns {Promise<IteratorResult<Chunk>>} */
  async #begin() {
    const { core, http, keptOut, llm } = this.#tools
    const { request, purpose, agent, ref } = this.#job
    const reading = agent && keptOut.recall(agent.session)
    if (reading) {
      await reading.catch(error => core.fault('reading past repairs', error))
      if (this.#over) return DONE
    }
    const route = { provider: request.provider, model: request.model }
    const chars = core.measuring ? core.guard('measuring a request', () => charsOf(request)) : undefined
    const asked = core.ask(
      { type: 'request', id: this.#id, agent: ref ?? null, route, purpose, chars: chars ?? null },
      request.signal,
    )
    const orders = asked.first ?? (await asked.final)
    if (orders?.type !== 'send' && (orders || this.#over || request.signal?.aborted)) return { value: STOPPED }

    if (agent && purpose !== 'title') {
      const wanted = orders ?? { strip: false, thinkingOff: false, closing: null }
      this.#sent = core.guard('removing reasoning', () => keptOut.apply(request, agent.session, wanted)) ?? request
      this.#stripped = wanted.strip
    }
    // The adapter makes its HTTP request during the first pull.
    return http.during(this.#exchange, () => {
      this.#chunks = (this.#sent === request ? this.#send() : llm.stream(this.#sent))[Symbol.asyncIterator]()
      return this.#chunks.next()
    })
  }

  /** @param {IteratorResult<Chunk>} result */
  #watch = result => {
    if (result.done) this.#end('abandoned')
    else if (result.value?.type === 'finish') return this.#finish(result.value)
    else if (result.value?.type === 'usage') this.#usage = result.value.usage
    else if (!this.#accepted) this.accepted({})
    return result
  }

  /** @param {unknown} error thrown by another plugin, so not ours to hide */
  #rethrow = error => {
    this.#end('abandoned')
    throw error
  }

  departed() {
    this.#tools.core.tell({ type: 'departed', id: this.#id })
  }

  /** @param {Record<string, string>} headers */
  accepted(headers) {
    if (this.#accepted || this.#over) return
    this.#accepted = true
    this.#tools.core.tell({ type: 'accepted', id: this.#id, headers })
  }

  /**
   * @param {Finish} chunk
   * @returns {Promise<IteratorResult<Chunk>>}
   */
  async #finish(chunk) {
    const { core, keptOut } = this.#tools
    try {
      const { reason } = chunk
      if (reason.kind === 'error') {
        return { done: false, value: { ...chunk, reason: { ...reason, failure: await this.#fail(reason.failure) } } }
      }
      if (reason.kind === 'aborted') this.#end('abandoned')
      else {
        this.#end(reason.kind === 'tool-calls' ? 'called-tools' : 'answered')
        if (this.#stripped && this.#job.agent) keptOut.add(this.#job.request, this.#job.agent.session)
      }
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
      id: this.#id,
      failure: forCore(failure, core.setup.maxText),
      response: http.responseOf(this.#exchange),
      reasoning: await describeReasoning(this.#tools, request, this.#sent),
      userText: lastUserText(request.messages),
    })
    this.#over = true
    return report?.type === 'report' && report.corrected ? { ...failure, ...report.corrected } : failure
  }

  /** @param {Ending} ending */
  #end(ending) {
    if (this.#over) return
    this.#over = true
    this.#tools.core.tell({ type: 'ended', id: this.#id, ending, usage: this.#usage && countsOf(this.#usage) })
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
