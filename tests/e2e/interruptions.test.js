// Everything that can happen to an agent while it waits, for each kind of wait.
import assert from 'node:assert/strict'
import { A_WHILE, throttle } from '../support/cues.js'
import { ROW } from '../support/home.js'
import { disable, MODELS, OPENAI } from '../support/overlay.js'
import { followUps, turnEnds } from '../support/sessions.js'
import { check, onEachHost, onSharedStage, ownStage } from '../support/stage.js'

/** A while is waited in place. Anything longer ends the turn, and is waited out before a follow-up. */
const config = { maxDelayMs: (A_WHILE + 5) * 1000 }

/** Each makes an agent wait in one way, on a model that would accept its next request. */
const WAITS = {
  async retry(stage) {
    const agent = await stage.agent({ script: [throttle(A_WHILE)] })
    await agent.say()
    await agent.event('llm/retry')
    return agent
  },
  async hold(stage) {
    const throttled = await WAITS.retry(stage)
    await throttled.call('stop')
    const agent = await stage.agentOn(throttled.route)
    await agent.prompt()
    await agent.waiting()
    return agent
  },
  async followUp(stage) {
    const agent = await stage.agent({ script: [throttle(A_WHILE + 10)] })
    await agent.say()
    await agent.event('turn/end')
    await agent.waiting()
    return agent
  },
}

/** Makes `/compact` wait, which it does inside its request. `outcome` is the command's, and may never come. */
async function waitingCompaction(stage) {
  const agent = await stage.agent({ steps: 3, script: [throttle(A_WHILE, { to: 'compaction' })] })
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

    check("a person's message in another conversation is not held", async () => {
      const throttled = await WAITS.retry(stage())
      await throttled.call('stop')
      assert.deepEqual(await (await stage().agentOn(throttled.route)).task(), ['completed'])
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
    check('saving the config sends nothing, keeps the follow-up and the limits, and then takes effect', async t => {
      const paced = { provider: OPENAI, model: MODELS.at(-1) }
      const limited = { ...config, limits: { [`${OPENAI}/${paced.model}`]: { rpm: 0.1 } } }
      const stage = await ownStage(t, host, { config: limited })
      const held = await stage.agentOn(paced)
      await held.task()
      await held.say('And again.')
      await held.waiting()
      const agents = { retry: await WAITS.retry(stage), followUp: await WAITS.followUp(stage) }

      await stage.edit([{ id: ROW, config: { ...limited, maxRetries: 7 } }], 'active')
      assert.deepEqual(await statuses(agents), { retry: [429], followUp: [429] })

      await held.command('/rideout now')
      assert.deepEqual(await settled(agents), { retry: ['completed'], followUp: ['error', 'completed'] })
      await held.waiting()
      assert.deepEqual(await held.statuses(), [200])
      assert.equal((await (await WAITS.retry(stage)).event('llm/retry')).maxRetries, 7)
      await stage.finish()
    })

    check("saving the config leaves a compaction's resend one request, which does not wait for itself", async t => {
      const oneAtOnce = { limits: { [OPENAI]: { concurrency: 1 } } }
      const stage = await ownStage(t, host, { config: oneAtOnce })
      const { agent, outcome } = await waitingCompaction(stage)
      await stage.edit([{ id: ROW, config: { ...oneAtOnce, maxRetries: 7 } }], 'active')
      await agent.command('/rideout now')
      assert.equal(await outcome, 'success')
      assert.deepEqual(await agent.statuses(), [200, 200, 200, 429, 200])
    })

    for (const [edit, row, state] of [
      ['removing the plugin', disable(ROW), 'disposed'],
      ['saving mode off', { id: ROW, config: { mode: 'off' } }, 'active'],
    ]) {
      check(`${edit} hands the waiting turns back to the host`, async t => {
        const stage = await ownStage(t, host, { config })
        const agents = await startWaits(stage)
        const compaction = await waitingCompaction(stage)
        await stage.edit([row], state)
        assert.equal(await compaction.outcome, 'success')
        assert.deepEqual(await settled(agents), { retry: ['completed'], hold: ['completed'], followUp: ['error'] })
        await stage.finish()
      })
    }

    check('saving a bad config kills no turn', async t => {
      const stage = await ownStage(t, host, { config })
      const agents = await startWaits(stage)
      await stage.edit([{ id: ROW, config: { patinceMs: 1 } }], 'failed')
      // DSH 0.1 goes back to the last good config, so the waits go on. DSH 0.2 runs without the plugin.
      const rollsBack = host.line === '0.1'
      if (rollsBack) {
        await byKind(agents, agent => agent.waiting())
        assert.deepEqual(await statuses(agents), NOTHING_SENT)
        await agents.retry.command('/rideout now')
      }
      const followUp = rollsBack ? ['error', 'completed'] : ['error']
      assert.deepEqual(await settled(agents), { retry: ['completed'], hold: ['completed'], followUp })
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
