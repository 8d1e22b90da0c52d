// Drops a stream that holds nothing but keep-alives, which keep the adapter's own idle timeout from ever firing.

/** Time for the adapter to make output of the bytes that have just come, if they hold any. */
const PARSING_MS = 1000

/** Only arriving bytes make it look at the clock, so a model that is silent while it works is left alone. */
export class Stall {
  #core
  #exchange
  /** @type {number | undefined} When the first bytes came that have led to no output. */
  #since
  /** @type {NodeJS.Timeout | undefined} */
  #timer

  /**
   * @param {import('./core.js').Core} core
   * @param {import('./http-observer.js').Exchange} exchange
   */
  constructor(core, exchange) {
    this.#core = core
    this.#exchange = exchange
  }

  sawBytes() {
    const { longestStall, stallCode: code } = this.#core.setup
    const now = Date.now()
    if (longestStall === null || now - (this.#since ??= now) < longestStall) return
    const drop = () => this.#exchange.answered?.abort?.(Object.assign(new Error('only keep-alives came'), { code }))
    this.#timer ??= setTimeout(() => this.#core.guard('dropping a stalled stream', drop), PARSING_MS)
  }

  sawOutput() {
    clearTimeout(this.#timer)
    this.#since = this.#timer = undefined
  }
}
