// Runs the programs that the scripts need, the same way on every platform.
import { spawnSync } from 'node:child_process'
import { basename } from 'node:path'
import { fileURLToPath } from 'node:url'

/** The root of the checkout. */
export const ROOT = fileURLToPath(new URL('../..', import.meta.url))

/**
 * Runs a program to its end, from the root unless told otherwise, and throws if it fails.
 * @param {string} program
 * @param {string[]} args
 * @param {import('node:child_process').SpawnSyncOptions} [options]
 * @returns {string} its standard output, where `options.stdio` captures that
 */
export function run(program, args, options = {}) {
  // On Windows npm is a .cmd file, which only a shell can start.
  const shell = process.platform === 'win32' && program === 'npm'
  const { error, status, signal, stdout } = spawnSync(program, args, { cwd: ROOT, stdio: 'inherit', shell, ...options })
  if (error) throw new Error(`could not start ${program}: ${error.message}`)
  if (status !== 0) throw new Error(`${basename(program)} ${args[0]} ended with ${signal ?? `status ${status}`}`)
  return String(stdout ?? '')
}
