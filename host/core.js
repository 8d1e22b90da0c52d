// Carries events to the Rust core and its answers back, and owns the one timer.
import { randomUUID } from 'node:crypto'
import { loadBackend } from './backend.js'
import { HttpObserver } from './http-observer.js'
import { PREFIX } from './log.js'

/** @import { Agent } from './dsh.js' */
/** @import { Action, Call, Event, Outcome, Setup } from './protocol.js' */
/** @typedef {Extract<Action, { id: number }>} Answer */
/** @typedef {{ first?: Answer, hear(answer?: Answer): void, settle(answer?: Answer): void }} OpenQuestion */

const UNANSWERED = { first: undefined, heard: Promise.resolve(undefined), final: Promise.resolve(undefined) }

/**
 * JSON that the core can read: no lone surrogates, and no silent `null` for a value that JSON lacks.
 * @param {unknown} value
 */
function toSafeJson(value) {
  return JSON.stringify(value ?? null, (_key, part) => {
    if (typeof part === 'string') return part.toWellFormed()
    if (part instanceof RegExp) return part.source
    return typeof part === 'number' && !Number.isFinite(part) ? String(part) : part
  })
}

/**
 * Our own calls hold nothing that JSON lacks, so they pay for the replacer only when a surrogate was escaped.
 * @param {Call} call
 */
function toJson(call) {
  const json = JSON.stringify(call)
  return json.includes('\\ud') ? toSafeJson(call) : json
}

/**
 * @param {unknown} mainRow
 * @param {unknown} ompRow
 */
function rowsOf(mainRow, ompRow) {
  return { mainRow: toSafeJson(mainRow), ompRow: toSafeJson(ompRow) }
}

export class Core {
  /** @type {Setup} */
  setup
  /** Whether requests should be measured. */
  measuring = false
  /** @type {Partial<Record<'end-turn' | 'stop', (agent: string) => void>>} How to carry out the actions on an agent. */
  agentActions = {}
  /** @type {WeakMap<Agent, number>} The failed attempt that each agent's step stands at. */
  failedAttempts = new WeakMap()
  /** @type {WeakMap<Agent, Promise<void> | undefined>} The agents whose log the core has been given, or soon will be. */
  logsRead = new WeakMap()
  /** It lives as long as the core, since a request may wait through a change of config. */
  http

  #log
  #rows
  #backend = loadBackend()
  /** @type {{ call(json: string): string } | undefined} */
  #instance
  /** @type {Map<number, OpenQuestion>} */
  #open = new Map()
  #lastId = 0
  /** @type {(() => () => void) | undefined} */
  #startWaitListeners
  /** @type {(() => void) | undefined} */
  #stopWaitListeners
  /** @type {NodeJS.Timeout | undefined} */
  #timer
  /** @type {Set<string>} */
  #faultySeams = new Set()

  /**
   * Throws if the config is bad.
   * @param {import('./log.js').Log} log
   * @param {unknown} mainRow
   * @param {unknown} ompRow
   */
  constructor(log, mainRow, ompRow) {
    this.#log = log
    this.#rows = rowsOf(mainRow, ompRow)
    log('debug', `using the ${this.#backend.name} core: ${this.#backend.reason}`)
    this.setup = this.#start()
    this.http = new HttpObserver(this)
  }

  /**
   * Throws if the config is bad, and is then as it was.
   * @param {ConstructorParameters<typeof Core>} settings
   */
  reconfigure(...[log, mainRow, ompRow]) {
    if (this.closed) return undefined
    const rows = rowsOf(mainRow, ompRow)
    this.#log = log
    this.setup = this.#configure(rows)
    this.#rows = rows
    this.tell({ type: 'tick' })
    return this
  }

  /** @param {() => () => void} start starts listeners that only matter while something waits, and returns their stop */
  whileWaiting(start) {
    this.#stopWaitListeners?.()
    this.#startWaitListeners = start
    this.#stopWaitListeners = this.#open.size > 0 ? start() : undefined
  }

  get closed() {
    return !this.#instance
  }

  newId() {
    return ++this.#lastId
  }

  /** @param {Event} event */
  tell(event) {
    if (!this.#instance) return
    const now = Date.now()
    let reply
    try {
      reply = this.#call({ type: 'event', now, utcOffsetMinutes: -new Date(now).getTimezoneOffset(), event })
    } catch (error) {
      this.fault('the core', error)
      return this.#restart()
    }
    if (reply.type !== 'handled') {
      // The core could not read the event, and is as it was.
      this.fault(`the ${event.type} event`, new Error(reply.type === 'refused' ? reply.reason : reply.type))
      return 'id' in event ? this.#open.get(event.id)?.settle() : undefined
    }
    clearTimeout(this.#timer)
    if (reply.wakeAt !== null) {
      this.#timer = setTimeout(() => this.tell({ type: 'tick' }), Math.max(0, reply.wakeAt - Date.now()))
    }
    for (const action of reply.actions) this.#perform(action)
  }

  /**
   * `first` is what the core said at once, if anything; `heard` is its first word whenever it comes, and `final` its
   * last. There is none when `signal` aborts, the plugin unloads or the core faults.
   * @param {Extract<Event, { id: number }>} event
   * @param {AbortSignal} [signal]
   * @returns {{ first: Answer | undefined, heard: Promise<Answer | undefined>, final: Promise<Answer | undefined> }}
   */
  ask(event, signal) {
    if (!this.#instance) return UNANSWERED
    const withdraw = () => this.withdraw(event.id)
    /** @type {PromiseWithResolvers<Answer | undefined>} */
    const { promise: heard, resolve: hear } = Promise.withResolvers()
    /** @type {OpenQuestion} */
    const question = { hear, settle() {} }
    const final = new Promise(resolve => {
      question.settle = answer => {
        this.#open.delete(event.id)
        signal?.removeEventListener('abort', withdraw)
        hear(answer)
        resolve(answer)
        if (this.#open.size > 0) return
        this.#stopWaitListeners?.()
        this.#stopWaitListeners = undefined
      }
    })
    this.#open.set(event.id, question)
    this.tell(event)
    if (signal?.aborted) withdraw()
    if (this.#open.has(event.id)) {
      signal?.addEventListener('abort', withdraw)
      this.#stopWaitListeners ??= this.guard('listening during a wait', () => this.#startWaitListeners?.())
    }
    return { first: question.first, heard, final }
  }

  /**
   * What an agent and its subagents are waiting for.
   * @param {string} agent
   */
  statusOf(agent) {
    const { first } = this.ask({ type: 'status', id: this.newId(), agent })
    return first?.type === 'status' ? first : undefined
  }

  /** @param {number} id */
  withdraw(id) {
    const question = this.#open.get(id)
    if (!question) return
    question.settle()
    this.tell({ type: 'cancel', id })
  }

  /**
   * Runs our own code so that a fault in it costs nothing but its result.
   * @template T
   * @param {string} seam
   * @param {() => T} work
   * @returns {T | undefined}
   */
  guard(seam, work) {
    try {
      return work()
    } catch (error) {
      this.fault(seam, error)
    }
  }

  /**
   * Logs a seam's first fault.
   * @param {string} seam
   * @param {unknown} error
   */
  fault(seam, error) {
    if (this.#faultySeams.has(seam)) return
    this.#faultySeams.add(seam)
    // The message may quote a provider, so only the core can make it safe to print.
    const text = error instanceof Error ? error.message : typeof error
    let safe = 'no details'
    try {
      const outcome = JSON.parse(this.#backend.open().call(toJson({ type: 'excerpt', text }))).outcome
      safe = outcome.text ?? safe
    } catch {
      // The fault is still worth a line.
    }
    this.#log('warn', `a fault in ${seam} left a request to the host (${safe}); further ones there are not logged`)
  }

  /** Lets every waiter go. */
  close() {
    this.#instance = undefined
    clearTimeout(this.#timer)
    this.#letGo()
  }

  #start() {
    this.#instance = this.#backend.open()
    this.logsRead = new WeakMap()
    return this.#configure(this.#rows)
  }

  /** @param {ReturnType<typeof rowsOf>} rows */
  #configure(rows) {
    const seed = Math.floor(Math.random() * 2 ** 32)
    const outcome = this.#call({ type: 'configure', ...rows, activation: randomUUID(), seed })
    if (outcome.type === 'configured') return outcome
    throw new Error(`${PREFIX} ${outcome.type === 'refused' ? outcome.reason : 'the core did not start'}`)
  }

  /** A core that has panicked cannot be trusted with what it held. */
  #restart() {
    clearTimeout(this.#timer)
    if (!this.guard('the core', () => this.#start())) this.#instance = undefined
    this.#letGo()
  }

  #letGo() {
    for (const question of this.#open.values()) question.settle()
  }

  /**
   * @param {Call} call
   * @returns {Outcome}
   */
  #call(call) {
    /** @type {import('./protocol.js').Answer} */
    const { outcome, log } = JSON.parse(this.#instance?.call(toJson(call)) ?? '')
    for (const { level, text } of log) this.#log(level, text)
    return outcome
  }

  /** @param {Action} action */
  #perform(action) {
    if (action.type === 'print') return this.#log('news', action.line)
    if (action.type === 'measure-requests') return void (this.measuring = true)
    if (!('id' in action)) return this.guard('ending a turn', () => this.agentActions[action.type]?.(action.agent))
    const question = this.#open.get(action.id)
    if (!question) return
    question.first ??= action
    question.hear(action)
    if (action.type !== 'waiting') question.settle(action)
  }
}
