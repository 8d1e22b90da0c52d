// Serves the status strip (web/client.js), in profiles that have a web UI.

/** @import { Context } from './dsh.js' */
/** @typedef {Extract<import('./protocol.js').Action, { type: 'status' }>} Status */
/** @typedef {{ code: 'bad-request' | 'internal', message: string, details: object }} RpcError */
/** @typedef {{ ok: true, value: Status } | { ok: false, error: RpcError }} RpcResult */
/**
 * @typedef {object} Rpc The host checks each call's origin and login, which it does not do for a raw route.
 * @property {(
 *   channel: string,
 *   handler: (endpoint: string, payload: any) => Promise<RpcResult>,
 *   options: { authority: 'trusted-host' },
 * ) => () => unknown} handle
 */
/** @typedef {{ inject(names: ['connection', 'webServer'], plugin: (ctx: Context) => void): unknown }} WebContext */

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
const FAULT = { ok: false, error: { code: 'internal', message: 'Rideout failed; see the log', details: {} } }

/**
 * @param {Context} ctx
 * @param {import('./core.js').Core} core
 * @param {import('./agents.js').Agents} agents
 */
export function serveStrip(ctx, core, agents) {
  /** @param {string} agent */
  function statusOf(agent) {
    const { first } = core.ask({ type: 'status', id: core.newId(), agent })
    return first?.type === 'status' ? first : undefined
  }

  /**
   * The conversation goes first, so that it cannot take a subagent's end as its cue to carry on.
   * @param {string} agent
   */
  function stop(agent) {
    for (const id of new Set([agent, ...statusOf(agent)?.agents ?? []])) {
      agents.get(id)?.cancel({ kind: 'user' }, { keepInbox: true })
    }
  }

  /** @type {Map<string, (agent: string) => void>} What each endpoint does, before it answers with the status. */
  const endpoints = new Map([
    ['status', () => {}],
    ['try-now', agent => core.tell({ type: 'try-now', agent })],
    ['stop', stop],
  ])

  /** @type {Parameters<Rpc['handle']>[1]} */
  async function answer(endpoint, payload) {
    const act = endpoints.get(endpoint)
    const agent = payload?.sessionId
    if (!act || typeof agent !== 'string' || !agent || agent.length > MAX_SESSION_ID_CHARS) return BAD_REQUEST
    const value = core.guard(SEAM, () => {
      act(agent)
      return statusOf(agent)
    })
    return value ? { ok: true, value } : FAULT
  }

  const web = /** @type {WebContext} */ (/** @type {unknown} */ (ctx))
  web.inject(['connection', 'webServer'], inner => core.guard(SEAM, () => {
    // DSH 0.2 lets only the root context open a channel, which would then outlive us but for the effect.
    const { rpc } = /** @type {Context & { connection: { rpc: Rpc } }} */ (inner.root).connection
    inner.effect(() => rpc.handle(CHANNEL, answer, { authority: 'trusted-host' }))
  }))
}
