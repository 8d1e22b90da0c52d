// Outages on both real hosts, through each adapter. The host's own retry is cut to one, so two in a row would end a turn.
import assert from 'node:assert/strict'
import { ROUTES } from '../support/overlay.js'
import { isOurs } from '../support/sessions.js'
import { check, onSharedStage } from '../support/stage.js'

const FAILURES = [
  [{ status: 502, body: '<html><title>Bad Gateway</title></html>' }, /server error 502/],
  [{ cut: true }, /connection lost/],
  [{ status: 200, body: { code: 7, msg: 'Too many requests' } }, /Too many requests/],
]

onSharedStage('An outage', {}, stage => {
  for (const route of ROUTES) {
    check(`of a step is ridden out and named, on ${route}`, async () => {
      const agent = await stage().agent({ steps: 2, script: FAILURES.map(([cue]) => ({ ...cue, step: 2 })) }, route)
      assert.deepEqual(await agent.task(), ['completed'])
      const retries = agent.events('llm/retry')
      assert.deepEqual(retries.map(isOurs), [true, true, true])
      FAILURES.forEach(([, cause], index) => assert.match(retries[index].failure.message, cause))
      assert.equal(agent.events('assistant/message').length, 2)
    })

    check(`of a compaction is ridden out, on ${route}`, async () => {
      const agent = await stage().agent({ steps: 3, script: [{ to: 'compaction', status: 500, times: 2 }] }, route)
      await agent.task()
      assert.equal((await agent.command('/compact')).kind, 'success')
    })
  }
})
