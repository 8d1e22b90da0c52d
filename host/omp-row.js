// The `omp-rate-limit-retry` row. It only carries its config to the main row: the host ignores an override whose row
// does not exist, so one written for dsh-omp-retry would otherwise be lost without a word.
import { Core } from './core.js'

/** @import { Context } from './dsh.js' */

export const name = 'omp-rate-limit-retry'

/**
 * @param {Context} ctx
 * @param {unknown} [config]
 */
export function apply(ctx, config) {
  if (config === undefined || config === null) return
  // Bad config fails this row, whichever row starts first.
  new Core(() => {}, null, config).close()
  ctx.effect(() => {
    const stop = ctx.on('rideout/omp-row', () => config)
    ctx.emit('rideout/omp-row-changed')
    return () => {
      stop()
      ctx.emit('rideout/omp-row-changed')
    }
  })
}

/** @param {Context} ctx */
export function ompRowOf(ctx) {
  return ctx.bail('rideout/omp-row')
}

/** @param {import('../index.js').Parts} parts the main row's */
export function restartWithOmpRow({ ctx }) {
  // A row that is itself being disposed refuses to restart, as it should.
  ctx.on('rideout/omp-row-changed', () => void ctx.fiber.restart().catch(() => {}))
}
