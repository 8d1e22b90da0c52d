// Nothing sends a request past the user's `limits`.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { ANSWER_MS, assertBetween, endings, HOUR, lastError, MINUTE, SECOND, World } from '../support/virtual.js'

const ONE_A_MINUTE = { limits: { acme: { rpm: 1 } } }

/** Starts `count` agents at once, of which one can be sent each minute. */
async function queue(t, count, config) {
  const world = await World.start(t, { config: { ...ONE_A_MINUTE, ...config } })
  const agents = []
  for (let i = 0; i < count; i++) agents.push(await world.task(`a${i}`))
  return { world, agents }
}

const assertPaced = world => assert.ok(Math.min(...world.gaps) >= MINUTE, `${world.times}`)

test('concurrency is obeyed from the first request', async t => {
  const world = await World.start(t, { config: { limits: { acme: { concurrency: 2 } } } })
  const agents = await Promise.all(['a', 'b', 'c', 'd'].map(id => world.task(id)))
  await world.run()
  assert.deepEqual(agents.flatMap(endings), Array(4).fill('completed'))
  assert.ok(
    world.times.slice(2).every((at, i) => at >= world.times[i] + ANSWER_MS),
    `${world.times}`,
  )
})

test('shared figures hold all the models of a provider, and /rideout says so', async t => {
  const world = await World.start(t, { config: { limits: { acme: { rpm: 1, shared: true } } } })
  const agents = []
  for (const model of ['a', 'b', 'c']) agents.push(await world.task(model, { route: { provider: 'acme', model } }))
  assert.match(JSON.stringify(await world.command(agents[1], '/rideout')), /shared by all the provider's models/)
  await world.run()
  assert.deepEqual(agents.flatMap(endings), Array(3).fill('completed'))
  assertPaced(world)
})

for (const [name, act] of [
  ['Retry now', (world, agent) => world.command(agent, '/rideout now')],
  ["a person's message", (world, agent) => world.say(agent, 'hurry')],
  ["another plugin's call", (world, agent) => void world.request(agent, 'review')],
]) {
  test(`${name} waits for the limit`, async t => {
    const { world, agents } = await queue(t, 3)
    await world.run(SECOND)
    await act(world, agents[2])
    await world.run()
    assertPaced(world)
    assert.deepEqual(new Set(agents.flatMap(endings)), new Set(['completed']))
  })
}

test('typing costs an agent no place in the queue', async t => {
  const { world, agents } = await queue(t, 4)
  await world.run(SECOND)
  await world.say(agents[1], 'hurry')
  await world.run()
  assert.equal(world.requests[1].sessionId, 'a1')
})

test('maxDelayMs sends nothing past the limit', async t => {
  const { world, agents } = await queue(t, 3, { maxDelayMs: 10 * SECOND })
  await world.run()
  assertPaced(world)
  assert.deepEqual(agents.flatMap(endings), Array(3).fill('completed'))
})

test('the end of patience fails a held request, and does not send it', async t => {
  const { world, agents } = await queue(t, 3, { patienceMs: 90 * SECOND })
  await world.run()
  assertPaced(world)
  assert.deepEqual([agents.flatMap(endings), world.timesOf('a2')], [['completed', 'completed', 'error'], []])
  assert.match(lastError(agents[2]).message, /patienceMs/)
})

test('twelve paced agents all finish, still paced, after the laptop has slept for 9 h', async t => {
  const { world, agents } = await queue(t, 12)
  await world.run(150 * SECOND)
  world.sleep(9 * HOUR)
  await world.run()
  assertPaced(world)
  assert.deepEqual(agents.flatMap(endings), Array(12).fill('completed'))
  assertBetween(world.times[3] - 9 * HOUR, 150 * SECOND, 153 * SECOND)
})
