// What only later hosts can do to the plugin. The other loop tests run on their emulations too.
import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { fromHost } from '../support/virtual-host.js'
import {
  endings,
  HOUR,
  logged,
  MINUTE,
  ourRetries,
  said,
  SECOND,
  throttle,
  times,
  toldToWait,
  World,
} from '../support/virtual.js'

const { createUserMessage } = await fromHost('dsh-llm')
const onNewest = changes => ({ line: '0.3', changes })
const STALE = { code: 'INVALID_REQUEST', status: 400, message: 'Invalid `signature` in `thinking` block' }

/** A world whose strip can be called. No host that can be installed has peers, so the connection is a stand-in. */
async function withChannel(t, line, script) {
  let handler
  const before = ctx => {
    ctx.provide('webServer', {})
    ctx.provide('connection', { rpc: { handle: (_channel, answer) => ((handler = answer), () => {}) } })
  }
  const world = await World.start(t, { script, before, host: { line } })
  await world.run(0)
  const call = (endpoint, sessionId, kind = 'owner') =>
    handler(endpoint, { sessionId }, undefined, { principal: { kind } })
  return { world, call }
}

for (const line of ['0.2.2', '0.3']) {
  describe(`on DSH ${line}`, () => {
    test('a task rides out 429s, and nothing is reported as off', async t => {
      const world = await World.start(t, { script: times(8, toldToWait(SECOND)), host: { line } })
      const agent = await world.task()
      await world.run()
      assert.deepEqual([endings(agent), ourRetries(agent).length], [['completed'], 8])
      assert.doesNotMatch(world.stderr.join(), /is off/)
    })

    test('the strip answers the owner and no guest', async t => {
      const { world, call } = await withChannel(t, line, times(1, toldToWait(HOUR)))
      const agent = await world.task()
      assert.equal((await call('stop', 'a', 'guest')).error.code, 'forbidden')
      assert.deepEqual((await call('status', 'a')).value.agents, ['a'])
      await call('try-now', 'a')
      await world.run(SECOND)
      assert.deepEqual(endings(agent), ['completed'])
    })

    test("the root's strip and Stop reach a subagent whose parent is unloaded", async t => {
      const { world, call } = await withChannel(t, line, ({ sessionId }) =>
        sessionId === 'c' ? toldToWait(HOUR) : undefined,
      )
      const parent = await world.task('b', { parent: await world.task('a') })
      await world.run()
      await world.dispose(parent)
      const orphan = await world.task('c', { parent })
      assert.deepEqual((await call('status', 'a')).value.agents, ['c'])
      await call('stop', 'a')
      await world.run(SECOND)
      assert.deepEqual(endings(orphan), ['aborted'])
    })

    test("the Continue button's message counts as a person's", async t => {
      const world = await World.start(t, { script: times(1, toldToWait(HOUR)), host: { line } })
      const agent = await world.task()
      await world.run(SECOND)
      agent.followup(createUserMessage({ content: [], source: { kind: 'retry' } }))
      await world.run(SECOND)
      assert.deepEqual(world.times.slice(0, 2), [0, SECOND])
    })

    test("a follow-up names the plugin in its source's kind", async t => {
      const config = { maxDelayMs: MINUTE }
      const world = await World.start(t, { script: times(1, toldToWait(HOUR)), config, host: { line } })
      const agent = await world.task()
      await world.run()
      assert.equal(logged(agent, 'user/message')[1].source.kind, 'plugin:dsh-rideout')
    })
  })
}

describe('a session of a format that we do not know', () => {
  const host = { line: '0.3', format: 5 }

  test('is waited for, gets no event, and is reported once', async t => {
    const world = await World.start(t, { script: times(8, throttle()), host })
    const agents = [await world.task('a'), await world.task('b')]
    await world.run()
    assert.deepEqual(agents.flatMap(endings), ['completed', 'completed'])
    assert.deepEqual(
      agents.flatMap(agent => [...logged(agent, 'llm/retry'), ...logged(agent, 'llm/retry-started')]),
      [],
    )
    assert.equal(world.stderr.filter(line => /is off: their format, 5, is later/.test(line)).length, 1)
  })

  test('gets no follow-up', async t => {
    const world = await World.start(t, { script: times(1, toldToWait(HOUR)), config: { maxDelayMs: MINUTE }, host })
    const agent = await world.task()
    await world.run()
    assert.deepEqual([endings(agent), said(agent)], [['error'], ['go']])
  })
})

describe('a missing seam costs only its own feature, and one line says which', () => {
  const refuse = () => {
    throw new Error('no longer offered')
  }
  for (const [changes, report] of [
    [
      { agent: { runMaintenance: undefined } },
      'following up a failed turn is off: this DSH has no agent.runMaintenance',
    ],
    [{ session: { append: undefined } }, 'showing retries in the chat is off: this DSH has no agent.session.append'],
    [{ session: { requestHeader: undefined } }, 'showing retries in the chat is off'],
    [{ session: { readEvents: undefined } }, 'remembering repairs across restarts is off'],
    [{ llm: { stream: undefined } }, 'repairing reasoning and retrying compactions is off'],
    [
      { ctx: { bail: refuse } },
      "following dsh-omp-retry's config is off: this DSH refused it (Error: no longer offered)",
    ],
  ]) {
    test(report, async t => {
      const world = await World.start(t, { script: times(8, throttle()), host: onNewest(changes) })
      const agents = [await world.task('a'), await world.task('b')]
      await world.run()
      assert.deepEqual(agents.flatMap(endings), ['completed', 'completed'])
      const warnings = world.stderr.filter(line => !line.includes('acme/m1'))
      assert.deepEqual(
        warnings.map(line => line.includes(report)),
        [true],
        warnings.join('\n'),
      )
    })
  }

  test("without the registry of agents, the host's own retry goes on", async t => {
    const world = await World.start(t, { script: times(2, throttle()), host: onNewest({ agents: { get: undefined } }) })
    const agent = await world.task()
    await world.run()
    assert.deepEqual([endings(agent), ourRetries(agent), world.stderr.length], [['completed'], [], 1])
    assert.match(world.stderr[0], /waiting out rate limits is off: this DSH has no ctx\.agents\.get/)
  })
})

test('a history that cannot be read costs no turn and no repair', async t => {
  const readEvents = () => Promise.reject(new Error('the store is busy'))
  const thought = [
    { type: 'reasoning', text: 'old' },
    { type: 'text', text: 'done' },
  ]
  const script = ({ messages }) => (messages.some(({ content }) => content[0].type === 'reasoning') ? STALE : thought)
  const world = await World.start(t, { script, host: onNewest({ session: { readEvents } }) })
  const agent = await world.task()
  await world.say(agent, 'more')
  await world.run()
  assert.deepEqual(endings(agent), ['completed', 'completed'])
})
