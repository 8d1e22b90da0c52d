// Telling people's messages from ours, and writing ours.
import { randomUUID } from 'node:crypto'
import { hasPersonAsSource, pluginSource } from './compat.js'

/** @import { Message, Session } from './dsh.js' */

/** Marks a follow-up as ours even when it is sent as the user, and across reloads. */
const OWN_ID = 'rideout-'
/** How much of each end of a message the core needs to tell its language. */
const SAMPLE_CHARS = 500

/** @param {Message} message */
export function isFromUser(message) {
  return hasPersonAsSource(message) && !message.id.startsWith(OWN_ID)
}

/** @param {Message | undefined} message */
export function sampleOf(message) {
  const text = message?.content.map(block => (block.type === 'text' ? block.text : '')).join(' ') ?? ''
  return text.length > 2 * SAMPLE_CHARS ? text.slice(0, SAMPLE_CHARS) + text.slice(-SAMPLE_CHARS) : text
}

/** @param {readonly Message[]} messages */
export function lastUserText(messages) {
  return sampleOf(messages.findLast(message => isFromUser(message) && message.content.length > 0))
}

/**
 * @param {Session} session
 * @param {import('./protocol.js').FollowUp} followUp
 * @returns {Message}
 */
export function followUpMessage(session, { text, asUser, summary }) {
  return {
    id: OWN_ID + randomUUID(),
    role: 'user',
    content: [{ type: 'text', text }],
    source: asUser ? { kind: 'user' } : { ...pluginSource(session), form: 'notice', summary },
  }
}
