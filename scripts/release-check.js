// npm run check:release [-- FILE...]: runs the behaviour tests through each shipped binary, on Linux x64, and installs
// the package by name from a registry on loopback.
import { spawnSync } from 'node:child_process'
import { closeSync, mkdtempSync, openSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { availableParallelism, tmpdir } from 'node:os'
import { join } from 'node:path'
import { WASM_FILE } from '../host/backend.js'
import { RUNTIMES } from './lib/prebuild-emulators.js'
import { chosenBinaries, developmentBuilds, staleBinaries } from './lib/prebuilds.js'
import { ROOT, run } from './lib/run.js'
import { setUp } from './lib/set-up.js'

/** @typedef {import('./lib/prebuild-emulators.js').Runtime} Runtime */

const SUITES = ['tests/core', 'tests/loop']
const TEST_OPTIONS = ['--test', '--test-reporter=tap', `--test-concurrency=${availableParallelism()}`]
const SUITE_TIMEOUT_MS = 20 * 60_000

/** Prints the file that the loader chose. */
const PROBE = `
import('./host/backend.js').then(({ loadBackend, nativeFile, WASM_FILE }) => {
  console.log(loadBackend().name === 'native' ? nativeFile() : WASM_FILE)
})`

/**
 * Runs Node with its output in a file, since under Wine it cannot write to a pipe.
 * @param {Runtime} runtime
 * @param {string[]} args
 */
function node({ command: [program, ...prefix], env }, args) {
  const folder = mkdtempSync(join(tmpdir(), 'rideout-release-'))
  const path = join(folder, 'output')
  const descriptor = openSync(path, 'w+')
  try {
    const { status, error } = spawnSync(program, [...prefix, ...args], {
      cwd: ROOT,
      env: { ...process.env, ...env },
      stdio: [descriptor, descriptor, descriptor],
      timeout: SUITE_TIMEOUT_MS,
    })
    const output = readFileSync(path, 'utf8')
    if (status !== 0) throw new Error(`${output}\n${error?.message ?? `Node ended with status ${status}`}`)
    return output
  } finally {
    closeSync(descriptor)
    rmSync(folder, { recursive: true })
  }
}

/** @param {string} file */
function check(file) {
  const { command, env, cannotRun = [] } = RUNTIMES[file]()
  // With a backend named, the loader throws rather than fall back.
  const runtime = { command, env: { ...env, DSH_RIDEOUT_BACKEND: file === WASM_FILE ? 'wasm' : 'native' } }
  const loaded = node(runtime, ['--eval', PROBE]).trim()
  if (loaded !== file) throw new Error(`The loader chose ${loaded}.`)

  for (const suite of SUITES) {
    const tests = readdirSync(join(ROOT, suite))
      .map(name => `${suite}/${name}`)
      .filter(path => path.endsWith('.test.js') && !cannotRun.includes(path))
    const report = node(runtime, [...TEST_OPTIONS, ...tests])
    const passed = Number(/^# pass (\d+)/m.exec(report)?.[1])
    if (!(passed > 0)) throw new Error(`${report}\nNo test of ${suite} ran.`)
    console.log(`${file}: ${passed} tests of ${suite} passed`)
  }
  for (const path of cannotRun) console.log(`${file}: left out ${path}, which the emulator cannot run`)
}

function checkByName() {
  setUp()
  run(process.execPath, ['--test', '--test-reporter=spec', 'tests/install/by-name.check.js'])
}

const files = chosenBinaries()
// All of them, whichever were chosen, since the tests compare one backend with the other.
const unfit = [...staleBinaries(), ...developmentBuilds().map(file => `prebuilds/${file} is a development build`)]
if (unfit.length > 0) {
  console.error([...unfit, 'Run `npm run prebuild:all` first.'].join('\n'))
  process.exit(1)
}
run('npm', ['ci', '--no-audit', '--no-fund'])
const checks = [
  ...files.map(file => ({ name: file, start: () => check(file) })),
  { name: 'Installing by name', start: checkByName },
]
for (const { name, start } of checks) {
  try {
    start()
  } catch (error) {
    console.error(`${name} failed:\n${error instanceof Error ? error.message : error}`)
    process.exitCode = 1
  }
}
