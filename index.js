import { Agents } from './host/agents.js'
import { offerCommand } from './host/command.js'
import { Core } from './host/core.js'
import { followUp } from './host/follow-up.js'
import { noticeHumans } from './host/human.js'
import { createLog } from './host/log.js'
import { noticeModelPicks } from './host/model-pick.js'
import { ompRowOf, restartWithOmpRow } from './host/omp-row.js'
import { retryInPlace } from './host/retry.js'
import { watchRequests } from './host/stream.js'
import { serveStrip } from './host/web.js'

export const name = 'model-auto-retry'
export const inject = ['agents', 'llm']

/**
 * @param {import('./host/dsh.js').Context} ctx
 * @param {unknown} [config]
 */
export function apply(ctx, config) {
  const core = new Core(createLog(ctx), config, ompRowOf(ctx))
  if (!core.setup.enabled) return
  ctx.effect(() => () => core.close())
  const agents = new Agents(ctx.agents)
  restartWithOmpRow(ctx)
  watchRequests(ctx, core, agents)
  retryInPlace(ctx, core, agents)
  followUp(ctx, core, agents)
  noticeHumans(ctx, core, agents)
  noticeModelPicks(ctx, core, agents)
  offerCommand(ctx, core)
  serveStrip(ctx, core, agents)
}
