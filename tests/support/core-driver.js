// Drives one backend's core directly, in virtual time.
import assert from 'node:assert/strict'
import { loadBackend } from '../../host/backend.js'

export function openCore(name) {
  const before = process.env.DSH_RIDEOUT_BACKEND
  process.env.DSH_RIDEOUT_BACKEND = name
  try {
    return loadBackend().open()
  } finally {
    process.env.DSH_RIDEOUT_BACKEND = before ?? ''
  }
}

/** Runs agents against a sliding window that also rejects at random, and returns every reply of the core. */
export function transcript(core, { seed, config = {}, message, agents = 4, steps = 10, perWindow = 9 }) {
  let state = seed
  const random = () => (state = (state * 48271) % 2147483647) / 2147483647
  const [replies, agenda, asked, accepted] = [[], [], new Map(), []]
  const route = { provider: 'acme', model: 'm' }
  let [now, lastId, wakeAt] = [1.9e12, 0, null]

  const later = (ms, work) => agenda.push({ at: now + Math.ceil(ms), work })
  const ask = (event, then) => {
    asked.set(++lastId, then)
    tell({ ...event, id: lastId })
  }
  function tell(event) {
    const { outcome } = JSON.parse(core.call(JSON.stringify({ type: 'event', now, utcOffsetMinutes: 480, event })))
    assert.equal(outcome.type, 'handled')
    replies.push(outcome)
    wakeAt = outcome.wakeAt
    for (const action of outcome.actions) if (action.type !== 'waiting') later(0, () => asked.get(action.id)?.(action))
  }
  function step(agent, left) {
    ask({ type: 'request', agent, route, purpose: 'step', chars: null, hostRetry: null }, ({ id, failure }) => {
      if (failure) return recover(agent, left, id, failure)
      if (accepted.filter(at => at > now - 45_000).length >= perWindow || random() < 0.1)
        return later(200, () => fail(agent, left, id))
      accepted.push(now)
      later(1000 + 5000 * random(), () => {
        tell({
          type: 'ended',
          id,
          ending: 'called-tools',
          usage: { inputTokens: 3000 - 100 * left, outputTokens: 50 },
          stripped: [],
        })
        if (left > 1) step(agent, left - 1)
      })
    })
  }
  function recover(agent, left, attempt, failure) {
    const at = { turn: 1, step: left }
    ask({ type: 'recover', attempt, agent, route, step: at, failure, othersAsked: true }, () => step(agent, left))
  }
  function fail(agent, left, id) {
    asked.set(id, ({ corrected }) => recover(agent, left, id, corrected))
    const failure = { code: 'PI_AI_ERROR', message }
    tell({
      type: 'failed',
      id,
      failure,
      reasoning: { present: false, removed: false, canTurnOff: false },
      exchange: {},
      outputBegan: false,
      userText: '继续',
    })
  }

  core.call(
    JSON.stringify({ type: 'configure', mainRow: JSON.stringify(config), ompRow: 'null', activation: 'x', seed }),
  )
  for (let i = 0; i < agents; i++) step({ id: `a${i}`, ancestors: [] }, steps)
  while (agenda.length > 0 || wakeAt !== null) {
    agenda.sort((a, b) => a.at - b.at)
    const next =
      agenda[0]?.at <= (wakeAt ?? Infinity) ? agenda.shift() : { at: wakeAt, work: () => tell({ type: 'tick' }) }
    now = next.at
    next.work()
  }
  assert.equal(accepted.length, agents * steps)
  return replies
}
