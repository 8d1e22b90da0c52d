// Plays generated gateways with and without the plugin: the real agent loop and pi-ai adapter, on a virtual clock.
// DSH_RIDEOUT_SEEDS=100-499 plays other seeds. A single seed, as in DSH_RIDEOUT_SEEDS=7, also prints its requests.
import assert from 'node:assert/strict'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import { after, mock, test } from 'node:test'
import { diceFor, generate, INGREDIENTS, show } from '../support/generated-gateway.js'
import { fromHost, mount } from '../support/virtual-host.js'
import { HOUR, MINUTE, SECOND, World } from '../support/virtual.js'

const { createUserMessage } = await fromHost('dsh-llm')
const [FIRST, LAST = FIRST] = (process.env.DSH_RIDEOUT_SEEDS || '1-36').split('-').map(Number)
const SEEDS = Array.from({ length: LAST - FIRST + 1 }, (_, index) => FIRST + index)
assert.ok(SEEDS.length > 0, 'DSH_RIDEOUT_SEEDS takes a seed, or a range such as 100-499')
const SHORT_WAIT = 5 * MINUTE
const HORIZON = 6 * HOUR

process.env.MOCK_API_KEY = 'sk-test'
const server = createServer()
await once(server.listen(0, '127.0.0.1'), 'listening')
after(() => server.close())
const baseURL = `http://127.0.0.1:${server.address().port}`
const models = [{ id: 'main' }, { id: 'small' }]
const providers = { gateway: { api: 'openai-completions', baseURL, apiKeyEnv: 'MOCK_API_KEY', models } }

const seconds = ms => `${(ms / SECOND).toFixed(1)} s`

function answer(step, isLast) {
  const call = { index: 0, id: `call-${step}`, type: 'function', function: { name: 'work', arguments: '{}' } }
  const delta = isLast ? { content: 'done' } : { tool_calls: [call] }
  const choices = [{ index: 0, delta, finish_reason: isLast ? 'stop' : 'tool_calls' }]
  return `data: ${JSON.stringify({ choices, usage: { prompt_tokens: 990, completion_tokens: 10 } })}\n\ndata: [DONE]\n\n`
}

/** Puts the gateway on the wire, and returns its log. */
function serve(world, { tasks, respond }, awake) {
  const log = []
  server.removeAllListeners('request').on('request', async (request, response) => {
    const { messages } = await json(request)
    const [, kind, task] = /(task|side) (t\d)/.exec(JSON.stringify(messages))
    const [isSide, step] = [kind === 'side', messages.filter(({ role }) => role === 'tool').length + 1]
    const open = log.filter(({ status, at, ms }) => status === 200 && at + ms > awake()).length
    const reply = respond({ task, step, isSide, open })
    log.push({ ...reply, task, step, isSide, at: awake() })
    const { status, headers, message } = reply
    const type = message ? 'application/json' : 'text/event-stream'
    response.writeHead(status, {
      'content-type': type,
      date: new Date().toUTCString(),
      connection: 'close',
      ...headers,
    })
    const isLast = isSide || step === tasks.find(({ id }) => id === task).steps
    response.end(message ? JSON.stringify({ error: { message } }) : answer(step, isLast))
  })

  // Exchanges take turns, so that sockets cannot reorder them. Their latency passes afterwards, on the virtual clock.
  let wire = Promise.resolve()
  world.ctx.on('llm/stream', async function* (_request, next) {
    world.onTheWire++
    const [before, turn] = [wire, Promise.withResolvers()]
    wire = turn.promise
    await before
    const index = log.length
    const chunks = await Array.fromAsync(next()).finally(() => {
      world.onTheWire--
      turn.resolve()
    })
    if (!log[index]) return yield* chunks
    const { status, ms } = log[index]
    if (status === 200) yield chunks.shift()
    await new Promise(done => setTimeout(done, ms))
    yield* chunks
  })
  return log
}

/** Another plugin, which makes a call of its own at each of an agent's requests. */
function makeSideCalls(ctx, { model, awaited, prepend }) {
  async function* listener({ provider, sessionId, signal, tools }, next) {
    if (tools?.length) {
      const content = [{ type: 'text', text: `side ${sessionId}` }]
      const messages = [createUserMessage({ content, source: { kind: 'plugin', plugin: 'neighbour' } })]
      const call = Array.fromAsync(ctx.llm.stream({ provider, model, sessionId, signal, messages })).catch(() => {})
      if (awaited) await call
    }
    yield* next()
  }
  ctx.on('llm/stream', listener, { prepend })
}

/** Plays a seed without the plugin or, given the `stock` run, with it. All times leave out the time asleep. */
async function play(seed, stock) {
  const gateway = generate(seed)
  const { tasks, side, sleep } = gateway
  let [slept, cleanUp] = [0]
  mock.method(Math, 'random', diceFor(seed, 'Math.random').random)
  const scope = { mock, after: callback => (cleanUp = callback) }
  const world = await World.start(scope, { stock: !stock, before: ctx => mount(ctx, 'dsh-llm-pi-ai', { providers }) })
  const awake = () => world.now - slept
  if (side) makeSideCalls(world.ctx, side)
  const log = serve(world, gateway, awake)
  world.ctx.on('session/event', (session, { type, data }) => {
    const task = tasks.find(({ id }) => id === session.id)
    if (type === 'turn/end') Object.assign(task, { ending: data.reason, took: awake() - task.at })
  })
  if (sleep) setTimeout(() => world.clock.setSystemTime(Date.now() + (slept = sleep.ms)), sleep.at)

  const allowed = ({ id }) =>
    log
      .filter(({ task, isSide, statedMs }) => task === id && (!isSide || side.awaited) && statedMs <= SHORT_WAIT)
      .reduce((sum, { statedMs }) => sum + statedMs, 2 * stock.finished.get(id) + MINUTE)
  const judged = tasks.filter(({ id }) => !stock || stock.finished.has(id))
  const isOpen = task => !task.ending && (!stock || awake() - task.at <= allowed(task))
  try {
    for (const { id, at, parent } of tasks) {
      await world.run(at - awake())
      const route = { provider: 'gateway', model: 'main' }
      await world.task(id, { text: `task ${id}`, parent: parent && { id: parent }, route })
    }
    while (judged.some(isOpen) && awake() < HORIZON) await world.run(5 * SECOND)
    const finished = new Map(tasks.filter(task => task.ending?.kind === 'completed').map(task => [task.id, task.took]))
    const fault = task =>
      `${task.id}: stock took ${seconds(stock.finished.get(task.id))}, which allows ${seconds(allowed(task))}; with the ` +
      `plugin, ${JSON.stringify(task.ending ?? 'still running')} after ${seconds(task.took ?? awake() - task.at)}`
    const faults = stock && judged.filter(task => !(finished.get(task.id) <= allowed(task))).map(fault)
    return { ...gateway, finished, faults, log: [...log] }
  } finally {
    await cleanUp()
    mock.reset()
  }
}

const timeline = ({ log }) =>
  log.map(
    sent => `${seconds(sent.at).padStart(9)} ${sent.task} ${sent.isSide ? 'side' : `#${sent.step}`} ${show(sent)}`,
  )

const stockRuns = []
for (const seed of SEEDS) {
  test(`the plugin finishes what stock DSH finishes, and in good time, with seed ${seed}`, async () => {
    const stock = await play(seed)
    stockRuns.push(stock)
    const ours = await play(seed, stock)
    if (SEEDS.length === 1) console.log(['Stock:', ...timeline(stock), 'Plugin:', ...timeline(ours)].join('\n'))
    if (ours.faults.length > 0) assert.fail([`DSH_RIDEOUT_SEEDS=${seed}`, ...ours.about, ...ours.faults].join('\n'))
  })
}

test('stock DSH finishes most tasks, some of them with each ingredient', { skip: SEEDS.length < 30 }, t => {
  const all = stockRuns.flatMap(({ tasks, finished, log, ingredients }) =>
    tasks.map(({ id }) => ({
      ingredients,
      isFinished: finished.has(id),
      wasRefused: log.some(({ task, status }) => task === id && status !== 200),
    })),
  )
  const judged = all.filter(task => task.isFinished)
  const refused = judged.filter(task => task.wasRefused)
  t.diagnostic(`stock finished ${judged.length} of ${all.length} tasks, ${refused.length} of them after a refusal`)
  assert.ok(judged.length > all.length / 2 && refused.length > judged.length / 4)
  const missing = Object.keys(INGREDIENTS).filter(name => !judged.some(task => task.ingredients.includes(name)))
  assert.deepEqual(missing, [])
})
