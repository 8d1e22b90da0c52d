// Saving the config makes the host unload the plugin and load it again. The core lives on, with all that it holds.
import { Core } from './core.js'

/** @type {WeakMap<object, Core>} The core of an activation that has just ended, by the scope that it ran in. */
const parked = new WeakMap()

/**
 * The core for this activation, or nothing if the config turns the plugin off. Throws if the config is bad.
 * @param {import('./dsh.js').Context} ctx
 * @param {ConstructorParameters<typeof Core>} settings
 */
export function takeCore(ctx, ...settings) {
  const scope = ctx.fiber.parent?.fiber ?? ctx.fiber
  const core = parked.get(scope)?.reconfigure(...settings) ?? new Core(...settings)
  if (!core.setup.enabled) return undefined
  parked.delete(scope)
  ctx.effect(() => () => {
    parked.get(scope)?.close()
    parked.set(scope, core)
    setImmediate(() => parked.get(scope) === core && parked.delete(scope) && core.close())
  })
  return core
}
