// Our lines in the host's log, and on the terminal of a run that has no web UI.

export const PREFIX = 'model-auto-retry:'

/** @typedef {(level: 'warn' | 'info' | 'debug' | 'news', text: string) => void} Log */

/**
 * A headless host prints nothing of its own log, so warnings and news of waits also go to stderr.
 * @param {import('./dsh.js').Context} ctx
 * @returns {Log}
 */
export function createLog(ctx) {
  const { logger, root } = ctx
  return (level, text) => {
    try {
      logger[level === 'news' ? 'info' : level](`${PREFIX} %s`, text)
      if ((level === 'news' || level === 'warn') && !root.get('webServer')) console.error('%s', `${PREFIX} ${text}`)
    } catch {
      // A broken logger must not cost a turn, and there is nowhere left to report it.
    }
  }
}
