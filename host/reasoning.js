// Copies of requests without earlier reasoning. The session's log is never changed.
import { followUpMessage } from './messages.js'

/** @import { Message, Request, Session, SessionEvent } from './dsh.js' */

/** Ends the policy key of a logged retry that left the reasoning out (`src/engine/chain.rs`). */
const REPAIR_KEY = /^rideout:.*:repair$/
const THINKING_OFF = 'off'

/** @param {Message} message */
function hasReasoning({ role, source, content }) {
  return role === 'assistant' && (source.replayState !== undefined || content.some(block => block.type === 'reasoning'))
}

/**
 * @param {Message} message
 * @returns {Message[]} nothing if only reasoning was there, since providers refuse an empty message
 */
function withoutReasoning(message) {
  const { replayState: _dropped, ...source } = message.source
  const content = message.content.filter(block => block.type !== 'reasoning')
  return content.length > 0 ? [{ ...message, source, content }] : []
}

/**
 * Finds, for each provider, the messages that an accepted repair left bare. Later thinking blocks are bound to that
 * bare history, so it has to outlive a reload or a restart.
 * @param {readonly SessionEvent[]} events
 */
function pastRepairs(events) {
  /** @type {Map<string, Set<string>>} */
  const repairs = new Map()
  /** @type {string[]} */
  const answers = []
  /** @type {string | undefined} */
  let onTrial
  for (const { type, data } of events) {
    if (type === 'step/start') onTrial = undefined
    else if (type === 'llm/retry' && REPAIR_KEY.test(data.policyKey)) onTrial = data.provider
    else if (type === 'llm/retry' && data.policyKey.endsWith(':resend')) onTrial = undefined
    else if (type === 'assistant/message') {
      if (onTrial !== undefined) repairs.set(onTrial, new Set(answers))
      answers.push(data.message.id)
    }
  }
  return repairs
}

/** The messages whose reasoning each session keeps from each provider. Another provider may well need it. */
export class KeptOut {
  /** @type {WeakMap<Session, Map<string, Set<string>>>} */
  #sessions = new WeakMap()
  #host
  #enabled

  /**
   * @param {import('./compat.js').Host} host
   * @param {boolean} enabled
   */
  constructor(host, enabled) {
    this.#host = host
    this.#enabled = enabled
  }

  /**
   * Reads a session's past repairs from its log, or returns nothing if they are known.
   * @param {Session} session
   */
  recall(session) {
    if (!this.#enabled || this.#sessions.has(session)) return undefined
    /** @param {readonly SessionEvent[]} events */
    const remember = events => this.#sessions.has(session) || this.#sessions.set(session, pastRepairs(events))
    // A log that cannot be read is not read again: a repair that is still needed is made afresh.
    return this.#host
      .eventsOf(session)
      .then(remember)
      .finally(() => remember([]))
  }

  /**
   * The request to send: the same object if nothing has to change.
   * @param {Request} request
   * @param {Session} session
   * @param {Omit<Extract<import('./protocol.js').Action, { type: 'send' }>, 'type' | 'id'>} orders
   */
  apply(request, session, { strip, thinkingOff, closing }) {
    const ids = this.#sessions.get(session)?.get(request.provider)
    if (!this.#enabled || !(strip || ids)) return request
    const isBare = (/** @type {Message} */ message) => (strip || ids?.has(message.id)) && hasReasoning(message)
    const lastBare = request.messages.findLastIndex(isBare)
    if (lastBare < 0) return request
    const messages = [...request.messages]
    if (closing) {
      // It follows the last bare message's tool results, and keeps that place as the conversation grows.
      const nextAnswer = messages.findIndex(({ role }, at) => at > lastBare && role === 'assistant')
      messages.splice(nextAnswer < 0 ? messages.length : nextAnswer, 0, followUpMessage(session, closing))
    }
    const bare = messages.flatMap(message => (isBare(message) ? withoutReasoning(message) : [message]))
    return { ...request, messages: bare, ...(thinkingOff && { reasoningEffort: THINKING_OFF }) }
  }

  /**
   * Keeps all of an accepted request's reasoning out of later ones.
   * @param {Request} request
   * @param {Session} session
   */
  add(request, session) {
    const repairs = this.#sessions.get(session)
    const ids = request.messages.filter(hasReasoning).map(message => message.id)
    repairs?.set(request.provider, new Set([...(repairs.get(request.provider) ?? []), ...ids]))
  }
}

/**
 * @param {import('./attempt.js').Tools} tools
 * @param {Request} asked what the host built
 * @param {Request} sent
 * @returns {Promise<import('./protocol.js').Reasoning>}
 */
export async function describeReasoning({ host, llm }, asked, sent) {
  const removed = sent.messages !== asked.messages
  const mayAsk = removed && host.offers('turning thinking off for a repair')
  const model = mayAsk ? await llm.resolveModelInfo(sent.provider, sent.model, sent.signal).catch(() => {}) : undefined
  const canTurnOff = model?.reasoning?.efforts.some(effort => effort.id === THINKING_OFF) ?? false
  return { present: sent.messages.some(hasReasoning), removed, canTurnOff }
}
