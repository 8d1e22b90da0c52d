// Outages in the real agent loop: what is waited out, for how long, and at what cost.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { diceFor } from '../support/generated-gateway.js'
import {
  assertBetween,
  callsTool,
  cutBy,
  endings,
  HOST_TRIES,
  HOUR,
  lastError,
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

const OFFLINE = { code: 'TRANSPORT', message: 'Connection error.' }
const serverError = (status, more) => ({ code: 'SERVER', status, message: `${status} failed`, ...more })
const until =
  (end, failure) =>
  ({ at }) =>
    at < end ? failure : undefined
const many = (count, start) => Promise.all(Array.from({ length: count }, (_, index) => start(`s${index}`)))

/** A world whose route has answered once, a second ago. That request is left out of `requests`. */
async function warm(t, script, options) {
  const world = await World.start(t, options)
  world.first = await world.task('first')
  await world.run(SECOND)
  return Object.assign(world, { script, requests: [] })
}

/** Keeps an agent making a request about every two seconds, for 50 s. */
async function keepBusy(world, id) {
  const agent = await world.background(id)
  const again = () => {
    if (agent.status === 'idle') world.say(agent, 'more', { kind: 'plugin', plugin: 'test' })
    if (world.now < 50 * SECOND) setTimeout(again, 2 * SECOND)
  }
  again()
  return agent
}

for (const [name, failure, gap] of [
  ['no connection', OFFLINE, 15 * SECOND],
  ['a 500', serverError(500), MINUTE],
  ['a bare 503', serverError(503), MINUTE],
]) {
  test(`${name} is probed at most ${gap / SECOND} s apart, with none of the host's retries`, async t => {
    const world = await warm(t, until(20 * MINUTE, failure))
    const agent = await world.task()
    await world.run()
    assert.deepEqual(endings(agent), ['completed'])
    assert.equal(Math.max(...world.gaps), gap)
    assert.ok(world.requests.length < (20 * MINUTE) / gap + 35, `${world.requests.length} requests`)
    assert.deepEqual(ourRetries(agent), logged(agent, 'llm/retry'))
  })

  test(`${name} is the host's on a route that has never answered`, async t => {
    const world = await warm(t, () => failure)
    const agent = await world.task('a', { route: { ...ROUTE, model: 'typo' } })
    await world.run(20 * SECOND)
    assert.deepEqual([lastError(agent), world.requests.length], [failure, HOST_TRIES])
  })
}

test('fifty agents that are offline probe as one, and are all working within 20 s of the return', async t => {
  const world = await warm(t, until(10 * MINUTE, OFFLINE))
  const agents = await many(50, id => world.task(id))
  await world.run(10 * MINUTE + 20 * SECOND - world.now)
  assert.deepEqual(agents.flatMap(endings), Array(50).fill('completed'))
  assertBetween(world.times.filter(at => at > SECOND && at < 10 * MINUTE).length, 40, 50)
})

test('an outage ends the turn after outagePatienceMs, says so, and is not followed up', async t => {
  const world = await warm(t, () => serverError(502), { config: { outagePatienceMs: '600000' } })
  const agent = await world.task()
  await world.run()
  assert.deepEqual([endings(agent), lastError(agent).code], [['error'], 'SERVER'])
  assert.match(lastError(agent).message, /server error 502.*10 min \(outagePatienceMs\).*\n502 failed/)
  assertBetween(world.times.at(-1), 9 * MINUTE, 10 * MINUTE + SECOND)
})

test('neither time asleep nor a stated wait counts against that patience', async t => {
  const script = ({ at }) => (at < MINUTE ? toldToWait(3 * HOUR - at) : at < 13.5 * HOUR ? OFFLINE : undefined)
  const world = await warm(t, script)
  const agent = await world.task()
  await world.run(3.2 * HOUR)
  world.sleep(10 * HOUR)
  await world.run()
  assert.deepEqual(endings(agent), ['completed'])
})

test('a throttle shows that the route is there, and stray errors never end an overload', async t => {
  const script = ({ at, index }) => (at > 2 * HOUR ? undefined : index % 2 ? serverError(502) : throttle())
  const world = await World.start(t, { script })
  const agent = await world.task()
  await world.run()
  assert.deepEqual(endings(agent), ['completed'])
})

for (const status of [502, 503]) {
  test(`the wait that a ${status} states is obeyed, even at the first request`, async t => {
    const world = await World.start(t, { script: times(2, serverError(status, { providerRetryAfterMs: 2 * MINUTE })) })
    await world.task()
    await world.run()
    assert.equal(world.gaps.length, 2)
    for (const gap of world.gaps) assertBetween(gap, 2 * MINUTE, 2 * MINUTE + SECOND)
  })
}

test("a request that alone keeps failing ends after the host's tries, and holds nobody", async t => {
  const world = await warm(t, ({ sessionId }) => (sessionId === 'a' ? serverError(500) : undefined))
  await keepBusy(world, 'b')
  const agent = await world.task()
  await world.run(MINUTE)
  assert.deepEqual([endings(agent), world.timesOf('a').length], [['error'], HOST_TRIES])
  assert.match(lastError(agent).message, /while others are answered/)
  assert.ok(world.timesOf('b').length >= 25)
})

test('nobody is blamed on a route that fails half of all requests', async t => {
  const dice = diceFor('flaky')
  const world = await warm(t, ({ index }) => (dice.random() < 0.5 ? serverError(502) : callsTool(index)))
  const agents = await many(6, id => world.background(id))
  while (world.requests.length < 1500 && agents.flatMap(endings).length === 0) await world.run(SECOND)
  assert.deepEqual(agents.flatMap(endings), [])
})

test('one cut answer is resent even on a new route, and ten at most on any', async t => {
  const script = () => cutBy({ code: 'STREAM_CLOSED', message: 'cut' })
  const world = await warm(t, script)
  const agents = [await world.task('new', { route: { ...ROUTE, model: 'm2' } }), await world.task('old')]
  await world.run()
  assert.deepEqual(agents.flatMap(endings), ['error', 'error'])
  assert.deepEqual([world.timesOf('new').length, world.timesOf('old').length], [2, 10])
})

test('a subagent and a compaction ride out an outage too', async t => {
  const world = await warm(t, until(3 * MINUTE, OFFLINE))
  const [subagent, compaction] = [
    await world.task('sub', { parent: world.first }),
    world.request(world.first, 'compaction'),
  ]
  await world.run()
  assert.deepEqual([endings(subagent), (await compaction).at(-1).reason.kind], [['completed'], 'stop'])
})

for (const [config, tries] of [
  [{ outagePatienceMs: 0 }, HOST_TRIES],
  [{ excludeCodes: ['Outage'] }, HOST_TRIES],
  [{ excludeCodes: ['TRANSPORT'] }, HOST_TRIES],
  [{ maxRetries: 8 }, 9],
  [{ maxInLoopRetries: 2, maxContinues: 1 }, 6],
  [{ mode: 'continue', maxContinues: 2 }, 3 * HOST_TRIES],
]) {
  test(`under ${JSON.stringify(config)} an outage gets ${tries} tries`, async t => {
    const world = await warm(t, () => OFFLINE, { config })
    const agent = await world.task()
    await world.run()
    assert.deepEqual([world.requests.length, lastError(agent).code], [tries, 'TRANSPORT'])
  })
}

test('a rule makes an outage of any failure, on any route', async t => {
  const config = { rules: [{ match: 'redeploying', class: 'outage' }] }
  const world = await World.start(t, {
    config,
    script: until(5 * MINUTE, { code: 'AUTH', message: '403 redeploying' }),
  })
  const agent = await world.task()
  await world.run()
  assert.deepEqual(endings(agent), ['completed'])
})

test('/rideout names the outage, and explains one', async t => {
  const world = await warm(t, () => ({ ...OFFLINE, message: 'getaddrinfo ENOTFOUND api.example.test' }))
  const agent = await world.task('a', { text: '请继续' })
  assert.match((await world.command(agent, '/rideout')).text, /^acme\/m1: 无法连接服务商：域名解析失败/)
  for (const error of ['502 Bad Gateway', 'Connection error.']) {
    assert.match((await world.command(world.first, `/rideout explain ${error}`)).text, /^Verdict: outage/)
  }
})
