// Live agents, and how they descend from each other.

/** @import { Agent, AgentRegistry } from './dsh.js' */
/** @import { AgentRef } from './protocol.js' */

export class Agents {
  #registry
  #host
  /** @type {WeakMap<Agent, AgentRef>} */
  #refs = new WeakMap()

  /**
   * @param {AgentRegistry} registry
   * @param {import('./compat.js').Host} host
   */
  constructor(registry, host) {
    this.#registry = registry
    this.#host = host
  }

  /** @param {string | undefined} id */
  get(id) {
    return id === undefined ? undefined : this.#registry.get(id)
  }

  /**
   * A disposed agent still accepts messages, and fails each of their turns.
   * @param {Agent} agent
   */
  isLive(agent) {
    return this.get(agent.id) === agent
  }

  /** @param {Agent} agent */
  isRoot(agent) {
    return this.ref(agent).ancestors.length === 0
  }

  all() {
    return this.#registry.list()
  }

  roots() {
    return this.all().filter(agent => this.isRoot(agent))
  }

  /**
   * @param {Agent} agent
   * @returns {AgentRef}
   */
  ref(agent) {
    const known = this.#refs.get(agent)
    if (known) return known
    const host = this.#host
    const { ancestors, isWhole } = this.#lineOf(agent)
    const followsUp = host.mayWriteTo(agent.session) && host.offers('following up a failed turn', agent)
    const ref = { id: agent.id, ancestors, cannotFollowUp: !followsUp }
    if (isWhole) this.#refs.set(agent, ref)
    return ref
  }

  /**
   * A line that ends at an unloaded agent is not whole: its root may be loaded later.
   * @param {Agent} agent
   */
  #lineOf(agent) {
    /** @type {string[]} */
    const ancestors = []
    for (let id = this.#host.parentOf(agent); id !== undefined && !ancestors.includes(id);) {
      ancestors.push(id)
      const parent = this.get(id)
      if (!parent) {
        const root = this.#host.rootOf(agent)
        return { ancestors: root ? [...ancestors, root] : ancestors, isWhole: root !== undefined }
      }
      id = this.#host.parentOf(parent)
    }
    return { ancestors, isWhole: true }
  }
}
