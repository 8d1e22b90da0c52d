// The parts of DSH that we use, optional where its versions differ. The package imports nothing from the host.
import type { Action, Failure, HostRetry, Route, TokenUsage } from './protocol.js'

export interface Message {
  id: string
  role: string
  content: readonly { type: string; text?: string }[]
  source: { kind: string; replayState?: unknown; [key: string]: unknown }
}

export interface Request extends Route {
  messages: readonly Message[]
  system?: string
  tools?: object
  reasoningEffort?: string
  sessionId?: string
  purpose?: string
  signal?: AbortSignal
}

export type Finish = {
  type: 'finish'
  reason: { kind: 'error' | 'aborted'; failure: Failure } | { kind: 'stop' | 'tool-calls' | 'max-tokens' }
}
export type Chunk = Finish | { type: 'usage'; usage: TokenUsage } | { type: 'block-start' | 'block-end' }
export type Stream = AsyncIterable<Chunk>

export interface Llm {
  stream(request: Request): Stream
  providerRetryPolicy?(provider: string): HostRetry
  resolveModelInfo(
    provider: string,
    model: string,
    signal?: AbortSignal,
  ): Promise<{ reasoning?: { efforts: { id: string }[] } }>
}

export interface Session {
  id: string
  header: { version: number; origin?: string; parentSession?: string }
  /** The 0.1 line. */
  events?: readonly SessionEvent[]
  /** The 0.2 line. */
  snapshotEvents?(): readonly SessionEvent[]
  /** The 0.3 line. */
  readEvents?(): Promise<readonly SessionEvent[]>
  append(type: 'llm/retry' | 'llm/retry-started', data: object): unknown
  requestHeader(): { config: Route; system?: string } | undefined
  deriveMessages(): Message[]
}

export interface SessionEvent {
  type: string
  data: any
}

export interface Agent {
  id: string
  session: Session
  options?: Partial<Route>
  inbox: { nextTurn: readonly Message[]; nextStep: readonly Message[]; remove(id: string): unknown }
  followup(message: Message): void
  inject(message: Message): void
  cancel(cause: { kind: 'user' } | { kind: 'hook'; reason: string }, options: { keepInbox: boolean }): void
  runMaintenance(job: (signal: AbortSignal) => Promise<void>): Promise<void>
}

export interface AgentRegistry {
  get(id: string): Agent | undefined
  list(): Agent[]
  /** Up to 0.2.1. */
  isOwnedBy?(id: string, owner: Agent): boolean
}

export interface RequestError {
  agent: Agent
  turn: number
  step: number
  provider: string
  failure: Failure
  signal: AbortSignal
}

export type Decision = { kind: 'retry' } | undefined

export interface Goal {
  id: string
  revision: number
  phase: string
  activation: string
}

export type RpcResult =
  | { ok: true; value: Extract<Action, { type: 'status' }> }
  | { ok: false; error: { code: string; message: string; details: object } }
export interface Peer {
  principal?: { kind: string }
}
export type RpcHandler = (endpoint: string, payload: any, signal?: AbortSignal, peer?: Peer) => Promise<RpcResult>

export interface Command {
  name: string
  description: string
  input: { hint: string }
  recordInput: boolean
  handler(call: { agent: Agent; rawInput: string }): { kind: 'success' | 'error'; text: string }
}

export interface Services {
  commands: { register(command: Command): () => void }
  /** From 0.2.2 on it has `rootOf`, which throws when the root is not loaded. */
  subagents: { rootOf?(agent: Agent): Agent }
  goals: { get(agent: Agent): Goal | undefined; resume(agent: Agent, goal: { id: string; revision: number }): unknown }
  /** The 0.1 line's web API. */
  apiProxy: {
    sessions: {
      models(call: {
        rpcId: string
        payload: { sessionId: string }
      }): Promise<{ result: { value?: { current: Route } } }>
    }
  }
  /** The host checks each call's origin and login, which it does not do for a raw route. */
  connection: {
    rpc: { handle(channel: string, handler: RpcHandler, options: { authority: 'trusted-host' }): () => unknown }
  }
  webServer: unknown
}

export interface Events {
  'llm/stream'(request: Request, next: () => Stream): Stream
  'agent/request-error'(error: RequestError, next: () => Promise<Decision>): Promise<Decision>
  'agent/error'(event: { agent: Agent; error?: { failure?: Failure } }): void
  'agent/status'(event: { agent: Agent; status: string }): void
  'agent/disposed'(event: { agent: Agent }): void
  'agent/inbox/inserted'(event: { agent: Agent; message: Message }): void
  'session/event'(session: Session, event: SessionEvent): void
  'settings/updated'(namespace: string): void
  'rideout/omp-row'(): unknown
  'rideout/omp-row-changed'(): void
}

export interface Context {
  agents: AgentRegistry
  llm: Llm
  fiber: { restart(): Promise<unknown>; parent?: Context }
  logger: Record<'warn' | 'info' | 'debug', (format: string, ...values: unknown[]) => void>
  get<Name extends keyof Services>(name: Name): Services[Name] | undefined
  inject<Name extends keyof Services>(names: Name[], plugin: (ctx: Context & Pick<Services, Name>) => void): unknown
  on<Name extends keyof Events>(name: Name, listener: Events[Name], options?: { prepend: boolean }): () => void
  emit(name: 'rideout/omp-row-changed'): void
  bail(name: 'rideout/omp-row'): unknown
  extend(members: object): this
  effect(setUp: () => () => unknown): unknown
}
