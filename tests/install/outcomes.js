// Tells by a throttled task whether the plugin is installed.
import assert from 'node:assert/strict'
import { PACKAGE, ROW } from '../support/home.js'
import { readJson } from './release.js'

const THROTTLES = 3
const QUICK_RETRIES = { id: ROW, config: { initialDelayMs: 10, pacing: false } }

/** The host's own retry is cut to one attempt, so only the plugin can get a task past three refusals. */
async function throttledTask(home, rows) {
  await home.provider.play('m1', { script: [{ status: 429, times: THROTTLES }] })
  const earlier = (await home.provider.requests()).length
  const result = await home.run('Do the task.', { rows })
  return { ...result, requests: (await home.provider.requests()).length - earlier }
}

export async function assertWorks(home, release) {
  assert.equal(readJson(home.profileFolder, 'node_modules', PACKAGE, 'package.json').version, release.version)
  const { code, requests, stderr } = await throttledTask(home, [QUICK_RETRIES])
  assert.deepEqual({ code, requests }, { code: 0, requests: THROTTLES + 1 }, stderr)
}

export async function assertGone(home) {
  // Not judged by node_modules, where pnpm 10 and 11 leave the link to a removed folder behind.
  assert.ok(!JSON.stringify(readJson(home.profileFolder, 'package.json')).includes(PACKAGE))
  const { code, requests, stderr } = await throttledTask(home, [])
  assert.deepEqual({ code, requests }, { code: 1, requests: 2 }, stderr)
}
