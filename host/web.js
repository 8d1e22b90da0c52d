// Serves the status strip (web/client.js), in profiles that have a web UI.
import { randomUUID } from 'node:crypto'
import { isOwner, openChannel } from './compat.js'
import { isFromUser } from './messages.js'

/** @import { Agent, Message, RpcHandler, RpcResult } from './dsh.js' */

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
const FORBIDDEN = { ok: false, error: { code: 'forbidden', message: "only the host's owner may ask", details: {} } }
/** @type {RpcResult} */
const FAULT = { ok: false, error: { code: 'internal', message: 'Rideout failed; see the log', details: {} } }

/** @param {import('../index.js').Parts} parts */
export function serveStrip({ ctx, host, core, agents }) {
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
    const lull = (parent, news) =>
      core.guard(SEAM, () => {
        cancel(parent.id)
        if (!host.mayWriteTo(parent.session)) return
        parent.inbox.remove(news.id)
        parent.inject({ ...news, id: randomUUID() })
      })
    const unlisten = ctx.on('agent/inbox/inserted', ({ agent, message }) =>
      core.guard(SEAM, () => {
        if (agent.id !== conversation && !agents.ref(agent).ancestors.includes(conversation)) return
        if (isFromUser(message)) return unlisten()
        const { kind, senderSessionId } = message.source
        if (kind === 'subagent-settled' && stopped.delete(senderSessionId)) queueMicrotask(() => lull(agent, message))
      }),
    )
    setTimeout(unlisten, SETTLING_MS).unref()
    new Set([conversation, ...(core.statusOf(conversation)?.agents ?? [])]).forEach(cancel)
  }

  /** @type {Map<string, (agent: string) => void>} What each endpoint does, before it answers with the status. */
  const endpoints = new Map([
    ['status', () => {}],
    ['try-now', agent => core.tell({ type: 'try-now', agent })],
    ['stop', stop],
  ])

  /** @type {RpcHandler} */
  async function answer(endpoint, payload, _signal, peer) {
    if (!isOwner(peer)) return FORBIDDEN
    const act = endpoints.get(endpoint)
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
