// The status strip above the composer. DSH loads one classic script for each plugin; host/web.js is the other end.

/** @import { Context, DockProps, Endpoint, React, Shown, Translate } from './page.js' */

globalThis.__ModuleLoader__.load({
  id: 'dsh-rideout',
  factory(require) {
    const NAME = 'dsh-rideout'
    const SLOT = 'conversation.input.dock'
    /** Below the goal (10) and above the message queue (20), which is drawn as part of the composer. */
    const SLOT_ORDER = 15

    const SECOND = 1000
    const MINUTE = 60 * SECOND
    const HOUR = 60 * MINUTE
    /** An idle conversation is asked too, since its subagents may be at work. Failed polls back off to `slowest`. */
    const POLL_MS = { busy: SECOND, idle: 4 * SECOND, slowest: 30 * SECOND }
    const TIMEOUT_MS = 10 * SECOND
    /** A shorter wait would be over before anyone had read about it. */
    const SHORTEST_SHOWN_MS = 2 * SECOND
    /** The strip outlasts a wait by this much, in case the try fails and another wait begins. */
    const LINGER_MS = 2.5 * SECOND

    /** English, then Chinese. */
    const TEXTS = {
      language: ['en', 'zh-CN'],
      title: ['Waiting for the model', '正在等待模型'],
      'rate-limit': ['Rate limit reached', '已触发限流'],
      'usage-window': ['Usage limit reached', '本时段用量已达上限'],
      overloaded: ['Provider overloaded', '服务商繁忙'],
      'no-network': ['Cannot reach the provider: no network', '无法连接服务商：没有网络'],
      'name-not-found': ['Cannot reach the provider: name not found', '无法连接服务商：域名解析失败'],
      'connection-refused': ['Cannot reach the provider: connection refused', '无法连接服务商：连接被拒绝'],
      'connection-lost': ['Cannot reach the provider: connection lost', '无法连接服务商：连接中断'],
      'timed-out': ['Cannot reach the provider: timed out', '无法连接服务商：超时'],
      'not-the-api': ['Cannot reach the provider: something else answers', '无法连接服务商：应答的不是 API'],
      'server-error': ['Server error {status}', '服务器错误 {status}'],
      'broken-answer': ['The answer was cut or empty', '回答中断或为空'],
      stalled: ['The answer stalled', '回答停滞'],
      'thinking-binding': ['Earlier reasoning was rejected', '先前的思考内容被拒绝'],
      terminal: ['Request refused', '请求被拒绝'],
      pacing: ['Staying under the rate limit', '正在放缓请求以避免限流'],
      retry: ['Next try at {time}', '将于 {time} 重试'],
      hold: ['Sending at {time}', '将于 {time} 发送'],
      'follow-up': ['Continuing at {time}', '将于 {time} 继续'],
      resets: ['Limit resets at {time}', '限额将于 {time} 重置'],
      hours: ['in {h}h {m}m {s}s', '还剩 {h} 小时 {m} 分 {s} 秒'],
      minutes: ['in {m}m {s}s', '还剩 {m} 分 {s} 秒'],
      seconds: ['in {s}s', '还剩 {s} 秒'],
      trying: ['Trying now…', '正在尝试…'],
      agent: ['1 agent waiting', '1 个智能体在等待'],
      subagent: ['1 subagent waiting', '1 个子智能体在等待'],
      agents: ['{count} agents waiting', '{count} 个智能体在等待'],
      message: ['Details', '详情'],
      'try-now': ['Retry now', '立即重试'],
      stop: ['Stop', '停止'],
      failed: ['That did not go through. Try again.', '操作未成功，请再试一次。'],
    }

    // The card follows the host's goal bar, which is flat in DSH 0.1 and raised in 0.2. Only 0.2 has radius variables.
    const CSS = `
    .rideout { box-sizing: border-box; flex: none; display: flex; flex-wrap: wrap; align-items: center; gap: 4px 10px;
      width: calc(100% - 2 * var(--dsh-composer-side-clearance) - 4 * var(--dsh-composer-dock-inset));
      max-width: calc(var(--dsh-composer-card-max-width) - 4 * var(--dsh-composer-dock-inset));
      margin: 0 auto; padding: 6px 12px; border: 1px solid var(--dsw-alias-border-l1); border-radius: 12px;
      background: var(--dsw-specific-tip); color: var(--dsw-alias-label-secondary); font-size: 12px; line-height: 20px }
    .rideout-raised { border-color: transparent; background: var(--dsw-specific-menu);
      backdrop-filter: var(--dsw-menu-backdrop-filter); box-shadow: var(--dsw-elevation-panel);
      --dsw-elevation-stroke-color: var(--dsw-alias-border-l2) }
    .rideout svg { flex: none; width: 14px; height: 14px; fill: none; stroke: currentColor; stroke-width: 1.2;
      stroke-linecap: round; stroke-linejoin: round }
    .rideout-summary { flex: 1 1 320px; min-width: 0; display: flex; gap: 10px }
    .rideout-summary > svg { margin-top: 4px; color: var(--dsw-alias-label-tertiary) }
    .rideout-summary > div { min-width: 0 }
    .rideout-line { display: flex; flex-wrap: wrap; align-items: baseline; gap: 0 12px; overflow-wrap: anywhere;
      font-variant-numeric: tabular-nums }
    .rideout-cause { color: var(--dsw-alias-label-primary); font-size: 13px; line-height: 22px; font-weight: 500 }
    .rideout-actions { display: flex; flex-wrap: wrap; justify-content: end; gap: 6px; margin-left: auto }
    .rideout button { display: inline-flex; align-items: center; gap: 2px; height: 28px; padding: 0 10px; font: inherit;
      border: 1px solid var(--dsw-alias-border-l2); border-radius: var(--dsw-radius-sm, 14px);
      background: none; color: var(--dsw-alias-label-primary); cursor: pointer }
    .rideout button:hover { background: var(--dsw-alias-interactive-bg-hover) }
    .rideout button[aria-disabled=true] { opacity: 0.4; background: none; cursor: default }
    .rideout button[aria-expanded] { padding: 0 4px 0 8px; border-color: transparent; color: inherit }
    .rideout button[aria-expanded=true] svg { rotate: 180deg }
    .rideout :focus-visible { outline: 2px solid var(--dsw-alias-label-tertiary); outline-offset: -2px }
    .rideout-message { flex: 1 1 100%; min-width: 0; max-height: 108px; margin: 2px 0 4px; padding: 6px 10px;
      overflow-y: auto; border-radius: 8px; background: var(--dsw-alias-bg-base); white-space: pre-wrap;
      overflow-wrap: anywhere; line-height: 18px }
    .rideout-failed { flex: 1 1 100%; color: var(--dsw-alias-state-error-primary) }
    .rideout-spoken { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%) }`
    const CLOCK_ICON = 'M7 1.2a5.8 5.8 0 1 0 0 11.6a5.8 5.8 0 0 0 0-11.6M7 4v3.2l2 1.3'
    const CHEVRON_ICON = 'M4 5.5l3 3 3-3'

    /** Follows the waits of one conversation. */
    class Watch {
      /** @type {Shown | undefined} */
      #shown
      /** How far the host's clock is ahead of the browser's. */
      #skew = 0
      #running = true
      #failures = 0
      #calls = 0
      #closed = false
      /** @type {ReturnType<typeof setTimeout> | undefined} */
      #timer

      /**
       * @param {Context['connection']} connection
       * @param {string} sessionId
       * @param {(shown: Shown | undefined) => void} onChange
       */
      constructor(connection, sessionId, onChange) {
        this.connection = connection
        this.sessionId = sessionId
        this.onChange = onChange
      }

      /**
       * Polls at once and from then on. Returns how to stop.
       * @param {boolean} running whether the conversation is in a turn
       */
      start(running) {
        this.#running = running
        this.#closed = false
        document.addEventListener('visibilitychange', this.#poll)
        this.#poll()
        return () => {
          this.#closed = true
          clearTimeout(this.#timer)
          document.removeEventListener('visibilitychange', this.#poll)
        }
      }

      /**
       * Every endpoint answers with the status. Resolves to whether this one did.
       * @param {Endpoint} endpoint
       */
      async call(endpoint) {
        clearTimeout(this.#timer)
        const call = ++this.#calls
        const reply = await this.#ask(endpoint).catch(() => undefined)
        if (call === this.#calls && !this.#closed) {
          this.#failures = reply ? 0 : this.#failures + 1
          this.#shown = reply && endpoint === 'stop' ? undefined : this.#next(reply?.wait)
          this.onChange(this.#shown)
          const pause = this.#running || this.#shown ? POLL_MS.busy : POLL_MS.idle
          this.#timer = setTimeout(this.#poll, Math.min(pause * 2 ** this.#failures, POLL_MS.slowest))
        }
        return Boolean(reply)
      }

      #poll = () => void (document.hidden || this.call('status'))

      /** @param {Endpoint} endpoint */
      async #ask(endpoint) {
        const { connection, sessionId } = this
        const sent = Date.now()
        const result = await connection.rpc.call(`/${NAME}`, endpoint, { sessionId }, AbortSignal.timeout(TIMEOUT_MS))
        if (!result.ok || !Number.isFinite(result.value.now)) return
        const { now, agents, shown } = result.value
        // The host read its clock during the call. Moving the skew no more than that demands keeps the times steady.
        const skew = (this.#skew = Math.min(Math.max(this.#skew, now - Date.now()), now - sent))
        if (!shown) return { wait: null }
        const [since, nextTry] = [shown.since - skew, shown.nextTry - skew]
        // The reset is news only if the next try is a check well before it.
        const resets = shown.resets && shown.resets > shown.nextTry + MINUTE ? shown.resets - skew : null
        const wait = { ...shown, since, nextTry, resets, waiting: agents.length }
        // The host drops for good a component that throws, so what could not be drawn counts as a failed call.
        const texts = [wait.route.provider, wait.route.model, wait.kind, causeOf(wait), wait.message ?? '']
        if (texts.every(text => typeof text === 'string') && new Date(wait.nextTry).getTime()) return { wait }
      }

      /** @param {Shown | null | undefined} wait */
      #next(wait) {
        const old = this.#shown
        if (wait) return old || wait.nextTry - wait.since >= SHORTEST_SHOWN_MS ? wait : undefined
        if (!old || (old.agent === this.sessionId && !this.#running)) return undefined
        const { overAt = Date.now() } = old
        return Date.now() - overAt < LINGER_MS ? { ...old, overAt } : undefined
      }
    }

    /** @param {Shown} wait */
    function causeOf({ symptom, cause }) {
      return symptom?.kind ?? cause ?? 'pacing'
    }

    /**
     * @param {Translate} t
     * @param {Shown} wait
     */
    function causeText(t, wait) {
      const status = wait.symptom?.kind === 'server-error' ? wait.symptom.status : null
      return t(causeOf(wait), { status: status ?? '' }).trim()
    }

    /**
     * In the browser's zone, and in its regional style if it has one for the UI's language.
     * @param {Translate} t
     * @param {Shown} wait
     * @param {string} [text] the one to put the time in
     */
    function timeText(t, wait, text = wait.kind, at = wait.nextTry) {
      const language = t('language')
      const locale = navigator.languages.find(tag => tag.startsWith(language)) ?? language
      const date = new Date(at)
      const time = date.toLocaleString(locale, {
        ...(date.toDateString() !== new Date().toDateString() && { month: 'short', day: 'numeric' }),
        hour: 'numeric',
        minute: '2-digit',
        ...(at - wait.since < HOUR && { second: '2-digit' }),
      })
      return t(text, { time })
    }

    /**
     * @param {Translate} t
     * @param {number} ms
     */
    function countdownText(t, ms) {
      const total = Math.ceil(ms / SECOND)
      const [h, m, s] = [Math.floor(total / 3600), Math.floor(total / 60) % 60, total % 60]
      return t(h ? 'hours' : m ? 'minutes' : 'seconds', { h, m, s })
    }

    /**
     * @param {React} react
     * @param {Context['connection']} connection
     */
    function createDock(react, connection) {
      const { createElement: h, useEffect, useLayoutEffect, useMemo, useRef, useState } = react
      /** @param {string} d */
      const icon = d => h('svg', { viewBox: '0 0 14 14', 'aria-hidden': true }, h('path', { d }))

      /** @param {{ t: Translate, wait: Shown }} props */
      function Countdown({ t, wait }) {
        const [ticks, setTicks] = useState(0)
        const left = wait.overAt ? 0 : wait.nextTry - Date.now()
        useEffect(() => {
          if (left <= 0) return
          const timer = setTimeout(() => setTicks(ticks + 1), left % SECOND || SECOND)
          return () => clearTimeout(timer)
        }, [ticks, left])
        if (left <= 0) return h('span', {}, t('trying'))
        return h(
          react.Fragment,
          {},
          h('time', { dateTime: new Date(wait.nextTry).toISOString() }, timeText(t, wait)),
          h('span', { role: 'timer' }, countdownText(t, left)),
          wait.resets && h('span', {}, timeText(t, wait, 'resets', wait.resets)),
        )
      }

      /** @param {{ t: Translate, wait: Shown, watch: Watch }} props */
      function Strip({ t, wait, watch }) {
        const [open, setOpen] = useState(false)
        const [failed, setFailed] = useState(false)
        const raised = useMemo(() => getComputedStyle(document.body).getPropertyValue('--dsw-elevation-panel'), [])
        const card = useRef(/** @type {HTMLElement | null} */ (null))
        // Without this, the strip would take the keyboard's place on the page away with it.
        useLayoutEffect(() => {
          const element = card.current
          return () => {
            if (!element?.contains(document.activeElement)) return
            const editor = element.closest('[data-composer-seat]')?.querySelector('textarea, [contenteditable=true]')
            if (editor instanceof HTMLElement) queueMicrotask(() => editor.focus())
          }
        }, [])

        /** @type {(endpoint: Endpoint, idle?: boolean) => unknown} A `disabled` button would drop the focus. */
        const action = (endpoint, idle = false) =>
          h(
            'button',
            {
              type: 'button',
              'aria-disabled': idle,
              onClick: async () => idle || setFailed(!(await watch.call(endpoint))),
            },
            t(endpoint),
          )
        const who = wait.waiting > 1 ? 'agents' : wait.agent === watch.sessionId ? 'agent' : 'subagent'
        const className = raised ? 'rideout rideout-raised' : 'rideout'

        return h(
          'section',
          { ref: card, className, 'aria-label': t('title') },
          h(
            'div',
            { className: 'rideout-summary' },
            icon(CLOCK_ICON),
            h(
              'div',
              {},
              h(
                'div',
                { className: 'rideout-line' },
                h('span', { className: 'rideout-cause' }, causeText(t, wait)),
                h('span', { title: `${wait.route.provider}/${wait.route.model}` }, wait.route.model),
              ),
              h(
                'div',
                { className: 'rideout-line' },
                h(Countdown, { t, wait }),
                !wait.overAt && h('span', {}, t(who, { count: wait.waiting })),
              ),
            ),
          ),
          h(
            'div',
            { className: 'rideout-actions' },
            wait.message &&
              h(
                'button',
                { type: 'button', 'aria-expanded': open, onClick: () => setOpen(!open) },
                t('message'),
                icon(CHEVRON_ICON),
              ),
            action('try-now', Boolean(wait.overAt)),
            action('stop'),
          ),
          open && wait.message && h('blockquote', { className: 'rideout-message', tabIndex: 0 }, wait.message),
          failed && h('div', { className: 'rideout-failed', role: 'alert' }, t('failed')),
        )
      }

      /** @param {DockProps} props */
      function Dock({ sessionId, session, t }) {
        const [wait, setWait] = useState(/** @type {Shown | undefined} */ (undefined))
        const watch = useMemo(() => new Watch(connection, sessionId, setWait), [sessionId])
        const running = session?.running ?? true
        useEffect(() => watch.start(running), [watch, running])
        // A screen reader hears of a new cause or model, and not of each tick or retry.
        const cause = wait && `${causeText(t, wait)}: ${wait.route.model}`
        const spoken = useMemo(() => wait && `${cause}. ${timeText(t, wait)}`, [cause])
        return h(
          react.Fragment,
          {},
          h('div', { className: 'rideout-spoken', role: 'status' }, spoken),
          wait && h(Strip, { t, wait, watch }),
        )
      }

      return (/** @type {DockProps} */ props) => h(Dock, { ...props, key: props.sessionId })
    }

    /** @param {Context} ctx */
    function mount(ctx) {
      const dock = createDock(require('react'), ctx.connection)
      /** @param {number} column */
      const texts = column => Object.fromEntries(Object.entries(TEXTS).map(([key, pair]) => [key, pair[column]]))
      ctx.effect(() => ctx.locale.register(NAME, { en: texts(0), zh: texts(1) }))
      ctx.effect(() => {
        const style = document.head.appendChild(Object.assign(document.createElement('style'), { textContent: CSS }))
        return () => style.remove()
      })
      const entry = { name: SLOT, id: NAME, order: SLOT_ORDER, locale: NAME }
      ctx.slots.inject(SLOT, () => guard(() => ctx.slots.register(entry, dock)))
    }

    /**
     * The host replaces the whole page with an error if a plugin throws while loading.
     * @param {() => unknown} work
     */
    function guard(work) {
      try {
        return work()
      } catch (error) {
        console.warn(`${NAME}: the status strip is off`, error)
      }
    }

    // A service that is missing from a top-level `inject` would also cost the page.
    const services = ['slots', 'connection', 'locale']
    return { apply: ctx => void guard(() => ctx.inject(services, inner => void guard(() => mount(inner)))) }
  },
})
