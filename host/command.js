// The `/rideout` command, in profiles that have commands.
import { lastUserText } from './messages.js'

/** @param {import('../index.js').Parts} parts */
export function offerCommand({ ctx, host, core }) {
  /** @type {import('./dsh.js').Command} */
  const command = {
    name: 'rideout',
    description: 'Show rate-limit waits, retry now, or explain an error · 查看限流等待、立即重试或解释错误',
    input: { hint: '[now | explain <error text>]' },
    // A pasted error may hold a key.
    recordInput: false,
    handler({ agent, rawInput }) {
      const input = rawInput.slice(0, core.setup.maxText)
      const userText = core.guard('/rideout', () => lastUserText(agent.session.deriveMessages())) ?? ''
      const { first } = core.ask({ type: 'command', id: core.newId(), agent: agent.id, input, userText })
      if (first?.type !== 'output')
        return { kind: 'error', text: 'Rideout failed; see the log. · Rideout 出错，请查看日志。' }
      return { kind: first.ok ? 'success' : 'error', text: first.text }
    },
  }
  ctx.inject(['commands'], inner => {
    host.start('the /rideout command', () => inner.effect(() => inner.commands.register(command)))
  })
}
