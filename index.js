import { Agents } from './host/agents.js'
import { offerCommand } from './host/command.js'
import { Host } from './host/compat.js'
import { followUp } from './host/follow-up.js'
import { takeCore } from './host/handover.js'
import { noticeHumans } from './host/human.js'
import { createLog } from './host/log.js'
import { noticeModelPicks } from './host/model-pick.js'
import { ompRowOf, restartWithOmpRow } from './host/omp-row.js'
import { retryInPlace } from './host/retry.js'
import { stopAgents } from './host/stop.js'
import { watchRequests } from './host/stream.js'
import { serveStrip } from './host/web.js'

export const name = 'model-auto-retry'
export const inject = ['agents', 'llm']

/**
 * @typedef {object} Parts What every feature is built from.
 * @property {import('./host/dsh.js').Context} ctx
 * @property {Host} host
 * @property {import('./host/core.js').Core} core
 * @property {Agents} agents
 */

/** @type {Record<string, (parts: Parts) => void>} */
const FEATURES = {
  "following dsh-omp-retry's config": restartWithOmpRow,
  'pacing requests': watchRequests,
  'retrying in place': retryInPlace,
  'following up a failed turn': followUp,
  'trying at once when you write': noticeHumans,
  'changing model during a wait': noticeModelPicks,
  'the /rideout command': offerCommand,
  'stopping a conversation': stopAgents,
  'the status strip': serveStrip,
}

/**
 * @param {import('./host/dsh.js').Context} ctx
 * @param {unknown} [config]
 */
export function apply(ctx, config) {
  const log = createLog(ctx)
  const host = new Host(ctx, log)
  const ompRow = host.start("following dsh-omp-retry's config", () => ompRowOf(ctx))
  const core = takeCore(ctx, log, config, ompRow)
  if (!core || !host.offers('waiting out rate limits')) return
  const parts = { ctx, host, core, agents: new Agents(ctx.agents, host) }
  for (const [feature, setUp] of Object.entries(FEATURES)) host.start(feature, () => setUp(parts))
}
