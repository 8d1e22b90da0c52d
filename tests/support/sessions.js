// Reads a session's events.
import assert from 'node:assert/strict'

export const dataOf = (events, type) => events.filter(event => event.type === type).map(({ data }) => data)

/** How each turn ended: `completed`, `error`, `aborted` and so on. */
export const turnEnds = events => dataOf(events, 'turn/end').map(({ reason }) => reason.kind)

/** The host's built-in retry spells its policy key as a JSON array. */
export const isOurs = retry => !retry.policyKey.startsWith('[')

/** The messages that the plugin put into the conversation as notices. */
export const followUps = events =>
  dataOf(events, 'user/message').filter(({ source }) => /rideout|model-auto-retry/.test(source.plugin ?? source.kind))

export const textOf = message => message.content.map(block => block.text ?? '').join('')

/** DSH 0.1 opens a session with a broken chain, but 0.2 then refuses to take it over. So both get 0.2's rules. */
export function assertValidRetryChains(events) {
  const chainOf = ({ turn, step, provider, policyKey }) => [turn, step, provider, policyKey].join()
  const chains = Map.groupBy(dataOf(events, 'llm/retry'), chainOf)
  for (const chain of chains.values()) {
    const expected = chain.map((_, index) => [chain[0].retryId, index + 1])
    assert.deepEqual(
      chain.map(({ retryId, retry }) => [retryId, retry]),
      expected,
    )
  }
  assert.equal(new Set([...chains.values()].map(([first]) => first.retryId)).size, chains.size, 'chains share an id')
}
