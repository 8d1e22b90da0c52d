// One run: a host, a gateway and a provider of its own, and a parent with its subagents.
import { mkdtempSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { Driver } from '../../tests/support/driver.js'
import { Home } from '../../tests/support/home.js'
import { OPENAI } from '../../tests/support/overlay.js'
import { startProvider } from '../../tests/support/provider.js'
import { newestHost } from '../hosts.js'
import { withCleanup } from './cleanup.js'
import { freePort, startRelay, untilListening, urlOf } from './loopback.js'

/** @typedef {{ finished: number, tookMs: number, failed: number }} Outcome `failed` counts the gateway's 4xx and 5xx. */

export const SUBAGENTS = 4
export const STEPS = 6
export const STEP_MS = 2000

const ROUTE = { provider: OPENAI, model: 'm1' }
const TASK = { steps: STEPS, latencyMs: STEP_MS, tokens: [10_000, 0], answer: 'All steps are done.' }
const PARENT = 'parent'
/** Halfway through the third step, so that the outage cuts open streams. */
const OUTAGE_AFTER_MS = 2.5 * STEP_MS
/** The plugin would wait for hours. A task that is still open after this counts as unfinished. */
const DEADLINE_MS = 300_000
/** Both gateways write their access logs this way. */
const FAILED_REQUEST = /"POST [^"]*" [45]\d\d/g

/**
 * A gateway can close a cut stream as if it were whole, so a completed turn is not proof enough.
 * @param {import('../../tests/support/driver.js').SessionEvent[]} events a session's
 */
function hasFinished(events) {
  const last = (/** @type {string} */ wanted) => events.findLast(({ type }) => type === wanted)?.data
  const reply = JSON.stringify(last('assistant/message') ?? '')
  return last('turn/end')?.reason.kind === 'completed' && reply.includes(TASK.answer)
}

/**
 * @param {Awaited<ReturnType<typeof startRelay>>} upstream
 * @param {number} outageMs
 * @param {AbortSignal} signal
 */
async function interrupt(upstream, outageMs, signal) {
  await sleep(OUTAGE_AFTER_MS, null, { signal })
  upstream.stop()
  await sleep(outageMs, null, { signal })
  await upstream.restart()
}

/**
 * @param {import('./rows.js').Row} row
 * @param {{ plugin: boolean }} options
 * @returns {Promise<Outcome>}
 */
export function measure({ name, gateway, limits = {}, outageMs }, { plugin }) {
  return withCleanup(async defer => {
    const provider = await startProvider()
    defer(provider.stop)
    const upstream = await startRelay(provider.url)
    defer(upstream.stop)

    const port = await freePort()
    const folder = mkdtempSync(join(tmpdir(), 'gateway-'))
    const { child, accessLog } = gateway.start({ port, upstream: upstream.url, model: ROUTE.model, folder, limits })
    defer(() => child.kill())
    await untilListening(child, port)

    const home = new Home(newestHost(), { ...provider, url: urlOf(port) })
    defer(() => home.dispose())
    if (plugin) await home.addPlugin()
    const host = await Driver.start(home, { retryPolicy: null })

    const deadline = sleep(DEADLINE_MS, null, { ref: false })

    // The step in which a parent would delegate. The provider can script only one subagent of one step, so the
    // driver spawns them.
    await provider.play(ROUTE.model, { ...TASK, steps: 1 })
    await host.call('create', PARENT, ROUTE)
    await Promise.race([host.task(PARENT), deadline])
    if (!hasFinished(host.seen(PARENT))) throw new Error(`${name}: the first request failed:\n${child.stderr}`)
    await provider.play(ROUTE.model, TASK)
    const subagents = Array.from({ length: SUBAGENTS }, (_, n) => `subagent-${n}`)
    await Promise.all(subagents.map(id => host.call('spawn', PARENT, id, ROUTE)))

    const over = new AbortController()
    defer(() => over.abort())
    const start = performance.now()
    const tasks = Promise.all(subagents.map(id => host.task(id)))
    const outage = outageMs ? [interrupt(upstream, outageMs, over.signal).then(() => tasks)] : []
    await Promise.race([tasks, deadline, ...outage])
    return {
      finished: subagents.filter(id => hasFinished(host.seen(id))).length,
      tookMs: performance.now() - start,
      failed: accessLog().match(FAILED_REQUEST)?.length ?? 0,
    }
  })
}
