// The record of which source each binary in prebuilds/ was built from. Needs no toolchain.
import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, readdirSync, renameSync, statSync, writeFileSync } from 'node:fs'
import { join, sep } from 'node:path'
import { parseArgs } from 'node:util'
import { checksum, MANIFEST_FILE, PREBUILDS, readManifest, WASM_FILE } from '../../host/backend.js'
import { ROOT } from './run.js'

/** The binaries that a release holds. */
export const SHIPPED = ['linux-x64.node', 'linux-arm64.node', 'win32-x64.node', WASM_FILE]

const BUILD_INPUTS = ['Cargo.lock', 'Cargo.toml', 'build.rs']
const EDITOR_LITTER = /(^|\/)\.|~$/
/** Unit tests have files of their own, so that editing one leaves the binaries fresh. */
const UNIT_TESTS = /\/tests(\/|\.rs$)/

/** The shipped binaries that a release command was given as arguments, or all of them. */
export function chosenBinaries() {
  if (process.platform !== 'linux' || process.arch !== 'x64') {
    throw new Error('Releases are built and checked on Linux x64. `npm run build` builds an addon for this machine.')
  }
  const { positionals } = parseArgs({ allowPositionals: true })
  const unknown = positionals.find(file => !SHIPPED.includes(file))
  if (unknown) throw new Error(`${unknown} is not one of ${SHIPPED.join(', ')}`)
  return positionals.length > 0 ? positionals : SHIPPED
}

/**
 * One hash over everything that the core is compiled from, the same on every platform.
 * @param {string} [root] a checkout
 */
export function sourceHash(root = ROOT) {
  const sources = readdirSync(join(root, 'src'), { recursive: true, encoding: 'utf8' })
    .map(path => `src/${path.replaceAll(sep, '/')}`)
    .filter(path => !EDITOR_LITTER.test(path) && !UNIT_TESTS.test(path) && statSync(join(root, path)).isFile())
  const hash = createHash('sha256')
  for (const path of [...BUILD_INPUTS, ...sources].toSorted()) hash.update(`${checksum(join(root, path))} ${path}\n`)
  return hash.digest('hex')
}

/**
 * Why a binary has to be built again, or nothing if it was built from the current source.
 * @param {string} file its name in prebuilds/
 * @param {string} [root] a checkout
 * @returns {string | undefined}
 */
export function whyStale(file, root = ROOT) {
  const folder = join(root, 'prebuilds')
  if (!existsSync(join(folder, file))) return 'is missing'
  const record = readManifest(folder)[file]
  if (record?.sha256 !== checksum(join(folder, file))) return `is not the file that ${MANIFEST_FILE} records`
  return record.source === sourceHash(root) ? undefined : 'was not built from the current Rust source'
}

/**
 * One line for each binary that is stale, among those shipped and any others in prebuilds/.
 * @param {string} [root] a checkout
 */
export function staleBinaries(root = ROOT) {
  const folder = join(root, 'prebuilds')
  const present = existsSync(folder) ? readdirSync(folder).filter(file => /\.(node|wasm)$/.test(file)) : []
  return [...new Set([...SHIPPED, ...present])].flatMap(file => {
    const why = whyStale(file, root)
    return why ? [`prebuilds/${file} ${why}`] : []
  })
}

/** The binaries in prebuilds/ that the release toolchain did not build. */
export function developmentBuilds() {
  const manifest = readManifest(PREBUILDS)
  return Object.keys(manifest).filter(file => !manifest[file]?.pinned && existsSync(join(PREBUILDS, file)))
}

/**
 * Puts a binary in prebuilds/ and records it.
 * @param {string} file its name there
 * @param {Buffer} binary
 * @param {{ source: string, pinned: boolean }} origin the source's hash, and whether the release toolchain built it
 * @param {string} [root] a checkout
 */
export function storeBinary(file, binary, origin, root = ROOT) {
  const folder = join(root, 'prebuilds')
  mkdirSync(folder, { recursive: true })
  replaceFile(join(folder, file), binary)
  const record = { sha256: checksum(join(folder, file)), ...origin }
  const records = Object.entries({ ...readManifest(folder), [file]: record })
  const manifest = Object.fromEntries(records.toSorted(([a], [b]) => (a < b ? -1 : 1)))
  replaceFile(join(folder, MANIFEST_FILE), `${JSON.stringify(manifest, null, 2)}\n`)
}

/**
 * Writing over an addon in place would crash every process that has it loaded.
 * @param {string} path
 * @param {Buffer | string} content
 */
function replaceFile(path, content) {
  const draft = `${path}.${process.pid}.tmp`
  writeFileSync(draft, content)
  renameSync(draft, path)
}
