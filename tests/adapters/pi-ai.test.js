// The host's real pi-ai adapter, on wires that the testbed's provider does not speak, on a virtual clock.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { assertBetween, endings, HOUR, said, SECOND } from '../support/virtual.js'
import { onTheWire, piAi } from '../support/wire.js'

async function play(t, profile, answer) {
  const { world, route, sent } = await onTheWire(t, piAi(profile), answer)
  const agent = await world.task('a', { route })
  await world.run(HOUR)
  return { agent, sent }
}

const refusal = (status, message) => ({ status, body: { error: { code: status, message } } })

function responses(...items) {
  const events = items.flatMap((item, output_index) =>
    ['added', 'done'].map(stage => ({ type: `response.output_item.${stage}`, output_index, item })),
  )
  return { events: [...events, { type: 'response.completed', response: { status: 'completed' } }] }
}
const DONE = { type: 'message', id: 'msg_1', role: 'assistant', content: [{ type: 'output_text', text: 'done' }] }
const callOf = id => ({ type: 'function_call', id: `fc_${id}`, call_id: `call_${id}`, name: 'work', arguments: '{}' })
const resultsIn = ({ input }) => input.filter(({ type }) => type === 'function_call_output').length

test('Gemini 3 finishes a tool round whose signature has gone stale', async t => {
  const [STALE, FRESH] = [btoa('stale!'), btoa('fresh!')]
  const { agent, sent } = await play(t, { provider: 'google', model: 'gemini-3-pro-preview' }, ({ contents }) => {
    const callsIn = turns => turns.flatMap(({ parts }) => parts.filter(part => part.functionCall))
    const calls = callsIn(contents)
    if (calls.some(call => call.thoughtSignature === STALE)) return refusal(400, 'Corrupted thought signature.')
    const roundBegan = contents.findLastIndex(({ role, parts }) => role === 'user' && parts.some(part => part.text))
    if (callsIn(contents.slice(roundBegan)).some(call => !call.thoughtSignature))
      return refusal(400, 'Function call is missing a thought_signature in functionCall parts.')
    const call = { functionCall: { name: 'work', args: {} }, thoughtSignature: calls.length === 0 ? STALE : FRESH }
    const parts = [calls.length < 3 ? call : { text: 'done' }]
    return { events: [{ candidates: [{ content: { role: 'model', parts }, finishReason: 'STOP' }] }] }
  })
  assert.deepEqual([endings(agent), said(agent)], [['completed'], ['go']])
  assert.equal(JSON.stringify(sent.at(-1)).split(FRESH).length - 1, 2)
})

for (const [status, message] of [
  [400, 'The requested item was created under a different Azure OpenAI resource.'],
  [401, 'input item ID does not belong to this connection'],
]) {
  test(`a task finishes after "${message}"`, async t => {
    const { agent } = await play(t, { api: 'openai-responses' }, request => {
      if (request.input.some(({ id }) => id?.endsWith('_old'))) return refusal(status, message)
      const id = ['old', 'new'][resultsIn(request)]
      const thought = { type: 'reasoning', id: `rs_${id}`, summary: [], encrypted_content: id }
      return id ? responses(thought, callOf(id)) : responses(DONE)
    })
    assert.deepEqual(endings(agent), ['completed'])
  })
}

test('a burst limit at Codex is not taken for the usage limit that pi-ai calls it', async t => {
  const route = { provider: 'openai-codex', model: 'gpt-5.5', transport: 'sse' }
  const burst = { status: 429, body: { error: { message: 'Too many requests' } } }
  const { agent, sent } = await play(t, route, ({ at }) => (at < 3 * SECOND ? burst : responses(DONE)))
  assert.deepEqual(endings(agent), ['completed'])
  assert.ok(sent.length > 1 && sent.at(-1).at < 15 * SECOND, `${sent.map(({ at }) => at)}`)
})

const counter = (limit, remaining, reset) => ({
  'x-ratelimit-limit-requests': limit,
  'x-ratelimit-remaining-requests': remaining,
  'x-ratelimit-reset-requests': reset,
})

for (const [name, headers] of [
  [
    "LiteLLM's cap on parallel requests",
    {
      'x-ratelimit-api_key-limit-max_parallel_requests': '1',
      'x-ratelimit-api_key-remaining-max_parallel_requests': '0',
      'x-ratelimit-api_key-limit-requests': '600',
      'x-ratelimit-api_key-remaining-requests': '590',
    },
  ],
  ["Together's counters", { 'x-ratelimit-limit': '1', 'x-ratelimit-remaining': '0', 'x-tokenlimit-limit': '9000' }],
  ['a counter that is spent for 45 minutes', counter(50, 0, '45m0s')],
]) {
  test(`ten healthy steps are not slowed by ${name}`, async t => {
    const answer = (_request, count) => ({ headers, ...responses(count < 10 ? callOf(count) : DONE) })
    const { agent, sent } = await play(t, { api: 'openai-responses' }, answer)
    assert.deepEqual([endings(agent), sent.length, sent.at(-1).at], [['completed'], 10, 0])
  })
}

test('a counter that a refusal has borne out is obeyed', async t => {
  const [LIMIT, WINDOW] = [5, 60 * SECOND]
  const accepted = []
  const { agent, sent } = await play(t, { api: 'openai-responses' }, ({ at }) => {
    const left = LIMIT - accepted.filter(window => window === Math.floor(at / WINDOW)).length
    const headers = counter(LIMIT, Math.max(0, left - 1), `${WINDOW - (at % WINDOW)}ms`)
    if (left === 0) return { ...refusal(429, 'Too many requests'), headers }
    return { headers, ...responses(accepted.push(Math.floor(at / WINDOW)) < 50 ? callOf(accepted.length) : DONE) }
  })
  assert.deepEqual([endings(agent), accepted.at(-1)], [['completed'], 9])
  // Running into the limit in each of the nine full windows would cost nine refusals.
  assertBetween(sent.length - accepted.length, 1, 5)
})

test('a counter that requests pass against is no longer obeyed', async t => {
  const headers = counter(50, 0, '30s')
  const { agent, sent } = await play(t, { api: 'openai-responses' }, (_request, count) => ({
    headers,
    ...(count === 2 ? refusal(429, 'Too many requests') : responses(count < 20 ? callOf(count) : DONE)),
  }))
  assert.deepEqual(endings(agent), ['completed'])
  assertBetween(sent.at(-1).at, 0, 35 * SECOND)
})
