import assert from 'node:assert/strict'
import { test } from 'node:test'
import { mount } from '../support/virtual-host.js'
import {
  assertBetween,
  callsTool,
  endings,
  HOUR,
  lastError,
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

const CARRY_ON = 'If the task is not finished, please continue.'
const NO_BUILT_IN = { mode: 'normal', maxRetries: 0 }

test('continue mode lets the built-in retry fail, then follows up with a notice', async t => {
  const world = await World.start(t, { script: times(6, throttle()), config: { mode: 'continue' } })
  const agent = await world.task()
  await world.run()
  assert.deepEqual([endings(agent), said(agent), ourRetries(agent)], [['error', 'completed'], ['go', CARRY_ON], []])
  assert.equal(logged(agent, 'user/message')[1].source.form, 'notice')
})

test('a stated wait over maxDelayMs ends the turn, and the follow-up keeps that wait', async t => {
  const world = await World.start(t, { script: times(1, toldToWait(HOUR)), config: { maxDelayMs: MINUTE } })
  const agent = await world.task('a', { text: '继续重构' })
  await world.run()
  assert.deepEqual(said(agent), ['继续重构', '如果任务未完成，请继续执行'])
  assert.ok(world.gaps[0] >= HOUR && world.gaps[0] <= HOUR + MINUTE, `${world.gaps}`)
})

test('in-loop mode never follows up', async t => {
  const world = await World.start(t, { script: () => throttle(), config: { mode: 'in-loop', maxInLoopRetries: 1 } })
  const agent = await world.task()
  await world.run()
  assert.deepEqual(endings(agent), ['error'])
})

test('a failure that is no throttle is not followed up, even after throttles', async t => {
  const script = ({ index }) =>
    index === 0 ? throttle() : { code: 'INVALID_REQUEST', status: 400, message: 'no such tool' }
  const world = await World.start(t, { script })
  const agent = await world.task()
  await world.run()
  assert.deepEqual([endings(agent), lastError(agent).message], [['error'], 'no such tool'])
})

test('follow-ups stop at maxContinues, and the window slides', async t => {
  const config = { mode: 'continue', maxContinues: 2, resetWindowMs: 10 * MINUTE }
  const world = await World.start(t, { script: () => throttle(), config, retryPolicy: NO_BUILT_IN })
  const agent = await world.task()
  await world.run()
  assert.equal(world.requests.length, 3)
  assert.match(lastError(agent).message, /2 follow-ups in 10 min .*maxContinues/)
  await world.say(agent, 'again')
  await world.run(10 * MINUTE)
  assert.equal(world.requests.length, 4)
  await world.say(agent, 'once more')
  await world.run()
  assert.equal(world.requests.length, 7)
})

test('our own follow-up renews no patience, even when it is sent as the user', async t => {
  const config = {
    maxInLoopRetries: 1,
    patienceMs: 5 * MINUTE,
    maxContinues: 1000,
    continueSource: 'user',
    continueText: 'on',
  }
  const world = await World.start(t, { script: () => throttle(), config })
  const agent = await world.task()
  await world.run()
  assertBetween(world.times.at(-1), 3 * MINUTE, 5 * MINUTE)
  assert.match(lastError(agent).message, /patienceMs/)
  assert.deepEqual([said(agent)[1], logged(agent, 'user/message')[1].source], ['on', { kind: 'user' }])
})

test('a human message ends the wait and replaces the follow-up', async t => {
  const world = await World.start(t, { script: times(1, toldToWait(HOUR)), config: { maxDelayMs: MINUTE } })
  const agent = await world.task()
  await world.run(SECOND)
  await world.say(agent, 'hurry')
  await world.run()
  assert.deepEqual(
    [said(agent), world.times],
    [
      ['go', 'hurry'],
      [0, SECOND],
    ],
  )
})

test('messages that were already queued replace the follow-up, at once and in order', async t => {
  const world = await World.start(t, { config: { maxDelayMs: MINUTE } })
  world.script = ({ index }) => [callsTool(0), toldToWait(HOUR)][index]
  const agent = await world.task()
  await world.say(agent, 'second')
  await world.say(agent, 'third')
  await world.run(MINUTE)
  assert.deepEqual(
    [said(agent), endings(agent)],
    [
      ['go', 'second', 'third'],
      ['error', 'completed', 'completed'],
    ],
  )
})

test('a goal that the failure disarmed is armed again', async t => {
  const before = async ctx => {
    await mount(ctx, 'dsh-goal')
    await mount(ctx, 'dsh-goal-round-driver')
  }
  const script = ({ index }) => (index === 1 ? toldToWait(HOUR) : undefined)
  const world = await World.start(t, { script, config: { maxDelayMs: MINUTE }, before })
  const agent = await world.task()
  world.ctx.goals.create(agent, { objective: 'finish', maxGoalRounds: 2 })
  await world.run()
  assert.deepEqual(endings(agent), ['completed', 'error', 'completed', 'completed'])
  assert.equal(world.ctx.goals.get(agent).roundsStarted, 2)
})
