// npm run bench:calls: how long calls into the shipped binaries take, seen from JavaScript.
import { openCore, transcript } from '../tests/support/core-driver.js'

/** Agents, the steps of each, and the requests that a window admits. */
const TEAMS = [
  [2, 150, 6],
  [8, 80, 18],
  [200, 10, 90],
]

const LONG_ERROR = `429 ${JSON.stringify({
  error: {
    type: 'tokens',
    message: `Rate limit reached on tokens per min. Try again in 2.5s. ${'See the usage page. '.repeat(98)}`,
  },
})}`

/** Returns the core, and the list to which it adds each call's time in microseconds. */
function timed(name) {
  const [core, times] = [openCore(name), []]
  const call = json => {
    const start = performance.now()
    const reply = core.call(json)
    times.push(1000 * (performance.now() - start))
    return reply
  }
  return { core: { call }, times }
}

const percentile = (times, share) => times.toSorted((a, b) => a - b)[Math.floor(share * (times.length - 1))].toFixed(0)

function throttled(name, [agents, steps, perWindow]) {
  const { core, times } = timed(name)
  transcript(core, { seed: 1, message: '429 Too many requests', agents, steps, perWindow })
  return `${percentile(times, 0.5)}, ${percentile(times, 0.99)}`
}

/** `/rideout explain` diagnoses without troubling a gate. */
function diagnosis(name) {
  const { core, times } = timed(name)
  core.call(JSON.stringify({ type: 'configure', mainRow: 'null', ompRow: 'null', activation: 'x', seed: 1 }))
  const event = { type: 'command', id: 1, agent: 'a', input: `explain ${LONG_ERROR}`, userText: '' }
  for (let i = 0; i < 20_000; i++) core.call(JSON.stringify({ type: 'event', now: 1.9e12, utcOffsetMinutes: 0, event }))
  return `${(times[1] / 1000).toFixed(1)} ms, ${percentile(times, 0.5)} µs`
}

console.log('Calls: median and 99th percentile, in µs. Explaining a 2 KB error: first call and median.\n')
console.log(`| backend | ${TEAMS.map(([agents]) => `${agents} agents`).join(' | ')} | explain |\n|---|---|---|---|---|`)
for (const name of ['native', 'wasm']) {
  const explained = diagnosis(name)
  console.log(`| ${name} | ${TEAMS.map(team => throttled(name, team)).join(' | ')} | ${explained} |`)
}
