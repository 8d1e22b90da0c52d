import assert from 'node:assert/strict'
import { once } from 'node:events'
import http from 'node:http'
import http2 from 'node:http2'
import { test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { gzipSync } from 'node:zlib'
import { H2CClient, Pool, fetch as undiciFetch } from 'undici'
import * as rideout from '../../index.js'
import { onLaterHost } from '../support/later-host.js'
import { bootLoop, fromHost } from '../support/virtual-host.js'

const { LlmAdapter, LlmError } = await fromHost('dsh-llm')
const EMPTY_BALANCE = JSON.stringify({ detail: 'Insufficient balance, please recharge' })
const askOnce = (post, model) => post(`/${model}`)

/** Drops the status, the headers and the body, as some real adapters do. */
class ForgetfulAdapter extends LlmAdapter {
  constructor(ask) {
    super()
    this.ask = ask
  }

  async *stream({ model }) {
    const response = await this.ask(model)
    await response.text()
    yield { type: 'finish', reason: { kind: 'error', failure: new LlmError('request failed', 'PI_AI_ERROR').failure } }
  }
}

/** The model's name is the wait to state, or what else to do. */
function reject(request, response) {
  const [, model] = request.url.split('/')
  request.resume()
  if (model === 'hang-up') return request.socket.destroy()
  if (model === 'silent') return
  if (model === 'token' || model === 'metrics') return response.end()
  if (model === 'twice') return response.writeHead(429, { 'retry-after': ['3', '8'] }).end()
  if (model.startsWith('to-')) return response.writeHead(307, { location: `/${model.slice(3)}` }).end()
  if (model === 'gzip') return response.writeHead(429, { 'content-encoding': 'gzip' }).end(gzipSync(EMPTY_BALANCE))
  if (model === 'plain') return response.writeHead(429).end(EMPTY_BALANCE)
  response.writeHead(429, { 'Retry-After': model, 'set-cookie': 'secret=1' }).end()
}

async function connect(t, protocol, { dispatcherFor, ask = askOnce, config }) {
  const server = protocol.createServer(reject).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const origin = `http://127.0.0.1:${server.address().port}`
  const dispatcher = dispatcherFor?.(origin)
  const ctx = await bootLoop()
  t.after(async () => {
    await ctx.fiber.dispose()
    await dispatcher?.destroy()
    server.close()
    server.closeAllConnections?.()
  })
  const post = path => (dispatcher ? undiciFetch : fetch)(origin + path, { method: 'POST', body: '{}', dispatcher })
  ctx.llm.registerAdapter(['acme'], new ForgetfulAdapter(model => ask(post, model)))
  await ctx.plugin(onLaterHost(rideout), config)
  const failureOf = async model =>
    (await Array.fromAsync(ctx.llm.stream({ provider: 'acme', model, messages: [] }))).at(-1).reason.failure
  return { ctx, failureOf }
}

for (const [name, protocol, dispatcherFor] of [
  ["Node's fetch over HTTP/1.1", http],
  ['HTTP/2', http2, origin => new H2CClient(origin)],
]) {
  test(`each failure gets its own status and stated wait, under concurrency and socket reuse, with ${name}`, async t => {
    const { failureOf } = await connect(t, protocol, { dispatcherFor })
    for (const round of [0, 1, 2]) {
      const seconds = Array.from({ length: 12 }, (_, i) => 1 + 12 * round + i)
      const failures = await Promise.all(seconds.map(wait => failureOf(String(wait))))
      const expected = seconds.map(wait => ({
        message: 'request failed',
        code: 'RATE_LIMIT',
        status: 429,
        providerRetryAfterMs: wait * 1000,
      }))
      assert.deepEqual(failures, expected)
    }
  })
}

for (const [name, dispatcherFor] of [["Node's fetch"], ['a newer undici', origin => new Pool(origin)]]) {
  for (const encoding of ['plain', 'gzip']) {
    test(`a ${encoding} body that the adapter dropped still decides the verdict, with ${name}`, async t => {
      const { failureOf } = await connect(t, http, { dispatcherFor })
      assert.equal((await failureOf(encoding)).code, 'QUOTA')
    })
  }
}

/** What an adapter may do before the request that counts. */
const DETOURS = {
  'a rejected try': async post => (await post('/99')).text(),
  'a broken connection': post => post('/hang-up').catch(() => {}),
  'a request for a token': async post => (await post('/token')).text(),
}

for (const [name, ask] of [
  ['a redirect', (post, model) => askOnce(post, `to-${model}`)],
  ...Object.entries(DETOURS).map(([what, detour]) => [
    what,
    async (post, model) => {
      await detour(post)
      return askOnce(post, model)
    },
  ]),
]) {
  test(`the last response counts, after ${name}`, async t => {
    const { failureOf } = await connect(t, http, { ask })
    const waitOf = async seconds => (await failureOf(String(seconds))).providerRetryAfterMs / 1000
    // Alone too, as the scope is switched off between requests.
    assert.deepEqual([await waitOf(1), await waitOf(2)], [1, 2])
    assert.deepEqual(await Promise.all([3, 4, 5].map(waitOf)), [3, 4, 5])
  })
}

for (const [what, call, errand] of [
  ['a token refresh', '/7', '/token'],
  ['a refused token refresh', '/7', '/99/oauth/token'],
  ['a report', '/7', '/metrics'],
  ['a refused token count', '/7/v1/messages', '/99/v1/messages/count_tokens'],
  ['a refused upload', '/7/v1/chat/completions', '/99/v1/files'],
]) {
  test(`${what} after the call is not the model's answer`, async t => {
    const ask = async post => {
      const answer = await (await post(call)).text()
      await (await post(errand)).text()
      return new Response(answer)
    }
    const { failureOf } = await connect(t, http, { ask })
    assert.equal((await failureOf('m')).providerRetryAfterMs, 7000)
  })
}

test('a refused token refresh is no throttle of the model', async t => {
  const { failureOf } = await connect(t, http, { ask: post => post('/99/oauth/token') })
  assert.deepEqual(await failureOf('m'), { message: 'request failed', code: 'PI_AI_ERROR' })
})

test('each line of a repeated header is read', async t => {
  const { failureOf } = await connect(t, http, {})
  assert.equal((await failureOf('twice')).providerRetryAfterMs, 8000)
})

test('a plugin that tires of waiting and asks again does not wait for its own slot', { timeout: 30_000 }, async t => {
  const tired = Promise.withResolvers()
  let tries = 0
  const ask = (post, model) => {
    if (tries++ > 0) return askOnce(post, model)
    setImmediate(tired.resolve)
    return post('/silent')
  }
  const { ctx, failureOf } = await connect(t, http, { ask, config: { limits: { acme: { concurrency: 1 } } } })
  ctx.on('llm/stream', async function* (request, next) {
    if (request.temperature) return yield* next()
    void next().next()
    await tired.promise
    await sleep(1)
    yield* ctx.llm.stream({ ...request, temperature: 1 })
  })
  assert.equal((await failureOf('7')).providerRetryAfterMs, 7000)
})
