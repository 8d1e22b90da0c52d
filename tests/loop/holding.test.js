import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import {
  ANSWER_MS,
  assertBetween,
  closedUntil,
  endings,
  HOUR,
  MINUTE,
  ourRetries,
  ROUTE,
  SECOND,
  throttle,
  times,
  toldToWait,
  World,
} from '../support/virtual.js'

/** One agent is told to wait, then a second one starts. Returns when the second one's request was sent. */
async function sendBehind(t, stated, { config, ...second } = {}) {
  const world = await World.start(t, { script: times(1, toldToWait(stated)), config })
  const first = await world.task('first')
  await world[second.typed ? 'task' : 'background']('second', { ...second, parent: second.subagent && first })
  await world.run()
  return world.timesOf('second')[0]
}

describe('a closed route', () => {
  test('holds other agents until it opens', async t => {
    assert.ok((await sendBehind(t, 30 * SECOND)) >= 30 * SECOND)
  })

  test('holds them no longer than maxDelayMs', async t => {
    assertBetween(await sendBehind(t, 30 * SECOND, { config: { maxDelayMs: 10 * SECOND } }), 0, 10 * SECOND)
  })

  test("on one agent's word holds another for under a minute, and then only the one that was refused", async t => {
    const world = await World.start(t, { script: times(1, toldToWait(4 * MINUTE)) })
    await world.task('refused')
    await world.background('second')
    await world.run(MINUTE)
    await world.background('third')
    await world.run()
    assert.deepEqual([world.timesOf('second'), world.timesOf('third')], [[50 * SECOND], [MINUTE]])
    assertBetween(world.timesOf('refused')[1], 4 * MINUTE, 4 * MINUTE + SECOND)
  })

  test('that has refused several agents holds the others until it opens', async t => {
    const world = await World.start(t, { script: closedUntil(4 * MINUTE) })
    await world.task('a')
    await world.run(10 * SECOND)
    await world.task('b')
    await world.background('c')
    await world.run()
    assertBetween(world.timesOf('c')[0], 4 * MINUTE, 5 * MINUTE)
  })

  for (const [name, stated, options] of [
    ['that a person has just typed', 30 * SECOND, { typed: true }],
    ['for another model', 30 * SECOND, { route: { ...ROUTE, model: 'm2' } }],
    ['with pacing off', 30 * SECOND, { config: { pacing: false } }],
    ['under a cap of 0', 30 * SECOND, { config: { maxRetries: 0 } }],
    ['in continue mode', 30 * SECOND, { config: { mode: 'continue' } }],
    ['for an excluded subagent', 30 * SECOND, { config: { includeSubagents: false }, subagent: true }],
    ['for a wait of over 5 minutes', 6 * MINUTE, {}],
  ]) {
    test(`holds nothing ${name}`, async t => {
      assert.equal(await sendBehind(t, stated, options), 0)
    })
  }
})

test('a short wait that is always the same, and often too short, binds only the request that was told', async t => {
  // The route is first seen to reject at random. Otherwise four rejections would hold it, whatever they stated.
  const misses = [2, 0, 3, 1, 0, 4, 2, 1, 3, 0, 2, 5]
  const earlier = misses.flatMap(count => [...Array(count).fill(throttle()), undefined])
  const replies = [...earlier, ...Array(4).fill(toldToWait(SECOND))]
  const world = await World.start(t, { script: ({ index }) => replies[index] })
  for (const n of misses.keys()) {
    await world.task(`earlier-${n}`)
    await world.run()
  }
  await world.task('told')
  while (world.requests.length < replies.length) await world.run(10)
  await world.background('other')
  await world.run()
  const told = world.timesOf('told')
  assert.ok(
    told.slice(1).every((at, i) => at >= told[i] + SECOND),
    `${told}`,
  )
  assert.ok(world.timesOf('other')[0] < told[3] + SECOND, `${world.times}`)
})

test('a reset beyond patience ends the waits that had already begun', async t => {
  const world = await World.start(t, { script: ({ at }) => (at === 0 ? throttle() : toldToWait(48 * HOUR)) })
  const agents = await Promise.all(['a', 'b', 'c'].map(id => world.task(id)))
  await world.run(MINUTE)
  assert.deepEqual(agents.flatMap(endings), ['error', 'error', 'error'])
})

test('an excluded subagent is left to the built-in retry', async t => {
  const world = await World.start(t, { config: { includeSubagents: false } })
  const parent = await world.task('parent')
  world.script = () => throttle()
  const child = await world.task('child', { parent })
  await world.run()
  assert.deepEqual([endings(child), ourRetries(child), world.requests.length], [['error'], [], 7])
})

test('a throttled title is not retried and delays no agent', async t => {
  const world = await World.start(t, { script: ({ purpose }) => purpose && toldToWait(MINUTE) })
  const agent = await world.task()
  await world.run()
  const chunks = await world.request(agent, 'session-title')
  await world.background('b')
  await world.run()
  assert.equal(chunks.at(-1).reason.kind, 'error')
  assert.deepEqual(world.times, [0, ANSWER_MS, ANSWER_MS])
})

describe('a compaction', () => {
  async function compact(t, failures, { config, meanwhile } = {}) {
    const world = await World.start(t, { config })
    const agent = await world.task()
    await world.run()
    world.script = times(1 + failures, toldToWait(20 * SECOND))
    const chunks = world.request(agent, 'compaction')
    await world.run(SECOND)
    await meanwhile?.(world)
    await world.run()
    assert.deepEqual(ourRetries(agent), [])
    return (await chunks).filter(({ type }) => type === 'finish').map(({ reason }) => reason.kind)
  }

  test('rides out throttles, and its caller sees only the answer', async t => {
    assert.deepEqual(await compact(t, 3), ['stop'])
  })

  test('rides out throttles in continue mode too', async t => {
    assert.deepEqual(await compact(t, 3, { config: { mode: 'continue' } }), ['stop'])
  })

  for (const how of ['reload', 'restart']) {
    test(`survives a ${how} of the plugin`, async t => {
      assert.deepEqual(await compact(t, 3, { meanwhile: world => world[how]() }), ['stop'])
    })
  }

  test('fails once its budget is spent', async t => {
    assert.deepEqual(await compact(t, 3, { config: { maxRetries: 2 } }), ['error'])
  })
})
