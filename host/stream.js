// The `llm/stream` seam, which sees every request: steps, titles and compactions.
import { Attempt, STOPPED } from './attempt.js'
import { forCore } from './failure.js'
import { purposeOf } from './purpose.js'

/** @import { Job, Tools } from './attempt.js' */
/** @import { Chunk, Request, Stream } from './dsh.js' */
/** @import { AgentRef } from './protocol.js' */

/** @param {import('../index.js').Parts} parts */
export function watchRequests({ ctx, host, core, agents }) {
  const canResend = host.offers('repairing reasoning and retrying compactions')
  /** @type {Tools} */
  const tools = { core, host, llm: ctx.llm, http: core.http, repairs: core.setup.repairs && canResend }
  ctx.effect(() => tools.http.listen())

  /**
   * @param {Request} request
   * @param {() => Stream} next
   */
  function take(request, next) {
    if (tools.http.current?.covers(request)) return undefined
    const agent = agents.get(request.sessionId)
    const purpose = purposeOf(request, agent)
    const job = { request, purpose, agent, ref: agent && agents.ref(agent) }
    if (request.purpose === 'compaction' && job.ref && canResend) return compact(tools, job, job.ref, next)
    return new Attempt(tools, job, next)
  }

  ctx.on('llm/stream', (request, next) => core.guard('llm/stream', () => take(request, next)) ?? next())
}

/**
 * A failed compaction never reaches `agent/request-error`, so it is retried here. Nobody watches it stream, which
 * lets us keep a failed attempt's chunks to ourselves.
 * @param {Tools} tools
 * @param {Job} job
 * @param {AgentRef} agent
 * @param {() => Stream} next
 */
async function* compact(tools, job, agent, next) {
  const { core, llm } = tools
  const { request } = job
  for (let send = next; ; send = () => llm.stream({ ...request })) {
    /** @type {Chunk[]} */
    const chunks = []
    const attempt = new Attempt(tools, job, send)
    for await (const chunk of attempt) chunks.push(chunk)
    const last = chunks.at(-1)
    if (attempt.isRerouted || last?.type !== 'finish' || last.reason.kind !== 'error') return yield* chunks

    const { failure } = last.reason
    const asked = core.guard('compaction', () =>
      core.ask(
        {
          type: 'recover',
          id: core.newId(),
          attempt: attempt.id,
          agent,
          route: { provider: request.provider, model: request.model },
          step: null,
          failure: forCore(failure, core.setup.maxText),
          othersAsked: true,
        },
        request.signal,
      ),
    )
    if (asked?.first?.type !== 'waiting') return yield* chunks
    const answer = await asked.final
    if (answer?.type === 'retry') continue
    // Without an answer we are unloading or have faulted: whoever listens now takes the request afresh.
    return yield* answer || request.signal?.aborted ? [STOPPED] : llm.stream({ ...request })
  }
}
