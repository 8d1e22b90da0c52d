import assert from 'node:assert/strict'
import { test } from 'node:test'
import { charsOf } from '../../host/size.js'

test('a size counts the prompt, the tools and every message', () => {
  const messages = [{ content: ['ab'] }, { content: ['你好吗'] }]
  assert.equal(charsOf({ messages }), '["ab"]["你好吗"]'.length)
  assert.equal(charsOf({ system: 'Be brief.', tools: [1], messages }), 'Be brief.[1]["ab"]["你好吗"]'.length)
})

test('a frozen message is read once, and any other each time', () => {
  const reads = { frozen: 0, loose: 0 }
  const content = name => [{ toJSON: () => ++reads[name] }]
  const messages = [{ content: Object.freeze(content('frozen')) }, { content: content('loose') }]
  for (let step = 0; step < 3; step++) assert.equal(charsOf({ messages }), 6)
  assert.deepEqual(reads, { frozen: 1, loose: 3 })
})
