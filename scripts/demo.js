// npm run demo: the same task in a real DSH against a rate-limited loopback provider, without and with the plugin.
import { Home } from '../tests/support/home.js'
import { startProvider } from '../tests/support/provider.js'
import { newestHost } from './hosts.js'
import { setUp } from './lib/set-up.js'

const TASK = 'Work through the five steps.'

/**
 * Runs the task in a throwaway home, and shows each request and all that `dsh` prints as it happens.
 * @param {{ withPlugin: boolean }} options
 * @returns {Promise<boolean>} whether the task finished
 */
async function show({ withPlugin }) {
  const provider = await startProvider('demo')
  const home = new Home(newestHost(), provider)
  try {
    console.log(`\n== ${home.host.name} ${withPlugin ? 'with' : 'without'} dsh-rideout`)
    if (withPlugin) {
      console.log('$ dsh plugin --profile headless add .')
      await home.addPlugin()
    }
    console.log(`$ dsh --profile headless "${TASK}"`)
    const dsh = home.start([TASK], { retryPolicy: null })
    for (const stream of ['stdout', 'stderr']) dsh.on(stream, text => process.stdout.write(text))
    // The log has no end of its own: reading it fails when the provider stops.
    showRequests(provider).catch(() => {})
    const { code } = await dsh.exited()
    console.log(`The task ${code === 0 ? 'finished' : 'died'} (exit status ${code}).`)
    return code === 0
  } finally {
    await Promise.all([home.dispose(), provider.stop()])
  }
}

/** @param {import('../tests/support/provider.js').Provider} provider */
async function showRequests(provider) {
  for (let shown = 0; ; shown++) {
    const requests = await provider.requests(undefined, shown + 1)
    const { at, step, status } = requests[shown]
    const seconds = ((at - requests[0].at) / 1000).toFixed(1)
    console.log(`  provider ${seconds.padStart(5)} s  step ${step}  ${status === 200 ? 'accepted' : status}`)
  }
}

setUp()
const finishedWithout = await show({ withPlugin: false })
const finishedWith = await show({ withPlugin: true })
if (finishedWithout || !finishedWith) process.exitCode = 1
