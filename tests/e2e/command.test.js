// `/rideout`, run through the host's command registry.
import assert from 'node:assert/strict'
import { AN_HOUR, briefThrottle, longThrottle } from '../support/cues.js'
import { check, onSharedStage } from '../support/stage.js'

const firstLine = ({ text }) => text.split('\n')[0]

onSharedStage(
  '/rideout',
  {},
  stage => {
    check('says who waits, for what and until when, then counts both throttles as ridden out', async () => {
      const agent = await stage().agent({ script: [longThrottle(AN_HOUR)] })
      const calm = await agent.command('/rideout')
      assert.equal(calm.kind, 'success')

      await agent.say()
      await agent.event('llm/retry', 2)
      const waiting = await agent.command('/rideout')
      assert.notEqual(firstLine(waiting), firstLine(calm))
      assert.match(firstLine(waiting), /Next try at .*\d\d:\d\d.*resets at .*\d\d:\d\d/)
      for (const part of ['this session', 'mock-openai/m1']) assert.ok(waiting.text.includes(part), waiting.text)

      await agent.command('/rideout now')
      assert.deepEqual(await agent.settled(), ['completed'])
      const { text } = await agent.command('/rideout')
      assert.ok(!text.includes('this session'), text)
      assert.match(text, /ridden out: 2/)
    })

    check('explain gives the verdict and the stated wait of a pasted error', async () => {
      const agent = await stage().agent()
      const { kind, text } = await agent.command('/rideout explain 429 Rate limit reached. Please try again in 17s.')
      assert.equal(kind, 'success')
      assert.match(text, /rate-limit/)
      assert.match(text, /17 ?s/)
    })

    check('answers an unknown word with its usage', async () => {
      const { kind, text } = await (await stage().agent()).command('/rideout frobnicate')
      assert.equal(kind, 'error')
      assert.match(text, /explain/)
    })

    check('is never seen by the model', async () => {
      const agent = await stage().agent({ script: [briefThrottle()] })
      await agent.command('/rideout')
      await agent.task()
      for (const { said } of await agent.requests()) assert.doesNotMatch(said.join(), /\/rideout|ridden out/i)
    })
  },
  { concurrency: 1 },
)
