// One agent loop, with or without the plugin. On each message it runs a batch, and answers with its CPU time in ms.
import assert from 'node:assert/strict'
import { randomUUID } from 'node:crypto'
import { bootLoop, fromHost, mount } from '../../tests/support/virtual-host.js'
import { AGENTS, CHUNKS, REQUESTS, stepOf } from './cases.js'

const { LlmAdapter, createUserMessage } = await fromHost('dsh-llm')
const { defineContentToolFixture } = await fromHost('dsh-tools')
const { bare, steps, url, config } = JSON.parse(process.argv[2])
/** About 10 KB, so that conversations grow as real ones do. */
const TOOL_OUTPUT = 'const name = "a line of a file that was read"\n'.repeat(220)

class Model extends LlmAdapter {
  async *stream({ messages }) {
    const { step, goesOn } = stepOf(messages, steps)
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

async function runAgent() {
  const handle = await ctx.agents.create({ sessionId: randomUUID(), agentOptions: { provider: 'acme', model: 'm' } })
  for (let turn = 0; turn < REQUESTS / steps; turn++) {
    handle.agent.followup(createUserMessage({ content: [{ type: 'text', text: 'go' }], source: { kind: 'user' } }))
    await handle.agent.whenIdle()
  }
  return handle
}

async function runBatch() {
  const before = process.cpuUsage()
  const handles = await Promise.all(Array.from({ length: AGENTS }, runAgent))
  const logs = handles.map(({ agent }) => agent.session)
  await Promise.all(handles.map(handle => handle.dispose()))
  const { user, system } = process.cpuUsage(before)
  for (const { events } of logs)
    assert.equal(events.filter(({ type }) => type === 'assistant/message').length, REQUESTS)
  return (user + system) / 1000
}

const ctx = await bootLoop({ validate: false })
if (url) {
  process.env.MOCK_API_KEY = 'mock'
  const models = [{ id: 'm', contextWindow: 1e7 }]
  const acme = { apiKeyEnv: 'MOCK_API_KEY', api: 'openai-completions', baseURL: url, models }
  await mount(ctx, 'dsh-llm-pi-ai', { providers: { acme } })
} else ctx.llm.registerAdapter(['acme'], new Model())
const execute = async () => [{ type: 'text', text: TOOL_OUTPUT }]
ctx.tools.register(defineContentToolFixture({ name: 'work', description: 'Works.', parameters: {}, execute }))
if (!bare) await ctx.plugin(await import('../../index.js'), config)
process.on('message', async () => process.send(await runBatch()))
process.send('ready')
