import assert from 'node:assert/strict'
import { once } from 'node:events'
import http from 'node:http'
import http2 from 'node:http2'
import { test } from 'node:test'
import { gzipSync } from 'node:zlib'
import { H2CClient, Pool, fetch as undiciFetch } from 'undici'
import * as rideout from '../../index.js'
import { bootLoop, fromHost } from '../support/virtual-host.js'

const { LlmAdapter, LlmError } = await fromHost('dsh-llm')
const EMPTY_BALANCE = JSON.stringify({ detail: 'Insufficient balance, please recharge' })

/** Drops the status, the headers and the body, as some real adapters do. */
class ForgetfulAdapter extends LlmAdapter {
  constructor(post) {
    super()
    this.post = post
  }

  async *stream({ model }) {
    const response = await this.post(`/${model}`)
    await response.text()
    yield { type: 'finish', reason: { kind: 'error', failure: new LlmError('request failed', 'PI_AI_ERROR').failure } }
  }
}

/** The model's name is the wait to state, or the kind of body to send. */
function reject(request, response) {
  const model = request.url.slice(1)
  request.resume()
  if (model === 'gzip') return response.writeHead(429, { 'content-encoding': 'gzip' }).end(gzipSync(EMPTY_BALANCE))
  if (model === 'plain') return response.writeHead(429).end(EMPTY_BALANCE)
  response.writeHead(429, { 'Retry-After': model, 'set-cookie': 'secret=1' }).end()
}

async function connect(t, protocol, dispatcherFor) {
  const server = protocol.createServer(reject).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const origin = `http://127.0.0.1:${server.address().port}`
  const dispatcher = dispatcherFor?.(origin)
  const ctx = await bootLoop()
  t.after(async () => {
    await ctx.fiber.dispose()
    await dispatcher?.destroy()
    server.close().closeAllConnections?.()
  })
  const post = path => (dispatcher ? undiciFetch : fetch)(origin + path, { method: 'POST', body: '{}', dispatcher })
  ctx.llm.registerAdapter(['acme'], new ForgetfulAdapter(post))
  await ctx.plugin(rideout)
  return async model =>
    (await Array.fromAsync(ctx.llm.stream({ provider: 'acme', model, messages: [] }))).at(-1).reason.failure
}

for (const [name, protocol, dispatcherFor] of [
  ["Node's fetch over HTTP/1.1", http],
  ['HTTP/2', http2, origin => new H2CClient(origin)],
]) {
  test(`each failure gets its own status and stated wait, under concurrency and socket reuse, with ${name}`, async t => {
    const failureOf = await connect(t, protocol, dispatcherFor)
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
      const failureOf = await connect(t, http, dispatcherFor)
      assert.equal((await failureOf(encoding)).code, 'QUOTA')
    })
  }
}
