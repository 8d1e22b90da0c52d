// A plugin that runs inside a real host in place of its headless runner. It takes calls as JSON lines on stdin, and
// reports their results and what happens in the host as JSON lines on stdout. tests/support/driver.js is the other end.
import { randomUUID } from 'node:crypto'
import { createInterface } from 'node:readline'

export const name = 'test-driver'
export const inject = ['agents', 'sessions', 'sessionPersistence', 'commands', 'goals', 'loader']

const FIBER_STATES = ['pending', 'loading', 'active', 'failed', 'disposed', 'unloading']

const report = message => process.stdout.write(`${JSON.stringify(message)}\n`)
const eventsOf = session => session.snapshotEvents?.() ?? session.events

function operations(ctx) {
  const handles = new Map()
  const agent = id => ctx.agents.get(id)
  return {
    async create(id, agentOptions) {
      handles.set(id, await ctx.agents.create({ sessionId: id, meta: { cwd: process.cwd() }, agentOptions }))
    },
    async spawn(parent, id, agentOptions) {
      const meta = { cwd: process.cwd(), parentSession: parent, origin: 'subagent', delegationDepth: 1 }
      handles.set(id, await agent(parent).ctx.agents.create({ sessionId: id, meta, agentOptions }))
    },
    async resume(id, agentOptions) {
      handles.set(id, await ctx.agents.resume({ resumeSessionId: id, agentOptions }))
    },
    say(id, text, source = { kind: 'user' }) {
      const content = [{ type: 'text', text }]
      agent(id).followup({ id: randomUUID(), role: 'user', content, source })
    },
    idle: id => agent(id).whenIdle(),
    stop: id => agent(id).cancel({ kind: 'user' }),
    dispose: id => handles.get(id).dispose(),
    flush: id => ctx.sessions.flush(agent(id).session),
    events: id => eventsOf(agent(id).session),
    stored: async () => (await ctx.sessionPersistence.list()).map(entry => (entry.header ?? entry).id),
    setGoal: (id, request) => ctx.goals.create(agent(id), request),
    goal: id => ctx.goals.get(agent(id)),
    async command(id, line) {
      return (await ctx.commands.execute(agent(id), line, [], new AbortController().signal))?.result
    },
    tell: (event, ...args) => ctx.bail(event, ...args),
    exit: () => void ctx.get('appExit')(0),
  }
}

export function apply(ctx, { events = true } = {}) {
  const table = operations(ctx)
  const lines = createInterface({ input: process.stdin })
  lines.on('line', async line => {
    const { call, operation, args } = JSON.parse(line)
    try {
      report({ call, value: await table[operation](...args) })
    } catch (error) {
      report({ call, error: error.stack ?? String(error) })
    }
  })
  ctx.effect(() => () => process.stdin.destroy())

  if (events) ctx.on('session/event', (session, event) => report({ session: session.id, event }))
  ctx.on('agent/created', ({ agent }) => void report({ agent: agent.id, parent: agent.session.header.parentSession }))
  ctx.on(
    'internal/status',
    fiber => {
      const isRow = fiber.entry && fiber.entry !== fiber.parent.fiber.entry
      if (isRow) report({ row: fiber.entry.options.id, state: FIBER_STATES[fiber.state] })
    },
    { global: true },
  )
  void ctx.loader.await().then(() => report({ ready: true }))
}
