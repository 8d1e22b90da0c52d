// Installs the pinned release toolchain into the user's cache, once.
import { execFileSync, spawnSync } from 'node:child_process'
import { existsSync, rmSync, writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { delimiter, join } from 'node:path'

export const TOOLS = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'dsh-rideout', 'prebuild')

const RUST_VERSION = '1.94.0'
// conda-forge has no standard library for the Windows target, which is therefore built from `rust-src`.
const RUST_PACKAGES = ['rust', 'rust-src', 'rust-std-aarch64-unknown-linux-gnu', 'rust-std-wasm32-unknown-unknown']
const ZIG_VERSION = '0.17.1'
const ZIGBUILD_VERSION = '0.24.1'

/**
 * Runs `install` unless an earlier run finished. One that was cut short starts again.
 * @param {string} name a folder in the cache, with the version in it
 * @param {(folder: string) => void} install
 */
export function installOnce(name, install) {
  const folder = join(TOOLS, name)
  const finished = join(folder, '.installed')
  if (!existsSync(finished)) {
    console.log(`installing ${folder}`)
    rmSync(folder, { recursive: true, force: true })
    install(folder)
    writeFileSync(finished, '')
  }
  return folder
}

/**
 * An environment in which `cargo` and `rustc` are the pinned ones.
 * @param {string} [alternative] what the user can do instead of installing micromamba
 * @returns {NodeJS.ProcessEnv}
 */
export function pinnedRust(alternative) {
  const folder = installOnce(`rust-${RUST_VERSION}`, (prefix) => {
    if (spawnSync('micromamba', ['--version']).error) {
      throw new Error(`Put micromamba on PATH to install Rust ${RUST_VERSION}${alternative ? `, or ${alternative}` : ''}.`)
    }
    const packages = RUST_PACKAGES.map((name) => `${name}=${RUST_VERSION}`)
    const options = ['--yes', '--quiet', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge']
    execFileSync('micromamba', ['create', ...options, ...packages], { stdio: 'inherit' })
  })
  return { ...process.env, PATH: join(folder, 'bin') + delimiter + process.env.PATH }
}

/** The folder that holds `cargo-zigbuild`, and the `python` that runs Zig, its cross-linker. */
export function pinnedZig() {
  const folder = installOnce(`zig-${ZIG_VERSION}-zigbuild-${ZIGBUILD_VERSION}`, (venv) => {
    execFileSync('python3', ['-m', 'venv', venv], { stdio: 'inherit' })
    const packages = [`ziglang==${ZIG_VERSION}`, `cargo-zigbuild==${ZIGBUILD_VERSION}`]
    execFileSync(join(venv, 'bin', 'pip'), ['install', '--quiet', ...packages], { stdio: 'inherit' })
  })
  return join(folder, 'bin')
}
