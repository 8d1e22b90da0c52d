// Lines for a scenario's script.

/** A 429 that states its wait in `retry-after`. */
export const throttle = (seconds, extra) => ({ status: 429, headers: { 'retry-after': String(seconds) }, ...extra })

/** A 429 whose stated wait is too short to slow a test down. */
export const briefThrottle = extra => ({ status: 429, headers: { 'retry-after-ms': '50' }, ...extra })

/** A rejected thinking block, whatever the request holds. */
export const badSignature = extra => ({ status: 400, message: 'Invalid `signature` in `thinking` block', ...extra })

/** Waits that no test sits out. The first is obeyed as it is stated; the second is long, and so is checked. */
export const A_WHILE = 280
export const AN_HOUR = 3600

/** A long wait on a pi-ai route, where it begins only after the quick try that the host's one retry earns the step. */
export const longThrottle = (seconds, extra) => throttle(seconds, { times: 2, ...extra })
