// node scripts/footprint.js [--runs=N]: what activation adds to a real host, on each backend. Fails past a budget.
import { parseArgs } from 'node:util'
import { Home } from '../tests/support/home.js'
import { disable } from '../tests/support/overlay.js'
import { startProvider } from '../tests/support/provider.js'
import { HOSTS } from './hosts.js'
import { setUp } from './lib/set-up.js'

/** @typedef {import('./lib/footprint-probe.js').Cost} Cost */

const MAX_MS = 20
const MAX_MEGABYTES = 10
const ROWS = [
  disable('headless-runner'),
  disable('headless-startup'),
  { insert: [{ id: 'footprint-probe', name: new URL('lib/footprint-probe.js', import.meta.url).href }] },
]

const { values } = parseArgs({ options: { runs: { type: 'string', default: '9' } } })
const runs = Number(values.runs)
if (!Number.isInteger(runs) || runs < 1) throw new Error(`--runs takes a positive whole number, not ${values.runs}`)

/** @param {number[]} numbers */
const median = numbers => numbers.toSorted((a, b) => a - b)[numbers.length >> 1]

/**
 * The median time and memory over fresh processes, and the most threads that any of them started.
 * @param {Home} home
 * @param {string} backend
 */
async function footprint(home, backend) {
  /** @type {Cost[]} */
  const costs = []
  while (costs.length < runs) {
    const env = { DSH_RIDEOUT_BACKEND: backend }
    const { code, stdout, stderr } = await home.start([], { rows: ROWS, env }).exited()
    if (code !== 0) throw new Error(`the host failed:\n${stderr}`)
    costs.push(JSON.parse(stdout))
  }
  return {
    ms: median(costs.map(({ ms }) => ms)),
    cpuMs: median(costs.map(({ cpuMs }) => cpuMs)),
    megabytes: median(costs.map(({ bytes }) => bytes)) / 1e6,
    threads: costs[0].threads === null ? null : Math.max(...costs.map(({ threads }) => Number(threads))),
  }
}

setUp()
const provider = await startProvider()
console.log(
  '| Host | Backend | Activation | Main thread busy | Resident memory | New threads |\n|---|---|---|---|---|---|',
)
try {
  for (const host of HOSTS.filter(({ skip }) => !skip)) {
    for (const backend of ['native', 'wasm']) {
      const home = new Home(host, provider)
      const { ms, cpuMs, megabytes, threads } = await footprint(home, backend).finally(() => home.dispose())
      const times = [ms, cpuMs].map(time => `${time.toFixed(1)} ms`)
      const cells = [host.name, backend, ...times, `${megabytes.toFixed(1)} MB`, threads ?? 'not counted']
      console.log(`| ${cells.join(' | ')} |`)
      if (ms >= MAX_MS || megabytes >= MAX_MEGABYTES || Number(threads) > 0) process.exitCode = 1
    }
  }
} finally {
  await provider.stop()
}
if (process.exitCode) console.error(`Over budget: under ${MAX_MS} ms, under ${MAX_MEGABYTES} MB and no thread.`)
