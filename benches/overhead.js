// npm run bench:overhead: the CPU that the plugin adds to DSH's bare agent loop when nothing is throttled.
import { execFileSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { hostNode } from '../scripts/hosts.js'

const AGENTS = 8
const STEPS = 25
const CHUNKS = 300
const ROUNDS = 11

/** Runs all the agents once in a fresh host, and returns the CPU time in milliseconds. */
async function work(plugin) {
  const { bootLoop, fromHost } = await import('../tests/support/virtual-host.js')
  const { LlmAdapter, createUserMessage } = await fromHost('dsh-llm')
  class Model extends LlmAdapter {
    async *stream() {
      await new Promise(setImmediate)
      yield { type: 'block-start', index: 0, blockType: 'text' }
      for (let i = 0; i < CHUNKS; i++) yield { type: 'text-delta', index: 0, text: 'word ' }
      yield { type: 'block-end', index: 0, block: { type: 'text', text: 'word '.repeat(CHUNKS) } }
      yield { type: 'usage', usage: { inputTokens: 1000, outputTokens: CHUNKS } }
      yield { type: 'finish', reason: { kind: 'stop' } }
    }
  }
  const ctx = await bootLoop({ validate: false })
  ctx.llm.registerAdapter(['acme'], new Model())
  if (plugin) await ctx.plugin(plugin)

  const before = process.cpuUsage()
  await Promise.all(
    Array.from({ length: AGENTS }, async (_, i) => {
      const { agent } = await ctx.agents.create({ sessionId: `a${i}`, agentOptions: { provider: 'acme', model: 'm' } })
      for (let step = 0; step < STEPS; step++) {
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
function measure(variant) {
  const env = { ...process.env, DSH_RIDEOUT_BACKEND: variant }
  return Number(execFileSync(hostNode(), [fileURLToPath(import.meta.url), variant], { env, encoding: 'utf8' }))
}

const variant = process.argv[2]
if (variant) {
  const plugin = variant === 'bare' ? undefined : await import('../index.js')
  await work(plugin)
  console.log(await work(plugin))
} else {
  const samples = { bare: [], native: [], wasm: [] }
  for (let round = 0; round < ROUNDS; round++) for (const name in samples) samples[name].push(measure(name))
  const median = values => values.toSorted((a, b) => a - b)[values.length >> 1]
  console.log(`${AGENTS * STEPS} requests of ${CHUNKS} chunks; median CPU of ${ROUNDS} warm runs`)
  for (const [name, values] of Object.entries(samples)) {
    const added = name === 'bare' ? '' : `, ${(100 * (median(values) / median(samples.bare) - 1)).toFixed(1)}% more`
    console.log(`${name}: ${median(values).toFixed(0)} ms${added}`)
  }
}
