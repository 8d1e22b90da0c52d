// npm run bench:overhead: the CPU that the plugin adds to DSH's bare agent loop when nothing is throttled.
import { execFileSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { hostNode } from '../scripts/hosts.js'

const AGENTS = 8
/** Requests for each agent, and the steps in each of its turns: one long task, or a chat of single answers. */
const REQUESTS = 25
const STEPS_PER_TURN = [25, 1]
const CHUNKS = 300
/** Until then V8 is still compiling, which a long task pays for once. */
const WARM_UPS = 4
const ROUNDS = 9

/** Runs all the agents once in a fresh host, and returns the CPU time in milliseconds. */
async function work(plugin, steps) {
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

  const before = process.cpuUsage()
  await Promise.all(
    Array.from({ length: AGENTS }, async (_, i) => {
      const { agent } = await ctx.agents.create({ sessionId: `a${i}`, agentOptions: { provider: 'acme', model: 'm' } })
      for (let turn = 0; turn < REQUESTS / steps; turn++) {
        agent.followup(createUserMessage({ content: [{ type: 'text', text: 'go' }], source: { kind: 'user' } }))
        await agent.whenIdle()
      }
    }),
  )
  const { user, system } = process.cpuUsage(before)
  await ctx.fiber.dispose()
  return (user + system) / 1000
}

/** Each figure comes from a process of its own, so that one variant's async hooks cannot slow another. */
function measure(variant, steps) {
  const env = { ...process.env, DSH_RIDEOUT_BACKEND: variant }
  return Number(execFileSync(hostNode(), [fileURLToPath(import.meta.url), variant, steps], { env, encoding: 'utf8' }))
}

function compare(steps) {
  const samples = { bare: [], native: [], wasm: [] }
  for (let round = 0; round < ROUNDS; round++) for (const name in samples) samples[name].push(measure(name, steps))
  const median = values => values.toSorted((a, b) => a - b)[values.length >> 1]
  // The machine's speed drifts, so each run is compared with the bare run of its own round.
  const added = name => (100 * median(samples[name].map((ms, round) => ms / samples.bare[round] - 1))).toFixed(1)
  console.log(`| ${steps} | ${median(samples.bare).toFixed(0)} ms | +${added('native')}% | +${added('wasm')}% |`)
}

const [variant, steps] = process.argv.slice(2)
if (variant) {
  const plugin = variant === 'bare' ? undefined : await import('../index.js')
  for (let run = 0; run < WARM_UPS; run++) await work(plugin, Number(steps))
  console.log(await work(plugin, Number(steps)))
} else {
  console.log(`${AGENTS * REQUESTS} requests of ${CHUNKS} chunks; median CPU of ${ROUNDS} warm runs`)
  console.log('| Steps in a turn | Bare loop | Native | WebAssembly |\n|---|---|---|---|')
  STEPS_PER_TURN.forEach(compare)
}
