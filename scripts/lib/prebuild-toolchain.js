// Installs the pinned release toolchain and other tools, once.
import { spawnSync } from 'node:child_process'
import { existsSync, rmSync, writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { cacheRoot } from '../hosts.js'
import { WASM_TARGET } from './build-cargo.js'
import { run } from './run.js'

export const TOOLS = join(cacheRoot(), 'prebuild')

const RUST_VERSION = '1.100.1'
const ZIG_VERSION = '0.17.1'
const ZIGBUILD_VERSION = '0.25.1'

/**
 * Runs `install` unless an earlier run finished. It works in place, as conda and Python environments cannot be moved.
 * @param {string} folder in the cache, with the version in its name
 * @param {(folder: string) => void} install
 */
export function installOnce(folder, install) {
  const finished = join(folder, '.installed')
  if (!existsSync(finished)) {
    console.error(`Installing ${folder}`)
    rmSync(folder, { recursive: true, force: true })
    install(folder)
    writeFileSync(finished, '')
  }
  return folder
}

/**
 * @param {string} name a folder in the cache, with the version in it
 * @param {string[]} args packages, and further options for micromamba
 */
export function installFromCondaForge(name, args) {
  return installOnce(join(TOOLS, name), prefix => {
    if (spawnSync('micromamba', ['--version']).error) throw new Error(`Put micromamba on PATH to install ${name}.`)
    const channel = ['--override-channels', '--channel', 'conda-forge']
    run('micromamba', ['create', '--yes', '--quiet', '--prefix', prefix, ...channel, ...args])
  })
}

/**
 * An environment in which `cargo` and `rustc` are the pinned ones.
 * @returns {NodeJS.ProcessEnv}
 */
export function pinnedRust() {
  const parts = ['--profile', 'minimal', '--component', 'rust-src', '--target', WASM_TARGET]
  run('rustup', ['toolchain', 'install', RUST_VERSION, '--no-self-update', ...parts], { stdio: ['ignore', 2, 2] })
  return { ...process.env, RUSTUP_TOOLCHAIN: RUST_VERSION }
}

/**
 * The same, with `cargo-zigbuild` and a `python3` that can run Zig, its cross-linker.
 * @returns {NodeJS.ProcessEnv}
 */
export function pinnedCrossCompiler() {
  const rust = pinnedRust()
  const folder = installOnce(join(TOOLS, `zig-${ZIG_VERSION}-zigbuild-${ZIGBUILD_VERSION}`), venv => {
    run('python3', ['-m', 'venv', venv])
    const packages = [`ziglang==${ZIG_VERSION}`, `cargo-zigbuild==${ZIGBUILD_VERSION}`]
    run(join(venv, 'bin', 'pip'), ['install', '--quiet', ...packages])
  })
  return {
    ...rust,
    PATH: join(folder, 'bin') + delimiter + process.env.PATH,
    CARGO_ZIGBUILD_CACHE_DIR: join(TOOLS, 'zigbuild-cache'),
    ZIG_GLOBAL_CACHE_DIR: join(TOOLS, 'zig-cache'),
  }
}
