// Programs from npm that only these tests need, kept in the user's cache.
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { cacheRoot } from '../../scripts/hosts.js'
import { installOnce } from '../../scripts/lib/prebuild-toolchain.js'
import { run } from '../../scripts/lib/run.js'

/** Installs one version of a package on first use, and returns its `node_modules`. `options` are npm's. */
export function npmTool(name, version, ...options) {
  const folder = installOnce(join(cacheRoot(), `${name}-${version}-${process.platform}-${process.arch}`), cwd => {
    mkdirSync(cwd, { recursive: true })
    const quiet = ['--no-audit', '--no-fund', '--loglevel=error']
    run('npm', ['install', '--prefix', '.', ...quiet, ...options, `${name}@${version}`], { cwd })
  })
  return join(folder, 'node_modules')
}
