// Notices when a person writes to a root agent.
import { isFromUser, sampleOf } from './messages.js'

/** @param {import('../index.js').Parts} parts */
export function noticeHumans({ ctx, core, agents }) {
  ctx.on('agent/inbox/inserted', ({ agent, message }) =>
    core.guard('listening to the user', () => {
      if (isFromUser(message) && agents.isRoot(agent))
        core.tell({ type: 'human', agent: agent.id, text: sampleOf(message) })
    }),
  )
}
