// Serves the status strip (web/client.js), in profiles that have a web UI.
import { isOwner, openChannel } from './compat.js'

/** @import { RpcHandler, RpcResult } from './dsh.js' */

const CHANNEL = '/dsh-rideout'
const SEAM = 'the status strip'
const MAX_SESSION_ID_CHARS = 512

/** @type {RpcResult} */
const BAD_REQUEST = {
  ok: false,
  error: {
    code: 'bad-request',
    message: `expected status, try-now or stop, with a sessionId of 1 to ${MAX_SESSION_ID_CHARS} characters`,
    details: { issues: [] },
  },
}
/** @type {RpcResult} */
const FORBIDDEN = { ok: false, error: { code: 'forbidden', message: "only the host's owner may ask", details: {} } }
/** @type {RpcResult} */
const FAULT = { ok: false, error: { code: 'internal', message: 'Rideout failed; see the log', details: {} } }

/** @param {import('../index.js').Parts} parts */
export function serveStrip({ ctx, host, core, agents }) {
  /** @type {Record<string, (agent: string) => void>} What each endpoint does, before it answers with the status. */
  const endpoints = {
    status() {},
    'try-now': agent => core.tell({ type: 'try-now', agent }),
    stop: agent => core.tell({ type: 'stop', agent, live: agents.all().map(live => agents.ref(live)) }),
  }

  /** @type {RpcHandler} */
  async function answer(endpoint, payload, _signal, peer) {
    if (!isOwner(peer)) return FORBIDDEN
    const act = Object.hasOwn(endpoints, endpoint) && endpoints[endpoint]
    const agent = payload?.sessionId
    if (!act || typeof agent !== 'string' || !agent || agent.length > MAX_SESSION_ID_CHARS) return BAD_REQUEST
    const value = core.guard(SEAM, () => {
      act(agent)
      return core.statusOf(agent)
    })
    return value ? { ok: true, value } : FAULT
  }

  ctx.inject(['connection', 'webServer'], inner => host.start(SEAM, () => openChannel(inner, CHANNEL, answer)))
}
