// A parent that delegates through the host's own subagent tool: in the foreground on DSH 0.1, the background on 0.2.
import assert from 'node:assert/strict'
import { A_WHILE, briefThrottle, throttle } from '../support/cues.js'
import { dataOf, isOurs, turnEnds } from '../support/sessions.js'
import { check, onSharedStage } from '../support/stage.js'

const THREE_THROTTLES = { delegate: true, script: [briefThrottle({ to: 'subagent', times: 3 })] }

/** Waits for the parent's subagent to be created, and returns its id. */
async function childOf(stage, parent) {
  const { child, notes } = stage.driver
  return (await child.until(() => notes.find(note => note.parent === parent.id))).agent
}

/** Runs the parent's task until it has heard from its subagent. Returns that news and the subagent's log. */
async function delegate(stage, scenario) {
  const parent = await stage.agent(scenario)
  await parent.say()
  const child = await childOf(stage, parent)
  const isBackground = stage.home.host.line !== '0.1'
  const news = await stage.driver.child.until(() =>
    isBackground
      ? parent.events('user/message').find(message => JSON.stringify(message.content).includes(child))
      : parent.events('tool/result')[0],
  )
  assert.ok((await parent.settled()).every(end => end === 'completed'))
  return { news: JSON.stringify(news), log: stage.driver.seen(child) }
}

function assertOnlySuccess(news) {
  assert.match(news, /The delegated part is done/)
  assert.doesNotMatch(news, /rate.limit|failed/i)
}

onSharedStage(
  'A throttled subagent',
  {},
  stage => {
    check('retries in place, and its parent sees only its success', async () => {
      const { news, log } = await delegate(stage(), THREE_THROTTLES)
      assertOnlySuccess(news)
      assert.deepEqual(turnEnds(log), ['completed'])
    })

    check('rides out an outage too', async () => {
      const { news, log } = await delegate(stage(), {
        delegate: true,
        script: [{ to: 'subagent', status: 502, times: 2 }],
      })
      assertOnlySuccess(news)
      assert.deepEqual(turnEnds(log), ['completed'])
    })

    check('that is disposed of while held sends nothing, and leaves no wait behind', async () => {
      const throttled = await stage().agent({ script: [throttle(A_WHILE)] })
      await throttled.say()
      await throttled.event('llm/retry')

      const parent = await stage().agent()
      const child = `${parent.id}child`
      await parent.call('spawn', child, throttled.route)
      await stage().driver.call('say', child, 'Do the delegated part.')
      await parent.waiting(child)
      await stage().driver.call('dispose', child)

      assert.ok(!(await parent.command('/rideout')).text.includes(child))
      await throttled.command('/rideout now')
      assert.deepEqual(await throttled.settled(), ['completed'])
      assert.deepEqual(await throttled.statuses(), [429, 200])
    })

    check('tries at once when /rideout now is typed to its parent', async () => {
      const parent = await stage().agent({ delegate: true, script: [throttle(A_WHILE, { to: 'subagent' })] })
      await parent.say()
      const child = await childOf(stage(), parent)
      await stage().driver.event(child, 'llm/retry')
      await parent.command('/rideout now')
      assert.equal((await stage().driver.event(child, 'turn/end')).reason.kind, 'completed')
    })
  },
  { concurrency: 1 },
)

onSharedStage('A throttled subagent in mode continue', { config: { mode: 'continue' } }, stage => {
  check('is followed up, and its parent sees only its success', async () => {
    const { news, log } = await delegate(stage(), THREE_THROTTLES)
    assertOnlySuccess(news)
    assert.deepEqual(turnEnds(log), ['error', 'completed'])
  })
})

onSharedStage('A throttled subagent under includeSubagents: false', { config: { includeSubagents: false } }, stage => {
  check('is left to the host', async () => {
    const { log } = await delegate(stage(), THREE_THROTTLES)
    assert.deepEqual(turnEnds(log), ['error'])
    assert.deepEqual(dataOf(log, 'llm/retry').map(isOurs), [false])
  })
})
