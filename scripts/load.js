// node scripts/load.js crowd | shared-key | team: agents in real hosts and real time, against the provider's limiter.
// Each plays the file of its name in testbed/scenarios/load/, which the simulator reads too.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Driver } from '../tests/support/driver.js'
import { Home } from '../tests/support/home.js'
import { OPENAI } from '../tests/support/overlay.js'
import { startProvider } from '../tests/support/provider.js'
import { newestHost } from './hosts.js'
import { ROOT, run } from './lib/run.js'
import { setUp } from './lib/set-up.js'

/** @typedef {{ agents: number, steps: number, latencyMs: number, limiter: unknown }} Scenario */
/** @typedef {{ finished: number, tookMs: number, rejected: number }} Outcome `finished` is a share of the tasks. */

/** For each run, the numbers of host processes to deal its agents out to. */
const RUNS = new Map([
  ['crowd', [1]],
  ['shared-key', [1, 4]],
  ['team', [1]],
])
const SIMULATED_SEEDS = 5

/**
 * @param {Scenario} scenario
 * @param {number} processes
 * @returns {Promise<Outcome>}
 */
async function measure({ agents, steps, latencyMs, limiter }, processes) {
  const provider = await startProvider()
  const homes = Array.from({ length: processes }, () => new Home(newestHost(), provider))
  try {
    const route = { provider: OPENAI, model: 'm1' }
    await provider.play(route.model, { steps, latencyMs, limiter })
    const drivers = await Promise.all(
      homes.map(async home => {
        await home.addPlugin()
        return Driver.start(home, { events: false, retryPolicy: null })
      }),
    )
    const tasks = Array.from({ length: agents }, (_, n) => ({ id: `agent-${n}`, host: drivers[n % processes] }))
    await Promise.all(tasks.map(({ id, host }) => host.call('create', id, route)))
    await Promise.all(tasks.map(({ id, host }) => host.task(id)))

    // Measured as the provider sees it, from the first request to the end of the last answer.
    const requests = await provider.requests()
    const accepted = requests.filter(({ status }) => status === 200)
    return {
      finished: accepted.filter(({ step }) => step === steps).length / agents,
      tookMs: Math.max(...accepted.map(({ at }) => at)) + latencyMs - requests[0].at,
      rejected: requests.length - accepted.length,
    }
  } finally {
    await Promise.all([...homes.map(home => home.dispose()), provider.stop()])
  }
}

/**
 * @param {string} file
 * @returns {Outcome & { idealMs: number }} `idealMs` is the time under a scheduler that knows the limiter
 */
function simulate(file) {
  const bench = ['run', '--quiet', '--package=testbed', '--bin=bench', '--']
  const args = [...bench, 'predict', file, `--seeds=${SIMULATED_SEEDS}`]
  return JSON.parse(run('cargo', args, { stdio: ['ignore', 'pipe', 'inherit'] }))
}

const [name] = process.argv.slice(2)
const processCounts = RUNS.get(name)
if (!processCounts) {
  console.error(`Usage: node scripts/load.js ${[...RUNS.keys()].join(' | ')}`)
  process.exit(2)
}

setUp()
const file = join(ROOT, 'testbed', 'scenarios', 'load', `${name}.json`)
/** @type {Scenario} */
const scenario = JSON.parse(readFileSync(file, 'utf8'))
const predicted = simulate(file)

/** @param {Outcome} outcome */
const figures = ({ finished, tookMs, rejected }) => ({
  'finished, %': Math.floor(100 * finished),
  'took, s': Number((tookMs / 1000).toFixed(1)),
  'time lost, %': Number((100 * (tookMs / predicted.idealMs - 1)).toFixed(1)),
  '429s per 100 steps': Number(((100 * rejected) / (scenario.agents * scenario.steps)).toFixed(1)),
})

console.log(`${scenario.agents} agents of ${scenario.steps} steps against ${JSON.stringify(scenario.limiter)}`)
console.log(`A scheduler that knew the limiter would take ${(predicted.idealMs / 1000).toFixed(1)} s.`)
/** @type {Record<string, object>} */
const table = { 'simulator, 1 process': figures(predicted) }
for (const processes of processCounts) {
  const outcome = await measure(scenario, processes)
  table[`${newestHost().name}, ${processes} ${processes === 1 ? 'process' : 'processes'}`] = figures(outcome)
  if (outcome.finished < 1) process.exitCode = 1
}
console.table(table)
