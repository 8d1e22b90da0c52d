// Config as it reaches the plugin: saved in the profile's patch file, and parsed by the host.
import assert from 'node:assert/strict'
import { AN_HOUR, badSignature, briefThrottle, throttle } from '../support/cues.js'
import { OMP_ROW, ROW } from '../support/home.js'
import { ANTHROPIC, DEEPSEEK, OPENAI } from '../support/overlay.js'
import { followUps, isOurs, textOf } from '../support/sessions.js'
import { check, freshHome, onEachHost, onSharedStage, ownStage, Stage } from '../support/stage.js'

/** Boots a host whose patch file holds exactly `text`. */
async function stageWith(t, host, text) {
  const stage = new Stage(await freshHome(t, host))
  stage.home.savePatch(text)
  await stage.boot()
  return stage
}

const row = (id, ...lines) => [`- id: ${id}`, '  config:', ...lines.map(line => `    ${line}`), ''].join('\n')

onEachHost(
  "A predecessor's override block",
  host => {
    check('of dsh-omp-retry sets the cap, the floor and the thinking budget, and nothing follows up', async t => {
      const stage = await stageWith(
        t,
        host,
        row(
          OMP_ROW,
          'maxRetries: 2',
          'floorMs: 400',
          'maxDelayMs: 300000',
          'thinkingBlock:',
          '  maxRetries: 1',
          '  initialDelayMs: 10',
          '  maxDelayMs: 8000',
          '  jitterRatio: 0.25',
        ),
      )

      const throttled = await stage.agent({ script: [briefThrottle({ forever: true })] })
      assert.deepEqual(await throttled.task(), ['error'])
      const [first, second, third, ...more] = (await throttled.requests()).map(({ at }) => at)
      assert.ok(second - first >= 400 && third - second >= 400, `requests at ${[first, second, third]}`)
      assert.deepEqual(more, [])

      const rejected = await stage.agent({ script: [badSignature({ forever: true })] }, ANTHROPIC)
      assert.deepEqual(await rejected.task(), ['error'])
      assert.deepEqual(await rejected.statuses(), [400, 400])
    })

    check('of dsh-model-auto-retry sets the order, the backoff and the follow-ups', async t => {
      const stage = await stageWith(
        t,
        host,
        row(
          ROW,
          'mode: hybrid',
          'order: last',
          'rateLimitCodes: [RATE_LIMIT]',
          'rateLimitStatuses: [429]',
          "messagePattern: '^\\s*429\\b'",
          'excludeCodes: [QUOTA, AUTH]',
          'maxInLoopRetries: 2',
          'initialDelayMs: 100',
          'maxDelayMs: 300000',
          'jitterRatio: 0',
          'respectRetryAfter: true',
          'continueText: 请继续',
          'maxContinues: 1',
          'resetWindowMs: 1800000',
          'includeSubagents: true',
        ),
      )

      const agent = await stage.agent({ script: [{ status: 429, forever: true }] })
      assert.deepEqual(await agent.task(), ['error', 'error'])
      const firstTurn = agent.events('llm/retry').filter(({ turn }) => turn === 1)
      assert.deepEqual(firstTurn.map(isOurs), [false, true, true])
      // A backoff runs from the refusal, and a row gives what is left of it.
      const [, second, third, fourth] = (await agent.requests()).map(({ at }) => at)
      assert.ok(third - second >= 100 && fourth - third >= 200, `requests at ${[second, third, fourth]}`)
      assert.ok(firstTurn[1].delayMs <= 100 && firstTurn[2].delayMs <= 200, JSON.stringify(firstTurn))
      assert.deepEqual(followUps(agent.log).map(textOf), ['请继续'])
    })

    check('of dsh-omp-retry takes effect when it is saved in a running host', async t => {
      const stage = await stageWith(t, host, '[]')
      await stage.edit(row(OMP_ROW, 'maxRetries: 1'), 'active')
      const agent = await stage.agent({ script: [briefThrottle({ forever: true })] })
      assert.deepEqual(await agent.task(), ['error'])
      assert.deepEqual(await agent.statuses(), [429, 429])
    })

    check('that disables the second row leaves the plugin working', async t => {
      const stage = await stageWith(t, host, `- id: ${OMP_ROW}\n  disabled: true\n`)
      const agent = await stage.agent({ script: [briefThrottle({ times: 3 })] })
      assert.deepEqual(await agent.task(), ['completed'])
    })
  },
  { concurrency: 2 },
)

/** Files as people save them, and how many requests a task then makes against four 429s. It needs five. */
const SAVED = {
  'with a byte-order mark and CRLF': [`\ufeff${row(ROW, 'maxRetries: 2').replaceAll('\n', '\r\n')}`, 3],
  'with quoted numbers and booleans, and one value for a list': [
    row(ROW, 'maxRetries: "2"', "includeSubagents: 'false'", 'rateLimitStatuses: "429"', 'excludeCodes: QUOTA'),
    3,
  ],
  'with a capital in a mode': [row(ROW, 'mode: Hybrid', 'maxRetries: 2'), 5],
  'with a bare off': [row(ROW, 'mode: off'), 2],
  'with empty sections': [row(ROW, 'thinkingBlock:', 'limits:', 'rules:') + row(OMP_ROW), 5],
}

/** Mistakes, and what the message must name. */
const MISTAKES = {
  'a misspelt key': [row(ROW, 'patinceMs: 1000'), [/patinceMs/, /patienceMs/]],
  'a wrong value in a section': [row(ROW, 'thinkingBlock:', '  maxRetries: many'), [/thinkingBlock\.maxRetries/]],
  'a pattern that does not compile': [row(ROW, "messagePattern: '(429'"), [/messagePattern/]],
  'a wrong value in the second row': [row(OMP_ROW, 'floorMs: -1'), [/floorMs/]],
  'an oversized value': [row(ROW, `continueText: ${'x'.repeat(2_000_000)}`), [/model-auto-retry: .*\d+ (bytes|KiB)/]],
}

const TAUGHT = {
  rules: [{ match: 'the kettle is on', class: 'rate-limit' }],
  excludeCodes: ['usage-window'],
  limits: { [ANTHROPIC]: { concurrency: 1 } },
}

onSharedStage('The keys that are new', { config: TAUGHT }, stage => {
  check("rules teach a gateway's wording", async () => {
    const agent = await stage().agent({ script: [briefThrottle({ status: 418, message: 'The kettle is on.' })] })
    assert.deepEqual(await agent.task(), ['completed'])
    assert.deepEqual(agent.events('llm/retry').map(isOurs), [true])
  })

  check('a class in excludeCodes is left to the host', async () => {
    const agent = await stage().agent(
      { script: [throttle(AN_HOUR, { message: 'Daily usage limit reached.' })] },
      DEEPSEEK,
    )
    assert.deepEqual(await agent.task(), ['error'])
    assert.deepEqual(await agent.statuses(), [429])
  })

  check('limits are obeyed from the first request', async () => {
    const scenario = { steps: 2, latencyMs: 200, limiter: { kind: 'concurrency', limit: 1 } }
    const first = await stage().agent(scenario, ANTHROPIC)
    const agents = [first, await stage().agentOn(first.route), await stage().agentOn(first.route)]
    assert.deepEqual((await Promise.all(agents.map(agent => agent.task()))).flat(), Array(3).fill('completed'))
    assert.deepEqual(await first.statuses(), Array(6).fill(200))
  })
})

onEachHost('Under a limit of two requests at once', host => {
  check('a session gets its title', async t => {
    const stage = await ownStage(t, host, { config: { limits: { [OPENAI]: { concurrency: 2 } } }, titles: true })
    const agent = await stage.agent({ latencyMs: 200 })
    assert.deepEqual(await agent.task(), ['completed'])
    await stage.driver.child.until(() => agent.events('session/title').some(({ source }) => source.kind === 'provider'))
  })
})

onEachHost(
  'A config file',
  host => {
    async function runWith(t, text) {
      const home = await freshHome(t, host)
      await home.provider.play('m1', { script: [briefThrottle({ times: 4 })] })
      home.savePatch(text)
      return { ...(await home.run('Do the task.')), requests: await home.provider.requests() }
    }

    for (const [form, [text, expected]] of Object.entries(SAVED)) {
      check(`${form} works`, async t => {
        const { requests, stderr } = await runWith(t, text)
        assert.equal(requests.length, expected, stderr)
        assert.doesNotMatch(stderr, /config/i)
      })
    }

    // DSH 0.1 refuses to boot; DSH 0.2 warns, and runs without the row.
    for (const [mistake, [text, named]] of Object.entries(MISTAKES)) {
      check(`with ${mistake} fails activation and names the cause`, async t => {
        const { stderr } = await runWith(t, text)
        for (const part of named) assert.match(stderr.slice(0, 10_000), part)
      })
    }
  },
  { concurrency: 2 },
)
