// npm test [-- FILTER...] [--name=PATTERN]: sets everything up, then runs the Rust and the JavaScript tests.
// A filter keeps the test files whose path contains it; the filter `rust` stands for the Rust tests.
import { existsSync, readdirSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { join, sep } from 'node:path'
import { parseArgs } from 'node:util'
import { oldestNode } from './hosts.js'
import { ROOT, run } from './lib/run.js'
import { setUp } from './lib/set-up.js'

/** The folders whose tests run once more on the WebAssembly backend. */
const BOTH_BACKENDS = ['tests/core/', 'tests/loop/']
/** The tests of this folder run once more on each emulated later host (tests/support/later-host.js). */
const LOOP = 'tests/loop/'
const LATER_HOSTS = ['0.2.2', '0.3']
/** These depend on Node's own HTTP client and addon loader, so they run once more on the oldest Node that DSH takes. */
const OLDEST_NODE = ['tests/adapters/', 'tests/core/', 'tests/loop/headers']
/** Most test files start a host or a browser, so more at once only costs memory. */
const MAX_FILES_AT_ONCE = 4
const FILE_TIMEOUT_MS = 15 * 60_000

const { values, positionals: filters } = parseArgs({ allowPositionals: true, options: { name: { type: 'string' } } })

/** @param {string} path */
const isWanted = path => filters.length === 0 || filters.some(filter => path.includes(filter))

const files = readdirSync(join(ROOT, 'tests'), { recursive: true, encoding: 'utf8' })
  .map(path => `tests/${path.replaceAll(sep, '/')}`)
  .filter(path => path.endsWith('.test.js') && isWanted(path))
  .toSorted()
const wasmFiles = files.filter(path => BOTH_BACKENDS.some(folder => path.startsWith(folder)))
const oldestNodeFiles = files.filter(path => OLDEST_NODE.some(start => path.startsWith(start)))
const loopFiles = files.filter(path => path.startsWith(LOOP))

/**
 * @param {string[]} paths
 * @param {NodeJS.ProcessEnv} [env]
 * @param {string} [node]
 */
function nodeTests(paths, env, node = process.execPath) {
  const args = [
    '--test',
    '--test-reporter=spec',
    `--test-concurrency=${Math.min(availableParallelism(), MAX_FILES_AT_ONCE)}`,
    `--test-timeout=${FILE_TIMEOUT_MS}`,
    ...(values.name ? [`--test-name-pattern=${values.name}`] : []),
  ]
  run(node, [...args, ...paths], { env: { ...process.env, ...env } })
}

const suites = [
  { name: 'Rust', wanted: isWanted('rust'), start: () => run('cargo', ['test', '--workspace', '--quiet']) },
  { name: 'JavaScript', wanted: files.length > 0, start: () => nodeTests(files) },
  {
    name: 'JavaScript on WebAssembly',
    wanted: wasmFiles.length > 0,
    start: () => nodeTests(wasmFiles, { DSH_RIDEOUT_BACKEND: 'wasm' }),
  },
  {
    name: 'JavaScript on Node 22',
    wanted: oldestNodeFiles.length > 0,
    start: () => nodeTests(oldestNodeFiles, {}, oldestNode()),
  },
  ...LATER_HOSTS.map(line => ({
    name: `JavaScript on emulated DSH ${line}`,
    wanted: loopFiles.length > 0,
    start: () => nodeTests(loopFiles, { DSH_RIDEOUT_LATER_HOST: line }),
  })),
].filter(({ wanted }) => wanted)

if (suites.length === 0) {
  console.error(`No test file's path contains ${filters.join(' or ')}.`)
  process.exit(1)
}
if (files.length > 0) {
  if (!existsSync(join(ROOT, 'node_modules'))) run('npm', ['ci', '--no-audit', '--no-fund'])
  setUp()
}

// A failing suite does not stop the later ones, so that one run shows every failure.
const summary = suites.map(({ name, start }) => {
  console.log(`\n== ${name}`)
  try {
    start()
    return `passed: ${name}`
  } catch (error) {
    process.exitCode = 1
    return `FAILED: ${name} (${error instanceof Error ? error.message : error})`
  }
})
console.log(`\n${summary.join('\n')}`)
