// The work whose cost is measured.

export const AGENTS = 8
/** For each agent in a batch. */
export const REQUESTS = 25
export const CHUNKS = 300

const LIMITS = { limits: { acme: { rpm: 1e6, tpm: 1e10 } } }

/** `steps` are those of one turn. Without `http` the model answers from memory, which leaves the loop least to do. */
export const CASES = [
  { name: 'tasks of 25 steps', steps: 25 },
  { name: 'turns of one step', steps: 1 },
  { name: 'tasks over HTTP', steps: 25, http: true },
  { name: 'turns over HTTP', steps: 1, http: true },
  { name: 'tasks under `limits`', steps: 25, config: LIMITS },
  { name: 'turns under `limits`', steps: 1, config: LIMITS },
]

/** Which step a conversation is at, and whether its answer calls a tool. */
export function stepOf(messages, steps) {
  const step = 1 + messages.filter(({ role }) => role === 'assistant').length
  return { step, goesOn: step % steps > 0 }
}
