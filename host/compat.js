// Everything that differs between versions of DSH, told apart by what the host offers and never by its version number.

/** @import { Agent, Context, Message, Peer, RpcHandler, Services, Session } from './dsh.js' */
/** @import { Route } from './protocol.js' */

const PLUGIN = 'dsh-rideout'
/** A later format may have other rules, and one bad event makes a session unloadable. */
const NEWEST_KNOWN_FORMAT = 4
/** From this session format on, the host wants the plugin's name inside `kind`, and refuses the older shape. */
const NAMED_KIND_FORMAT = 4

/** The methods that each feature calls. */
const NEEDS = {
  'waiting out rate limits': ['ctx.agents.get'],
  'showing retries in the chat': ['agent.session.append', 'agent.session.requestHeader'],
  'following up a failed turn': ['agent.runMaintenance', 'agent.followup', 'agent.inbox.remove'],
  'changing model during a wait': ['agent.cancel'],
  'repairing reasoning and retrying compactions': ['ctx.llm.stream'],
  'turning thinking off for a repair': ['ctx.llm.resolveModelInfo'],
}

export class Host {
  #ctx
  #log
  /** @type {Set<string>} */
  #said = new Set()

  /**
   * @param {Context} ctx
   * @param {import('./log.js').Log} log
   */
  constructor(ctx, log) {
    this.#ctx = ctx
    this.#log = log
  }

  /**
   * Whether the host has all that a feature calls. If not, says once that the feature is off.
   * @param {keyof typeof NEEDS} feature
   * @param {Agent} [agent]
   */
  offers(feature, agent) {
    /** @type {any} */
    const scope = { ctx: this.#ctx, agent }
    const memberAt = (/** @type {string} */ path) => path.split('.').reduce((owner, key) => owner?.[key], scope)
    const missing = NEEDS[feature].find(path => typeof memberAt(path) !== 'function')
    if (missing) this.#turnOff(feature, `this DSH has no ${missing}`)
    return !missing
  }

  /**
   * Sets a feature up. If the host refuses, says that the feature is off and spares the others.
   * @template T
   * @param {string} feature
   * @param {() => T} setUp
   */
  start(feature, setUp) {
    try {
      return setUp()
    } catch (error) {
      this.#turnOff(feature, `this DSH refused it (${String(error).split('\n')[0]})`)
    }
  }

  /** @param {Session} session */
  mayWriteTo({ header: { version } }) {
    if (version <= NEWEST_KNOWN_FORMAT) return true
    const reason = `their format, ${version}, is later than this plugin knows. Waiting still works`
    this.#turnOff('writing retries and follow-ups to sessions', reason)
    return false
  }

  /** @param {Session} session */
  async eventsOf(session) {
    const events = await (session.readEvents?.() ?? session.snapshotEvents?.() ?? session.events)
    if (!events) this.#turnOff('remembering repairs across restarts', 'this DSH has no session.readEvents')
    return events ?? []
  }

  /**
   * A session that the user forked has a parent session too, but it is a root.
   * @param {Agent} agent
   */
  parentOf({ id, session }) {
    const { origin, parentSession } = session.header
    if (origin === 'subagent') return parentSession ?? ''
    const { agents } = this.#ctx
    return agents.isOwnedBy && agents.list?.().find(owner => agents.isOwnedBy?.(id, owner))?.id
  }

  /**
   * For a subagent that runs on while its parent is unloaded, as later hosts let it.
   * @param {Agent} agent
   */
  rootOf(agent) {
    try {
      return this.#ctx.get('subagents')?.rootOf?.(agent).id
    } catch {
      return undefined // the root is not loaded either
    }
  }

  /**
   * The policy of the built-in retry, if the host tells. It throws for a provider that it does not know.
   * @param {string} provider
   */
  retryPolicyOf(provider) {
    try {
      return this.#ctx.llm.providerRetryPolicy?.(provider) ?? null
    } catch {
      return null
    }
  }

  /** The 0.1 line logs no pick of a model, so it has to be asked. Later ones log it, and give nothing here. */
  selections() {
    const api = this.#ctx.get('apiProxy')
    if (!api) return undefined
    return {
      /** @type {(sessionId: string) => Promise<Route | undefined>} */
      of: async sessionId =>
        (await api.sessions.models({ rpcId: 'rideout', payload: { sessionId } })).result.value?.current,
      /** @param {() => void} listener */
      onPick: listener => this.#ctx.on('settings/updated', area => area === 'agent-default-model' && listener()),
    }
  }

  /**
   * @param {string} feature
   * @param {string} reason
   */
  #turnOff(feature, reason) {
    if (!this.#said.has(feature)) this.#log('warn', `${feature} is off: ${reason}. Look for an update of ${PLUGIN}.`)
    this.#said.add(feature)
  }
}

/**
 * From 0.2 on the connection looks for the web server on its caller's context, where injecting it is not enough.
 * @param {Context & Pick<Services, 'connection' | 'webServer'>} ctx
 * @param {string} channel
 * @param {RpcHandler} handler
 */
export function openChannel(ctx, channel, handler) {
  const { rpc } = ctx.extend({ webServer: ctx.webServer }).connection
  ctx.effect(() => rpc.handle(channel, handler, { authority: 'trusted-host' }))
}

/**
 * Later hosts ignore `authority` and let in any peer that has signed in. Earlier ones have no other than the owner.
 * @param {Peer | undefined} peer
 */
export function isOwner(peer) {
  return !peer?.principal || peer.principal.kind === 'owner'
}

/**
 * Later hosts have a Continue button, whose message is empty and of a kind of its own.
 * @param {Message} message
 */
export function hasPersonAsSource({ source }) {
  return source?.kind === 'user' || source?.kind === 'retry'
}

/** @param {Session} session */
export function pluginSource({ header }) {
  return header.version >= NAMED_KIND_FORMAT ? { kind: `plugin:${PLUGIN}` } : { kind: 'plugin', plugin: PLUGIN }
}
