// Makes one of the things that the plugin calls throw, when the plugin calls it and nobody else.
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { nativeFile, PREBUILDS } from '../../../host/backend.js'

export const name = 'test-saboteur'
export const inject = ['agents', 'llm', 'goals']

const PLUGIN_FOLDER = new URL('../../../host/', import.meta.url).href

/** Cordis calls a service through proxies, whose frames stand between it and its caller. */
function pluginIsCalling() {
  const frames = new Error().stack.split('\n').slice(1)
  const caller = frames.find(frame => !frame.includes(import.meta.url) && !/[\\/]cordis[\\/]/.test(frame))
  return caller?.includes(PLUGIN_FOLDER)
}

export function apply(ctx) {
  // Node caches the addon, so this is the class that the plugin uses.
  const { Core } = createRequire(import.meta.url)(join(PREBUILDS, nativeFile()))
  const prototypes = {
    core: () => Core.prototype,
    agents: () => Object.getPrototypeOf(ctx.agents),
    llm: () => Object.getPrototypeOf(ctx.llm),
    goals: () => Object.getPrototypeOf(ctx.goals),
    agent: () => Object.getPrototypeOf(ctx.agents.list()[0]),
    session: () => Object.getPrototypeOf(ctx.agents.list()[0].session),
  }

  // A seam is `owner.method`, and then perhaps a text that the first argument must hold.
  ctx.on('test/sabotage', seam => {
    const [, owner, method, only] = /^(\w+)\.(\w+) ?(.*)$/.exec(seam)
    const prototype = prototypes[owner]()
    const original = prototype[method]
    let faults = 0
    prototype[method] = function (...args) {
      if ((only && !args[0].includes(only)) || !pluginIsCalling()) return original.apply(this, args)
      faults++
      throw new Error(`injected at ${seam}`)
    }
    ctx.once('test/mend', () => {
      prototype[method] = original
      return faults
    })
  })
}
