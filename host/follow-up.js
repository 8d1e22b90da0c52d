// Starts another turn after one that a throttle or a change of model ended.
import { followUpMessage, isFromUser } from './messages.js'

/** @import { Agent, Goal } from './dsh.js' */
/** @typedef {{ failed: number | null, goal?: Goal }} Ending The attempt that ended a turn, and the goal armed until then. */

const SEAM = 'following up'

/** @param {import('../index.js').Parts} parts */
export function followUp({ ctx, core, agents }) {
  /** @type {WeakMap<Agent, Ending>} */
  const endings = new WeakMap()

  /**
   * @param {Agent} agent
   * @param {number | null} failed
   */
  function noteEnding(agent, failed) {
    const goal = core.guard('reading the goal', () => (agents.isLive(agent) ? ctx.get('goals')?.get(agent) : undefined))
    endings.set(agent, { failed, goal: goal?.activation === 'armed' ? goal : undefined })
  }

  /**
   * Only maintenance that begins within the idle event keeps a headless run, or a subagent's parent, waiting.
   * @param {Agent} agent
   */
  function onIdle(agent) {
    const ending = endings.get(agent)
    endings.delete(agent)
    core.failedAttempts.delete(agent)
    // Only a turn with a noted ending can be followed up, so the others are spared both lookups.
    if (ending && !agents.isLive(agent)) return
    const id = core.newId()
    const humanQueued = ending !== undefined && agents.isRoot(agent) && queued(agent).some(isFromUser)
    const { first, final } = core.ask({
      type: 'idle',
      id,
      agent: agent.id,
      failed: ending?.failed ?? null,
      humanQueued,
    })
    if (first?.type !== 'waiting' && first?.type !== 'follow-up') return
    const fallback = first.type === 'waiting' ? first.fallback : null

    /** @param {AbortSignal} signal */
    async function wait(signal) {
      signal.addEventListener('abort', () => core.withdraw(id))
      const answer = await final
      if (signal.aborted || core.closed || answer?.type === 'give-up' || !agents.isLive(agent)) return forget(agent)
      const message = answer?.type === 'follow-up' ? answer.message : fallback
      if (message && answer?.type !== 'replaced') wake(agent, message)
      if (ending?.goal) core.guard('re-arming the goal', () => rearm(agent, ending))
    }

    // An async function runs at once up to its first await, and turns a throw into a rejection.
    void (async () => agent.runMaintenance(wait))().catch(error => {
      forget(agent)
      core.fault(SEAM, error)
    })
  }

  /**
   * Hands back whatever the core has set aside for a follow-up that will not be sent.
   * @param {Agent} agent
   */
  function forget(agent) {
    core.tell({ type: 'dropped', agent: agent.id })
  }

  /**
   * A failed turn disarms the goal, and a cancelled one pauses it. A pause by the user is left as it is.
   * @param {Agent} agent
   * @param {Ending} ending
   */
  function rearm(agent, { failed, goal: before }) {
    const goals = ctx.get('goals')
    const goal = goals?.get(agent)
    if (!goal || goal.id !== before?.id || goal.activation === 'armed') return
    if (goal.phase === 'active' || (goal.phase === 'paused' && failed === null)) {
      goals?.resume(agent, { id: goal.id, revision: goal.revision })
    }
  }

  core.agentActions['end-turn'] = id => {
    const agent = agents.get(id)
    if (!agent) return
    noteEnding(agent, null)
    agent.cancel({ kind: 'hook', reason: 'Rideout: another model was picked during a wait' }, { keepInbox: true })
  }

  // Prepended, to see the goal before its driver disarms it.
  ctx.on(
    'agent/error',
    ({ agent, error }) =>
      core.guard(SEAM, () => {
        noteEnding(agent, (error?.failure && core.failedAttempts.get(agent)) ?? null)
      }),
    { prepend: true },
  )
  ctx.on('agent/status', ({ agent, status }) => status === 'idle' && core.guard(SEAM, () => onIdle(agent)))
  ctx.on('agent/disposed', ({ agent }) => core.tell({ type: 'gone', agent: agent.id }))
}

/**
 * The host starts no queued work after a failed turn. Sending the last queued message again wakes it, in order.
 * @param {Agent} agent
 * @param {import('./protocol.js').FollowUp} message
 */
function wake(agent, message) {
  const waiting = agent.inbox.nextTurn.at(-1) ?? agent.inbox.nextStep.findLast(isFromUser)
  if (waiting) agent.inbox.remove(waiting.id)
  agent.followup(waiting ?? followUpMessage(agent.session, message))
}

/** @param {Agent} agent */
function queued({ inbox }) {
  return [...inbox.nextStep, ...inbox.nextTurn]
}
