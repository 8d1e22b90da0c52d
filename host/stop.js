// Carries out the strip's Stop.
import { randomUUID } from 'node:crypto'

/** @import { Agent, Message } from './dsh.js' */

const SEAM = 'stopping a conversation'

/** @param {Agent | undefined} agent */
const stop = agent => agent?.cancel({ kind: 'user' }, { keepInbox: true })

/** @param {import('../index.js').Parts} parts */
export function stopAgents({ ctx, host, core, agents }) {
  /**
   * The host wakes a parent with the news that its background subagent has ended, which would undo the Stop.
   * Stopping that turn drops the news, so it is put back for the next one.
   * @param {Agent} parent
   * @param {Message} news
   */
  function sendBackToSleep(parent, news) {
    stop(parent)
    if (!host.mayWriteTo(parent.session)) return
    parent.inbox.remove(news.id)
    const later = { ...news, id: randomUUID() }
    putBack.add(later.id)
    parent.inject(later)
  }

  /** @type {Set<string>} */
  const putBack = new Set()
  core.agentActions.stop = id => stop(agents.get(id))
  ctx.on('agent/inbox/inserted', ({ agent, message }) =>
    core.guard(SEAM, () => {
      if (message.source?.kind !== 'subagent-settled' || putBack.delete(message.id)) return
      const subagent = String(message.source.senderSessionId)
      if (core.ask({ type: 'subagent-ended', id: core.newId(), subagent }).first?.type !== 'give-up') return
      queueMicrotask(() => core.guard(SEAM, () => sendBackToSleep(agent, message)))
    }),
  )
}
