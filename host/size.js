// How long a request is, for routes that limit tokens.

/** @type {WeakMap<object, number>} Each request repeats its conversation, whose parts the host keeps and freezes. */
const lengths = new WeakMap()

/** @param {import('./dsh.js').Request} request */
export function charsOf({ system, tools, messages }) {
  const fixed = (system?.length ?? 0) + (tools ? lengthOf(tools) : 0)
  return messages.reduce((sum, { content }) => sum + lengthOf(content), fixed)
}

/** @param {object} part */
function lengthOf(part) {
  let length = lengths.get(part)
  if (length === undefined) {
    length = JSON.stringify(part).length
    if (Object.isFrozen(part)) lengths.set(part, length)
  }
  return length
}
