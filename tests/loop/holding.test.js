import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import {
  ANSWER_MS,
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
  await world.task('second', { ...second, parent: second.subagent && first })
  await world.run()
  return world.requests.find(({ sessionId }) => sessionId === 'second').at
}

describe('a closed route', () => {
  test('holds other agents until it opens', async t => {
    assert.ok((await sendBehind(t, 30 * SECOND)) >= 30 * SECOND)
  })

  for (const [name, stated, options] of [
    ['for another model', 30 * SECOND, { route: { ...ROUTE, model: 'm2' } }],
    ['with pacing off', 30 * SECOND, { config: { pacing: false } }],
    ['under a cap of 0', 30 * SECOND, { config: { maxRetries: 0 } }],
    ['in continue mode', 30 * SECOND, { config: { mode: 'continue' } }],
    ['for an excluded subagent', 30 * SECOND, { config: { includeSubagents: false }, subagent: true }],
    ['past maxDelayMs', 30 * SECOND, { config: { maxDelayMs: 10 * SECOND } }],
    ['past patience', 7 * HOUR, {}],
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
  await world.task('other')
  await world.run()
  const sent = id => world.requests.filter(({ sessionId }) => sessionId === id).map(({ at }) => at)
  assert.ok(
    sent('told')
      .slice(1)
      .every((at, i) => at >= sent('told')[i] + SECOND),
    `${sent('told')}`,
  )
  assert.ok(sent('other')[0] < sent('told')[3] + SECOND, `${world.times}`)
})

test('configured concurrency is obeyed from the first request', async t => {
  const world = await World.start(t, { config: { limits: { acme: { concurrency: 2 } } } })
  const agents = await Promise.all(['a', 'b', 'c', 'd'].map(id => world.task(id)))
  await world.run()
  assert.deepEqual(agents.flatMap(endings), Array(4).fill('completed'))
  assert.ok(
    world.times.slice(2).every((at, i) => at >= world.times[i] + ANSWER_MS),
    `${world.times}`,
  )
})

test('a request that another plugin rewrites does not wait for its own slot', async t => {
  const world = await World.start(t, { config: { limits: { acme: { concurrency: 1 } } } })
  world.ctx.on('llm/stream', (request, next) =>
    request.temperature ? next() : world.ctx.llm.stream({ ...request, temperature: 1 }),
  )
  const agent = await world.task()
  await world.run()
  assert.deepEqual([endings(agent), world.times], [['completed'], [0]])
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
  await world.task('b')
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

  test('survives a reload', async t => {
    assert.deepEqual(await compact(t, 3, { meanwhile: world => world.reload() }), ['stop'])
  })

  test('fails once its budget is spent', async t => {
    assert.deepEqual(await compact(t, 3, { config: { maxRetries: 2 } }), ['error'])
  })
})
