// Leaves no process or file behind, however the check ends.
import { mkdtempSync, rmSync } from 'node:fs'
import { constants, tmpdir } from 'node:os'
import { join } from 'node:path'

/** @type {Set<() => unknown>} */
const pending = new Set()

/** From now on, temporary folders are made inside one that goes when this process does. */
export function cleanUpOnExit() {
  const scratch = mkdtempSync(join(tmpdir(), 'dsh-gateways-'))
  process.env.TMPDIR = scratch
  process.on('exit', () => {
    for (const stop of pending) stop()
    rmSync(scratch, { recursive: true, force: true, maxRetries: 5 })
  })
  for (const signal of /** @type {const} */ (['SIGINT', 'SIGTERM', 'SIGHUP'])) {
    process.on(signal, () => process.exit(128 + constants.signals[signal]))
  }
}

/**
 * Runs `work`, then whatever it has deferred.
 * @template T
 * @param {(defer: (stop: () => unknown) => void) => Promise<T>} work each `stop` must send its signals before its
 *   first `await`, as nothing later runs on exit
 */
export async function withCleanup(work) {
  /** @type {(() => unknown)[]} */
  const stops = []
  const stopAll = () => Promise.all(stops.map(stop => stop()))
  pending.add(stopAll)
  try {
    return await work(stop => stops.push(stop))
  } finally {
    await stopAll()
    pending.delete(stopAll)
  }
}
