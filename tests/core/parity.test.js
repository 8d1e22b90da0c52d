import assert from 'node:assert/strict'
import { test } from 'node:test'
import { openCore, transcript } from '../support/core-driver.js'

const ERRORS = [
  '429 Too many requests',
  '429 Rate limit reached on tokens per min (TPM): Limit 30000, Used 29000. Please try again in 1.75s.',
  '429 当前并发数过高，请稍后重试',
  '529 {"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}',
]

for (const [seed, config] of [
  [1, {}],
  [2, {}],
  [3, {}],
  [4, {}],
  [5, { limits: { acme: { tpm: 30_000 } } }],
  [8, { initialDelayMs: 900 }],
]) {
  test(`both backends finish the work and decide alike, with seed ${seed}`, () => {
    const scenario = { seed, config, message: ERRORS[seed % ERRORS.length] }
    const native = transcript(openCore('native'), scenario)
    assert.ok(native.some(({ actions }) => actions.some(({ type }) => type === 'retry')))
    assert.deepEqual(transcript(openCore('wasm'), scenario), native)
  })
}
