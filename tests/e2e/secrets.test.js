// A provider that echoes the API key and terminal escape codes in its errors.
import assert from 'node:assert/strict'
import { A_WHILE, AN_HOUR, briefThrottle, throttle } from '../support/cues.js'
import { API_KEY, DEEPSEEK, ROUTES } from '../support/overlay.js'
import { followUps, isOurs } from '../support/sessions.js'
import { check, freshHome, onEachHost, onSharedStage } from '../support/stage.js'

const ESCAPE = '\u001b'
const message = `Rate limit reached for key ${API_KEY}. ${ESCAPE}[2J${ESCAPE}]0;title\u0007\u009b31m Slow down.`

function assertClean(text) {
  for (const secret of [API_KEY.slice(-16), ESCAPE, '\u0007', '\u009b']) {
    assert.ok(!text.includes(secret), `${JSON.stringify(secret)} is in ${JSON.stringify(text)}`)
  }
}

onSharedStage(
  'An echoed key and escape codes',
  { config: { maxInLoopRetries: 1 } },
  stage => {
    for (const route of ROUTES) {
      check(`are in no retry row, follow-up, command output or terminal line, on ${route}`, async () => {
        const agent = await stage().agent(
          { script: [briefThrottle({ message }), throttle(A_WHILE, { message })] },
          route,
        )
        await agent.say()
        await agent.event('turn/end')
        assertClean(await agent.waiting())
        assertClean((await agent.command(`/rideout explain ${message}`)).text)
        const { child } = stage().driver
        await child.until(() => child.stderr.includes(`${route}/${agent.route.model}`))
        await agent.command('/rideout now')
        assert.deepEqual(await agent.settled(), ['error', 'completed'])

        const [retry] = agent.events('llm/retry').filter(isOurs)
        assert.match(retry.failure.message, /Slow down/)
        assertClean(retry.failure.message)
        assertClean(JSON.stringify(followUps(agent.log)))
        assertClean(child.stderr)
      })
    }
  },
  { concurrency: 1 },
)

onEachHost('An echoed key and escape codes', host => {
  check('are not in the error that giving up leaves', async t => {
    const home = await freshHome(t, host)
    await home.provider.play('m1', { script: [throttle(24 * AN_HOUR, { message })] })
    const { code, stdout, stderr } = await home.run('Do the task.', { route: DEEPSEEK })
    assert.equal(code, 1)
    assert.match(stderr, /Slow down/)
    assertClean(stdout + stderr)
  })
})
