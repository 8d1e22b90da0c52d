// Recovers what adapters drop, from undici's diagnostics channels: the time of sending, status, headers and error body.
import { AsyncLocalStorage } from 'node:async_hooks'
import { subscribe, unsubscribe } from 'node:diagnostics_channel'
import zlib from 'node:zlib'

/** @import { HttpResponse } from './protocol.js' */
/** @typedef {{ statusCode: number, headers: unknown[] | Record<string, unknown> }} RawResponse */
/** @typedef {import('./attempt.js').Attempt} Observer */

const SEAM = 'reading a response'

/** What was seen of one attempt's HTTP exchange. An adapter may make several requests; its last call of the model counts. */
export class Exchange {
  /** @type {object | undefined} The latest request to the path of a known inference API. */
  call
  /** @type {HttpResponse | undefined} */
  response
  /** @type {object | undefined} The request that `response` answers. */
  answered
  encoding = ''
  /** @type {Uint8Array[]} */
  body = []
  bodyBytes = 0

  /** @param {Observer} observer */
  constructor(observer) {
    this.observer = observer
  }
}

export class HttpObserver {
  /** @type {AsyncLocalStorage<Exchange>} */
  #scope = new AsyncLocalStorage()
  #openScopes = 0
  /** @type {WeakMap<object, Exchange>} */
  #exchanges = new WeakMap()
  #core
  #modelPath
  #credentialsPath

  /** @param {import('./core.js').Core} core */
  constructor(core) {
    this.#core = core
    this.#modelPath = new RegExp(core.setup.modelPath, 'i')
    this.#credentialsPath = new RegExp(core.setup.credentialsPath, 'i')
  }

  /** Listens until the returned function is called. */
  listen() {
    /** @type {Record<string, (message: any) => void>} */
    const handlers = {
      // Only here is the scope ours: on a reused socket, later callbacks run in that of its first request.
      'undici:request:create': ({ request }) => {
        const exchange = this.#scope.getStore()
        if (exchange && request.method === 'POST') this.#onPost(request, exchange)
      },
      'undici:request:bodySent': ({ request }) => {
        const exchange = this.#exchanges.get(request)
        if (exchange && exchange.call === request) exchange.observer.departed()
      },
      'undici:request:headers': ({ request, response }) => this.#onHeaders(request, response),
      'undici:request:bodyChunkReceived': ({ request, chunk }) => this.#onBody(request, chunk),
    }
    const stops = Object.entries(handlers).map(([channel, handler]) => {
      // An exception in a subscriber would end the process.
      const guarded = (/** @type {unknown} */ message) => this.#core.guard(SEAM, () => handler(message))
      subscribe(channel, guarded)
      return () => unsubscribe(channel, guarded)
    })
    return () => stops.forEach(stop => stop())
  }

  /**
   * Ties the HTTP requests that `pull` makes to `exchange`. A live scope slows every promise in the process on
   * Node 22, so it is switched off whenever no pull needs it.
   * @template T
   * @param {Exchange} exchange
   * @param {() => Promise<T>} pull
   */
  async during(exchange, pull) {
    this.#openScopes++
    try {
      return await this.#scope.run(exchange, pull)
    } finally {
      if (--this.#openScopes === 0) this.#scope.disable()
    }
  }

  /** The attempt in whose course the caller runs. */
  get current() {
    return this.#scope.getStore()?.observer
  }

  /**
   * @param {Exchange} exchange
   * @returns {HttpResponse | null}
   */
  responseOf({ response, body, encoding }) {
    if (!response || body.length === 0) return response ?? null
    return { ...response, body: decode(Buffer.concat(body), encoding, this.#core.setup.maxText) }
  }

  /**
   * @param {{ path: string }} request
   * @param {Exchange} exchange
   */
  #onPost(request, exchange) {
    const [path] = request.path.split('?')
    if (this.#modelPath.test(path)) Object.assign(exchange, { call: request, response: undefined, answered: undefined })
    else if (this.#credentialsPath.test(path)) return
    this.#exchanges.set(request, exchange)
  }

  /**
   * Where no path is known, an error or a stream is taken for the model's answer, and a plain success for an errand.
   * @param {object} request
   * @param {RawResponse} raw
   */
  #onHeaders(request, { statusCode: status, headers: raw }) {
    const exchange = this.#exchanges.get(request)
    if (!exchange || status < 200 || (exchange.call && exchange.call !== request)) return
    const all = headersOf(raw)
    if (!exchange.call && status < 400 && !all.get('content-type')?.includes('stream')) return
    const { wantedHeaders } = this.#core.setup
    const headers = Object.fromEntries([...all].filter(([name]) => wantedHeaders.some(part => name.includes(part))))
    const encoding = all.get('content-encoding')?.toLowerCase() ?? ''
    Object.assign(exchange, { response: { status, headers }, answered: request, encoding, body: [], bodyBytes: 0 })
    if (status < 300) exchange.observer.accepted(headers)
    else if (status >= 400) this.#overhearBody(request, exchange)
  }

  /**
   * Node 22 has no channel for bodies, so there we listen in on the one failed request.
   * @param {{ onData?: (chunk: Uint8Array) => unknown }} request
   * @param {Exchange} exchange
   */
  #overhearBody(request, exchange) {
    const { onData } = request
    if (typeof onData !== 'function') return
    request.onData = chunk => {
      const before = exchange.bodyBytes
      const result = onData.call(request, chunk)
      if (exchange.bodyBytes === before) this.#core.guard(SEAM, () => this.#onBody(request, chunk))
      return result
    }
  }

  /**
   * @param {object} request
   * @param {Uint8Array} chunk
   */
  #onBody(request, chunk) {
    const exchange = this.#exchanges.get(request)
    if (!exchange?.response || exchange.answered !== request || exchange.response.status < 400) return
    const kept = chunk.subarray(0, this.#core.setup.maxText - exchange.bodyBytes)
    if (kept.length === 0) return
    exchange.body.push(Uint8Array.from(kept))
    exchange.bodyBytes += kept.length
  }
}

/**
 * Headers by lower-case name. A repeated one has a line for each value, since a comma may be part of a date.
 * @param {RawResponse['headers']} raw a flat list of buffers over HTTP/1.1, an object over HTTP/2
 */
function headersOf(raw) {
  const flat = Array.isArray(raw) ? raw : Object.entries(raw).flat()
  /** @type {Map<string, string>} */
  const headers = new Map()
  for (let i = 0; i < flat.length; i += 2) {
    const name = String(flat[i]).toLowerCase()
    headers.set(name, [headers.get(name) ?? [], flat[i + 1]].flat().join('\n'))
  }
  return headers
}

/**
 * @param {Buffer} bytes
 * @param {string} encoding
 * @param {number} maxOutputLength
 */
function decode(bytes, encoding, maxOutputLength) {
  if (encoding === '' || encoding === 'identity') return bytes.toString()
  const inflate = { br: zlib.brotliDecompressSync, zstd: zlib.zstdDecompressSync }[encoding] ?? zlib.unzipSync
  try {
    return inflate(bytes, { maxOutputLength }).toString()
  } catch {
    return undefined // cut short or oversized: the adapter's message has to do
  }
}
