// Builds the testbed's provider.
import { run } from './run.js'

/** The provider's executable, built if need be. Child processes inherit the answer, and do not ask cargo again. */
export function buildProvider() {
  if (process.env.DSH_RIDEOUT_PROVIDER) return process.env.DSH_RIDEOUT_PROVIDER
  const args = ['build', '--quiet', '--package=testbed', '--bin=provider', '--message-format=json-render-diagnostics']
  const messages = run('cargo', args, { stdio: ['ignore', 'pipe', 'inherit'] })
    .trim()
    .split('\n')
  /** @type {string} */
  const executable = messages.map(line => JSON.parse(line).executable).findLast(Boolean)
  process.env.DSH_RIDEOUT_PROVIDER = executable
  return executable
}
