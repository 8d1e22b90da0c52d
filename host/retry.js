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
  async function decide({ agent, turn, step, provider, failure, retryPolicy, signal }, othersAsked) {
    if (signal.aborted || !agents.isLive(agent)) return 'pass'
    const id = core.newId()
    const { first, final } = core.ask(
      {
        type: 'recover',
        id,
        agent: agents.ref(agent),
        route: { provider, model: agent.session.requestHeader?.()?.config.model ?? '' },
        step: { turn, step },
        failure: forCore(failure, core.setup.maxText),
        othersAsked,
        hostInsists: retryPolicy?.mode === 'always',
      },
      signal,
    )
    if (first?.type === 'give-up' || first?.type === 'ask-others') return first.type
    if (first?.type !== 'waiting' || !first.record) return 'pass'

    const { retryId, retry } = first.record
    const isLogged = host.mayWriteTo(agent.session) && host.offers('showing retries in the chat', agent)
    try {
      if (isLogged) agent.session.append('llm/retry', first.record)
    } catch (error) {
      // The chain's next number would leave a gap that corrupts the session, so the core must forget the chain.
      core.tell({ type: 'dropped', agent: agent.id })
      throw error
    }
    // With no answer we are unloading or have faulted, and a retry lets whoever listens next carry on.
    if ((await final)?.type === 'give-up' || signal.aborted) return 'give-up'
    if (isLogged) core.guard(SEAM, () => agent.session.append('llm/retry-started', { retryId, turn, step, retry }))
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

  ctx.on(
    SEAM,
    async (error, next) => {
      let decision = await decideSafely(error, false)
      if (decision === 'pass') return next()
      if (decision === 'ask-others') {
        const theirs = await next()
        if (theirs) return theirs
        // Unloaded while they were thinking: the next activation can only take over from a retry.
        decision = core.closed ? 'retry' : await decideSafely(error, true)
      }
      return /** @type {Decision} */ (decision === 'retry' ? { kind: 'retry' } : undefined)
    },
    { prepend: core.setup.beforeOtherListeners },
  )
}
