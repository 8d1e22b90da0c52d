// Routine events, kept while nothing is throttled. Handed over in one go, they cost a fraction of a call each.

/** @import { Event, Leeway } from './protocol.js' */

export class Backlog {
  /** @type {Leeway} What the core's latest reply lets us keep. */
  leeway = 'none'
  /** @type {{ now: number, event: Event }[]} */
  #kept = []

  get length() {
    return this.#kept.length
  }

  /**
   * Keeps the event with its time, if the core can do without it for now.
   * @param {Event} event
   */
  keep(event) {
    const canWait =
      event.type === 'request' ? this.leeway === 'news-and-requests' : this.leeway !== 'none' && isNews(event)
    if (canWait) this.#kept.push({ now: Date.now(), event })
    return canWait
  }

  /** Empties it, and returns what it held, oldest first. */
  take() {
    return this.#kept.splice(0)
  }
}

/**
 * As `Leeway` in `src/protocol.rs` defines it.
 * @param {Event} event
 */
function isNews(event) {
  if (event.type === 'accepted') return Object.keys(event.headers).every(name => name === 'date')
  if (event.type === 'idle') return event.error === null
  return event.type === 'ended' || event.type === 'departed' || event.type === 'human'
}
