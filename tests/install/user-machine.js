// The environment of a user who has Node, git and one version of pnpm, and no compiler.
import assert from 'node:assert/strict'
import { existsSync, mkdirSync, symlinkSync } from 'node:fs'
import { delimiter, dirname, join } from 'node:path'
import { oldestNode } from '../../scripts/hosts.js'
import { npmTool } from './npm-tool.js'

export const PNPM_VERSIONS = ['10.34.11', '11.7.0', '12.31.0']

const COMPILERS = ['cargo', 'rustc', 'cc', 'gcc', 'clang', 'cl', 'make']
const NEEDED = ['git', 'sh']
const WINDOWS = process.platform === 'win32'

const holds = (folder, program) => existsSync(join(folder, WINDOWS ? `${program}.exe` : program))
const holdsCompiler = folder => COMPILERS.some(compiler => holds(folder, compiler))

/** On Unix git shares its folder with the compilers, so it is linked into a folder of its own. */
function systemFolders(scratch) {
  const folders = process.env.PATH.split(delimiter)
  if (WINDOWS) return folders.filter(folder => !holdsCompiler(folder))
  const links = join(scratch, 'bin')
  mkdirSync(links)
  for (const program of NEEDED) {
    symlinkSync(
      join(
        folders.find(folder => holds(folder, program)),
        program,
      ),
      join(links, program),
    )
  }
  return [links]
}

/** Variables for a host. pnpm keeps its store and caches in `scratch`, so nothing carries over between tests. */
export function userMachine(pnpmVersion, scratch) {
  const folders = [join(npmTool('pnpm', pnpmVersion), '.bin'), dirname(oldestNode()), ...systemFolders(scratch)]
  assert.deepEqual(folders.filter(holdsCompiler), [])
  const settings = { store_dir: join(scratch, 'store'), cache_dir: join(scratch, 'cache'), update_notifier: 'false' }
  // pnpm 10 reads the first prefix, and its successors the second.
  const variables = ['npm', 'pnpm'].flatMap(prefix =>
    Object.entries(settings).map(([name, value]) => [`${prefix}_config_${name}`, value]),
  )
  return { ...Object.fromEntries(variables), PATH: folders.join(delimiter) }
}
