// A real host's page on a virtual clock, where the test and not the host answers the strip's polls.
import { CHANNEL } from './browser-chat.js'

/** Runs in the page. The answer takes no time, so the clock can run on at once. */
function answerPolls(channel) {
  const realFetch = fetch
  globalThis.staged = { polls: 0, shown: null }
  globalThis.fetch = async (url, init) => {
    if (!new URL(url, location).pathname.startsWith(channel)) return realFetch(url, init)
    const { shown } = globalThis.staged
    globalThis.staged.polls++
    const result = { ok: true, value: { now: Date.now(), agents: shown ? ['one', 'another'] : [], shown } }
    const body = { type: 'server-response', rpcId: JSON.parse(init.body).rpcId, result }
    return { ok: true, headers: new Headers(), json: async () => body }
  }
}

export class Staged {
  /** Opens an idle conversation, and stops the clock. */
  static async open(web) {
    const chat = await web.open({ prepare: page => page.clock.install() })
    await chat.poll()
    await chat.page.evaluate(answerPolls, CHANNEL)
    await chat.page.clock.pauseAt(Date.now() + 60_000)
    return new Staged(chat)
  }

  constructor(chat) {
    this.chat = chat
  }

  /** From now on two subagents wait, until `ms` from now. */
  waitFor(ms) {
    return this.chat.page.evaluate(length => {
      const wait = { agent: 'one', route: { provider: 'p', model: 'staged' }, kind: 'retry', cause: 'rate-limit' }
      globalThis.staged.shown = { ...wait, since: Date.now(), nextTry: Date.now() + length }
    }, ms)
  }

  endWait() {
    return this.chat.page.evaluate(() => {
      globalThis.staged.shown = null
    })
  }

  /** Lets time pass, and returns how often the strip polled meanwhile. */
  pass(seconds) {
    return this.#pollsDuring(() => this.chat.page.clock.runFor(seconds * 1000))
  }

  /** Hides or shows the tab, which headless Chromium never does itself, and returns how often the strip polled. */
  setHidden(hidden) {
    return this.#pollsDuring(() =>
      this.chat.page.evaluate(value => {
        Object.defineProperty(document, 'hidden', { value, configurable: true })
        document.dispatchEvent(new Event('visibilitychange'))
      }, hidden),
    )
  }

  async #pollsDuring(work) {
    const polls = () => this.chat.page.evaluate(() => globalThis.staged.polls)
    const before = await polls()
    await work()
    return (await polls()) - before
  }
}
