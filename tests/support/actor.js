// One agent on a stage: what a person can do to it, and what can be seen of it.
import { dataOf, turnEnds } from './sessions.js'

export class Actor {
  #stage

  constructor(stage, id, route) {
    this.#stage = stage
    this.id = id
    this.route = route
  }

  /** Runs one of the driver's operations on this agent. */
  call(operation, ...args) {
    return this.#stage.driver.call(operation, this.id, ...args)
  }

  /** Sends a human message. */
  say(text = 'Do the task.') {
    return this.call('say', text)
  }

  /** Starts a turn as another plugin would. Unlike a person's, its request can be held for a refusal. */
  prompt() {
    const source = this.#stage.home.host.line === '0.1' ? { kind: 'plugin', plugin: 'test' } : { kind: 'plugin:test' }
    return this.call('say', 'Do the task.', source)
  }

  /** Waits until the agent has nothing left to do, and returns how each of its turns ended. */
  async settled() {
    await this.call('idle')
    return turnEnds(this.log)
  }

  async task(text) {
    await this.say(text)
    return this.settled()
  }

  /** Runs a slash command: `{kind, text}`. */
  command(line) {
    return this.call('command', line)
  }

  /** Waits until `/rideout` lists this agent, or the one named, as waiting. A hold logs no event to wait for. */
  async waiting(id = 'this session') {
    for (;;) {
      const { text } = await this.command('/rideout')
      if (text.includes(id)) return text
    }
  }

  /** The events that its session has logged since the host booted. */
  get log() {
    return this.#stage.driver.seen(this.id)
  }

  /** The data of the logged events of one type. */
  events(type) {
    return dataOf(this.log, type)
  }

  /** Waits for the `count`th event of a type, and returns its data. */
  event(type, count) {
    return this.#stage.driver.event(this.id, type, count)
  }

  /** The provider's log of this agent's model, once it holds `atLeast` requests. */
  requests(atLeast) {
    return this.#stage.provider.requests(this.route.model, atLeast)
  }

  /** The HTTP status of each request to this agent's model. */
  async statuses() {
    return (await this.requests()).map(({ status }) => status)
  }

  /** From now on its model plays another scenario. */
  play(scenario) {
    return this.#stage.provider.play(this.route.model, scenario)
  }
}
