// The real agent loop of DSH 0.1 in this process, with the host's own validator of retry events.
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { hostModules } from '../../scripts/hosts.js'

const { resolve } = createRequire(join(hostModules(), 'noop.js'))

/** Imports one of the host's packages by its name after `@deepseek-ai/`. */
export const fromHost = name => import(pathToFileURL(resolve(`@deepseek-ai/${name}`)).href)

const { Context } = await fromHost('cordis')
const SERVICES = ['dsh-llm', 'dsh-session', 'dsh-system-prompt', 'dsh-tools', 'dsh-agent']

export async function mount(ctx, name, config) {
  const module = await fromHost(name)
  return ctx.plugin(module.apply ? module : module.default, config)
}

export async function bootLoop({ validate = true } = {}) {
  const ctx = new Context()
  for (const name of [
    ...SERVICES,
    ...(validate ? ['dsh-invariants', 'dsh-llm-retry/invariant'] : []),
    'dsh-llm-retry',
  ]) {
    await mount(ctx, name)
  }
  await mount(ctx, 'dsh-agent-loop', { agents: [] })
  return ctx
}
