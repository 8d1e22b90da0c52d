// Live agents, and how they descend from each other.

/** @import { Agent, AgentRegistry } from './dsh.js' */
/** @import { AgentRef } from './protocol.js' */

export class Agents {
  #registry
  /** @type {WeakMap<Agent, AgentRef>} */
  #refs = new WeakMap()

  /** @param {AgentRegistry} registry */
  constructor(registry) {
    this.#registry = registry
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

  roots() {
    return this.#registry.list().filter(agent => this.isRoot(agent))
  }

  /**
   * @param {Agent} agent
   * @returns {AgentRef}
   */
  ref(agent) {
    let ref = this.#refs.get(agent)
    if (!ref) {
      const parentId = this.#parentOf(agent)
      const parent = this.get(parentId)
      ref = { id: agent.id, ancestors: parentId === undefined ? [] : [parentId] }
      this.#refs.set(agent, ref)
      if (parent) ref.ancestors.push(...this.ref(parent).ancestors)
    }
    return ref
  }

  /**
   * A session that the user forked has a parent session too, but it is a root.
   * @param {Agent} agent
   */
  #parentOf(agent) {
    const { origin, parentSession } = agent.session.header
    if (origin === 'subagent') return parentSession ?? ''
    const registry = this.#registry
    const isOwnedBy = registry.isOwnedBy.bind(registry, agent.id)
    return registry.list().find(isOwnedBy)?.id
  }
}
