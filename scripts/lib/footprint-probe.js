// A DSH plugin for scripts/footprint.js: activates dsh-rideout in an idle host, prints what that cost, and exits.
import { existsSync, readdirSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'

/** @typedef {{ ms: number, cpuMs: number, bytes: number, threads: number | null }} Cost */
/**
 * @typedef {object} Context
 * @property {{ await(): Promise<void> }} loader
 * @property {(plugin: unknown, config: object) => PromiseLike<unknown>} plugin
 * @property {(name: 'appExit') => (code: number) => void} get
 */

export const inject = ['loader']

const THREADS = '/proc/self/task'
/** Long enough for the collector's background threads to hand freed pages back. */
const SETTLE_MS = 500

setFlagsFromString('--expose-gc')
const collectGarbage = runInNewContext('gc')

async function settledUsage() {
  for (let round = 0; round < 2; round++) {
    collectGarbage()
    await sleep(SETTLE_MS)
  }
  return { bytes: process.memoryUsage.rss(), threads: existsSync(THREADS) ? readdirSync(THREADS).length : NaN }
}

/**
 * @param {Context} ctx
 * @returns {Promise<Cost>}
 */
async function measure(ctx) {
  await ctx.loader.await()
  const before = await settledUsage()
  const [start, cpuAtStart] = [performance.now(), process.threadCpuUsage()]
  await ctx.plugin(await import('../../index.js'), {})
  const ms = performance.now() - start
  const { user, system } = process.threadCpuUsage(cpuAtStart)
  const after = await settledUsage()
  return {
    ms,
    cpuMs: (user + system) / 1000,
    bytes: after.bytes - before.bytes,
    threads: after.threads - before.threads,
  }
}

/** @param {Context} ctx */
export function apply(ctx) {
  const exit = ctx.get('appExit')
  measure(ctx).then(
    cost => process.stdout.write(JSON.stringify(cost), () => exit(0)),
    error => process.stderr.write(String(error), () => exit(1)),
  )
}
