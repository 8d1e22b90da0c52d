// The `agent/request-error` seam: waits in place, and logs each retry as the host's own policy would.
import { forCore } from './failure.js'

/** @import { Decision, RequestError } from './dsh.js' */

const SEAM = 'agent/request-error'

/** @param {import('../index.js').Parts} parts */
export function retryInPlace({ ctx, host, core, agents }) {
  /**
   * @param {RequestError} error
   * @param {boolean} othersAsked
   * @returns {Promise<'retry' | 'give-up' | 'ask-others' | 'pass'>}
   */
  async function decide({ agent, turn, step, provider, failure, signal }, othersAsked) {
    if (signal.aborted || !agents.isLive(agent)) return 'pass'
    const [id, attempt] = [core.newId(), core.failedAttempts.get(agent) ?? core.newId()]
    core.failedAttempts.set(agent, attempt)
    const asked = core.ask(
      {
        type: 'recover',
        id,
        attempt,
        agent: agents.ref(agent),
        route: { provider, model: agent.session.requestHeader?.()?.config.model ?? '' },
        step: { turn, step },
        failure: forCore(failure, core.setup.maxText),
        othersAsked,
      },
      signal,
    )
    const first = asked.first ?? (await asked.heard)
    if (first?.type === 'give-up' || first?.type === 'ask-others') return first.type
    if (first?.type !== 'waiting') return 'pass'

    const mayLog = () => host.mayWriteTo(agent.session) && host.offers('showing retries in the chat', agent)
    const record = first.record && mayLog() ? first.record : undefined
    try {
      if (record) agent.session.append('llm/retry', record)
    } catch (error) {
      // The chain's next number would leave a gap that corrupts the session, so the core must forget the chain.
      core.tell({ type: 'dropped', agent: agent.id })
      throw error
    }
    // With no answer we are unloading or have faulted, and a retry lets whoever listens next carry on.
    if ((await asked.final)?.type === 'give-up' || signal.aborted) return 'give-up'
    const started = record && { retryId: record.retryId, turn, step, retry: record.retry }
    if (started) core.guard(SEAM, () => agent.session.append('llm/retry-started', started))
    return 'retry'
  }

  /**
   * @param {RequestError} error
   * @param {boolean} othersAsked
   */
  const decideSafely = (error, othersAsked) =>
    decide(error, othersAsked).catch(fault => {
      core.fault(SEAM, fault)
      return 'pass'
    })

  /**
   * @param {RequestError} error
   * @param {() => Promise<Decision>} next
   * @returns {Promise<Decision>}
   */
  async function recover(error, next) {
    let decision = await decideSafely(error, false)
    if (decision === 'pass') return next()
    if (decision === 'ask-others') {
      const theirs = await next()
      if (theirs) return theirs
      // Unloaded while they were thinking: the next activation can only take over from a retry.
      decision = core.closed ? 'retry' : await decideSafely(error, true)
    }
    return decision === 'retry' ? { kind: 'retry' } : undefined
  }

  ctx.on(
    SEAM,
    async (error, next) => {
      const decision = await recover(error, next)
      if (decision) core.failedAttempts.delete(error.agent)
      return decision
    },
    { prepend: core.setup.beforeOtherListeners },
  )
}
