import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import * as ompRow from '../../host/omp-row.js'
import {
  ANSWER_MS,
  endings,
  HOUR,
  lastError,
  logged,
  MINUTE,
  ourRetries,
  ROUTE,
  said,
  SECOND,
  throttle,
  times,
  toldToWait,
  World,
} from '../support/virtual.js'

/** Short enough to close the route to others. */
const STATED = 4 * MINUTE
/** Each leaves the agent `a` a second into a wait. */
const WAITS = {
  'a retry wait': {},
  'a hold': { behind: true },
  'a follow-up wait': { config: { maxDelayMs: MINUTE } },
}

async function waiting(t, { config, behind }) {
  const world = await World.start(t, { script: times(1, toldToWait(STATED)), config })
  if (behind) (await world.task('ahead')).cancel({ kind: 'user' })
  const agent = await world.background('a')
  await world.run(SECOND)
  assert.equal(world.requests.length, 1)
  return { world, agent }
}

/** Makes the core panic at its next call. */
function sabotage(t) {
  const { stringify } = JSON
  const { mock } = t.mock.method(JSON, 'stringify', (value, ...rest) => {
    if (value?.type !== 'event') return stringify(value, ...rest)
    mock.restore()
    return '{"type":"panic"}'
  })
}

for (const [name, kind] of Object.entries(WAITS)) {
  describe(`during ${name}`, () => {
    for (const [stop, act] of [
      ['Stop', (_, agent) => agent.cancel({ kind: 'user' }, { keepInbox: true })],
      ['disposal', (world, agent) => world.dispose(agent)],
    ]) {
      test(`${stop} ends the wait, leaves no timer, and nothing follows`, async t => {
        const { world, agent } = await waiting(t, kind)
        await act(world, agent)
        await agent.whenIdle()
        await world.run()
        assert.deepEqual([world.requests.length, said(agent), world.now], [1, ['go'], SECOND])
      })
    }

    test('a human message has a request sent at once', async t => {
      const { world, agent } = await waiting(t, kind)
      await world.say(agent, 'well?')
      await world.run()
      assert.deepEqual([world.times[1], said(agent), endings(agent).at(-1)], [SECOND, ['go', 'well?'], 'completed'])
    })

    test('picking another model starts a new turn on it at once', async t => {
      const { world, agent } = await waiting(t, kind)
      const other = { ...ROUTE, model: 'm2' }
      world.ctx.emit('session/event', agent.session, { type: 'model/selection', data: ROUTE })
      await world.run(0)
      assert.equal(world.requests.length, 1)
      agent.ctx.on('agent/request', async (_, next) => ({ ...(await next()), ...other }))
      world.ctx.emit('session/event', agent.session, { type: 'model/selection', data: other })
      await world.run()
      assert.deepEqual([world.requests[1].model, world.times[1], said(agent).length], ['m2', SECOND, 2])
    })

    const survives = kind.config ? ['error'] : ['completed']

    test(`unloading ${kind.config ? 'drops the follow-up' : 'lets the request go'}`, async t => {
      const { world, agent } = await waiting(t, kind)
      await world.plugin.dispose()
      await world.run()
      await agent.whenIdle()
      assert.deepEqual(endings(agent), survives)
    })

    test('a panic in the core costs no turn', async t => {
      const { world, agent } = await waiting(t, kind)
      sabotage(t)
      await world.run()
      assert.equal(endings(agent).at(-1), 'completed')
      assert.equal(world.stderr.filter(line => line.includes('asked to panic')).length, 1)
    })
  })
}

for (const [how, chains, retries] of [
  ['reload', 'keep its chain', [1, 2, 3, 4, 5, 6]],
  ['restart', 'start new chains', [1, 2, 1, 2, 1, 2]],
]) {
  test(`${how}s of the plugin in the middle of a step ${chains} and lose no turn`, async t => {
    const world = await World.start(t, {
      script: times(6, toldToWait(MINUTE)),
      retryPolicy: { mode: 'normal', maxRetries: 0 },
    })
    const agent = await world.task()
    for (const config of [{ floorMs: 1 }, {}]) {
      await world.run(MINUTE + 5 * SECOND)
      await world[how](config)
    }
    await world.run()
    assert.deepEqual([endings(agent), ourRetries(agent).map(({ retry }) => retry)], [['completed'], retries])
    assert.equal(logged(agent, 'llm/retry-started').length, 6)
  })
}

test('a retry that cannot be logged goes to the host, and leaves no gap in a chain', async t => {
  const world = await World.start(t, { script: times(3, throttle()), config: { floorMs: SECOND } })
  const agent = await world.task()
  const append = agent.session.append.bind(agent.session)
  let appended = 0
  t.mock.method(agent.session, 'append', (type, ...rest) => {
    if (type === 'llm/retry' && ++appended === 2) throw new Error('disk full')
    return append(type, ...rest)
  })
  await world.run()
  assert.deepEqual([endings(agent), ourRetries(agent).map(({ retry }) => retry)], [['completed'], [1, 1]])
})

test('a message after Stop is sent at once, although the route is closed', async t => {
  const { world, agent } = await waiting(t, {})
  agent.cancel({ kind: 'user' })
  await agent.whenIdle()
  await world.say(agent, 'try again')
  assert.deepEqual(world.times, [0, SECOND])
})

test('a message to the parent of a stopped subagent is sent at once too', async t => {
  const world = await World.start(t, { script: ({ index }) => (index === 1 ? toldToWait(STATED) : undefined) })
  const parent = await world.task('parent')
  await world.run()
  const child = await world.task('child', { parent })
  child.cancel({ kind: 'user' })
  await child.whenIdle()
  await world.say(parent, 'try again')
  assert.deepEqual(world.times, [0, ANSWER_MS, ANSWER_MS])
})

for (const [name, act] of [
  ['a human message', (world, agent) => world.say(agent, 'keep trying')],
  ['Retry now', (world, agent) => world.command(agent, '/rideout now')],
]) {
  test(`${name} renews the patience of an agent and of its subagent`, async t => {
    const config = { patienceMs: 10 * MINUTE, mode: 'in-loop' }
    const world = await World.start(t, { script: () => throttle(), config })
    const parent = await world.task()
    const agents = [parent, await world.task('child', { parent })]
    await world.run(8 * MINUTE)
    await act(world, parent)
    await world.run(10 * MINUTE - SECOND)
    assert.deepEqual(agents.flatMap(endings), [])
    await world.run(5 * SECOND)
    for (const agent of agents) assert.match(lastError(agent).message, /patienceMs/)
  })
}

test('the omp row takes effect when it starts after the main row, and ends when it goes', async t => {
  const world = await World.start(t, { script: () => throttle(), config: { patienceMs: MINUTE } })
  const row = await world.ctx.plugin(ompRow, { maxRetries: 1, floorMs: 30 * SECOND })
  await world.run(0)
  await world.task('a')
  await world.run()
  assert.deepEqual(world.gaps, [30 * SECOND])
  await row.dispose()
  await world.run(0)
  const agent = await world.task('b')
  await world.run()
  assert.ok(ourRetries(agent).length > 1)
})

for (const [name, config] of [
  ['by default', {}],
  ['without pacing', { pacing: false }],
]) {
  test(`typing after a wait that outlasts patience meets bare 429s with backoff, ${name}`, async t => {
    // The refusals end, so that a flood fails the test and does not hang it.
    const script = request => (request.index === 0 ? toldToWait(48 * HOUR) : times(100, throttle())(request))
    const world = await World.start(t, { script, config })
    const agent = await world.task()
    await world.run(SECOND)
    await world.say(agent, 'again')
    await world.run(5 * MINUTE)
    assert.ok(world.requests.length > 2 && world.requests.length < 20, `${world.times}`)
  })
}
