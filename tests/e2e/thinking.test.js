// Signed thinking blocks on the Anthropic wire.
import assert from 'node:assert/strict'
import { badSignature, briefThrottle } from '../support/cues.js'
import { ANTHROPIC, DEEPSEEK } from '../support/overlay.js'
import { dataOf } from '../support/sessions.js'
import { check, onEachHost, onSharedStage, ownStage } from '../support/stage.js'

const config = { thinkingBlock: { initialDelayMs: 10 } }
/** The first attempt and two plain resends are rejected; then the repaired copy goes. */
const REPAIR = [400, 400, 400, 200]
const EXPIRE_AT_STEP_2 = { steps: 3, thinking: {}, script: [{ step: 2, expireSignatures: true }] }

/** llm-deepseek speaks the Anthropic wire from DSH 0.2 on. */
const routesOf = host => (host.line === '0.1' ? [ANTHROPIC] : [ANTHROPIC, DEEPSEEK])
const statusesOf = requests => requests.map(({ status }) => status)
const signatures = request => request.replayed.map(({ signature }) => signature)
const thoughts = events =>
  dataOf(events, 'assistant/message').flatMap(({ message }) =>
    message.content.filter(({ type }) => type === 'reasoning'),
  )

onSharedStage('Thinking blocks', { config }, (stage, host) => {
  for (const route of routesOf(host)) {
    check(`stale signatures stay out, newer ones stay in, and the log is whole, on ${route}`, async () => {
      const agent = await stage().agent(EXPIRE_AT_STEP_2, route)
      await agent.task()
      assert.deepEqual(await agent.task('And again.'), ['completed', 'completed'])

      const requests = await agent.requests()
      assert.deepEqual(statusesOf(requests), [200, ...REPAIR, 200, 200, 200, 200])
      const [stale] = signatures(requests[1])
      const later = requests.slice(4).map(signatures)
      assert.deepEqual(
        later.map(({ length }) => length),
        [0, 1, 2, 3, 4],
      )
      assert.ok(!later.flat().includes(stale))
      assert.equal(thoughts(await agent.call('events')).length, 6)
    })

    check(`a provider that rejects every signature still lets the task finish, on ${route}`, async () => {
      const agent = await stage().agent({ steps: 3, thinking: { rejectAll: true } }, route)
      assert.deepEqual(await agent.task(), ['completed'])
    })

    check(`a tool round that must open with a thinking block is finished with thinking off, on ${route}`, async () => {
      const agent = await stage().agent({ ...EXPIRE_AT_STEP_2, thinking: { requiredInToolRound: true } }, route)
      await agent.task()
      assert.deepEqual(await agent.task('And again.'), ['completed', 'completed'])

      const requests = await agent.requests()
      assert.deepEqual(statusesOf(requests), [200, 400, 400, 400, 400, 200, 200, 200, 200, 200])
      const accepted = requests.filter(({ status }) => status === 200)
      assert.deepEqual(
        accepted.map(request => request.thinking),
        [true, false, false, true, true, true],
      )
    })

    check(`a rejection that a resend cures removes nothing, on ${route}`, async () => {
      const agent = await stage().agent({ steps: 2, thinking: {}, script: [badSignature({ step: 2 })] }, route)
      assert.deepEqual(await agent.task(), ['completed'])
      assert.deepEqual(
        (await agent.requests()).map(request => request.replayed.length),
        [0, 1, 1],
      )
    })

    check(`a provider that wants its reasoning sent back is left alone, on ${route}`, async () => {
      const message = 'The `reasoning_content` in the thinking mode must be passed back to the API.'
      const script = [{ step: 2, status: 400, message, forever: true }]
      const agent = await stage().agent({ steps: 2, thinking: {}, script }, route)
      assert.deepEqual(await agent.task(), ['error'])
      assert.deepEqual(await agent.statuses(), [200, 400])
    })

    check(`compaction survives throttles and stale signatures together, on ${route}`, async () => {
      const agent = await stage().agent({ steps: 3, thinking: {} }, route)
      await agent.task()
      const script = [briefThrottle({ to: 'compaction', times: 2, expireSignatures: true })]
      await agent.play({ thinking: {}, script })
      const { kind, text } = await agent.command('/compact')
      assert.equal(kind, 'success', text)
      const compactions = (await agent.requests()).filter(({ purpose }) => purpose === 'compaction')
      assert.deepEqual(statusesOf(compactions), [429, 429, ...REPAIR])
      assert.deepEqual(await agent.task('And again.'), ['completed', 'completed'])
    })
  }

  check('compaction survives throttles on llm-deepseek', async () => {
    const agent = await stage().agent({ steps: 3, script: [briefThrottle({ to: 'compaction', times: 3 })] }, DEEPSEEK)
    await agent.task()
    const { kind, text } = await agent.command('/compact')
    assert.equal(kind, 'success', text)
    assert.deepEqual(await agent.statuses(), [200, 200, 200, 429, 429, 429, 200])
  })
})

onEachHost('A session that is stuck on a signature', host => {
  check('is healed when it is resumed with the plugin on, and stays so after a restart', async t => {
    const stage = await ownStage(t, host, { config: { mode: 'off' } })
    const agent = await stage.agent({ thinking: {} }, ANTHROPIC)
    await agent.task()
    await agent.play({ thinking: {}, script: [{ expireSignatures: true }] })
    await agent.task('Go on.')
    assert.deepEqual(await agent.task('Go on!'), ['completed', 'error', 'error'])
    await stage.exit()

    await stage.boot({ config })
    await agent.call('resume', agent.route)
    await agent.task('Go on, please.')
    await stage.exit()

    await stage.boot({ config })
    await agent.call('resume', agent.route)
    assert.deepEqual(await agent.task('And again.'), ['completed'])
    const requests = await agent.requests()
    assert.deepEqual(statusesOf(requests), [200, 400, 400, ...REPAIR, 200])
    assert.equal(requests.at(-1).replayed.length, 1)
    assert.equal(thoughts((await stage.finish()).get(agent.id)).length, 3)
  })
})
