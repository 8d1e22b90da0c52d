// Tells an agent's own requests from the calls that other plugins make under its id.

/** @import { Agent, Request } from './dsh.js' */
/** @import { Route } from './protocol.js' */

/**
 * @param {Request} request
 * @param {Agent | undefined} agent
 * @returns {import('./protocol.js').Purpose}
 */
export function purposeOf(request, agent) {
  if (request.purpose === 'session-title') return 'title'
  if (!agent) return 'other'
  const header = agent.session.requestHeader?.()
  const own = header?.config ?? agent.options
  const isOnOwnModel = !own?.model || isSameRoute(own, request)
  if (request.purpose === 'compaction') return isOnOwnModel ? 'compaction' : 'side-compaction'
  if (request.purpose !== undefined) return 'other'
  if (isOnOwnModel && request.signal && Object.isFrozen(request)) return 'step'
  // The loop did not build this, but a plugin may have copied the step: to add to it, or to send it elsewhere.
  const newest = agent.session.deriveMessages().at(-1)?.id
  const at = request.messages.findLastIndex(({ id }) => id === newest)
  const isCopy = isOnOwnModel || (at === request.messages.length - 1 && request.system === header?.system)
  return at >= 0 && isCopy ? 'step' : 'other'
}

/**
 * @param {Partial<Route>} one
 * @param {Route} other
 */
export function isSameRoute(one, other) {
  return one.provider === other.provider && one.model === other.model
}
