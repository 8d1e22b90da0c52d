// `dsh --profile headless "task"`, as a user runs it, with the host's built-in retry cut to one attempt.
import assert from 'node:assert/strict'
import { briefThrottle, throttle } from '../support/cues.js'
import { DEEPSEEK, OPENAI } from '../support/overlay.js'
import { dataOf, followUps, isOurs, turnEnds } from '../support/sessions.js'
import { assertSessionsReopen, check, freshHome, onEachHost } from '../support/stage.js'

const statuses = async home => (await home.provider.requests()).map(({ status }) => status)
const ourLines = stderr => stderr.split('\n').filter(line => line.startsWith('model-auto-retry:'))

onEachHost(
  'A headless task',
  host => {
    /** Runs the task against three 429s, and reopens its session. */
    async function threeThrottles(t, route, config) {
      const home = await freshHome(t, host, 'three-429s')
      if (config) home.configure(config)
      const result = await home.run('Do the task.', { route })
      const [events] = (await assertSessionsReopen(home)).values()
      return { ...result, events, statuses: await statuses(home) }
    }

    for (const route of [DEEPSEEK, OPENAI]) {
      check(`dies of three 429s in mode off, on ${route}`, async t => {
        const run = await threeThrottles(t, route, { mode: 'off' })
        assert.equal(run.code, 1)
        assert.deepEqual(run.statuses, [429, 429])
        assert.deepEqual(dataOf(run.events, 'llm/retry').filter(isOurs), [])
      })

      check(`rides out three 429s in one turn with no config, on ${route}`, async t => {
        const run = await threeThrottles(t, route)
        assert.deepEqual([run.code, run.stdout], [0, 'Done.\n'], run.stderr)
        assert.deepEqual(run.statuses, [429, 429, 429, 200])
        assert.deepEqual(turnEnds(run.events), ['completed'])
        assert.deepEqual(
          dataOf(run.events, 'llm/retry')
            .filter(isOurs)
            .map(({ retry }) => retry),
          [1, 2, 3],
        )
        assert.equal(dataOf(run.events, 'llm/retry-started').length, 3)
      })

      check(`finishes after a follow-up in mode continue, on ${route}`, async t => {
        const run = await threeThrottles(t, route, { mode: 'continue' })
        assert.deepEqual([run.code, run.stdout], [0, 'Done.\n'], run.stderr)
        assert.deepEqual(run.statuses, [429, 429, 429, 200])
        assert.deepEqual(turnEnds(run.events), ['error', 'completed'])
        assert.equal(followUps(run.events).length, 1)
        assert.deepEqual(dataOf(run.events, 'llm/retry').filter(isOurs), [])
      })
    }

    check('announces a wait of over 5 s and the recovery on stderr, and leaves stdout alone', async t => {
      const home = await freshHome(t, host)
      await home.provider.play('m1', { script: [throttle(6), briefThrottle()] })
      const child = home.start(['Do the task.'])
      await child.until(() => ourLines(child.stderr).length > 0)
      assert.deepEqual(await statuses(home), [429], 'the line comes before the wait')

      const { code, stdout, stderr } = await child.exited()
      assert.deepEqual([code, stdout], [0, 'Done.\n'])
      const [waiting, recovered, ...others] = ourLines(stderr)
      assert.match(waiting, /mock-openai\/m1/)
      assert.match(waiting, /rate.limit/i)
      assert.match(waiting, /\d\d:\d\d/)
      assert.match(recovered, /mock-openai\/m1/)
      assert.deepEqual(others, [])
    })

    check('prints nothing about a short wait, and a throttled title request is not retried', async t => {
      const home = await freshHome(t, host)
      const script = [briefThrottle({ times: 2 }), briefThrottle({ to: 'title', forever: true })]
      await home.provider.play('m1', { script })
      const { code, stdout, stderr } = await home.run('Do the task.', { titles: true })
      assert.deepEqual([code, stdout, stderr], [0, 'Done.\n', ''])
      assert.equal((await home.provider.requests()).filter(({ purpose }) => purpose === 'title').length, 1)
    })

    check('gives up on a wait beyond its patience, and says why, until when and what to do', async t => {
      const home = await freshHome(t, host)
      const reset = new Date(Date.now() + 3 * 86_400_000)
      reset.setUTCHours(13, 37, 0, 0)
      const script = [throttle(reset.toUTCString(), { message: 'Weekly usage limit reached.' })]
      await home.provider.play('m1', { script })
      const { code, stdout, stderr } = await home.run('Do the task.', { env: { TZ: 'UTC' } })
      assert.deepEqual([code, stdout.trim()], [1, ''])
      assert.deepEqual(await statuses(home), [429])
      const error = stderr.slice(stderr.indexOf('dsh: '))
      for (const part of [/RATE_LIMIT/, /Weekly usage limit reached/, /13:37/, /patienceMs/]) assert.match(error, part)
    })
  },
  { concurrency: 3 },
)
