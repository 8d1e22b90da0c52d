// A failure on its way to the core and back.

/** @import { Failure } from './protocol.js' */

/**
 * Only the fields that the core reads, in the types and sizes that it reads.
 * @param {Failure} failure
 * @param {number} maxText
 * @returns {Failure}
 */
export function forCore({ message, code, status, providerRetryAfterMs }, maxText) {
  return {
    message: String(message ?? '').slice(0, maxText),
    code: String(code ?? '').slice(0, maxText),
    status: Number.isInteger(status) && Number(status) >= 100 && Number(status) < 600 ? status : undefined,
    providerRetryAfterMs: Number.isFinite(providerRetryAfterMs) ? providerRetryAfterMs : undefined,
  }
}
