// Starts another turn after one that a throttle or a change of model ended.
import { forCore } from './failure.js'
import { followUpMessage, isFromUser } from './messages.js'

/** @import { Answer } from './core.js' */
/** @import { Agent, Context, Goal } from './dsh.js' */
/** @typedef {{ error: string | null, goal?: Goal }} Ending How a turn ended, and the goal that was armed until then. */

const SEAM = 'following up'

/**
 * @param {Context} ctx
 * @param {import('./core.js').Core} core
 * @param {import('./agents.js').Agents} agents
 */
export function followUp(ctx, core, agents) {
  /** @type {WeakMap<Agent, Ending>} */
  const endings = new WeakMap()

  /**
   * @param {Agent} agent
   * @param {string | null} error
   */
  function noteEnding(agent, error) {
    const goal = core.guard('reading the goal', () => (agents.isLive(agent) ? ctx.get('goals')?.get(agent) : undefined))
    endings.set(agent, { error, goal: goal?.activation === 'armed' ? goal : undefined })
  }

  /**
   * Only maintenance that begins within the idle event keeps a headless run, or a subagent's parent, waiting.
   * @param {Agent} agent
   */
  function onIdle(agent) {
    const ending = endings.get(agent)
    endings.delete(agent)
    if (!agents.isLive(agent)) return
    const id = core.newId()
    const humanQueued = agents.isRoot(agent) && queued(agent).some(isFromUser)
    const { first, final } = core.ask({ type: 'idle', id, agent: agent.id, error: ending?.error ?? null, humanQueued })
    if (first?.type !== 'waiting' && first?.type !== 'follow-up') return

    /** @param {unknown} error */
    const abandon = error => {
      core.withdraw(id)
      core.tell({ type: 'gone', agent: agent.id })
      core.fault(SEAM, error)
    }
    try {
      agent.runMaintenance(async signal => {
        signal.addEventListener('abort', () => core.withdraw(id))
        const answer = await final
        if (!signal.aborted && agents.isLive(agent)) resume(agent, answer, ending)
        else if (answer) core.tell({ type: 'gone', agent: agent.id })
      }).catch(abandon)
    } catch (error) {
      abandon(error)
    }
  }

  /**
   * @param {Agent} agent
   * @param {Answer | undefined} answer
   * @param {Ending | undefined} ending
   */
  function resume(agent, answer, ending) {
    if (answer?.type === 'follow-up') {
      // The host starts no queued work after a failed turn. Sending the last message again wakes it, in order.
      const waiting = agent.inbox.nextTurn.at(-1) ?? agent.inbox.nextStep.findLast(isFromUser)
      if (waiting) agent.inbox.remove(waiting.id)
      agent.followup(waiting ?? followUpMessage(agent.session, answer))
    } else if (answer?.type !== 'replaced') return
    if (ending?.goal) core.guard('re-arming the goal', () => rearm(agent, ending))
  }

  /**
   * A failed turn disarms the goal, and a cancelled one pauses it. A pause by the user is left as it is.
   * @param {Agent} agent
   * @param {Ending} ending
   */
  function rearm(agent, { error, goal: before }) {
    const goals = ctx.get('goals')
    const goal = goals?.get(agent)
    if (!goal || goal.id !== before?.id || goal.activation === 'armed') return
    if (goal.phase === 'active' || (goal.phase === 'paused' && error === null)) {
      goals?.resume(agent, { id: goal.id, revision: goal.revision })
    }
  }

  core.onEndTurn = id => {
    const agent = agents.get(id)
    if (!agent) return
    noteEnding(agent, null)
    agent.cancel({ kind: 'hook', reason: 'Rideout: another model was picked during a wait' }, { keepInbox: true })
  }

  // Prepended, to see the goal before its driver disarms it.
  ctx.on('agent/error', ({ agent, error }) => core.guard(SEAM, () => {
    noteEnding(agent, error?.failure ? forCore(error.failure, core.setup.maxText).message : null)
  }), { prepend: true })
  ctx.on('agent/status', ({ agent, status }) => status === 'idle' && core.guard(SEAM, () => onIdle(agent)))
  ctx.on('agent/disposed', ({ agent }) => core.tell({ type: 'gone', agent: agent.id }))
}

/** @param {Agent} agent */
function queued({ inbox }) {
  return [...inbox.nextStep, ...inbox.nextTurn]
}
