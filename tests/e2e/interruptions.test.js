// Everything that can happen to an agent while it waits, for each kind of wait.
import assert from 'node:assert/strict'
import { AN_HOUR, throttle } from '../support/cues.js'
import { ROW } from '../support/home.js'
import { disable } from '../support/overlay.js'
import { followUps, turnEnds } from '../support/sessions.js'
import { check, onEachHost, onSharedStage, ownStage } from '../support/stage.js'

/** An hour is waited in place. Anything much longer ends the turn, and is waited out before a follow-up. */
const config = { maxDelayMs: 1.5 * AN_HOUR * 1000 }

/** Each makes an agent wait in one way, on a model that would accept its next request. */
const WAITS = {
  async retry(stage) {
    const agent = await stage.agent({ script: [throttle(AN_HOUR)] })
    await agent.say()
    await agent.event('llm/retry')
    return agent
  },
  async hold(stage) {
    const throttled = await WAITS.retry(stage)
    await throttled.call('stop')
    const agent = await stage.agentOn(throttled.route)
    await agent.say()
    await agent.waiting()
    return agent
  },
  async followUp(stage) {
    const agent = await stage.agent({ script: [throttle(2 * AN_HOUR)] })
    await agent.say()
    await agent.event('turn/end')
    await agent.waiting()
    return agent
  },
}

/** Makes `/compact` wait, which it does inside its request. `outcome` is the command's, and may never come. */
async function waitingCompaction(stage) {
  const agent = await stage.agent({ steps: 3, script: [throttle(AN_HOUR, { to: 'compaction' })] })
  await agent.task()
  const outcome = agent.command('/compact').then(
    ({ kind }) => kind,
    error => error,
  )
  await agent.waiting()
  return { agent, outcome }
}

/** Runs `act` on an agent in each kind of wait, and returns the results by kind. */
async function byKind(agents, act) {
  const results = Object.entries(agents).map(async ([kind, agent]) => [kind, await act(agent)])
  return Object.fromEntries(await Promise.all(results))
}

const startWaits = stage => byKind(WAITS, start => start(stage))
const settled = agents => byKind(agents, agent => agent.settled())
const statuses = agents => byKind(agents, agent => agent.statuses())
const NOTHING_SENT = { retry: [429], hold: [429], followUp: [429] }

onSharedStage(
  'During each kind of wait',
  { config },
  stage => {
    check('Stop ends it, nothing follows up, and the next message is tried at once', async () => {
      const agents = await startWaits(stage())
      await byKind(agents, agent => agent.call('stop'))
      assert.deepEqual(await settled(agents), { retry: ['aborted'], hold: ['aborted'], followUp: ['error'] })
      assert.deepEqual(await statuses(agents), NOTHING_SENT)
      assert.deepEqual(agents.retry.events('llm/retry-started'), [])

      const last = await byKind(agents, async agent => (await agent.task('Try again.')).at(-1))
      assert.deepEqual(last, { retry: 'completed', hold: 'completed', followUp: 'completed' })
    })

    check('Stop ends that of a compaction too, and the conversation goes on', async () => {
      const { agent, outcome } = await waitingCompaction(stage())
      await agent.call('stop')
      assert.equal(await outcome, 'error')
      assert.deepEqual(await agent.task('Go on.'), ['completed', 'completed'])
    })

    check('disposing of the agent ends it, and nothing is sent', async () => {
      const agents = await startWaits(stage())
      await byKind(agents, agent => agent.call('dispose'))
      const { text } = await (await stage().agent()).command('/rideout')
      for (const { id } of Object.values(agents)) assert.ok(!text.includes(id), text)
      assert.deepEqual(await statuses(agents), NOTHING_SENT)
    })

    check('a human message means try now: it keeps its place, and replaces a follow-up', async () => {
      const agents = await startWaits(stage())
      const ends = await byKind(agents, agent => agent.task('Are you there?'))
      assert.deepEqual(ends, {
        retry: ['completed', 'completed'],
        hold: ['completed', 'completed'],
        followUp: ['error', 'completed'],
      })
      const heard = async agent => (await agent.requests()).map(({ said }) => said.includes('Are you there?'))
      assert.deepEqual(await byKind(agents, heard), {
        retry: [false, false, true],
        hold: [false, false, true],
        followUp: [false, true],
      })
      assert.deepEqual(followUps(agents.followUp.log), [])
    })

    check('/rideout now tries at once', async () => {
      const agents = await startWaits(stage())
      await agents.retry.command('/rideout now')
      const ends = await settled(agents)
      assert.deepEqual(ends, { retry: ['completed'], hold: ['completed'], followUp: ['error', 'completed'] })
      assert.equal(followUps(agents.followUp.log).length, 1)
    })
  },
  { concurrency: 1 },
)

onEachHost(
  'During each kind of wait',
  host => {
    const CARRIED_ON = { retry: ['completed'], hold: ['completed'], followUp: ['error'] }

    check('a config edit kills no turn, drops the follow-up, and the new activation carries on the step', async t => {
      const stage = await ownStage(t, host, { config })
      const agents = await startWaits(stage)
      await agents.retry.play({ script: [throttle(1, { times: 3 })] })
      const compaction = await waitingCompaction(stage)
      await stage.edit([{ id: ROW, config: { maxRetries: 7 } }], 'active')
      assert.equal(await compaction.outcome, 'success')
      assert.deepEqual(await settled(agents), CARRIED_ON)
      assert.equal(agents.retry.events('llm/retry').at(-1).maxRetries, 7)
      await stage.finish()
    })

    check('removing the plugin hands the waiting turns back to the host', async t => {
      const stage = await ownStage(t, host, { config })
      const agents = await startWaits(stage)
      const compaction = await waitingCompaction(stage)
      await stage.edit([disable(ROW)], 'disposed')
      assert.equal(await compaction.outcome, 'success')
      assert.deepEqual(await settled(agents), CARRIED_ON)
      assert.equal(await agents.retry.command('/rideout'), undefined)
      await stage.finish()
    })

    // Windows has no signal that a process can catch: there, only the kill below applies.
    for (const signal of process.platform === 'win32' ? [undefined] : [undefined, 'SIGTERM']) {
      check(`${signal ?? "the app's own exit"} ends the process promptly, and nothing is sent`, async t => {
        const stage = await ownStage(t, host, { config })
        const agents = await startWaits(stage)
        const compaction = await waitingCompaction(stage)
        const sessions = await stage.finish(signal)
        assert.deepEqual(await compaction.agent.statuses(), [200, 200, 200, 429])
        assert.deepEqual(await statuses(agents), NOTHING_SENT)
        for (const { id } of Object.values(agents)) assert.equal(turnEnds(sessions.get(id)).length, 1)
      })
    }

    check('a kill leaves sessions that reopen and carry on', async t => {
      const stage = await ownStage(t, host, { config })
      const agents = await startWaits(stage)
      await byKind(agents, agent => agent.call('flush'))
      await stage.driver.child.kill('SIGKILL')

      await stage.boot()
      await byKind(agents, agent => agent.call('resume', agent.route))
      await agents.retry.play({ script: [throttle(1)] })
      const last = await byKind(agents, async agent => (await agent.task('Go on.')).at(-1))
      assert.deepEqual(last, { retry: 'completed', hold: 'completed', followUp: 'completed' })
      await stage.finish()
    })
  },
  { concurrency: 2 },
)
