// What the adapters make of a provider's failures, and what the plugin then does.
import assert from 'node:assert/strict'
import { A_WHILE, briefThrottle, throttle } from '../support/cues.js'
import { ANTHROPIC, OPENAI, ROUTES } from '../support/overlay.js'
import { isOurs } from '../support/sessions.js'
import { check, onSharedStage } from '../support/stage.js'

onSharedStage('Failures', {}, stage => {
  for (const route of [OPENAI, ANTHROPIC]) {
    check(`eight agents at once each get the status and Retry-After that pi-ai drops, on ${route}`, async () => {
      const waits = Array.from({ length: 8 }, (_, index) => A_WHILE + index)
      // The first step succeeds, so that the throttled requests travel on reused sockets.
      const scenario = seconds => ({ steps: 2, script: [throttle(seconds, { step: 2 })] })
      const agents = await Promise.all(waits.map(seconds => stage().agent(scenario(seconds), route)))
      await Promise.all(agents.map(agent => agent.say()))
      const retries = await Promise.all(agents.map(agent => agent.event('llm/retry')))
      assert.deepEqual(
        retries.map(({ failure }) => [failure.status, failure.providerRetryAfterMs]),
        waits.map(seconds => [429, seconds * 1000]),
      )
    })

    check(`once a refusal has borne them out, rate-limit headers keep a task clear of 429s, on ${route}`, async () => {
      // With room for one request, the headers mean the same whichever limiter sends them: nothing has to be learned.
      const limiter = { kind: 'sliding-window', limit: 1, windowMs: 2000 }
      const agent = await stage().agent({ steps: 6, limiter, allowanceHeaders: true }, route)
      assert.deepEqual(await agent.task(), ['completed'])
      // One refusal bears them out, and one more comes of the request that is sent against them as a test.
      const statuses = await agent.statuses()
      assert.ok(statuses.filter(status => status === 429).length <= 2, statuses.join())
    })
  }

  for (const route of ROUTES) {
    check(`a stated wait is never shortened, on ${route}`, async () => {
      const agent = await stage().agent({ script: [throttle(2)] }, route)
      assert.deepEqual(await agent.task(), ['completed'])
      const [refused, accepted] = await agent.requests()
      assert.ok(accepted.at - refused.at >= 2000, `retried after ${accepted.at - refused.at} ms`)
    })

    check(`a wait stated only in the message is obeyed, on ${route}`, async () => {
      const agent = await stage().agent({ script: [{ status: 429, message: 'Please try again in 4m3s.' }] }, route)
      await agent.say()
      assert.equal((await agent.event('llm/retry')).failure.providerRetryAfterMs, 243_000)
    })

    check(`a per-minute limit that the host calls a spent quota is ridden out, on ${route}`, async () => {
      const message = 'Quota exceeded for requests per minute. You exceeded your current quota, retry shortly.'
      const agent = await stage().agent({ script: [briefThrottle({ message, times: 2 })] }, route)
      assert.deepEqual(await agent.task(), ['completed'])
      assert.deepEqual(
        agent.events('llm/retry').map(({ failure }) => failure.code),
        ['RATE_LIMIT', 'RATE_LIMIT'],
      )
    })

    check(
      `an empty balance that the host calls a rate limit fails as a spent quota after the host's tries, on ${route}`,
      async () => {
        const message = '余额不足，请充值。'
        const agent = await stage().agent({ script: [{ status: 429, message, forever: true }] }, route)
        assert.deepEqual(await agent.task(), ['error'])
        assert.deepEqual(await agent.statuses(), [429, 429])
        const { error } = (await agent.event('turn/end')).reason
        assert.equal(error.code, 'QUOTA')
        assert.match(error.message, /余额不足/)
      },
    )

    check(`an overload reported inside a 200 stream is ridden out, on ${route}`, async () => {
      const streamError = { type: 'overloaded_error', message: 'Overloaded' }
      const agent = await stage().agent({ script: [{ streamError, times: 2 }] }, route)
      assert.deepEqual(await agent.task(), ['completed'])
      assert.deepEqual(agent.events('llm/retry').map(isOurs), [true, true])
      assert.match(agent.events('llm/retry')[0].failure.message, /Overloaded/)
      assert.equal(agent.events('assistant/message').length, 1)
    })

    check(
      `a 500 from a model that has never answered is left to the host, and nothing follows up, on ${route}`,
      async () => {
        const agent = await stage().agent({ script: [{ status: 500, forever: true }] }, route)
        assert.deepEqual(await agent.task(), ['error'])
        assert.deepEqual(agent.events('llm/retry').map(isOurs), [false])
      },
    )
  }
})
