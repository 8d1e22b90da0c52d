// Shows a plugin the removals and renames that later versions of DSH are documented to have, while it runs in the agent
// loop of DSH 0.1. Their loader, web page, adapters and checks of stored sessions are not emulated.

const notInjected = name => {
  throw new Error(`cannot get property "${name}" without inject`)
}
/** What each view stands for. */
const targets = new WeakMap()

/** `target` with the members of `changes` in place of its own. Its methods get the real objects back. */
function view(target, changes) {
  const unwrap = arg => targets.get(arg) ?? arg
  const apply = (method, _self, args) => method.apply(target, args.map(unwrap))
  const proxy = new Proxy(target, {
    get(_target, key) {
      if (Object.hasOwn(changes, key)) return changes[key]
      return typeof target[key] === 'function' ? new Proxy(target[key], { apply }) : target[key]
    },
  })
  targets.set(proxy, target)
  return proxy
}

/** Plugins compare agents and sessions by identity, so each has one view. */
function once(make) {
  const made = new WeakMap()
  return target => target && (made.get(target) ?? made.set(target, make(target)).get(target))
}

/**
 * The plugin as it runs on a later host, or unchanged if neither the options nor the environment name one.
 * `line` is `0.2.2` or `0.3`, and `format` that of its sessions. `changes` replaces members of `ctx`, `agents`, `llm`,
 * `agent` or `session`, for hosts that nobody has described yet.
 */
export function onLaterHost(plugin, { line = process.env.DSH_RIDEOUT_LATER_HOST, format = 4, changes = {} } = {}) {
  if (!line) return plugin
  const parents = new Map()

  const sessionView = once(session => {
    const read = () => session.events.slice()
    const history = line === '0.3' ? { readEvents: async () => read() } : { snapshotEvents: read }
    const header = { ...session.header, version: format }
    return view(session, { header, events: undefined, ...history, ...changes.session })
  })
  const agentView = once(agent => view(agent, { session: sessionView(agent.session), ...changes.agent }))

  function argumentView(arg) {
    if (arg?.deriveMessages) return sessionView(arg)
    if (typeof arg !== 'function') return arg?.agent ? { ...arg, agent: agentView(arg.agent) } : arg
    let calls = 0
    return () => {
      if (calls++ > 0) throw new Error('next() called multiple times')
      return arg()
    }
  }

  function contextView(ctx) {
    const registry = ctx.get('agents')
    const get = id => agentView(registry.get(id))
    function rootOf({ id }) {
      if (parents.has(id)) return rootOf({ id: parents.get(id) })
      if (!get(id)) throw new Error('the agent has no live root')
      return get(id)
    }
    const list = () => registry.list().map(agentView)
    const agents = view(registry, { isOwnedBy: undefined, roots: undefined, get, list, ...changes.agents })
    const services = { agents, apiProxy: undefined, subagents: { rootOf } }
    return view(ctx, {
      agents,
      get llm() {
        return view(ctx.llm, { ...changes.llm })
      },
      get root() {
        return line === '0.3' ? notInjected('root') : contextView(ctx.root)
      },
      get connection() {
        const canOpenChannel = line === '0.3' || Object.hasOwn(ctx, 'webServer')
        return canOpenChannel ? ctx.connection : { rpc: { handle: () => notInjected('webServer') } }
      },
      get: name => (name in services ? services[name] : ctx.get(name) && view(ctx.get(name), {})),
      extend: members => contextView(ctx.extend(members)),
      inject: (names, start) => ctx.inject(names, inner => start(contextView(inner))),
      on: (name, listener, options) => ctx.on(name, (...args) => listener(...args.map(argumentView)), options),
      ...changes.ctx,
    })
  }

  function apply(ctx, config) {
    const noteParent = ({ id, session: { header } }) => {
      if (header.origin === 'subagent') parents.set(id, header.parentSession)
    }
    ctx.get('agents').list().forEach(noteParent)
    ctx.on('agent/created', ({ agent }) => noteParent(agent))
    return plugin.apply(contextView(ctx), config)
  }
  return { ...plugin, apply }
}
