// Drives many agents in one real host, through plugins/driver.js.
import { disable } from './overlay.js'

/** @import { Boot, Home } from './home.js' */
/** @typedef {{ type: string, data: any }} SessionEvent */

/**
 * The overlay row that mounts a plugin.
 * @param {string} name its file in tests/support/plugins/
 */
export function testPlugin(name, config = {}) {
  return { insert: [{ id: `test-${name}`, name: new URL(`plugins/${name}.js`, import.meta.url).href, config }] }
}

export class Driver {
  #calls = 0
  #replies = new Map()
  #events = new Map()
  /** @type {Record<string, unknown>[]} what the host has reported, apart from replies and session events */
  notes = []

  /**
   * Boots a headless profile with the driver.
   * @param {Home} home
   * @param {Boot & { events?: boolean }} [options] `events: false` spares a load test the session events
   */
  static async start(home, { rows = [], events = true, ...options } = {}) {
    const driving = [disable('headless-runner'), disable('headless-startup'), testPlugin('driver', { events })]
    const driver = new Driver(home.start([], { rows: [...driving, ...rows], ...options }))
    await driver.child.until(() => driver.notes.some(note => note.ready))
    return driver
  }

  /** @param {import('./process.js').Child} child */
  constructor(child) {
    this.child = child
    let unfinished = ''
    child.on('stdout', text => {
      const lines = (unfinished + text).split('\n')
      unfinished = lines.pop() ?? ''
      for (const line of lines) this.#receive(JSON.parse(line))
    })
  }

  /** @param {Record<string, any>} message */
  #receive(message) {
    if (message.call) this.#replies.set(message.call, message)
    else if (message.event) this.seen(message.session).push(message.event)
    else this.notes.push(message)
  }

  /**
   * @param {string} operation one that plugins/driver.js lists
   * @param {unknown[]} args
   */
  async call(operation, ...args) {
    const call = ++this.#calls
    this.child.stdin.write(`${JSON.stringify({ call, operation, args })}\n`)
    const { value, error } = await this.child.until(() => this.#replies.get(call))
    if (error) throw new Error(`${operation} failed in the host: ${error}`)
    return value
  }

  /**
   * The events that a session has logged since this boot.
   * @param {string} id
   * @returns {SessionEvent[]}
   */
  seen(id) {
    if (!this.#events.has(id)) this.#events.set(id, [])
    return this.#events.get(id)
  }

  /**
   * Waits for a session's `count`th event of this type, and returns its data.
   * @param {string} id
   * @param {string} type
   */
  async event(id, type, count = 1) {
    return (await this.child.until(() => this.seen(id).filter(event => event.type === type)[count - 1])).data
  }

  /**
   * Sends a human message, and waits until the agent has nothing left to do.
   * @param {string} id
   */
  async task(id, text = 'Do the task.') {
    await this.call('say', id, text)
    await this.call('idle', id)
  }

  /** Asks the host to shut down, and waits until its process has ended. */
  exit() {
    this.child.stdin.write(`${JSON.stringify({ operation: 'exit', args: [] })}\n`)
    return this.child.exited()
  }
}

/**
 * Opens every stored session in a new host, as a user would. Returns each one's events by its id.
 * @param {Home} home
 * @param {Boot} [options]
 */
export async function reopenSessions(home, options) {
  const driver = await Driver.start(home, options)
  const sessions = new Map()
  for (const id of await driver.call('stored')) {
    await driver.call('resume', id, {})
    sessions.set(id, await driver.call('events', id))
  }
  await driver.exit()
  return sessions
}
