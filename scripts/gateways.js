// npm run check:gateways [-- filter ...]: four subagents of a real host behind a real nginx and a real LiteLLM, with
// and without the plugin. Prints a Markdown table, and fails unless the plugin finishes every task. With filters, it
// runs the rows whose name holds one of them.
import { cleanUpOnExit } from './gateways/cleanup.js'
import { measure, STEP_MS, STEPS, SUBAGENTS } from './gateways/measure.js'
import { ROWS } from './gateways/rows.js'
import { newestHost } from './hosts.js'
import { setUp } from './lib/set-up.js'

/** @import { Outcome } from './gateways/measure.js' */
/** @import { Row } from './gateways/rows.js' */

/** @param {Outcome} outcome */
const cells = ({ finished, tookMs, failed }) => [
  `${finished} of ${SUBAGENTS}`,
  `${Math.round(tookMs / 1000)} s`,
  failed,
]

/** @param {unknown[]} values */
const line = values => `| ${values.join(' | ')} |`

/** @param {string} reason */
function fail(reason) {
  console.error(`Failed: ${reason}`)
  process.exitCode = 1
}

/**
 * @param {Row} row
 * @returns {Promise<string>} its line of the table
 */
async function check(row) {
  const { name, withinMs = Infinity } = row
  console.error(`Running: ${name}`)
  const [bare, helped] = await Promise.all([measure(row, { plugin: false }), measure(row, { plugin: true })])
  const [finished, took] = cells(helped)
  if (bare.failed === 0) fail(`${name}: the gateway refused nothing, so the row shows nothing`)
  if (helped.finished < SUBAGENTS) fail(`${name}: ${finished} finished with the plugin`)
  else if (helped.tookMs > withinMs) fail(`${name}: took ${took} with the plugin, of ${withinMs / 1000} s allowed`)
  return line([name, ...cells(bare), ...cells(helped)])
}

/** @param {string} filter */
const matching = filter => ROWS.filter(({ name }) => name.toLowerCase().includes(filter.toLowerCase()))

const filters = process.argv.slice(2)
const unknown = filters.find(filter => matching(filter).length === 0)
if (unknown) {
  console.error(`No row's name holds "${unknown}". The rows:\n${ROWS.map(({ name }) => name).join('\n')}`)
  process.exit(2)
}
const rows = filters.length > 0 ? [...new Set(filters.flatMap(matching))] : ROWS

const gateways = [...new Set(rows.map(({ gateway }) => gateway))]
setUp()
for (const gateway of gateways) gateway.install()
cleanUpOnExit()

// One row of each gateway at a time: more at once would compete for the processor, and show in the times.
const lines = await Promise.all(
  gateways.map(async gateway => {
    const done = []
    for (const row of rows) if (row.gateway === gateway) done.push(await check(row))
    return done
  }),
)

const versions = [newestHost(), ...gateways].map(({ name }) => name).join(', ')
const columns = ['Without: finished', 'time', 'refused or failed', 'With: finished', 'time', 'refused or failed']
console.log(
  `${SUBAGENTS} subagents of ${STEPS} steps of ${STEP_MS / 1000} s, without and with the plugin. ${versions}.\n`,
)
console.log([line(['Gateway', ...columns]), line(['---', ...columns.map(() => '--:')]), ...lines.flat()].join('\n'))
