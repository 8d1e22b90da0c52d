import assert from 'node:assert/strict'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { test } from 'node:test'
import { nativeFile, PREBUILDS } from '../../host/backend.js'
import { ANSWER_MS, endings, HOUR, MINUTE, ROUTE, SECOND, START, toldToWait, World } from '../support/virtual.js'

// The core is overheard through the addon's class.
process.env.DSH_RIDEOUT_BACKEND = 'native'
const { Core } = createRequire(import.meta.url)(join(PREBUILDS, nativeFile()))

/** Starts a world with one agent that has had a turn. `heard` lists the events that have reached the core since. */
async function overhear(t, options) {
  const world = await World.start(t, options)
  const agent = await world.task()
  await world.run()
  await catchUp(world)
  const { mock } = t.mock.method(Core.prototype, 'call')
  const calls = () =>
    mock.calls.map(call => JSON.parse(call.arguments[0])).filter(({ event }) => event && event.type !== 'tick')
  const heard = () => calls().map(({ event, now }) => `${event.type} at ${now - START}`)
  async function chat(turns) {
    for (let turn = 0; turn < turns; turn++) {
      await world.say(agent, 'more')
      await world.run(SECOND)
    }
  }
  return { world, agent, heard, chat }
}

/** The core is told at once of any agent's disposal. */
async function catchUp(world) {
  const handle = await world.ctx.agents.create({ sessionId: `passer-by-${world.now}`, agentOptions: ROUTE })
  await handle.dispose()
}

const turnAt = at => [
  ...['human', 'request', 'accepted'].map(type => `${type} at ${at}`),
  ...['ended', 'idle'].map(type => `${type} at ${at + ANSWER_MS}`),
]

test('calm turns cost no call, and the first throttle hands them over in order, each with its own time', async t => {
  const { world, heard, chat } = await overhear(t)
  const began = world.now
  await chat(2)
  assert.deepEqual(heard(), [])

  world.script = () => toldToWait(MINUTE)
  await chat(1)
  const last = ['human', 'request', 'failed', 'recover'].map(type => `${type} at ${began + 2 * SECOND}`)
  assert.deepEqual(heard(), [...turnAt(began), ...turnAt(began + SECOND), ...last])
})

test('a long calm is handed over in portions', async t => {
  const { heard, chat } = await overhear(t)
  await chat(60)
  assert.equal(heard().length, 2 * 128)
})

test('under limits the core is asked before each request, and knows of the last one by then', async t => {
  const { world, heard, chat } = await overhear(t, { config: { limits: { acme: { concurrency: 1 } } } })
  const began = world.now
  await chat(2)
  assert.deepEqual(heard(), [...turnAt(began), ...turnAt(began + SECOND).slice(0, 2)])
})

test('calm returns some time after a throttle', async t => {
  const { world, agent, heard, chat } = await overhear(t)
  world.script = ({ index }) => (index === 1 ? toldToWait(MINUTE) : undefined)
  await chat(1)
  await world.run(HOUR)
  await chat(1)
  const calls = heard().length
  await chat(3)
  assert.deepEqual([heard().length, endings(agent)], [calls, Array(6).fill('completed')])
})

test('a kept event that the core cannot read costs none of the others', async t => {
  const { world, heard, chat } = await overhear(t)
  await Array.fromAsync(world.ctx.llm.stream({ provider: 'nobody', model: 7, messages: [] }))
  const began = world.now
  await chat(1)
  await catchUp(world)
  assert.deepEqual(heard().slice(-6, -1), turnAt(began))
})
