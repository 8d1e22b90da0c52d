import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import {
  ANSWER_MS,
  assertBetween,
  callsTool,
  closedUntil,
  cutBy,
  endings,
  HOST_TRIES,
  HOUR,
  lastError,
  logged,
  MINUTE,
  ourRetries,
  SECOND,
  START,
  throttle,
  times,
  toldToWait,
  World,
} from '../support/virtual.js'

describe('waiting in place', () => {
  test('delays nothing and logs nothing while nothing is throttled', async t => {
    const world = await World.start(t)
    const agents = await Promise.all(['a', 'b', 'c'].map(id => world.task(id)))
    await world.run()
    assert.deepEqual(world.times, [0, 0, 0])
    assert.deepEqual([agents.flatMap(ourRetries), world.stderr], [[], []])
  })

  test('outlasts the built-in retry in one turn, and logs one valid chain', async t => {
    const world = await World.start(t, { script: times(9, throttle()) })
    const agent = await world.task()
    await world.run()
    assert.deepEqual(endings(agent), ['completed'])
    assert.deepEqual(
      ourRetries(agent).map(({ retry }) => retry),
      [1, 2, 3, 4, 5, 6, 7, 8, 9],
    )
    assert.equal(logged(agent, 'llm/retry-started').length, 9)
  })

  for (const stated of [3 * SECOND, 90 * SECOND, 5 * MINUTE]) {
    test(`keeps a stated wait of ${stated} ms, barely padded`, async t => {
      const world = await World.start(t, { script: times(1, toldToWait(stated)) })
      const agent = await world.task()
      await world.run()
      assertBetween(world.gaps[0], stated, stated + Math.min(MINUTE, Math.max(SECOND, stated / 20)))
      assertBetween(ourRetries(agent)[0].delayMs, stated, world.gaps[0] + SECOND)
    })
  }

  test('cuts a stated wait short when a request that was open at the refusal ends', async t => {
    const world = await World.start(t, { script: ({ index }) => (index === 1 ? toldToWait(MINUTE) : undefined) })
    await world.task('open')
    await world.task('told')
    await world.run()
    assertBetween(world.timesOf('told')[1], ANSWER_MS, SECOND)
  })

  test('stops cutting it short once that has proved useless', async t => {
    const script = request => (request.sessionId === 'told' ? closedUntil(MINUTE)(request) : undefined)
    const world = await World.start(t, { script })
    await world.task('open')
    await world.task('told')
    for (let i = 0; i < 10; i++) {
      await world.run(SECOND)
      await world.task(`open-${i}`)
    }
    await world.run()
    assert.equal(world.timesOf('told').filter(at => at < MINUTE).length, 3)
  })

  for (const [answers, outage] of [
    [3, 200 * SECOND],
    [0, 10 * MINUTE],
    [12, 90 * SECOND],
    [30, HOUR],
  ]) {
    test(`logs the wait that the gate then really takes, in ${outage} ms of 429s after ${answers} answers`, async t => {
      const script = ({ index, at }) => (index < answers ? callsTool(index) : at < outage ? throttle() : undefined)
      const world = await World.start(t, { script })
      const agent = await world.task()
      await world.run()
      const errors = ourRetries(agent).map(({ delayMs }, i) => Math.abs(delayMs - world.gaps[answers + i]))
      assertBetween(Math.max(...errors), 0, SECOND)
    })
  }

  test('ignores a stated wait when told to', async t => {
    const world = await World.start(t, {
      script: times(1, toldToWait(2 * MINUTE)),
      config: { respectRetryAfter: false },
    })
    await world.task()
    await world.run()
    assertBetween(world.gaps[0], 0, MINUTE)
  })

  test('doubles from initialDelayMs up to maxDelayMs, never below floorMs', async t => {
    const config = { initialDelayMs: 1000, maxDelayMs: 6000, floorMs: 1500, jitterRatio: 0 }
    const world = await World.start(t, { script: times(5, throttle()), config })
    await world.task()
    await world.run()
    assert.deepEqual(world.gaps, [1500, 2000, 4000, 6000, 6000])
  })

  test('backs off once a stated wait has twice proved too short', async t => {
    const config = { initialDelayMs: 5000, jitterRatio: 0 }
    const world = await World.start(t, { script: times(4, toldToWait(SECOND)), config })
    await world.task()
    await world.run()
    assert.deepEqual(world.gaps, [1000, 1000, 20_000, 40_000])
  })

  test('retries on waking when the laptop slept through the deadline', async t => {
    const world = await World.start(t, { script: times(1, toldToWait(HOUR)) })
    const agent = await world.task()
    world.sleep(2 * HOUR)
    await world.run(5 * SECOND)
    assert.deepEqual(endings(agent), ['completed'])
  })

  test('counts no time asleep against patience', async t => {
    const world = await World.start(t, { script: () => throttle(), config: { patienceMs: 10 * MINUTE } })
    await world.task()
    await world.run(4 * MINUTE)
    world.sleep(9 * HOUR)
    await world.run()
    assertBetween(world.now - 9 * HOUR, 10 * MINUTE - 2 * SECOND, 10 * MINUTE + 2 * SECOND)
  })

  test('keeps the length of a wait when the clock is set back', async t => {
    const world = await World.start(t, { script: times(1, toldToWait(30 * SECOND)) })
    const agent = await world.task()
    world.clock.setSystemTime(START - 5 * HOUR)
    await world.run(29 * SECOND)
    assert.equal(world.requests.length, 1)
    await world.run(6 * SECOND)
    assert.deepEqual(endings(agent), ['completed'])
  })
})

describe('giving up', () => {
  for (const [name, failure] of [
    ['no hint', throttle()],
    ['a hint of 1 ms', toldToWait(1)],
    ['a hint of 0', throttle({ message: 'Too many requests. Try again in 0s.' })],
    ['a negative hint', throttle({ message: 'Too many requests. Retry after -5 seconds.' })],
    ['a past date', throttle({ message: 'Too many requests. Resets at 2001-01-01T00:00:00Z.' })],
  ]) {
    test(`an endless 429 with ${name} ends with patience, after at most 200 requests`, async t => {
      const world = await World.start(t, { script: () => failure })
      const agent = await world.task()
      await world.run()
      assert.deepEqual(endings(agent), ['error'])
      assertBetween(world.now, 6 * HOUR, 6 * HOUR + SECOND)
      assertBetween(world.gaps.at(-1), 4 * MINUTE, 5 * MINUTE)
      assertBetween(world.requests.length, 60, 200)
      assertBetween(Math.max(...world.gaps), 2 * MINUTE, 5 * MINUTE)
      assert.match(lastError(agent).message, /^Rideout gave up .*6 h \(patienceMs\).*\nToo many requests/s)
    })
  }

  test('a wait that would outlast patience is not begun, and the error says when the limit resets', async t => {
    const world = await World.start(t, { script: () => toldToWait(100 * 365 * 24 * HOUR) })
    const agent = await world.task()
    await world.run()
    assert.equal(world.requests.length, 1)
    assert.match(lastError(agent).message, /The limit resets at 2130-04-1\d .* switch model/)
  })

  test('speaks Chinese to a user who does', async t => {
    const world = await World.start(t, { script: () => toldToWait(7 * HOUR) })
    const agent = await world.task('a', { text: '请修复 build' })
    await world.run()
    assert.match(lastError(agent).message, /^Rideout 已放弃.*限额将于/)
  })

  test('a cap ends the chain, and the built-in retry does not begin', async t => {
    const world = await World.start(t, { script: () => throttle(), config: { maxRetries: 3 } })
    const agent = await world.task()
    await world.run()
    assert.deepEqual([world.requests.length, endings(agent)], [4, ['error']])
    assert.deepEqual(
      logged(agent, 'llm/retry').map(({ maxRetries }) => maxRetries),
      [3, 3, 3],
    )
  })

  test('a step gets ten attempts that fail after their output has begun', async t => {
    const world = await World.start(t, { script: () => cutBy(throttle()) })
    const agent = await world.task()
    await world.run()
    assert.deepEqual([world.requests.length, endings(agent)], [10, ['error']])
    assert.match(lastError(agent).message, /10 answers have failed after they had begun/)
  })

  test("one empty key in a gateway's pool ends no turn", async t => {
    const world = await World.start(t, { script: times(HOST_TRIES - 1, throttle({ message: '余额不足，请充值' })) })
    const agent = await world.task()
    await world.run()
    assert.deepEqual(endings(agent), ['completed'])
  })

  test('ten counted retries outlast a five-minute outage', async t => {
    const script = ({ at }) => (at < 5 * MINUTE ? throttle() : undefined)
    const world = await World.start(t, { script, omp: { maxRetries: 10 } })
    const agent = await world.task()
    await world.run()
    assert.deepEqual(endings(agent), ['completed'])
  })

  test('each step has a budget of its own', async t => {
    const script = ({ index }) => [throttle(), throttle(), callsTool(0), throttle(), throttle()][index]
    const world = await World.start(t, { script, config: { maxRetries: 2 } })
    const agent = await world.task()
    await world.run()
    assert.deepEqual(endings(agent), ['completed'])
  })

  test('a cap of 0 leaves the failure to the built-in retry', async t => {
    const world = await World.start(t, { script: () => throttle(), config: { maxRetries: 0 } })
    const agent = await world.task()
    await world.run()
    assert.deepEqual([world.requests.length, ourRetries(agent)], [6, []])
  })

  test('a provider in always mode carries on after us', async t => {
    const options = { script: times(4, throttle()), config: { maxRetries: 1 }, retryPolicy: { mode: 'always' } }
    const world = await World.start(t, options)
    const agent = await world.task()
    await world.run()
    assert.deepEqual([endings(agent), ourRetries(agent).length], [['completed'], 1])
  })
})
