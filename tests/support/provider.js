// The testbed's provider, started on a free loopback port. Its scenario keys are in testbed/src/provider/scenario.rs.
import { join } from 'node:path'
import { buildProvider } from '../../scripts/lib/provider.js'
import { ROOT } from '../../scripts/lib/run.js'
import { Child } from './process.js'

/** @typedef {Awaited<ReturnType<typeof startProvider>>} Provider */
/** @typedef {{ at: number, status: number, model: string, step: number }} Logged and more: see conversation.rs */

/**
 * @param {string} [scenario] the file in testbed/scenarios/ that each model plays, until `play` gives it another
 */
export async function startProvider(scenario) {
  const file = scenario ? [join(ROOT, 'testbed', 'scenarios', `${scenario}.yaml`)] : []
  const child = new Child([buildProvider(), ...file])
  const [url] = await child.until(() => /^http\S+(?=\r?\n)/.exec(child.stdout))

  return {
    url,
    stop: () => child.kill(),

    /**
     * From now on `model` plays this scenario, from its start.
     * @param {string} model
     * @param {object} script
     */
    async play(model, script) {
      const request = { method: 'PUT', headers: { 'content-type': 'application/json' }, body: JSON.stringify(script) }
      const response = await fetch(`${url}/scenario/${model}`, request)
      if (!response.ok) throw new Error(`the provider refused the scenario: ${await response.text()}`)
    },

    /**
     * The requests so far, of one model or of all. Waits until there are `atLeast` of them.
     * @param {string} [model]
     */
    async requests(model, atLeast = 0) {
      for (let seen = 0; ;) {
        /** @type {Logged[]} */
        const all = await (await fetch(`${url}/requests/${seen}`)).json()
        const wanted = all.filter(request => !model || request.model === model)
        if (wanted.length >= atLeast) return wanted
        seen = all.length + 1
      }
    },
  }
}
