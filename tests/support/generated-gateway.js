// From a seed: a workload, and a gateway whose responses are not to be taken at their word.
import { hash } from 'node:crypto'
import { HOUR, MINUTE, SECOND, START } from './virtual.js'

/** Random choices that depend on `keys` alone. */
export function diceFor(...keys) {
  let throws = 0
  const random = () => hash('sha256', [...keys, throws++].join(), 'buffer').readUInt32BE() / 2 ** 32
  const int = (least, most) => least + Math.floor(random() * (most - least + 1))
  return { random, int, pick: (...choices) => choices[int(0, choices.length - 1)] }
}

const refusal = (status, message, headers) => ({ status, message, headers })
const told = (seconds, form = 'header') => ({
  ...(form === 'header'
    ? refusal(429, 'Request was throttled', { 'retry-after': seconds })
    : refusal(429, `Request was throttled. Please try again in ${seconds}s.`)),
  statedMs: seconds * SECOND,
})
export const show = ({ status, message, headers = {} }) =>
  [status, message, ...Object.entries(headers).map(([name, value]) => `[${name}: ${value}]`)].filter(Boolean).join(' ')

const BARE = refusal(429, 'Too Many Requests')
const HICCUPS = [
  BARE,
  refusal(529, 'Overloaded'),
  refusal(503, 'The engine is overloaded'),
  refusal(502, 'Bad Gateway'),
  refusal(503, 'Service Unavailable'),
]
const SPENT = [
  refusal(429, '账户余额不足，请先充值'),
  refusal(503, 'Channel 7: your credit balance is too low'),
  refusal(500, 'Channel 3: invalid API key, sign in again'),
  refusal(401, 'The access token has been revoked'),
  refusal(429, 'This key has used up its daily limit of 200 requests'),
  refusal(429, 'Weekly usage limit reached'),
  told(4 * 3600),
  told(19 * 3600, 'prose'),
]

/**
 * Each gives its description, and any of: `refuse`, `headers` for an answer, `side` and `sleep`.
 *
 * Luck must be the same with and without the plugin. So `luck` and rotation follow `nth`, the number of the caller's
 * earlier requests that got as far as this ingredient, and the ingredients that depend on timing come first.
 */
export const INGREDIENTS = {
  'late waits'({ int, pick }) {
    const [shut, late, form] = [pick(2, 5, 8, 11, 40) * SECOND, int(100, 3000), pick('header', 'prose')]
    const period = shut + int(20, 60) * SECOND
    const offset = int(0, period)
    return {
      about: `shut for ${shut} ms in every ${period}, says so in ${form}, and opens ${late} ms late`,
      refuse() {
        const left = shut - ((Date.now() + offset) % period)
        return left + late > 0 && told(Math.max(0, Math.ceil(left / SECOND)), form)
      },
    }
  },
  'false waits'({ int, pick }, tasks) {
    const reply = told(pick(1, 5, 30, 60, 300, 600, 3600, 6 * 3600), pick('header', 'prose'))
    // Under a tighter cap, stock's survivors would be over twice as fast only because the other tasks had died.
    const [slots, percent] = [Math.ceil(tasks.length / 2), int(5, 30)]
    return pick(
      { about: `beyond ${slots} open requests, ${show(reply)}`, refuse: ({ open }) => open >= slots && reply },
      { about: `${percent}% get ${show(reply)}`, refuse: ({ luck }) => luck.int(1, 100) <= percent && reply },
    )
  },
  'brief outage'({ int, pick }, tasks) {
    const [from, length, reply] = [pick(...tasks).at + int(0, 10 * SECOND), int(SECOND, 14 * SECOND), pick(...HICCUPS)]
    return {
      about: `from ${from} ms, for ${length} ms, ${show(reply)}`,
      refuse: () => Date.now() - START >= from && Date.now() - START < from + length && reply,
    }
  },
  'one conversation'({ int, pick }, tasks) {
    const [{ id }, from, count, reply] = [pick(...tasks), int(0, 2), pick(2, 4, Infinity), pick(BARE, ...SPENT)]
    return {
      about: `after ${from} requests, ${count} of ${id}'s get ${show(reply)}`,
      refuse: ({ caller, nth }) => caller === id && nth >= from && nth < from + count && reply,
    }
  },
  'key pool'({ int, pick }) {
    const [size, order] = [int(3, 8), pick('rotating', 'random')]
    const bad = Array.from({ length: int(1, Math.floor(size / 3)) }, () => pick(...SPENT))
    const keyOf = ({ caller, nth, luck }) =>
      order === 'random' ? luck.int(0, size - 1) : (diceFor(caller).int(0, size - 1) + nth) % size
    return {
      about: `${size} ${order} keys, with ${bad.map(show).join(' and ')}`,
      refuse: request => bad[keyOf(request)],
    }
  },
  'mixed upstreams'({ int, pick }) {
    const [percent, replies] = [int(10, 40), [pick(...HICCUPS), pick(...HICCUPS)]]
    return {
      about: `${percent}% get ${replies.map(show).join(' or ')}`,
      refuse: ({ luck }) => luck.int(1, 100) <= percent && luck.pick(...replies),
    }
  },
  'lying counters'({ int, pick }) {
    const [[unit, cost], reset] = [pick(['requests', 1], ['tokens', 1000]), pick('20s', '1m0s', '45m0s', '11h0m0s')]
    const counter = (limit, left) => ({
      [`x-ratelimit-limit-${unit}`]: limit * cost,
      [`x-ratelimit-remaining-${unit}`]: Math.max(0, left) * cost,
      [`x-ratelimit-reset-${unit}`]: reset,
    })
    let left = int(1, 10)
    return pick(
      { about: `${unit} run out for ${reset} after ${left} answers`, headers: () => counter(50, --left) },
      {
        about: `another upstream's ${unit} on each answer, reset in ${reset}`,
        headers: ({ luck }) => counter(luck.pick(5, 60, 500), luck.int(0, 4)),
      },
    )
  },
  'side calls'({ pick }) {
    const side = { model: pick('main', 'small'), awaited: pick(true, false), prepend: pick(true, false) }
    const [percent, reply] = [pick(0, 30, 100), pick(BARE, told(30), ...SPENT)]
    return {
      about: `${JSON.stringify(side)}, of which ${percent}% get ${show(reply)}`,
      refuse: ({ isSide, luck }) => isSide && luck.int(1, 100) <= percent && reply,
      side,
    }
  },
  sleep({ int, pick }, tasks) {
    const sleep = { at: pick(...tasks).at + int(0, 15 * SECOND), ms: int(HOUR, 14 * HOUR) }
    return { about: `for ${Math.round(sleep.ms / MINUTE)} min, at ${sleep.at} ms`, sleep }
  },
}

function workload({ int, pick }) {
  const spread = pick(SECOND, 5 * SECOND, 30 * SECOND)
  let at = 0
  return Array.from({ length: int(1, 8) }, (_, index) => ({
    id: `t${index}`,
    parent: index > 0 ? pick('t0', undefined) : undefined,
    steps: int(3, 7),
    at: (at += int(1, spread)),
  }))
}

/** A gateway has state, so each run needs its own. */
export function generate(seed) {
  const dice = diceFor(seed)
  const tasks = workload(dice)
  const names = Object.keys(INGREDIENTS)
  const chosen = Array.from({ length: dice.pick(1, 2, 2, 3, 3) }, () => dice.pick(...names))
  const parts = names
    .filter(name => chosen.includes(name))
    .map(name => Object.assign(INGREDIENTS[name](dice, tasks), { name, seen: {} }))

  /** Gives the status, the headers and how many `ms` the response takes. `open` counts the answers under way. */
  function respond({ task, step, isSide, open }) {
    const caller = isSide ? `${task} side` : task
    const headers = {}
    for (const part of parts) {
      const nth = (part.seen[caller] = (part.seen[caller] ?? -1) + 1)
      const request = { caller, isSide, open, nth, luck: diceFor(seed, part.name, caller, nth) }
      const refused = part.refuse?.(request)
      if (refused) return { ...refused, ms: 120 }
      Object.assign(headers, part.headers?.(request))
    }
    return { status: 200, headers, ms: isSide ? 400 : diceFor(seed, task, step).int(SECOND, 6 * SECOND) }
  }

  const about = [
    ...parts.map(part => `${part.name}: ${part.about}`),
    ...tasks.map(({ id, parent, steps, at }) => `${id}: ${parent ? 'a subagent, ' : ''}${steps} steps from ${at} ms`),
  ]
  const { side, sleep } = Object.assign({}, ...parts)
  return { ingredients: chosen, about, tasks, side, sleep, respond }
}
