// Outages as the wire shows them, through both of the host's real adapters, on a virtual clock.
import assert from 'node:assert/strict'
import { channel } from 'node:diagnostics_channel'
import { describe, test } from 'node:test'
import { gzipSync } from 'node:zlib'
import { assertBetween, endings, HOST_TRIES, HOUR, lastError, MINUTE, ourRetries, SECOND } from '../support/virtual.js'
import { deepSeek, onTheWire, piAi } from '../support/wire.js'

const says = (content, finish_reason) => ({ choices: [{ index: 0, delta: { content }, finish_reason }] })
const ANSWER = { events: [says('done', 'stop'), '[DONE]'] }
const RESET = response => response.socket.destroy()
const page = (status, title) => ({
  status,
  headers: { 'content-type': 'text/html' },
  body: `<html><title>${title}</title><p style="font-weight: 400">Error 403?</p></html>`,
})
const BUSY = { code: 1, msg: '请求过于频繁' }

const OUTAGES = {
  'a dropped connection': [RESET, 'connection lost'],
  "a proxy's error page": [page(502, 'Bad Gateway'), 'server error 502'],
  'a 408': [{ status: 408, body: {} }, 'server error 408'],
  'a login page that speaks of money': [page(200, 'Your balance is exhausted'), 'something else answers'],
  "a tunnel's 404": [page(404, 'Tunnel offline'), 'something else answers'],
  'an empty stream': [{ events: [] }, 'cut or empty'],
  'an event that is cut in two': [{ events: ['{"choices":[{"ind'] }, 'cut or empty'],
  'an error of no known wording in a 200': [{ body: { error: { message: 'oops' } } }, 'server error'],
}
const THROTTLES = {
  'a JSON body': { body: BUSY },
  'a compressed body': response =>
    response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync(JSON.stringify(BUSY, null, 2))),
  'an event': { events: [BUSY] },
  'an event after a long answer': { events: [...Array(100).fill(says('x'.repeat(1000))), { error: BUSY }] },
}

for (const [name, adapter] of Object.entries({ 'pi-ai': piAi({ api: 'openai-completions' }), deepSeek })) {
  describe(name, () => {
    /** Has one task answered, and then starts another, whose requests get what `fail` gives. */
    async function afterAnAnswer(t, fail, options) {
      const rig = await onTheWire(t, adapter, (sent, count) => (count > 1 && fail(sent, count)) || ANSWER, options)
      await rig.world.task('first', rig)
      return { ...rig, start: () => rig.world.task('a', rig) }
    }

    for (const [kind, [reply, cause]] of Object.entries(OUTAGES)) {
      test(`${kind} is ridden out and named`, async t => {
        const { world, start } = await afterAnAnswer(t, ({ at }) => at < 2 * MINUTE && reply)
        const agent = await start()
        await world.run(3 * MINUTE)
        assert.deepEqual(endings(agent), ['completed'])
        for (const text of [ourRetries(agent)[0].failure.message, world.stderr[0]])
          assert.ok(text.includes(cause), text)
      })
    }

    for (const [kind, reply] of Object.entries(THROTTLES)) {
      test(`a limit sent with status 200, as ${kind}, is read`, async t => {
        const { world, route } = await onTheWire(t, adapter, (_sent, count) => (count < 9 ? reply : ANSWER))
        const agent = await world.task('a', { route })
        await world.run(10 * MINUTE)
        assert.deepEqual(endings(agent), ['completed'])
        const { code, message } = ourRetries(agent)[0].failure
        assert.deepEqual([code, message.includes(BUSY.msg)], ['RATE_LIMIT', true])
      })
    }

    test('a refused connection is named', async t => {
      const { world, server, start } = await afterAnAnswer(t, () => {})
      server.close()
      assert.match(ourRetries(await start())[0].failure.message, /connection refused/)
      await world.run(2 * HOUR)
      assert.match(world.stderr.at(-1), /gave up .*connection refused.*outagePatienceMs/)
    })

    test("the model's words in a cut answer are neither diagnosed nor shown", async t => {
      const { world, start } = await afterAnAnswer(t, (_sent, n) => n < 4 && { events: [says('Insufficient balance')] })
      const agent = await start()
      await world.run(MINUTE)
      assert.deepEqual(endings(agent), ['completed'])
      assert.doesNotMatch(JSON.stringify(ourRetries(agent)), /balance/)
    })

    test('an answer that a filter ends is not resent', async t => {
      const { world, sent, start } = await afterAnAnswer(t, () => ({ events: [says('a', 'content_filter'), '[DONE]'] }))
      const agent = await start()
      await world.run(HOUR)
      assert.deepEqual([endings(agent), sent.length], [['error'], 2])
    })

    test('empty answers that are counted as used stop at ten', async t => {
      const empty = { ...says(undefined, 'stop'), usage: { prompt_tokens: 9000, completion_tokens: 0 } }
      const { world, sent, start } = await afterAnAnswer(t, () => ({ events: [empty, '[DONE]'] }))
      const agent = await start()
      await world.run(HOUR)
      assert.deepEqual([endings(agent), sent.length], [['error'], 1 + 10])
    })

    test('a route that has answered fails in seconds once it is given a wrong address', async t => {
      const { world, sent, baseURL, mounted, start } = await afterAnAnswer(t, () => page(502, 'Bad Gateway'))
      await mounted.dispose()
      await adapter.mount(world.ctx, `${baseURL}/typo`)
      const agent = await start()
      await world.run(20 * SECOND)
      assert.deepEqual([endings(agent), ourRetries(agent), sent.length], [['error'], [], 1 + HOST_TRIES])
      assert.doesNotMatch(lastError(agent).message, /Rideout/)
    })

    for (const [title, config, isDropped] of [
      ['a stream of keep-alives is dropped after 15 minutes, and resent', {}, true],
      ['it is left alone with outagePatienceMs 0', { outagePatienceMs: 0 }, false],
    ]) {
      test(title, async t => {
        const opened = Promise.withResolvers()
        const stream = response => opened.resolve(response.writeHead(200, { 'content-type': 'text/event-stream' }))
        const { world, sent, route } = await onTheWire(t, adapter, (_sent, n) => (n === 1 ? stream : ANSWER), {
          config,
        })
        let request
        const note = message => (request = message.request)
        channel('undici:request:create').subscribe(note)
        t.after(() => channel('undici:request:create').unsubscribe(note))
        const [starting, response] = [world.task('a', { route }), await opened.promise]
        // pi-ai's idle timeout ignores keep-alives, so the wall clock alone is moved on.
        while (!request.aborted && world.now < 20 * MINUTE) {
          response.write(': keep-alive\n\n')
          for (let turn = 0; turn < 5; turn++) await new Promise(setImmediate)
          world.clock.tick(SECOND)
          if (!request.aborted) world.sleep(MINUTE - SECOND)
        }
        response.end(`data: ${JSON.stringify(ANSWER.events[0])}\n\ndata: [DONE]\n\n`)
        const agent = await starting
        await world.run(MINUTE)
        assert.deepEqual([endings(agent), sent.length], [['completed'], isDropped ? 2 : 1])
        if (!isDropped) return
        assertBetween(sent[1].at, 15 * MINUTE, 18 * MINUTE)
        assert.match(ourRetries(agent)[0].failure.message, /stalled/)
      })
    }
  })
}
