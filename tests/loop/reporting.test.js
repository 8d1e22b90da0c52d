import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import {
  closedUntil,
  endings,
  HOUR,
  lastError,
  MINUTE,
  ourRetries,
  SECOND,
  throttle,
  times,
  toldToWait,
  World,
} from '../support/virtual.js'

describe('the terminal', () => {
  test('hears nothing of a short wait', async t => {
    const world = await World.start(t, { script: times(1, toldToWait(3 * SECOND)) })
    await world.task()
    await world.run()
    assert.deepEqual(world.stderr, [])
  })

  test('hears of a long wait at each check, and of its end', async t => {
    const world = await World.start(t, { script: closedUntil(HOUR) })
    await world.task()
    assert.match(
      world.stderr[0],
      /^model-auto-retry: acme\/m1: .*1 waiting\. Next try at .*\d\d:\d\d.* \(in 20 min\)\. The limit resets at .* \(in 1 h\)\.$/,
    )
    await world.run()
    assert.deepEqual(world.stderr.slice(3), ['model-auto-retry: acme/m1: recovered; requests are going through again.'])
  })

  test('gets at most a line a minute from many agents, then a last one on giving up', async t => {
    const config = { patienceMs: 10 * MINUTE, initialDelayMs: 1000, maxDelayMs: 2000 }
    const world = await World.start(t, { script: () => throttle(), config })
    await Promise.all(['a', 'b', 'c'].map(id => world.task(id)))
    await world.run()
    assert.equal(world.stderr.filter(line => line.includes('Next try')).length, 10)
    assert.match(world.stderr.at(-1), /gave up/)
  })
})

describe('/rideout', () => {
  test('answers in its first line, lists who waits, and counts what was ridden out', async t => {
    const world = await World.start(t, { script: times(1, toldToWait(30 * SECOND)) })
    const agent = await world.task()
    await world.background('b')
    const { text } = await world.command(agent, '/rideout')
    assert.match(text, /^acme\/m1: rate limit reached; 2 waiting\. Next try at .*\n/)
    assert.match(text, /this session: waiting to retry.*\n {2}b: queued/)
    await world.run()
    assert.match(
      (await world.command(agent, '/rideout')).text,
      /^Nothing is waiting\. Failures ridden out: 1; time waited: 1 min/,
    )
  })

  test("a closed route keeps its cause when an earlier request's answer ends", async t => {
    const world = await World.start(t, { script: ({ index }) => (index === 1 ? toldToWait(MINUTE) : undefined) })
    const earlier = await world.task('earlier')
    await world.dispose(await world.task('refused'))
    const held = await world.background('held')
    await world.run(SECOND)
    assert.deepEqual(endings(earlier), ['completed'])
    assert.match((await world.command(held, '/rideout')).text, /^acme\/m1: rate limit reached; 1 waiting/)
  })

  test('now retries at once, and the rest follow an accepted probe', async t => {
    const world = await World.start(t, { script: times(3, toldToWait(HOUR)) })
    const agents = [await world.task('a'), await world.task('b'), await world.task('c')]
    assert.match((await world.command(agents[0], '/rideout NOW')).text, /^Retrying 1 of 3 now/)
    await world.run(MINUTE)
    assert.deepEqual(agents.flatMap(endings), ['completed', 'completed', 'completed'])
  })

  test("explain gives the verdict and the stated wait, and knows the user's rules", async t => {
    const rules = [{ match: 'tea break', class: 'overloaded', provider: 'acme' }]
    const world = await World.start(t, { config: { rules } })
    const agent = await world.task()
    const explain = async error => (await world.command(agent, `/rideout explain ${error}`)).text
    assert.match(
      await explain('429 Rate limit reached. Try again in 20s.'),
      /^Verdict: rate-limit .*Stated wait: 20 s\.\nEvidence: /,
    )
    assert.match(await explain('on a tea break'), /^Verdict: overloaded .*Only for provider acme/s)
    assert.match(await explain('no such tool'), /^Verdict: no opinion/)
    assert.equal((await world.command(agent, '/rideout explain')).kind, 'error')
  })
})

test('an echoed key and escape codes reach nothing that we print, log or show', async t => {
  const key = 'sk-proj-Zq81LmNw0pXy7RtVb3HcKd92'
  const failure = throttle({
    message: `\x1b]0;owned\x07\x1b[31mToo many requests for ${key} \ud800`,
    providerRetryAfterMs: 4 * HOUR,
  })
  const world = await World.start(t, { script: () => failure })
  const agent = await world.task()
  const shown = [
    await world.command(agent, '/rideout'),
    await world.command(agent, `/rideout explain ${failure.message}`),
  ]
  await world.run()
  const everything = JSON.stringify([shown, world.stderr, ourRetries(agent), lastError(agent)])
  assert.match(everything, /Too many requests/)
  assert.ok(!everything.includes(key) && !everything.includes('u001b'), everything)
})

test('conflicting rows are reported, and bad config fails activation', async t => {
  const world = await World.start(t, { config: { floorMs: 1 }, omp: { floorMs: 2 } })
  assert.deepEqual(world.stderr, [
    'model-auto-retry: config.floorMs overrides omp-rate-limit-retry.config.floorMs, which differs',
  ])
  await assert.rejects(
    world.reload({ patienceMs: Infinity }),
    /model-auto-retry: config\.patienceMs: expected a number/,
  )
})

test('mode: off leaves everything to the host', async t => {
  const world = await World.start(t, { script: () => throttle({ code: 'QUOTA' }), config: { mode: 'OFF' } })
  const agent = await world.task()
  await world.run()
  assert.deepEqual([world.requests.length, lastError(agent).code], [1, 'QUOTA'])
})
