import assert from 'node:assert/strict'
import { test } from 'node:test'
import { ANSWER_MS, endings, lastError, logged, ROUTE, World } from '../support/virtual.js'

const badRequest = message => ({ code: 'INVALID_REQUEST', status: 400, message })
const STALE = badRequest('messages.1.content.0: Invalid `signature` in `thinking` block')
const DEMAND = badRequest(
  'messages.3.content.0.type: Expected `thinking` or `redacted_thinking`, but found `tool_use`.',
)

const thoughts = ({ messages }) =>
  messages
    .flatMap(({ content }) => content)
    .filter(({ type }) => type === 'reasoning')
    .map(({ text }) => text)
const thinks = (text, last = { type: 'text', text: 'done' }) => [{ type: 'reasoning', text }, last]
const calls = id => ({ type: 'tool-call', id, name: 'work', arguments: '{}' })
const refusesOld = request => (thoughts(request).includes('old') ? STALE : thinks('new'))

/** A session whose second turn has just met a provider that refuses the first turn's reasoning. */
async function stuck(t, config) {
  const world = await World.start(t, {
    script: () => thinks('old'),
    config: { ...config, thinkingBlock: { jitterRatio: 0, ...config?.thinkingBlock } },
  })
  const agent = await world.task()
  await world.run()
  world.script = refusesOld
  const turn = async () => {
    world.requests.length = 0
    await world.say(agent, 'more')
    await world.run()
    return world.requests.map(thoughts)
  }
  return { world, agent, turn }
}

test('resends twice, then leaves the reasoning out for good, and keeps newer reasoning', async t => {
  const { world, agent, turn } = await stuck(t)
  assert.deepEqual(await turn(), [['old'], ['old'], ['old'], []])
  assert.deepEqual(world.gaps, [500, 1000, 2000])
  assert.deepEqual(await turn(), [['new']])
  assert.deepEqual(thoughts({ messages: agent.session.deriveMessages() }), ['old', 'new', 'new'])
})

test('a repair outlives a restart', async t => {
  const { world, turn } = await stuck(t)
  await turn()
  await world.restart()
  assert.deepEqual(await turn(), [['new']])
})

for (const [when, meanwhile] of [
  ['live', () => {}],
  ['after a restart', world => world.restart()],
]) {
  test(`a repair whose answer was stopped has proved nothing, ${when}`, async t => {
    const { world, agent, turn } = await stuck(t)
    await world.say(agent, 'more')
    while (thoughts(world.requests.at(-1)).length > 0) await world.run(ANSWER_MS / 2)
    agent.cancel({ kind: 'user' })
    await world.run()
    assert.deepEqual(
      logged(agent, 'assistant/message').map(({ interrupted }) => Boolean(interrupted)),
      [false, true],
    )
    await meanwhile(world)
    assert.ok((await turn())[0].includes('old'))
  })
}

test('another provider still gets all the reasoning', async t => {
  const { world, agent, turn } = await stuck(t)
  await turn()
  agent.ctx.on('agent/request', async (_, next) => ({ ...(await next()), provider: 'other' }))
  world.script = () => {}
  assert.deepEqual(await turn(), [['old', 'new']])
})

test('nothing is removed when a resend is accepted', async t => {
  const { world, turn } = await stuck(t)
  world.script = ({ index }) => (index < 2 ? STALE : undefined)
  assert.deepEqual((await turn()).at(-1), ['old'])
})

test('under a small budget the last retry is the repair', async t => {
  const { turn } = await stuck(t, { thinkingBlock: { maxRetries: 1 } })
  assert.deepEqual(await turn(), [['old'], []])
})

test('with repair off it resends within the budget, then says what to do', async t => {
  const { agent, turn } = await stuck(t, { thinkingBlock: { repair: false } })
  assert.deepEqual((await turn()).flat(), Array(6).fill('old'))
  assert.match(lastError(agent).message, /thinkingBlock\.maxRetries.*new session.*Invalid `signature`/s)
})

test('a compaction is repaired too', async t => {
  const { world, agent } = await stuck(t)
  const chunks = world.request(agent, 'compaction')
  await world.run()
  assert.equal((await chunks).at(-1).reason.kind, 'stop')
})

/** Thinks and calls a tool, refuses that thought, and wants one in the open round while thinking is on. */
function demanding(request) {
  const answers = request.messages.filter(({ role }) => role === 'assistant').length
  if (answers === 0) return thinks('old', calls('first'))
  if (thoughts(request).includes('old')) return STALE
  if (answers < 3 && request.reasoningEffort !== 'off') return DEMAND
  return answers === 1 ? [calls('second')] : undefined
}

test('an open tool round is finished with thinking off, and the next turn thinks again', async t => {
  const world = await World.start(t, { script: demanding })
  const agent = await world.task()
  await world.run()
  await world.say(agent, 'more')
  await world.run()
  assert.deepEqual(endings(agent), ['completed', 'completed'])
  assert.deepEqual(
    world.requests.slice(4).map(({ reasoningEffort }) => reasoningEffort),
    ['high', 'off', 'off', 'high'],
  )
})

test('a model that cannot stop thinking gets the original again', async t => {
  const world = await World.start(t, { script: demanding })
  await world.task('a', { route: { ...ROUTE, model: 'always-thinks' } })
  await world.run()
  assert.deepEqual(world.requests.slice(1).map(thoughts), [['old'], ['old'], ['old'], [], ['old'], ['old']])
})

test('a demand for thinking that we did not cause is left alone', async t => {
  const world = await World.start(t, { script: () => DEMAND })
  const agent = await world.task()
  await world.run()
  assert.deepEqual([world.requests.length, logged(agent, 'llm/retry')], [1, []])
})
