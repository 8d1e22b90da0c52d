// Installs the pinned DSH hosts of tests/hosts/ on first use, into a per-user cache. Run it to install both now.
import { spawnSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { ROOT, run } from './lib/run.js'

/**
 * @typedef {object} Host
 * @property {string} name
 * @property {'0.1' | '0.2'} line the release line
 * @property {string | false} skip why this platform cannot run the host, if it cannot
 * @property {() => string[]} command installs the host if need be, and returns the command that starts `dsh`
 */

const PLATFORM = `${process.platform}-${process.arch}`
const EXE = process.platform === 'win32' ? '.exe' : ''

/** The platforms that upstream publishes a wheel for, and its name for each. */
const WHEEL_PLATFORM = new Map([
  ['linux-x64', 'linux-x64'],
  ['linux-arm64', 'linux-arm64'],
  ['darwin-x64', 'macos-x64'],
  ['darwin-arm64', 'macos-arm64'],
  ['win32-x64', 'win-x64'],
]).get(PLATFORM)

/** An installer's output goes to stderr, so that a caller's own output stays clean. */
const TO_STDERR = /** @type {import('node:child_process').StdioOptions} */ (['ignore', 2, 2])

/** The per-user folder for downloads that outlive a checkout. */
export function cacheRoot() {
  const { DSH_RIDEOUT_CACHE, XDG_CACHE_HOME, LOCALAPPDATA } = process.env
  return DSH_RIDEOUT_CACHE || join(XDG_CACHE_HOME || LOCALAPPDATA || join(homedir(), '.cache'), 'dsh-rideout')
}

/**
 * The cached installation of one folder of pins. It appears whole or not at all, so concurrent runs are safe.
 * @param {string} name
 * @param {(folder: string) => void} install runs in a copy of the pins
 */
function installation(name, install) {
  const pins = join(ROOT, 'tests', 'hosts', name)
  const hash = createHash('sha256')
  for (const file of readdirSync(pins).toSorted()) hash.update(readFileSync(join(pins, file)))
  const folder = join(cacheRoot(), `${name}-${PLATFORM}-${hash.digest('hex').slice(0, 12)}`)
  if (existsSync(folder)) return folder

  console.error(`Installing ${name} into ${folder}`)
  mkdirSync(cacheRoot(), { recursive: true })
  const staging = mkdtempSync(`${folder}.partial-`)
  try {
    cpSync(pins, staging, { recursive: true })
    install(staging)
    renameSync(staging, folder)
  } catch (error) {
    if (!existsSync(folder)) throw error
  } finally {
    rmSync(staging, { recursive: true, force: true })
  }
  return folder
}

function findPython() {
  const python = ['python3', 'python', 'py'].find(name => spawnSync(name, ['-m', 'pip', '--version']).status === 0)
  if (!python) throw new Error('DSH 0.2 comes as a Python wheel: install Python 3.10 or newer, with pip')
  return python
}

/** The `node_modules` of DSH 0.1, which also holds Node 22 and pnpm. */
export function hostModules() {
  const folder = installation('dsh-0.1', cwd => {
    run('npm', ['ci', '--no-audit', '--no-fund', '--loglevel=error'], { cwd, stdio: TO_STDERR })
  })
  return join(folder, 'node_modules')
}

/** Node 22, the oldest that DSH runs on, and so the oldest that may load the plugin. */
export function oldestNode() {
  return join(hostModules(), 'node', 'bin', `node${EXE}`)
}

/** @type {Host} */
export const DSH_0_1 = {
  name: 'DSH 0.1',
  line: '0.1',
  skip: false,
  command: () => [process.execPath, join(hostModules(), '@deepseek-ai', 'dsh', 'lib', 'bin.js')],
}

/** @type {Host} */
export const DSH_0_2 = {
  name: 'DSH 0.2',
  line: '0.2',
  skip: !WHEEL_PLATFORM && `DSH 0.2 has no wheel for ${PLATFORM}`,
  command() {
    const folder = installation('dsh-0.2', cwd => {
      const quiet = ['--quiet', '--disable-pip-version-check']
      const args = ['-m', 'pip', 'install', ...quiet, '--no-deps', '--target', '.', '-r', 'requirements.txt']
      run(findPython(), args, { cwd, stdio: TO_STDERR, env: { ...process.env, PIP_ROOT_USER_ACTION: 'ignore' } })
    })
    return [join(folder, 'deepseek_harness_runtime', 'runtime', `deepseek-harness-sdk-runtime-${WHEEL_PLATFORM}${EXE}`)]
  },
}

export const HOSTS = [DSH_0_1, DSH_0_2]

/** The newest host that this platform can run. */
export const newestHost = () => (DSH_0_2.skip ? DSH_0_1 : DSH_0_2)

/** Installs every host that this platform can run, and says which it cannot. */
export function installHosts() {
  for (const host of HOSTS) {
    if (host.skip) console.error(`Skipped: ${host.skip}`)
    else host.command()
  }
}

if (import.meta.main) {
  installHosts()
  for (const host of HOSTS.filter(({ skip }) => !skip)) console.log(`${host.name}: ${host.command().join(' ')}`)
}
