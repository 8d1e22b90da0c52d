// The plugin beside the other things that act on a failed request: `always` mode, a failover plugin, a goal.
import assert from 'node:assert/strict'
import { A_WHILE, AN_HOUR, briefThrottle, throttle } from '../support/cues.js'
import { testPlugin } from '../support/driver.js'
import { MODELS, ONE_QUICK_RETRY } from '../support/overlay.js'
import { followUps, isOurs } from '../support/sessions.js'
import { check, onSharedStage } from '../support/stage.js'

const ALWAYS = { mode: 'always', backoff: ONE_QUICK_RETRY.backoff }

onSharedStage('A provider in always mode', { config: { maxInLoopRetries: 2 }, retryPolicy: ALWAYS }, stage => {
  check('goes on retrying when the plugin has spent its cap', async () => {
    const agent = await stage().agent({ script: [briefThrottle({ times: 4 })] })
    assert.deepEqual(await agent.task(), ['completed'])
    assert.deepEqual(agent.events('llm/retry').map(isOurs), [true, true, false, false])
  })

  check('does not cut a stated wait short', async () => {
    const agent = await stage().agent({ script: [throttle(A_WHILE)] })
    await agent.say()
    await agent.waiting()
    await agent.call('stop')
    assert.deepEqual(await agent.settled(), ['aborted'])
    assert.deepEqual(await agent.statuses(), [429])
  })
})

const failover = ahead => [testPlugin('failover', { ahead, spare: MODELS.at(-1) })]

/** The task finishes, and the throttled model has answered only with these statuses. */
async function assertFailsOver(stage, cue, statuses = [429]) {
  const agent = await stage.agent({ steps: 2, script: [{ ...cue, forever: true }] })
  assert.deepEqual(await agent.task(), ['completed'])
  assert.deepEqual(await agent.statuses(), statuses)
}

onSharedStage('A failover plugin ahead of this one', { rows: failover(true) }, stage => {
  check('takes the step to its spare model, which is not held', () => assertFailsOver(stage(), throttle(AN_HOUR)))

  check('sees the corrected code of a rate limit that the host calls a spent quota', () =>
    assertFailsOver(stage(), briefThrottle({ message: 'Quota exceeded for requests per minute.' })),
  )
})

onSharedStage('A failover plugin behind this one', { rows: failover(false) }, stage => {
  check('gets its turn before a wait of over a minute', () => assertFailsOver(stage(), throttle(A_WHILE)))

  check('gets its turn between the quick tries and a long wait', () =>
    assertFailsOver(stage(), throttle(AN_HOUR), [429, 429]),
  )

  check('is not troubled with a short wait', async () => {
    const agent = await stage().agent({ script: [briefThrottle({ times: 2 })] })
    assert.deepEqual(await agent.task(), ['completed'])
    assert.deepEqual(await agent.statuses(), [429, 429, 200])
  })
})

onSharedStage(
  'A goal in progress',
  { config: { maxInLoopRetries: 2 } },
  stage => {
    const ROUNDS = 3

    /** The first round succeeds and the second meets `throttles`. The model never declares the goal reached. */
    async function pursue(throttles) {
      const agent = await stage().agent({ script: [{}, briefThrottle({ times: throttles })] })
      await agent.call('setGoal', { objective: 'Keep going.', maxGoalRounds: ROUNDS })
      await stage().driver.child.until(() => agent.events('goal/change').some(({ goal }) => goal?.phase === 'blocked'))
      assert.equal((await agent.call('goal')).roundsStarted, ROUNDS)
      return agent
    }

    check('runs all its rounds through retries in place', async () => {
      const agent = await pursue(2)
      assert.deepEqual(await agent.settled(), ['completed', 'completed', 'completed'])
    })

    check('is armed again by the follow-up after a failed turn, and runs its remaining rounds', async () => {
      const agent = await pursue(3)
      assert.deepEqual(await agent.settled(), ['completed', 'error', 'completed', 'completed'])
      assert.equal(followUps(agent.log).length, 1)
    })

    check('that the user pauses during the wait stays paused', async () => {
      const agent = await stage().agent({ script: [briefThrottle({ times: 2 }), throttle(A_WHILE)] })
      await agent.call('setGoal', { objective: 'Keep going.', maxGoalRounds: ROUNDS })
      await agent.event('turn/end')
      await agent.waiting()
      assert.equal((await agent.command('/goal pause')).kind, 'success')
      await agent.command('/rideout now')
      await agent.settled()
      const { phase, roundsStarted } = await agent.call('goal')
      assert.deepEqual([phase, roundsStarted], ['paused', 1])
    })
  },
  { concurrency: 1 },
)
