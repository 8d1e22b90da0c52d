// An exception at each seam. The host must do what it would have done without the plugin, which must then work again.
import assert from 'node:assert/strict'
import { briefThrottle } from '../support/cues.js'
import { testPlugin } from '../support/driver.js'
import { ANTHROPIC } from '../support/overlay.js'
import { check, onSharedStage } from '../support/stage.js'

/** The host's one retry is enough for this. */
const ONE_THROTTLE = { steps: 2, script: [briefThrottle()] }
/** These end the turn, with or without the plugin: only a follow-up or a repair could carry on. */
const ENDLESS_THROTTLE = { script: [briefThrottle({ forever: true })] }
const STALE_SIGNATURE = { steps: 2, thinking: {}, script: [{ step: 2, expireSignatures: true }] }

const coreEvent = type => `core.call "type":"${type}"`

/** Each seam, the scenario that reaches it, and how the first turn must end. */
const SEAMS = [
  ...['human', 'request', 'departed', 'accepted', 'ended', 'failed', 'recover', 'tick', 'idle'].map(type => [
    coreEvent(type),
    ONE_THROTTLE,
    'completed',
  ]),
  ['agents.get', ONE_THROTTLE, 'completed'],
  ['session.requestHeader', ONE_THROTTLE, 'completed'],
  ['session.append llm/retry', ONE_THROTTLE, 'completed'],
  ['session.append llm/retry-started', ONE_THROTTLE, 'completed'],
  ['agent.runMaintenance', ENDLESS_THROTTLE, 'error'],
  ['agent.followup', ENDLESS_THROTTLE, 'error'],
  ['goals.get', ENDLESS_THROTTLE, 'error'],
  ['llm.stream', STALE_SIGNATURE, 'error'],
]

const options = {
  config: { maxInLoopRetries: 2, maxContinues: 1, thinkingBlock: { initialDelayMs: 10 } },
  rows: [testPlugin('saboteur')],
  // The saboteur reaches the core through the addon's class.
  env: { DSH_RIDEOUT_BACKEND: '' },
}

onSharedStage(
  'An exception',
  options,
  stage => {
    for (const [seam, scenario, ending] of SEAMS) {
      check(`in ${seam} costs nothing that the host alone would have saved`, async () => {
        const { driver } = stage()
        const agent = await stage().agent(scenario, ANTHROPIC)
        await driver.call('tell', 'test/sabotage', seam)
        const [firstTurn] = await agent.task()
        assert.ok((await driver.call('tell', 'test/mend')) > 0, 'the seam was never reached')
        assert.equal(firstTurn, ending)

        await agent.play({ script: [briefThrottle({ times: 2 })] })
        assert.equal((await agent.task('And again.')).at(-1), 'completed')
      })
    }

    check('in the core makes /rideout say so', async () => {
      const { driver } = stage()
      const agent = await stage().agent()
      await driver.call('tell', 'test/sabotage', coreEvent('command'))
      const broken = await agent.command('/rideout')
      await driver.call('tell', 'test/mend')
      assert.deepEqual([broken.kind, (await agent.command('/rideout')).kind], ['error', 'success'])
    })

    check('is logged once for each seam', () => {
      const faults = stage()
        .driver.child.stderr.split('\n')
        .filter(line => line.includes('injected at'))
      assert.equal(faults.filter(line => line.includes('core.call')).length, 1)
      assert.equal(new Set(faults).size, faults.length, faults.join('\n'))
    })
  },
  { concurrency: 1 },
)
