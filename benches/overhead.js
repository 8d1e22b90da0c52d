// npm run bench:overhead: the CPU that the plugin adds to DSH's bare agent loop when nothing is throttled.
import { fork } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { fileURLToPath } from 'node:url'
import { hostNode } from '../scripts/hosts.js'

const AGENTS = 8
/** Requests for each agent, and the steps in each of its turns: one long task, or a chat of single answers. */
const REQUESTS = 25
const STEPS_PER_TURN = [25, 1]
const CHUNKS = 300
const VARIANTS = ['bare', 'native', 'wasm']
const BATCHES = 5
/** The batches that are reported together. In the first, V8 is still compiling. */
const SPANS = [
  [0, 1],
  [1, BATCHES],
  [0, BATCHES],
]
const ROUNDS = 11

/** Starts a host. The function returned runs a batch of agents in it, and tells the CPU time in milliseconds. */
async function start(plugin, steps) {
  const { bootLoop, fromHost } = await import('../tests/support/virtual-host.js')
  const { LlmAdapter, createUserMessage } = await fromHost('dsh-llm')
  const { defineContentToolFixture } = await fromHost('dsh-tools')
  class Model extends LlmAdapter {
    async *stream({ messages }) {
      const step = 1 + messages.filter(({ role }) => role === 'assistant').length
      const goesOn = step % steps > 0
      await new Promise(setImmediate)
      yield { type: 'block-start', index: 0, blockType: 'text' }
      for (let i = 0; i < CHUNKS; i++) yield { type: 'text-delta', index: 0, text: 'word ' }
      yield { type: 'block-end', index: 0, block: { type: 'text', text: 'word '.repeat(CHUNKS) } }
      const call = { type: 'tool-call', id: `call-${step}`, name: 'work', arguments: '{}' }
      if (goesOn) yield { type: 'block-end', index: 1, block: call }
      yield { type: 'usage', usage: { inputTokens: 1000, outputTokens: CHUNKS } }
      yield { type: 'finish', reason: { kind: goesOn ? 'tool-calls' : 'stop' } }
    }
  }
  const ctx = await bootLoop({ validate: false })
  ctx.llm.registerAdapter(['acme'], new Model())
  const execute = async () => [{ type: 'text', text: 'ok' }]
  ctx.tools.register(defineContentToolFixture({ name: 'work', description: 'Works.', parameters: {}, execute }))
  if (plugin) await ctx.plugin(plugin)
  return async () => {
    const before = process.cpuUsage()
    const handles = await Promise.all(Array.from({ length: AGENTS }, runAgent))
    const { user, system } = process.cpuUsage(before)
    await Promise.all(handles.map(handle => handle.dispose()))
    return (user + system) / 1000
  }

  async function runAgent() {
    const agentOptions = { provider: 'acme', model: 'm' }
    const handle = await ctx.agents.create({ sessionId: randomUUID(), agentOptions })
    for (let turn = 0; turn < REQUESTS / steps; turn++) {
      handle.agent.followup(createUserMessage({ content: [{ type: 'text', text: 'go' }], source: { kind: 'user' } }))
      await handle.agent.whenIdle()
    }
    return handle
  }
}

/** One process for each variant, so that one's async hooks cannot slow another. They take turns, as speed drifts. */
async function round(steps) {
  const workers = VARIANTS.map(variant =>
    fork(fileURLToPath(import.meta.url), [variant, steps], {
      execPath: hostNode(),
      env: { ...process.env, DSH_RIDEOUT_BACKEND: variant },
    }),
  )
  await Promise.all(workers.map(worker => once(worker, 'message')))
  const times = workers.map(() => [])
  for (let batch = 0; batch < BATCHES; batch++) {
    for (const [index, worker] of workers.entries()) {
      worker.send('work')
      const [ms] = await once(worker, 'message')
      times[index].push(ms)
    }
  }
  workers.forEach(worker => worker.disconnect())
  return times
}

async function compare(steps) {
  const rounds = []
  while (rounds.length < ROUNDS) rounds.push(await round(steps))
  const median = values => values.toSorted((a, b) => a - b)[values.length >> 1]
  for (const [from, to] of SPANS) {
    const totals = rounds.map(times => times.map(batches => batches.slice(from, to).reduce((a, b) => a + b)))
    const added = index => `+${(100 * median(totals.map(total => total[index] / total[0] - 1))).toFixed(1)}%`
    const [first, last] = [from * AGENTS * REQUESTS + 1, to * AGENTS * REQUESTS]
    const each = median(totals.map(([bare]) => bare)) / (last - first + 1)
    console.log(`| ${steps} | ${first} to ${last} | ${each.toFixed(1)} ms | ${added(1)} | ${added(2)} |`)
  }
}

const [variant, steps] = process.argv.slice(2)
if (variant) {
  const plugin = variant === 'bare' ? undefined : await import('../index.js')
  const runBatch = await start(plugin, Number(steps))
  process.on('message', async () => process.send(await runBatch()))
  process.send('ready')
} else {
  console.log(`CPU for requests of ${CHUNKS} chunks from ${AGENTS} agents; medians of ${ROUNDS} rounds`)
  console.log('| Steps in a turn | Requests | Bare loop, each | Native | WebAssembly |\n|---|---|---|---|---|')
  for (const steps of STEPS_PER_TURN) await compare(steps)
}
