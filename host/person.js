// What a person does during a wait: writes a message, or picks another model.
import { isFromUser, sampleOf } from './messages.js'

/** @import { Context } from './dsh.js' */
/** @import { Route } from './protocol.js' */

const SEAM = 'listening to the user'

/**
 * @param {Context} ctx
 * @param {import('./core.js').Core} core
 * @param {import('./agents.js').Agents} agents
 */
export function listenToPeople(ctx, core, agents) {
  /**
   * @param {string} agent
   * @param {Route} route
   */
  const picked = (agent, { provider, model }) => core.tell({ type: 'model-picked', agent, route: { provider, model } })

  /** DSH 0.1 logs no event for a pick. It saves the model as the default, and its web API knows whose pick it was. */
  async function askWhoPicked() {
    for (const { id } of agents.roots()) {
      const { first: status } = core.ask({ type: 'status', id: core.newId(), agent: id })
      if (status?.type !== 'status' || status.shown?.agent !== id) continue
      const reply = await ctx.get('apiProxy')?.sessions.models({ rpcId: 'rideout', payload: { sessionId: id } })
      if (reply?.result.value) picked(id, reply.result.value.current)
    }
  }

  ctx.on('agent/inbox/inserted', ({ agent, message }) => core.guard(SEAM, () => {
    if (isFromUser(message) && agents.isRoot(agent)) core.tell({ type: 'human', agent: agent.id, text: sampleOf(message) })
  }))
  // Every streamed chunk is a session event, so a standing listener would tax requests that never wait.
  core.whileWaiting = () => ctx.on('session/event', (session, { type, data }) => {
    // Ending the turn appends to the session, which the host forbids until this event has been delivered.
    if (type === 'model/selection') queueMicrotask(() => core.guard(SEAM, () => picked(session.id, data)))
  })
  ctx.on('settings/updated', namespace => {
    if (namespace === 'agent-default-model') askWhoPicked().catch(error => core.fault(SEAM, error))
  })
}
