// The host's real adapters against a scripted server on loopback, on a virtual clock.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import { mount } from './virtual-host.js'
import { World } from './virtual.js'

/** Codex reads the account's id from the key. */
process.env.MOCK_API_KEY = `a.${btoa(JSON.stringify({ 'https://api.openai.com/auth': { chatgpt_account_id: 'a' } }))}.c`
process.env.DEEPSEEK_API_KEY = 'mock-key'

export const piAi = ({ provider = 'mock', model = 'm', ...profile }) => ({
  route: { provider, model },
  mount: (ctx, baseURL) =>
    mount(ctx, 'dsh-llm-pi-ai', {
      providers: { [provider]: { baseURL, apiKeyEnv: 'MOCK_API_KEY', models: [{ id: model }], ...profile } },
    }),
})
export const deepSeek = {
  route: { provider: 'deepseek-official', model: 'deepseek-v4-flash' },
  mount: (ctx, baseURL) => mount(ctx, 'dsh-llm-deepseek', { baseURL }),
}

/**
 * `answer` gets each request's body and number, and gives stream `events`, or a `status` and a `body`, or a function that
 * takes the response. An event or a body that is not text is sent as JSON.
 */
export async function onTheWire(t, adapter, answer, options) {
  const sent = []
  const textOf = data => (typeof data === 'string' ? data : JSON.stringify(data))
  const server = createServer(async (request, response) => {
    // Codex compresses its requests, and none of them is looked into.
    const asked = request.headers['content-encoding'] ? void request.resume() : await json(request)
    sent.push({ ...asked, at: world.now })
    const reply = answer(sent.at(-1), sent.length)
    if (typeof reply === 'function') return reply(response)
    const { status = 200, headers, events, body } = reply
    const type = events ? 'text/event-stream' : 'application/json'
    response.writeHead(status, { 'content-type': type, connection: 'close', ...headers })
    response.end(events?.map(event => `data: ${textOf(event)}\n\n`).join('') ?? textOf(body))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t.after(() => server.close())

  const baseURL = `http://127.0.0.1:${server.address().port}`
  const world = await World.start(t, options)
  const mounted = await adapter.mount(world.ctx, baseURL)
  world.ctx.on('llm/stream', async function* (_request, next) {
    world.onTheWire++
    try {
      yield* next()
    } finally {
      world.onTheWire--
    }
  })
  return { world, route: adapter.route, sent, server, baseURL, mounted }
}
