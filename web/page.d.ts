// The parts of DSH's page, and of its React, that the strip uses, as both the 0.1 and the 0.2 line have them.
import type { RpcResult } from '../host/dsh.js'
import type { WaitView } from '../host/protocol.js'

export type Endpoint = 'status' | 'try-now' | 'stop'

/** A wait on show. Its times are on the browser's clock, and `overAt` is when the host first stopped reporting it. */
export type Shown = WaitView & { waiting: number; overAt?: number }

export type Translate = (key: string, values?: Record<string, string | number>) => string

export interface DockProps {
  sessionId: string
  session?: { running?: boolean }
  t: Translate
}

type Effect = (effect: () => void | (() => void), inputs: unknown[]) => void

export interface React {
  Fragment: string
  createElement<Props>(type: string | ((props: Props) => unknown), props: Props, ...children: unknown[]): unknown
  useState<Value>(initial: Value): [Value, (next: Value | ((old: Value) => Value)) => void]
  useRef<Value>(initial: Value): { current: Value }
  useMemo<Value>(compute: () => Value, inputs: unknown[]): Value
  useEffect: Effect
  useLayoutEffect: Effect
}

export interface Context {
  inject(names: string[], plugin: (ctx: Context) => void): unknown
  effect(setUp: () => () => unknown): unknown
  connection: {
    rpc: { call(channel: string, endpoint: Endpoint, payload: object, signal: AbortSignal): Promise<RpcResult> }
  }
  locale: { register(namespace: string, texts: Record<'en' | 'zh', Record<string, string>>): () => void }
  slots: {
    inject(name: string, register: () => unknown): unknown
    register(
      entry: { name: string; id: string; order: number; locale: string },
      component: (props: DockProps) => unknown,
    ): () => void
  }
}

declare global {
  var __ModuleLoader__: {
    load(module: { id: string; factory(require: (name: 'react') => React): { apply(ctx: Context): void } }): void
  }
}
