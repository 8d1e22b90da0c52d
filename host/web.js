// Serves the status strip (web/client.js), in profiles that have a web UI.
import { randomUUID } from 'node:crypto'
import { isFromUser } from './messages.js'

/** @import { Agent, Context, Message } from './dsh.js' */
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
/** Ample time for the host to close a stopped subagent and tell its parent. */
const SETTLING_MS = 10_000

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

  /** @param {string} conversation */
  function stop(conversation) {
    /** @type {Set<unknown>} */
    const stopped = new Set()
    /** @param {string} id */
    const cancel = id => {
      stopped.add(id)
      agents.get(id)?.cancel({ kind: 'user' }, { keepInbox: true })
    }
    /**
     * The host wakes a parent with the news that its background subagent has ended, which would undo the Stop.
     * Stopping that turn drops the news, so it is put back for the next one.
     * @param {Agent} parent
     * @param {Message} news
     */
    const lull = (parent, news) => core.guard(SEAM, () => {
      cancel(parent.id)
      parent.inbox.remove(news.id)
      const injectable = /** @type {Agent & { inject(message: Message): void }} */ (parent)
      injectable.inject({ ...news, id: randomUUID() })
    })
    const unlisten = ctx.on('agent/inbox/inserted', ({ agent, message }) => core.guard(SEAM, () => {
      if (agent.id !== conversation && !agents.ref(agent).ancestors.includes(conversation)) return
      if (isFromUser(message)) return unlisten()
      const { kind, senderSessionId } = message.source
      if (kind === 'subagent-settled' && stopped.delete(senderSessionId)) queueMicrotask(() => lull(agent, message))
    }))
    setTimeout(unlisten, SETTLING_MS).unref()
    new Set([conversation, ...statusOf(conversation)?.agents ?? []]).forEach(cancel)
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
