// Recovers what adapters drop, from undici's diagnostics channels: the time of sending, the response and socket errors.
import { AsyncLocalStorage } from 'node:async_hooks'
import { subscribe, unsubscribe } from 'node:diagnostics_channel'
import zlib from 'node:zlib'

/** @import { HttpResponse } from './protocol.js' */
/** @typedef {{ origin: unknown, path: string, abort?: (error: Error) => void }} RawRequest */
/** @typedef {{ statusCode: number, headers: unknown[] | Record<string, unknown> }} RawResponse */
/** @typedef {import('./attempt.js').Attempt} Observer */

const SEAM = 'reading a response'

/** What was seen of one attempt's HTTP exchange. An adapter may make several requests; its last call of the model counts. */
export class Exchange {
  /** @type {object | undefined} The latest request to the path of a known inference API. */
  call
  /** @type {HttpResponse | undefined} */
  response
  /** @type {RawRequest | undefined} The request that `response` answers. */
  answered
  /** @type {string | undefined} Where `call` went. */
  address
  /** @type {string | undefined} */
  socketError
  encoding = ''
  /** @type {Uint8Array[]} The start of an error, or the end of anything else. */
  body = []
  bodyBytes = 0
  chunksSeen = 0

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
      'undici:request:error': ({ request, error }) => {
        const exchange = this.#exchanges.get(request)
        const isTheCall = exchange && (exchange.call ?? request) === request
        if (isTheCall && typeof error?.code === 'string') exchange.socketError = error.code
      },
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
   * @returns {import('./protocol.js').Exchange}
   */
  describe({ address, socketError, response, body, encoding }) {
    if (!response || body.length === 0) return { address, socketError, response }
    const { maxText } = this.#core.setup
    const all = Buffer.concat(body)
    const kept = response.status < 400 ? all.subarray(-maxText) : all.subarray(0, maxText)
    return { address, socketError, response: { ...response, body: decode(kept, encoding, maxText) } }
  }

  /**
   * @param {RawRequest} request
   * @param {Exchange} exchange
   */
  #onPost(request, exchange) {
    const [path] = request.path.split('?')
    const unanswered = { response: undefined, answered: undefined, socketError: undefined }
    if (this.#modelPath.test(path))
      Object.assign(exchange, unanswered, { call: request, address: request.origin + path })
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
    const isStream = all.get('content-type')?.includes('stream')
    if (!exchange.call && status < 400 && !isStream) return
    const { wantedHeaders } = this.#core.setup
    const headers = Object.fromEntries([...all].filter(([name]) => wantedHeaders.some(part => name.includes(part))))
    const encoding = all.get('content-encoding')?.toLowerCase() ?? ''
    Object.assign(exchange, { response: { status, headers }, answered: request, encoding, body: [], bodyBytes: 0 })
    // Anything but a stream may yet prove to be an error or a web page.
    if (status < 300 && isStream) exchange.observer.accepted()
    this.#overhearBody(request, exchange)
  }

  /**
   * Node 22 has no channel for bodies, so there we listen in on the request.
   * @param {{ onData?: (chunk: Uint8Array) => unknown }} request
   * @param {Exchange} exchange
   */
  #overhearBody(request, exchange) {
    const { onData } = request
    if (typeof onData !== 'function') return
    request.onData = chunk => {
      const before = exchange.chunksSeen
      const result = onData.call(request, chunk)
      if (exchange.chunksSeen === before) this.#core.guard(SEAM, () => this.#onBody(request, chunk))
      return result
    }
  }

  /**
   * @param {object} request
   * @param {Uint8Array} chunk
   */
  #onBody(request, chunk) {
    const exchange = this.#exchanges.get(request)
    if (!exchange?.response || exchange.answered !== request) return
    exchange.chunksSeen++
    const { maxText } = this.#core.setup
    if (exchange.response.status < 400) exchange.observer.stall.sawBytes()
    else if (exchange.bodyBytes >= maxText) return
    const { body } = exchange
    body.push(chunk)
    exchange.bodyBytes += chunk.length
    while (exchange.bodyBytes - body[0].length >= maxText && exchange.response.status < 400) {
      exchange.bodyBytes -= body.shift()?.length ?? 0
    }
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
