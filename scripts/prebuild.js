// npm run prebuild:all [-- FILE...]: rebuilds the shipped binaries with the pinned toolchain, on Linux x64.
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { WASM_FILE } from '../host/backend.js'
import { compile, SHIPPED_PROFILE, WASM_TARGET } from './lib/build-cargo.js'
import { pinnedCrossCompiler, TOOLS } from './lib/prebuild-toolchain.js'
import { chosenBinaries, sourceHash, storeBinary } from './lib/prebuilds.js'
import { ROOT, run } from './lib/run.js'

/** @typedef {{ command: [string, string], args: string[] }} Recipe */

const CARGO_HOME = process.env.CARGO_HOME || join(homedir(), '.cargo')
const CRATES = join(CARGO_HOME, 'registry', 'src')
const OLDEST_GLIBC = '2.17'
/** Settings of the caller's that would change the output. */
const COMPILER_SETTING = /^(RUSTC|RUSTFLAGS|CARGO_(BUILD|ENCODED|INCREMENTAL|PROFILE|TARGET))/

/** Builds the standard library without its backtrace printer. Unstable, which the pinned toolchain makes safe. */
const SMALL_STD = ['-Zbuild-std=std,panic_unwind,panic_abort', '-Zbuild-std-features=panic-unwind,optimize_for_size']

/**
 * V8 recompiles a whole function once it is hot. With every event's handler inlined into one, that took a tenth of a
 * second, even when nothing was throttled.
 */
const SMALL_FUNCTIONS = '-Cllvm-args=--inline-max-stacksize=64'

/** @type {Record<string, Recipe>} */
const RECIPES = {
  'linux-x64.node': addon(`x86_64-unknown-linux-gnu.${OLDEST_GLIBC}`),
  'linux-arm64.node': addon(`aarch64-unknown-linux-gnu.${OLDEST_GLIBC}`),
  'win32-x64.node': addon('x86_64-pc-windows-gnullvm'),
  [WASM_FILE]: { command: ['cargo', 'rustc'], args: ['--target', WASM_TARGET, ...SMALL_STD, '--', SMALL_FUNCTIONS] },
}

/**
 * @param {string} target
 * @returns {Recipe}
 */
function addon(target) {
  const args = ['--features', 'node', '--target', target, ...SMALL_STD]
  return { command: ['cargo-zigbuild', 'rustc'], args }
}

/** napi's build script demands libnode on this Windows target, though the addon finds Node-API at run time. */
function emptyLibnode() {
  const folder = join(TOOLS, 'libnode')
  mkdirSync(folder, { recursive: true })
  writeFileSync(join(folder, 'libnode.dll'), '')
  writeFileSync(join(folder, 'libnode.a'), '!<arch>\n')
  return folder
}

/** The folders of downloaded crates, which Cargo names after the registry's host. */
function registries() {
  return existsSync(CRATES) ? readdirSync(CRATES) : []
}

/** @returns {NodeJS.ProcessEnv} */
function releaseEnvironment() {
  const env = Object.fromEntries(Object.entries(pinnedCrossCompiler()).filter(([name]) => !COMPILER_SETTING.test(name)))
  run('cargo', ['fetch', '--locked', '--quiet'], { env })
  const sysroot = run('rustc', ['--print', 'sysroot'], { env, stdio: 'pipe' }).trim()
  const target = join(TOOLS, 'target')
  // Panic locations hold source paths, and the paths of generated sources sway the order of code. Ours are relative.
  const remaps = [`${sysroot}=/rust`, `${target}=/target`, ...registries().map(name => `${join(CRATES, name)}=/crates`)]
  return {
    ...env,
    CARGO_ENCODED_RUSTFLAGS: remaps.map(remap => `--remap-path-prefix=${remap}`).join('\x1f'),
    CARGO_TARGET_DIR: target,
    RUSTC_BOOTSTRAP: '1',
    LIBNODE_PATH: emptyLibnode(),
    // The timestamp in the Windows file's header.
    SOURCE_DATE_EPOCH: '1',
  }
}

const files = chosenBinaries()
const source = sourceHash()
const environment = { ...releaseEnvironment(), RIDEOUT_SOURCE_HASH: source }
for (const file of files) {
  const { command, args } = RECIPES[file]
  const binary = compile(command, ['--locked', ...SHIPPED_PROFILE, ...args], environment)
  const leak = [ROOT, TOOLS, CARGO_HOME, ...registries()].find(text => binary.includes(text))
  if (leak) throw new Error(`${file} contains ${leak}, so another machine could not reproduce it`)
  storeBinary(file, binary, { source, pinned: true })
  console.log(`built prebuilds/${file} (${binary.length} bytes)`)
}
