// Notices when a person picks another model during a wait.

/** @import { Context } from './dsh.js' */
/** @import { Route } from './protocol.js' */

const SEAM = 'noticing a change of model'
/** How often DSH 0.1 is asked, since it announces nothing when the picked model is already the saved default. */
const ASK_EVERY_MS = 2000

/**
 * @param {Context} ctx
 * @param {import('./core.js').Core} core
 * @param {import('./agents.js').Agents} agents
 */
export function noticeModelPicks(ctx, core, agents) {
  /**
   * @param {string} agent
   * @param {Route} route
   */
  const picked = (agent, { provider, model }) => core.tell({ type: 'model-picked', agent, route: { provider, model } })

  /** DSH 0.2 logs each pick. Ending the turn appends to the session, which must wait until this event is delivered. */
  const listenToLog = () =>
    ctx.on('session/event', (session, { type, data }) => {
      if (type === 'model/selection') queueMicrotask(() => core.guard(SEAM, () => picked(session.id, data)))
    })

  /**
   * DSH 0.1 logs none, but its web API knows each selection. Only a change counts: a failover plugin may have sent the
   * waiting request to a model that nobody selected.
   * @param {import('./dsh.js').Services['apiProxy']} api
   */
  function watchSelections(api) {
    /** @type {Map<string, string>} */
    const selections = new Map()
    /** @param {boolean} announced whether the host says that someone has just picked */
    async function compare(announced) {
      for (const { id } of agents.roots()) {
        const waits = core.statusOf(id)?.shown?.agent === id
        const route =
          waits && (await api.sessions.models({ rpcId: 'rideout', payload: { sessionId: id } })).result.value?.current
        const before = selections.get(id)
        selections.delete(id)
        if (!route) continue
        const name = `${route.provider}/${route.model}`
        selections.set(id, name)
        if (before ? before !== name : announced) picked(id, route)
      }
    }
    const look = (announced = false) => void compare(announced).catch(error => core.fault(SEAM, error))
    const timer = setInterval(look, ASK_EVERY_MS)
    const unlisten = ctx.on('settings/updated', namespace => namespace === 'agent-default-model' && look(true))
    queueMicrotask(look)
    return () => {
      clearInterval(timer)
      unlisten()
    }
  }

  // Every streamed chunk is a session event, so a standing listener would tax requests that never wait.
  core.whileWaiting = () => {
    const api = ctx.get('apiProxy')
    const stops = [listenToLog(), api && watchSelections(api)]
    return () => stops.forEach(stop => stop?.())
  }
}
