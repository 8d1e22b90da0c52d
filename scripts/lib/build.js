// Builds the core for this machine, with the Rust toolchain that is on PATH.
import { existsSync } from 'node:fs'
import { nativeFile, WASM_FILE } from '../../host/backend.js'
import { compile, SHIPPED_PROFILE, WASM_TARGET } from './build-cargo.js'
import { pinnedRust } from './prebuild-toolchain.js'
import { sourceHash, storeBinary, whyStale } from './prebuilds.js'
import { run } from './run.js'

/** @typedef {{ quick?: boolean }} Options `quick` builds incrementally and without link-time optimisation. */

/** @param {Options} [options] */
export function buildNative({ quick } = {}) {
  const file = nativeFile()
  // Rust links musl statically by default, which rules out a shared library.
  const linking = file.includes('musl') ? ['--config', 'build.rustflags=["-Ctarget-feature=-crt-static"]'] : []
  build(file, ['--features', 'node', ...linking, ...profile(quick)], process.env)
}

/**
 * Borrows the release toolchain if the one on PATH lacks the WebAssembly target.
 * @param {Options} [options]
 */
export function buildWasm({ quick } = {}) {
  const library = run('rustc', ['--print', 'target-libdir', '--target', WASM_TARGET], { stdio: 'pipe' })
  const env = existsSync(library.trim()) ? process.env : pinnedRust()
  build(WASM_FILE, ['--target', WASM_TARGET, ...profile(quick)], env)
}

/** Brings this machine's two backends up to date. Runs no compiler when they already are. */
export function buildIfStale() {
  if (whyStale(nativeFile())) buildNative({ quick: true })
  if (whyStale(WASM_FILE)) buildWasm({ quick: true })
}

/** @param {boolean | undefined} quick */
function profile(quick) {
  return quick ? ['--release', '--config', 'profile.release.incremental=true'] : SHIPPED_PROFILE
}

/**
 * @param {string} file
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} env
 */
function build(file, args, env) {
  // Hashed first, so that an edit made during the build leaves the binary stale.
  const source = sourceHash()
  storeBinary(file, compile(['cargo', 'rustc'], args, env), { source, pinned: false })
  console.log(`built prebuilds/${file}`)
}
