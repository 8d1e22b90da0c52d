// The strip's RPC channel: whom it answers, and what its faults and reloads cost the page.
import assert from 'node:assert/strict'
import { describeWeb, test } from '../support/browser.js'
import { CHANNEL } from '../support/browser-chat.js'
import { A_WHILE, throttle } from '../support/cues.js'
import { ROW } from '../support/home.js'
import { disable, MODELS, OPENAI } from '../support/overlay.js'

const PACED = MODELS.at(-1)
const pacedAt = rpm => ({ limits: { [`${OPENAI}/${PACED}`]: { rpm } } })

describeWeb('the strip’s channel', { config: pacedAt(0.1) }, web => {
  async function wait() {
    const model = await web.task({ script: [throttle(A_WHILE)] })
    await web.chat.stripShows('Next try at')
    return model
  }

  /** DSH 0.2 notes in the patch file that its first-run dialog was read, so a new file brings the dialog back. */
  async function savePatch(rows) {
    const { page } = web.chat
    await page.removeLocatorHandler(web.chat.button('Continue'))
    await page.addLocatorHandler(web.chat.button('Continue'), button => button.click())
    web.home.savePatch(rows)
  }

  async function assertStillWaiting(model) {
    assert.deepEqual((await web.chat.status()).agents, [web.chat.sessionId])
    assert.equal((await web.provider.requests(model)).length, 1)
  }

  test('refuses a call from a foreign origin', async () => {
    const model = await wait()
    const { sessionId } = web.chat
    for (const endpoint of ['status', 'try-now', 'stop']) {
      const response = await web.chat.call(endpoint, { sessionId }, { origin: 'https://example.test' })
      assert.equal(response.status(), 403)
    }
    await assertStillWaiting(model)
  })

  test('refuses a bad payload or endpoint, and knows of no wait in an unknown conversation', async () => {
    const model = await wait()
    const { sessionId } = web.chat
    const resultOf = async (...call) => (await (await web.chat.call(...call)).json()).result
    const long = 'x'.repeat(513)
    const payloads = [null, sessionId, {}, { sessionId: '' }, { sessionId: [sessionId] }, { sessionId: long }]
    for (const call of [...payloads.map(payload => ['stop', payload]), ['constructor', { sessionId }]]) {
      assert.equal((await resultOf(...call)).error.code, 'bad-request')
    }
    assert.equal((await resultOf('stop', { sessionId: 'unknown' })).value.shown, null)
    await assertStillWaiting(model)
  })

  test('a button whose call fails says so, and works the next time', async () => {
    await wait()
    await web.chat.page.route(`**${CHANNEL}/try-now`, route => route.abort(), { times: 1 })
    await web.chat.button('Retry now').click()
    await web.chat.strip.getByRole('alert').waitFor()
    await web.chat.button('Retry now').click()
    await web.chat.shows('Done.')
  })

  test('broken replies leave the page working, and the strip returns with the channel', async t => {
    const { page, errors } = web.chat
    t.after(() => page.unrouteAll())
    const answer = value => route =>
      route.fulfill({
        json: { type: 'server-response', rpcId: route.request().postDataJSON().rpcId, result: { ok: true, value } },
      })
    await wait()
    const status = await web.chat.status()
    const faults = [
      route => route.abort(),
      route => route.fulfill({ status: 500, body: 'broken' }),
      answer(null),
      ...[{ route: null }, { nextTry: 1e300 }, { message: {} }].map(flaw => {
        return answer({ ...status, shown: { ...status.shown, ...flaw } })
      }),
    ]
    for (const fault of faults) {
      const polled = Promise.withResolvers()
      await page.route(`**${CHANNEL}/status`, route => fault(route).then(polled.resolve))
      // A tab that comes back polls at once, whatever the backoff.
      await page.evaluate(() => document.dispatchEvent(new Event('visibilitychange')))
      await polled.promise
    }
    await web.chat.say('Any news?')
    await web.chat.shows('Done.')
    await page.unrouteAll()
    await wait()
    assert.deepEqual(errors, [])
  })

  test('a fault while the strip loads leaves the page working', async t => {
    const warned = Promise.withResolvers()
    async function prepare(page) {
      page.on('console', line => line.text().includes('the status strip is off') && warned.resolve())
      await page.addInitScript(() => {
        const { appendChild } = Node.prototype
        Node.prototype.appendChild = function (child) {
          if (child.textContent?.includes('.rideout')) throw new Error('injected')
          return appendChild.call(this, child)
        }
      })
    }
    const chat = await web.open({ prepare })
    t.after(() => chat.page.close())
    await warned.promise
    await web.task({}, chat)
    await chat.shows('Done.')
  })

  test('saving the config during a wait moves it to the new limit, and keeps the strip and its buttons', async () => {
    await web.provider.play(PACED, { steps: 2 })
    await web.begin(PACED)
    await web.chat.stripShows(/Sending at.*in (9|10)m/)
    await savePatch([{ id: ROW, config: pacedAt(0.05) }])
    await web.chat.stripShows(/Sending at.*in (1[1-9]|20)m/)
    await assertStillWaiting(PACED)
    await web.chat.button('Stop').click()
    await web.chat.stripGone()
    assert.deepEqual((await web.chat.status()).agents, [])
  })

  test('the channel closes with the plugin, and opens again with it', async () => {
    const isOpen = async () => (await web.chat.call('status', { sessionId: 'any' })).ok()
    await wait()
    await savePatch([disable(ROW)])
    await web.chat.shows('Done.')
    await web.chat.stripGone()
    assert.equal(await isOpen(), false)

    await savePatch([])
    while (!(await isOpen()));
    await wait()
    await web.chat.button('Retry now').click()
    await web.chat.shows('Done.')
    assert.deepEqual(web.chat.errors, [])
  })
})
