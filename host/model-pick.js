// Notices when a person picks another model during a wait.

/** @import { Route } from './protocol.js' */

const SEAM = 'noticing a change of model'
/** How often a host that logs no pick is asked: it announces nothing when the picked model is already the saved default. */
const ASK_EVERY_MS = 2000

/** @param {import('../index.js').Parts} parts */
export function noticeModelPicks({ ctx, host, core, agents }) {
  /**
   * @param {string} id
   * @param {Route} route
   */
  function picked(id, { provider, model }) {
    const agent = agents.get(id)
    if (!agent || !host.offers('changing model during a wait', agent)) return
    core.tell({ type: 'model-picked', agent: id, route: { provider, model } })
  }

  /** Ending the turn appends to the session, which must wait until this event is delivered. */
  const listenToLog = () =>
    ctx.on('session/event', (session, { type, data }) => {
      if (type === 'model/selection') queueMicrotask(() => core.guard(SEAM, () => picked(session.id, data)))
    })

  /**
   * Only a change counts: a failover plugin may have sent the waiting request to a model that nobody selected.
   * @param {NonNullable<ReturnType<typeof host.selections>>} api
   */
  function watchSelections(api) {
    /** @type {Map<string, string>} */
    const selections = new Map()
    /** @param {boolean} announced whether the host says that someone has just picked */
    async function compare(announced) {
      for (const { id } of agents.roots()) {
        const waits = core.statusOf(id)?.shown?.agent === id
        const route = waits && (await api.of(id))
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
    const unlisten = api.onPick(() => look(true))
    queueMicrotask(look)
    return () => {
      clearInterval(timer)
      unlisten()
    }
  }

  // Every streamed chunk is a session event, so a standing listener would tax requests that never wait.
  core.whileWaiting(() => {
    const api = host.selections()
    const stops = [listenToLog(), api && watchSelections(api)]
    return () => stops.forEach(stop => stop?.())
  })
}
