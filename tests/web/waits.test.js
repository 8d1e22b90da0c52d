// Each kind of wait, and each thing that a person can do about it.
import assert from 'node:assert/strict'
import { describe } from 'node:test'
import { describeWeb, test } from '../support/browser.js'
import { A_WHILE, AN_HOUR, longThrottle, throttle } from '../support/cues.js'
import { MODELS, OPENAI } from '../support/overlay.js'

/** Stated waits on either side of `maxDelayMs`, so that one config gives both retries and follow-ups. */
const IN_PLACE_S = A_WHILE
const TOO_LONG_S = A_WHILE + 10
/** Each takes one request in ten minutes. */
const PACED = MODELS.slice(-2)
const limits = Object.fromEntries(PACED.map(model => [`${OPENAI}/${model}`, { rpm: 0.1 }]))
const config = { maxDelayMs: (A_WHILE + 5) * 1000, continueText: 'Carry on.', limits }

/** An answer that starts a subagent in the background, which a scenario's `delegate` does only on DSH 0.2. */
function delegateInBackground() {
  const task = { description: 'Delegated part', prompt: 'Do the delegated part of the task.' }
  const call = {
    index: 0,
    id: 'call_1',
    type: 'function',
    function: { name: 'subagent', arguments: JSON.stringify(task) },
  }
  const chunk = { choices: [{ index: 0, delta: { tool_calls: [call] }, finish_reason: 'tool_calls' }] }
  const body = `data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`
  return { status: 200, headers: { 'content-type': 'text/event-stream' }, body }
}

describeWeb('waits in the web UI', { config }, web => {
  const lastSaid = async model => (await web.provider.requests(model)).at(-1).said.join('\n')
  const countOf = async model => (await web.provider.requests(model)).length

  /** Each leaves the open conversation waiting, after one refused request in all, and returns the model. */
  const waits = {
    async retry() {
      const model = await web.task({ script: [throttle(IN_PLACE_S)] })
      await web.chat.stripShows('Next try at')
      return model
    },
    async 'follow-up'() {
      const model = await web.task({ script: [throttle(TOO_LONG_S)] })
      await web.chat.stripShows('Continuing at')
      return model
    },
  }

  /** A follow-up would show as a running turn, a wait or a request. */
  async function assertStopped(model, requests) {
    await web.chat.stripGone()
    await web.chat.button('Stop generating').waitFor({ state: 'hidden' })
    assert.deepEqual((await web.chat.status()).agents, [])
    assert.equal(await countOf(model), requests)
  }

  for (const [kind, begin] of Object.entries(waits)) {
    describe(`a ${kind}`, () => {
      test('shows its cause and model, and Retry now ends it', async () => {
        const model = await begin()
        await web.chat.stripShows(new RegExp(`Rate limit reached.*${model}.*1 agent waiting`))
        await web.chat.button('Retry now').click()
        await web.chat.shows('Done.')
        await web.chat.stripGone()
        assert.equal(await countOf(model), 2)
        assert.equal((await lastSaid(model)).includes(config.continueText), kind === 'follow-up')
      })

      test('is ended by Stop, and nothing follows', async () => {
        const model = await begin()
        await web.chat.button('Stop').click()
        await assertStopped(model, 1)
      })

      test('is ended by a typed message, which is answered with no follow-up of ours', async () => {
        const model = await begin()
        await web.chat.say('Any news?')
        // A turn that is still open ends first, so the probe is its own request.
        const requests = await web.provider.requests(model, kind === 'follow-up' ? 2 : 3)
        const later = requests.slice(1).map(({ said }) => said.join('\n'))
        assert.deepEqual(
          later.map(said => said.includes('Any news?')),
          kind === 'follow-up' ? [true] : [false, true],
        )
        await web.chat.shows('Done.')
        await assertStopped(model, requests.length)
        assert.ok(!later.join().includes(config.continueText))
      })

      test('gives way to a follow-up on a newly picked model', async () => {
        const model = await begin()
        const other = await web.model({ answer: 'Done by the other model.' })
        await web.chat.pick(other)
        await web.chat.shows('Done by the other model.')
        await web.chat.stripGone()
        assert.ok((await lastSaid(other)).includes(config.continueText))
        assert.deepEqual([await countOf(model), await countOf(other)], [1, 1])
      })
    })
  }

  test('picking a model that was last picked elsewhere ends a wait too', async () => {
    const other = await web.model({ answer: 'Done by the other model.' })
    await web.task()
    await web.chat.shows('Done.')
    await web.chat.pick(other)
    await waits.retry()
    await web.chat.pick(other)
    await web.chat.shows('Done by the other model.')
  })

  describe('a hold under limits', () => {
    async function hold(model) {
      await web.provider.play(model, { steps: 2 })
      await web.begin(model)
      await web.chat.stripShows(/Staying under the rate limit.*Sending at/)
    }

    test('is told apart from a refusal, outlasts Retry now, and is ended by Stop', async () => {
      await hold(PACED[0])
      assert.equal(await web.chat.button('Details').count(), 0)
      assert.equal((await web.chat.status('try-now')).shown.kind, 'hold')
      await web.chat.button('Stop').click()
      await assertStopped(PACED[0], 1)
    })

    test('gives way to a follow-up on a newly picked model', async () => {
      await hold(PACED[1])
      await web.chat.pick(await web.model({ answer: 'Done by the other model.' }))
      await web.chat.shows('Done by the other model.')
      assert.equal(await countOf(PACED[1]), 1)
    })
  })

  /** Presses Stop, and checks that the conversation hears of its subagent's end only with the next message. */
  async function assertStopsSubagent(model) {
    const before = await countOf(model)
    await web.chat.button('Stop').click()
    // The host tells a parent of its subagent's end a moment later.
    await web.chat.poll()
    await assertStopped(model, before)

    await web.chat.say('Any news?')
    const { said } = (await web.provider.requests(model, before + 1))[before]
    assert.ok(said.includes('Any news?'))
    assert.match(said.join('\n'), /subagent.*(stopped|cancel|abort)/i)
  }

  test('Stop also ends a subagent that is busy, whose ending does not restart the task', async () => {
    // A long wait holds nobody else. This one is too long for `maxDelayMs`, so a follow-up is promised.
    const script = [delegateInBackground(), longThrottle(AN_HOUR)]
    const model = await web.task({ latencyMs: AN_HOUR * 1000, script })
    await web.provider.requests(model, 4)
    await web.chat.stripShows(/Continuing at.*1 agent waiting/)
    await web.provider.play(model, {})
    await assertStopsSubagent(model)
  })

  describe('a subagent’s wait', () => {
    // The end of its parent's request may allow it a probe, so one refusal would not be enough.
    const delegating = { delegate: true, script: [throttle(IN_PLACE_S, { to: 'subagent', forever: true })] }
    const ofSubagent = async model => (await web.provider.requests(model)).filter(r => r.purpose === 'subagent')

    test('shows in its parent’s conversation, where Retry now ends it', async () => {
      const model = await web.task(delegating)
      await web.chat.stripShows(/1 subagent waiting|2 agents waiting/)
      await web.provider.play(model, {})
      await web.chat.button('Retry now').click()
      await web.chat.shows('Done.')
      await web.chat.stripGone()
      assert.match((await ofSubagent(model)).map(({ status }) => status).join(), /^(429,)+200$/)
    })

    test('is ended by Stop, which the parent only hears of in its next turn', async () => {
      const model = await web.task(delegating)
      await web.chat.stripShows(/1 subagent waiting|2 agents waiting/)
      const { length } = await ofSubagent(model)
      await assertStopsSubagent(model)
      assert.equal((await ofSubagent(model)).length, length)
    })
  })

  test('the host’s own Stop button takes the strip away too', async () => {
    const model = await waits.retry()
    await web.chat.button('Stop generating').click()
    await assertStopped(model, 1)
  })

  test('another conversation does not show the wait, and /rideout now there ends it', async () => {
    const model = await waits.retry()
    await web.task({ answer: 'No waiting here.' })
    await web.chat.shows('No waiting here.')
    assert.deepEqual((await web.chat.status()).agents, [])
    assert.equal(await web.chat.strip.count(), 0)
    await web.chat.say('/rideout now')
    await web.chat.shows('Retrying now.')
    assert.equal((await web.provider.requests(model, 2))[1].status, 200)
  })

  test('/rideout answers in the chat without ending the wait', async () => {
    const model = await waits.retry()
    await web.chat.say('/rideout ')
    await web.chat.shows(`mock-openai/${model}: `)
    await web.chat.say('/rideout explain 429 Too many requests, try again in 20s')
    await web.chat.shows('Verdict: rate-limit')
    await web.chat.stripShows('Next try at')
    assert.equal(await countOf(model), 1)
  })
})
