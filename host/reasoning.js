// Copies of requests without earlier reasoning. The session's log is never changed.
import { followUpMessage } from './messages.js'

/** @import { Agent, Message, Request, Session, SessionEvent } from './dsh.js' */
/** @import { AgentRef, LogEntry } from './protocol.js' */
/** @import { Tools } from './attempt.js' */

const THINKING_OFF = 'off'

/** @param {Message} message */
export function hasReasoning({ role, source, content }) {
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
 * @param {SessionEvent} event
 * @returns {LogEntry[]}
 */
function entriesOf({ type, data }) {
  if (type === 'step/start') return [{ type: 'step-start' }]
  if (type === 'llm/retry') return [{ type: 'retry', policyKey: data.policyKey, provider: data.provider }]
  if (type !== 'assistant/message') return []
  const { id, source } = data.message
  return [{ type: 'answer', id, provider: source.provider ?? '', interrupted: data.interrupted === true }]
}

/**
 * Gives the core an agent's log, in which it finds past repairs. Returns nothing once that is done. A log that cannot be
 * read is not read again: a repair that is still needed is made afresh.
 * @param {Tools} tools
 * @param {Agent} agent
 * @param {AgentRef} ref
 */
export function readLog({ core, host }, agent, ref) {
  const { logsRead } = core
  if (!logsRead.has(agent)) {
    const reading = host
      .eventsOf(agent.session)
      .then(events => core.tell({ type: 'log', agent: ref, entries: events.flatMap(entriesOf) }))
      .catch(error => core.fault('reading past repairs', error))
      .finally(() => logsRead.set(agent, undefined))
    logsRead.set(agent, reading)
  }
  return logsRead.get(agent)
}

/**
 * The request to send: the same object if nothing has to change.
 * @param {Request} request
 * @param {Session} session
 * @param {Extract<import('./protocol.js').Action, { type: 'send' }>} orders
 */
export function repaired(request, session, { strip, bare, thinkingOff, closing }) {
  if (!strip && bare.length === 0) return request
  const ids = new Set(bare)
  const isBare = (/** @type {Message} */ message) => (strip || ids.has(message.id)) && hasReasoning(message)
  const lastBare = request.messages.findLastIndex(isBare)
  if (lastBare < 0) return request
  const messages = [...request.messages]
  if (closing) {
    // It follows the last bare message's tool results, and keeps that place as the conversation grows.
    const nextAnswer = messages.findIndex(({ role }, at) => at > lastBare && role === 'assistant')
    messages.splice(nextAnswer < 0 ? messages.length : nextAnswer, 0, followUpMessage(session, closing))
  }
  const copies = messages.flatMap(message => (isBare(message) ? withoutReasoning(message) : [message]))
  return { ...request, messages: copies, ...(thinkingOff && { reasoningEffort: THINKING_OFF }) }
}

/**
 * @param {Tools} tools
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
