// Installs the pinned release toolchain into the user's cache, once.
import { spawnSync } from 'node:child_process'
import { existsSync, rmSync, writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { cacheRoot } from '../hosts.js'
import { run } from './run.js'

export const TOOLS = join(cacheRoot(), 'prebuild')

const RUST_VERSION = '1.94.0'
const RUST_PACKAGES = ['rust', 'rust-src', 'rust-std-wasm32-unknown-unknown']
const ZIG_VERSION = '0.17.1'
const ZIGBUILD_VERSION = '0.24.1'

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
 * @param {string} [alternative] what the user can do instead of installing micromamba
 */
export function installFromCondaForge(name, args, alternative) {
  return installOnce(join(TOOLS, name), prefix => {
    if (spawnSync('micromamba', ['--version']).error) {
      throw new Error(`Put micromamba on PATH to install ${name}${alternative ? `, or ${alternative}` : ''}.`)
    }
    const channel = ['--override-channels', '--channel', 'conda-forge']
    run('micromamba', ['create', '--yes', '--quiet', '--prefix', prefix, ...channel, ...args])
  })
}

/**
 * An environment in which `cargo` and `rustc` are the pinned ones.
 * @param {string} [alternative] what the user can do instead of installing micromamba
 * @returns {NodeJS.ProcessEnv}
 */
export function pinnedRust(alternative) {
  const packages = RUST_PACKAGES.map(name => `${name}=${RUST_VERSION}`)
  const folder = installFromCondaForge(`rust-${RUST_VERSION}`, packages, alternative)
  return { ...process.env, PATH: join(folder, 'bin') + delimiter + process.env.PATH }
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
    PATH: join(folder, 'bin') + delimiter + rust.PATH,
    CARGO_ZIGBUILD_CACHE_DIR: join(TOOLS, 'zigbuild-cache'),
    ZIG_GLOBAL_CACHE_DIR: join(TOOLS, 'zig-cache'),
  }
}
