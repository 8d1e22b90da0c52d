// Compiles the core as a shared library. The crate itself is an rlib, so that tests and the testbed link no addon.
import { readFileSync } from 'node:fs'
import { run } from './run.js'

export const WASM_TARGET = 'wasm32-unknown-unknown'
export const SHIPPED_PROFILE = ['--profile', 'dist']

const SHARED_LIBRARY = /\.(so|dylib|dll|wasm)$/
const MAX_CARGO_OUTPUT_BYTES = 64 * 1024 * 1024

/**
 * @param {[string, string]} command `cargo rustc`, or a wrapper that takes the same arguments
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} env
 * @returns {Buffer} the library
 */
export function compile([program, subcommand], args, env) {
  const library = ['--package', 'rideout', '--lib', '--crate-type', 'cdylib']
  const messages = run(program, [subcommand, ...library, '--message-format=json-render-diagnostics', ...args], {
    env,
    maxBuffer: MAX_CARGO_OUTPUT_BYTES,
    stdio: ['ignore', 'pipe', 'inherit'],
  })
  const path = messages
    .split('\n')
    .filter(line => line.startsWith('{'))
    .map(line => JSON.parse(line))
    .filter(message => message.reason === 'compiler-artifact' && message.target.name === 'rideout')
    .flatMap(artifact => artifact.filenames)
    .find(name => SHARED_LIBRARY.test(name))
  if (!path) throw new Error(`${program} reported no shared library`)
  return readFileSync(path)
}
