// Lines for a scenario's script.

/** A 429 that states its wait in `retry-after`. */
export const throttle = (seconds, extra) => ({ status: 429, headers: { 'retry-after': String(seconds) }, ...extra })

/** A 429 whose stated wait is too short to slow a test down. */
export const briefThrottle = extra => ({ status: 429, headers: { 'retry-after-ms': '50' }, ...extra })

/** A rejected thinking block, whatever the request holds. */
export const badSignature = extra => ({ status: 400, message: 'Invalid `signature` in `thinking` block', ...extra })

/** A wait that no test sits out. */
export const AN_HOUR = 3600
