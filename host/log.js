// Our lines in the host's log, and on the terminal.

export const PREFIX = 'model-auto-retry:'

/** @typedef {(level: 'warn' | 'info' | 'debug' | 'news', text: string) => void} Log */

/**
 * The host prints nothing of its own log, so warnings also go to stderr, as does news of waits where no strip shows it.
 * @param {import('./dsh.js').Context} ctx
 * @returns {Log}
 */
export function createLog(ctx) {
  return (level, text) => {
    try {
      if (level === 'warn' || (level === 'news' && !ctx.get('webServer'))) console.error('%s', `${PREFIX} ${text}`)
      ctx.logger[level === 'news' ? 'info' : level](`${PREFIX} %s`, text)
    } catch {
      // A broken logger must not cost a turn, and there is nowhere left to report it.
    }
  }
}
