// Copies of requests without earlier reasoning. The session's log is never changed.

/** @import { Llm, Message, Request, Session } from './dsh.js' */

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
 * @param {Session} session
 */
function pastRepairs(session) {
  /** @type {Map<string, Set<string>>} */
  const repairs = new Map()
  /** @type {string[]} */
  const answers = []
  /** @type {string | undefined} */
  let onTrial
  for (const { type, data } of session.snapshotEvents?.() ?? session.events ?? []) {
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
  #enabled

  /** @param {boolean} enabled */
  constructor(enabled) {
    this.#enabled = enabled
  }

  /**
   * The request to send: the same object if nothing has to change.
   * @param {Request} request
   * @param {Session} session
   * @param {{ strip: boolean, thinkingOff: boolean }} orders
   */
  apply(request, session, { strip, thinkingOff }) {
    const ids = this.#enabled ? this.#of(session).get(request.provider) : undefined
    const isBare = (/** @type {Message} */ message) => (strip || ids?.has(message.id)) && hasReasoning(message)
    if (!((strip || ids) && request.messages.some(isBare))) return request
    const messages = request.messages.flatMap(message => (isBare(message) ? withoutReasoning(message) : [message]))
    return { ...request, messages, ...(thinkingOff && { reasoningEffort: THINKING_OFF }) }
  }

  /**
   * Keeps all of an accepted request's reasoning out of later ones.
   * @param {Request} request
   * @param {Session} session
   */
  add(request, session) {
    const repairs = this.#of(session)
    const ids = request.messages.filter(hasReasoning).map(message => message.id)
    repairs.set(request.provider, new Set([...(repairs.get(request.provider) ?? []), ...ids]))
  }

  /** @param {Session} session */
  #of(session) {
    const repairs = this.#sessions.get(session) ?? pastRepairs(session)
    this.#sessions.set(session, repairs)
    return repairs
  }
}

/**
 * @param {Llm} llm
 * @param {Request} asked what the host built
 * @param {Request} sent
 * @returns {Promise<import('./protocol.js').Reasoning>}
 */
export async function describeReasoning(llm, asked, sent) {
  const removed = sent.messages !== asked.messages
  const model = removed ? await llm.resolveModelInfo(sent.provider, sent.model, sent.signal).catch(() => {}) : undefined
  const canTurnOff = model?.reasoning?.efforts.some(effort => effort.id === THINKING_OFF) ?? false
  return { present: sent.messages.some(hasReasoning), removed, canTurnOff }
}
