// Loads the Rust core: the native addon where there is a sound one, else the same core as WebAssembly.
import { createHash } from 'node:crypto'
import { closeSync, existsSync, openSync, readFileSync, readSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

/** @typedef {{ call(json: string): string }} Core JSON text in and out. A panic throws; drop the core after one. */
/** @typedef {{ name: 'native' | 'wasm', reason: string, open(): Core }} Backend */
/** @typedef {Record<string, { sha256: string, source: string, pinned: boolean } | undefined>} Manifest */
/**
 * @typedef {object} WasmExports See `src/entry/wasm.rs`.
 * @property {{ buffer: ArrayBuffer }} memory
 * @property {(length: number) => number} reserve
 * @property {() => number} call
 * @property {() => number} panic_report
 * @property {() => number} output
 */

export const PREBUILDS = fileURLToPath(new URL('../prebuilds', import.meta.url))
export const MANIFEST_FILE = 'manifest.json'
export const WASM_FILE = 'core.wasm'
const CHECKSUM_CHUNK_BYTES = 64 * 1024

/**
 * Chooses a backend and says why. Throws only when neither can be loaded, or the one that `DSH_RIDEOUT_BACKEND` names.
 * @param {string} [folder] where the binaries are
 * @returns {Backend}
 */
export function loadBackend(folder = PREBUILDS) {
  const forced = process.env.DSH_RIDEOUT_BACKEND
  if (forced === 'wasm') return loadWasm(folder, 'DSH_RIDEOUT_BACKEND is wasm')
  const file = nativeFile()
  try {
    return loadNative(folder, file)
  } catch (cause) {
    const reason = `${file} cannot be used: ${messageOf(cause)}`
    if (forced === 'native') throw new Error(`DSH_RIDEOUT_BACKEND is native, but ${reason}`, { cause })
    return loadWasm(folder, reason)
  }
}

/** The name of this machine's addon. musl has a name of its own, as a glibc build may load there and crash later. */
export function nativeFile() {
  return `${process.platform}-${process.arch}${usesMusl() ? '-musl' : ''}.node`
}

/**
 * What the build recorded about each binary.
 * @param {string} folder
 * @returns {Manifest}
 */
export function readManifest(folder) {
  const path = join(folder, MANIFEST_FILE)
  return existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : {}
}

/**
 * A file's SHA-256, read in chunks so that the check leaves no copy of the file in memory.
 * @param {string} path
 */
export function checksum(path) {
  const hash = createHash('sha256')
  const chunk = Buffer.allocUnsafe(CHECKSUM_CHUNK_BYTES)
  const descriptor = openSync(path, 'r')
  try {
    for (let length; (length = readSync(descriptor, chunk)) > 0;) hash.update(chunk.subarray(0, length))
  } finally {
    closeSync(descriptor)
  }
  return hash.digest('hex')
}

/**
 * A damaged addon kills the process instead of throwing (SIGBUS, if it is cut short), so it is checked first.
 * @param {string} folder
 * @param {string} file
 */
function verifiedPath(folder, file) {
  const path = join(folder, file)
  if (!existsSync(path)) throw new Error('there is no such file')
  if (checksum(path) !== readManifest(folder)[file]?.sha256) {
    throw new Error(`it is damaged (its checksum is not the one in ${MANIFEST_FILE})`)
  }
  return path
}

/**
 * @param {string} folder
 * @param {string} file
 * @returns {Backend}
 */
function loadNative(folder, file) {
  const addon = createRequire(import.meta.url)(verifiedPath(folder, file))
  return { name: 'native', reason: `loaded ${file}`, open: () => new addon.Core() }
}

/**
 * @param {string} folder
 * @param {string} reason why the addon is not used
 * @returns {Backend}
 */
function loadWasm(folder, reason) {
  try {
    const module = new WebAssembly.Module(readFileSync(join(folder, WASM_FILE)))
    return { name: 'wasm', reason, open: () => openWasm(module) }
  } catch (cause) {
    throw new Error(`${reason}, and ${WASM_FILE} cannot be used: ${messageOf(cause)}. Reinstall the plugin.`, { cause })
  }
}

/**
 * Each core is an instance of its own, so a trap spoils no other, and its memory goes when it is collected.
 * @param {WebAssembly.Module} module
 * @returns {Core}
 */
function openWasm(module) {
  const wasm = /** @type {WasmExports} */ (/** @type {unknown} */ (new WebAssembly.Instance(module).exports))
  // Any call may grow the memory, which detaches older views. Addresses arrive as signed integers.
  const view = (/** @type {number} */ address, /** @type {number} */ length) =>
    Buffer.from(wasm.memory.buffer, address >>> 0, length)
  const read = (/** @type {number} */ length) => view(wasm.output(), length).toString()
  return {
    call(json) {
      const length = Buffer.byteLength(json)
      try {
        view(wasm.reserve(length), length).write(json)
        return read(wasm.call())
      } catch (cause) {
        throw new Error(read(wasm.panic_report()) || `the core stopped: ${messageOf(cause)}`, { cause })
      }
    },
  }
}

/** `process.report` knows too, but walks every handle of the host to say so. */
function usesMusl() {
  try {
    return process.platform === 'linux' && readFileSync('/proc/self/maps', 'latin1').includes('/ld-musl-')
  } catch {
    return false
  }
}

/** @param {unknown} error */
function messageOf(error) {
  return error instanceof Error ? error.message : String(error)
}
