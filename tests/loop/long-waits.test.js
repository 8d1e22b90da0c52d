// Waits of over five minutes, and usage windows: what comes before one, and how it is checked.
import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import {
  assertBetween,
  closedUntil,
  endings,
  HOST_TRIES,
  HOUR,
  MINUTE,
  SECOND,
  throttle,
  times,
  toldToWait,
  World,
} from '../support/virtual.js'

const IN_PROSE = throttle({ message: 'Too many requests. Please try again in 4 hours.' })
const WINDOW = throttle({ message: 'Weekly usage limit reached' })

test('a short Retry-After outranks a long wait in prose', async t => {
  const world = await World.start(t, { script: times(1, { ...IN_PROSE, providerRetryAfterMs: 30 * SECOND }) })
  await world.task()
  await world.run()
  assertBetween(world.gaps[0], 30 * SECOND, 31 * SECOND)
})

describe('before a long wait', () => {
  for (const [name, failure] of [
    ['a wait in prose', IN_PROSE],
    ['a spent window', WINDOW],
    ['a wait beyond patience', throttle({ message: 'Too many requests. Please try again in 19 hours.' })],
  ]) {
    test(`${name} gets the host's quick tries`, async t => {
      const world = await World.start(t, { script: () => failure })
      await world.task()
      await world.run(10 * MINUTE)
      assert.equal(world.requests.length, HOST_TRIES)
      assertBetween(world.times.at(-1), 15 * SECOND, 20 * SECOND)
    })
  }

  for (const [name, tries, options] of [
    ["as many as the provider's policy gives", 9, { retryPolicy: { mode: 'normal', maxRetries: 8 } }],
    ['none after a Retry-After that the host would not wait for', 1, { script: () => toldToWait(HOUR) }],
    ["none under the user's lower cap", 1, { config: { maxRetries: 2 } }],
  ]) {
    test(`the quick tries are ${name}`, async t => {
      const world = await World.start(t, { script: () => IN_PROSE, ...options })
      await world.task()
      await world.run(10 * MINUTE)
      assert.equal(world.requests.length, tries)
    })
  }
})

describe('during a long wait', () => {
  for (const [name, failure] of [
    ['a stated wait', toldToWait(5 * HOUR)],
    ['a window with no stated reset', WINDOW],
  ]) {
    test(`one agent checks ${name} for all, about every 20 minutes`, async t => {
      const world = await World.start(t, { script: ({ at }) => (at < 50 * MINUTE ? failure : undefined) })
      const agents = await Promise.all(['a', 'b', 'c'].map(id => world.task(id)))
      await world.run()
      const minutes = world.times.map(at => Math.floor(at / MINUTE)).filter(minute => minute > 0)
      assert.deepEqual(minutes, [20, 40, 60, 60, 60])
      assert.deepEqual(agents.flatMap(endings), Array(3).fill('completed'))
    })
  }

  test('a reset that passes in vain is retried within seconds, then less often', async t => {
    const script = ({ at }) => toldToWait(at === 0 ? 10 * MINUTE : HOUR)
    const world = await World.start(t, { script })
    await world.task()
    await world.run(12 * MINUTE)
    assert.deepEqual(
      world.gaps.map(gap => Math.round(gap / SECOND)),
      [600, 2, 6, 18, 54],
    )
  })

  test('a new conversation is sent at once, and its answer has the wait checked', async t => {
    const world = await World.start(t, { script: times(1, toldToWait(5 * HOUR)) })
    const refused = await world.task('refused')
    await world.run(MINUTE)
    await world.task('new')
    await world.run(5 * SECOND)
    assert.deepEqual([world.timesOf('new'), endings(refused)], [[MINUTE], ['completed']])
  })

  test('an agent that has not been refused is not held', async t => {
    const world = await World.start(t, { script: closedUntil(5 * HOUR) })
    await world.task('refused')
    await world.background('other')
    assert.deepEqual(world.timesOf('other'), [0])
  })

  test('the answer to Retry now replaces the wait', async t => {
    const world = await World.start(t, { script: ({ index }) => [toldToWait(3 * HOUR), toldToWait(5 * SECOND)][index] })
    const agent = await world.task()
    await world.run(MINUTE)
    await world.command(agent, '/rideout now')
    await world.run()
    assert.equal(world.times[1], MINUTE)
    assertBetween(world.gaps[1], 5 * SECOND, 6 * SECOND)
  })
})
