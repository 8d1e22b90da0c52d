// Plugins that handle failures, reroute requests, or make model calls of their own.
import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import {
  ANSWER_MS,
  assertBetween,
  endings,
  HOST_TRIES,
  HOUR,
  logged,
  MINUTE,
  ourRetries,
  ROUTE,
  SECOND,
  throttle,
  times,
  toldToWait,
  World,
} from '../support/virtual.js'

const OTHER = { ...ROUTE, provider: 'other' }
const onOwnRoute =
  failure =>
  ({ provider }) =>
    provider === ROUTE.provider ? failure : undefined

describe('a listener for failures', () => {
  const listener = asked => ctx =>
    ctx.on('agent/request-error', async ({ failure }, next) => {
      asked.push(failure.code)
      return next()
    })

  test('is asked before a stated wait of a minute, and not before a shorter one', async t => {
    const asked = []
    const script = ({ index }) => [toldToWait(50 * SECOND), toldToWait(MINUTE)][index]
    const world = await World.start(t, { script, before: listener(asked) })
    const agent = await world.task()
    await world.run()
    assert.deepEqual([asked.length, ourRetries(agent).length, endings(agent)], [1, 2, ['completed']])
  })

  test('acts first under order: last', async t => {
    const world = await World.start(t, { script: times(7, throttle()), config: { order: 'last' } })
    const agent = await world.task()
    await world.run()
    const ours = logged(agent, 'llm/retry').map(({ policyKey }) => policyKey.startsWith('rideout'))
    assert.deepEqual(ours, [false, false, false, false, false, true, true])
  })

  test("sees the corrected code of an empty balance, once the host's retries are spent", async t => {
    const asked = []
    const script = () => throttle({ message: '余额不足，请充值' })
    const world = await World.start(t, { script, before: listener(asked) })
    await world.task()
    await world.run()
    assert.deepEqual([asked, world.requests.length], [['QUOTA'], HOST_TRIES])
  })
})

describe('a failover plugin', () => {
  /** Takes the rate limits that reach it, and sends the agent's requests to the other provider from then on. */
  function failover(ctx) {
    const moved = new Set()
    ctx.on('agent/request-error', ({ agent, failure }, next) =>
      failure.code === 'RATE_LIMIT' && !moved.has(agent.id) ? moved.add(agent.id) && { kind: 'retry' } : next(),
    )
    ctx.on('llm/stream', (request, next) =>
      moved.has(request.sessionId) && request.provider === ROUTE.provider
        ? ctx.llm.stream({ ...request, ...OTHER })
        : next(),
    )
  }

  for (const [name, failure, latest, config] of [
    ['bare 429s', throttle(), MINUTE],
    ['short stated waits', toldToWait(7 * SECOND), MINUTE],
    ['a long stated wait', toldToWait(HOUR), 0],
    ['a spent window', throttle({ message: 'Weekly usage limit reached' }), 20 * SECOND],
    ['a 429 that says "Incorrect API key"', throttle({ message: 'Incorrect API key provided' }), 20 * SECOND],
    ['429s that spend our cap', throttle(), 10 * SECOND, { maxRetries: 1 }],
  ]) {
    test(`gets to act on ${name}`, async t => {
      const world = await World.start(t, { script: onOwnRoute(failure), config, before: failover })
      const agent = await world.task()
      await world.run()
      assert.deepEqual([endings(agent), world.requests.at(-1).provider], [['completed'], 'other'])
      assertBetween(world.times.at(-1), 0, latest)
    })
  }

  test('gets to act on a step that `limits` has held for a minute', async t => {
    const world = await World.start(t, { config: { limits: { acme: { rpm: 1 } } }, before: failover })
    for (const id of ['a', 'b', 'c']) await world.task(id)
    await world.run()
    const { provider, at } = world.requests.find(({ sessionId }) => sessionId === 'c')
    assert.deepEqual([provider, at], ['other', MINUTE])
  })
})

describe('a request that another plugin', () => {
  test('rewrites does not wait for its own slot', async t => {
    const world = await World.start(t, { config: { limits: { acme: { concurrency: 1 } } } })
    world.ctx.on('llm/stream', (request, next) =>
      request.temperature ? next() : world.ctx.llm.stream({ ...request, temperature: 1 }),
    )
    const agent = await world.task()
    await world.run()
    assert.deepEqual([endings(agent), world.times], [['completed'], [0]])
  })

  for (const [name, options] of [
    ["spends none of the first model's limit", { config: { limits: { acme: { rpm: 1 } } } }],
    ['does not close the first model when it is refused', { script: times(1, toldToWait(30 * SECOND)) }],
  ]) {
    test(`reroutes ${name}`, async t => {
      const world = await World.start(t, options)
      world.ctx.on('llm/stream', (request, next) =>
        request.sessionId === 'a' && request.provider === ROUTE.provider
          ? world.ctx.llm.stream({ ...request, ...OTHER })
          : next(),
      )
      const agent = await world.task('a')
      await world.background('b')
      await world.run()
      assert.deepEqual([world.timesOf('b'), endings(agent)], [[0], ['completed']])
    })
  }
})

describe("another plugin's own call", () => {
  test('is not held by the wait of its agent, and its answer does not end that wait', async t => {
    const world = await World.start(t, { script: times(1, toldToWait(30 * SECOND)) })
    const agent = await world.task()
    void world.request(agent, 'review')
    await world.run()
    assert.deepEqual([world.requests[1].purpose, world.times[1]], ['review', 0])
    assertBetween(world.times[2], 30 * SECOND, 31 * SECOND)
  })

  test('is not retried, and its refusal holds no agent', async t => {
    const world = await World.start(t, { script: ({ purpose }) => purpose && toldToWait(MINUTE) })
    const agent = await world.task()
    await world.run()
    const chunks = await world.request(agent, 'review')
    await world.background('b')
    await world.run()
    assert.deepEqual([chunks.at(-1).reason.kind, world.times], ['error', [0, ANSWER_MS, ANSWER_MS]])
  })

  test("does not renew its agent's budget", async t => {
    const script = ({ purpose }) => (purpose ? undefined : toldToWait(5 * SECOND))
    const world = await World.start(t, { script, config: { maxRetries: 2 } })
    const agent = await world.task()
    await world.run(6 * SECOND)
    void world.request(agent, 'review')
    await world.run()
    assert.deepEqual([endings(agent), ourRetries(agent).length], [['error'], 2])
  })
})

test("a compaction on a model other than its agent's sits out no long wait", async t => {
  const world = await World.start(t, { script: onOwnRoute(toldToWait(HOUR)) })
  const agent = await world.task('a', { route: OTHER })
  await world.run()
  const chunks = world.request(agent, 'compaction')
  await world.run()
  assert.deepEqual([(await chunks).at(-1).reason.kind, world.now], ['error', ANSWER_MS])
})
