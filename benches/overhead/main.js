// npm run bench:overhead: the CPU that the plugin adds to DSH's bare agent loop when nothing is throttled.
import { fork } from 'node:child_process'
import { once } from 'node:events'
import { AGENTS, CASES, CHUNKS, REQUESTS } from './cases.js'
import { startProvider } from './provider.js'

const VARIANTS = ['bare', 'native', 'wasm']
const BATCHES = 5
const ROUNDS = 12

const mean = values => values.reduce((a, b) => a + b) / values.length

function percent(shares) {
  const middle = mean(shares)
  const error = Math.sqrt(mean(shares.map(share => (share - middle) ** 2)) / (shares.length - 1))
  return `${(100 * middle).toFixed(1)} ± ${(100 * error).toFixed(1)}%`
}

/** One process for each variant, so that one's async hooks cannot slow another. They run together, as speed drifts. */
async function round(setting) {
  const hosts = VARIANTS.map(variant =>
    fork(new URL('host.js', import.meta.url), [JSON.stringify({ ...setting, bare: variant === 'bare' })], {
      env: { ...process.env, DSH_RIDEOUT_BACKEND: variant },
    }).on('exit', code => code && process.exit(code)),
  )
  const answers = () => Promise.all(hosts.map(async host => (await once(host, 'message'))[0]))
  await answers()
  const batches = []
  while (batches.length < BATCHES) {
    hosts.forEach(host => host.send('work'))
    batches.push(await answers())
  }
  hosts.forEach(host => host.kill())
  return { first: batches[0], all: VARIANTS.map((_, index) => batches.reduce((sum, ms) => sum + ms[index], 0)) }
}

async function compare(setting) {
  const provider = setting.http ? await startProvider(setting.steps) : undefined
  const rounds = []
  while (rounds.length < ROUNDS) rounds.push(await round({ ...setting, url: provider?.url }))
  provider?.stop()
  const added = (span, index) => percent(rounds.map(({ [span]: ms }) => ms[index] / ms[0] - 1))
  const each = mean(rounds.map(({ all }) => all[0])) / (BATCHES * AGENTS * REQUESTS)
  const cells = ['all', 'first'].flatMap(span => [added(span, 1), added(span, 2)])
  console.log(`| ${[setting.name, `${each.toFixed(1)} ms`, ...cells].join(' | ')} |`)
}

const batch = AGENTS * REQUESTS
console.log(`CPU added to ${BATCHES * batch} requests of ${CHUNKS} chunks from ${AGENTS} agents`)
console.log(`Means of ${ROUNDS} rounds, with their standard errors`)
console.log(`| Case | Bare loop, each | Native | WebAssembly | First ${batch}, native | First ${batch}, WebAssembly |`)
console.log('|---|---|---|---|---|---|')
for (const setting of CASES.filter(({ name }) => name.includes(process.argv[2] ?? ''))) await compare(setting)
