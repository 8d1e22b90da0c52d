// A provider that answers at once in OpenAI's format, with headers that report plenty of room.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import { CHUNKS, stepOf } from './cases.js'

const HEADERS = {
  'content-type': 'text/event-stream',
  'x-ratelimit-limit-requests': '30000',
  'x-ratelimit-remaining-requests': '29999',
  'x-ratelimit-reset-requests': '2ms',
  'x-ratelimit-limit-tokens': '150000000',
  'x-ratelimit-remaining-tokens': '149999000',
  'x-ratelimit-reset-tokens': '1ms',
}

const event = (choice, usage) => `data: ${JSON.stringify({ id: 'x', choices: [{ delta: {}, ...choice }], usage })}\n\n`
const WORDS = event({ delta: { content: 'word ' } }).repeat(CHUNKS)

export async function startProvider(steps) {
  const server = createServer({ keepAliveTimeout: 60_000 }, async (request, response) => {
    const { step, goesOn } = stepOf((await json(request)).messages, steps)
    const call = { index: 0, id: `call-${step}`, type: 'function', function: { name: 'work', arguments: '{}' } }
    const usage = { prompt_tokens: 1000, completion_tokens: CHUNKS }
    const last = goesOn ? { delta: { tool_calls: [call] }, finish_reason: 'tool_calls' } : { finish_reason: 'stop' }
    response.writeHead(200, HEADERS).end(`${WORDS}${event(last, usage)}data: [DONE]\n\n`)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return { url: `http://127.0.0.1:${server.address().port}/v1`, stop: () => server.close() }
}
