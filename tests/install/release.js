// Copies of the project as users get it, outside the checkout: a folder, a git commit and an `npm pack` tarball.
import { cpSync, existsSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { ROOT, run } from '../../scripts/lib/run.js'

export function readJson(...path) {
  return JSON.parse(readFileSync(join(...path), 'utf8'))
}

export function git(cwd, ...args) {
  const settings = ['user.name=test', 'user.email=test@example.invalid', 'commit.gpgsign=false']
  return run('git', [...settings.flatMap(setting => ['-c', setting]), ...args], { cwd, stdio: 'pipe' })
}

export class Release {
  /** A copy of the working tree as it is now, under this version number. */
  constructor(version = readJson(ROOT, 'package.json').version) {
    this.version = version
    this.scratch = realpathSync(mkdtempSync(join(tmpdir(), 'dsh-rideout-release-')))
    this.folder = join(this.scratch, 'source')

    const files = git(ROOT, 'ls-files', '-z', '--cached', '--others', '--exclude-standard').split('\0').filter(Boolean)
    for (const file of [...files, 'prebuilds'].filter(path => existsSync(join(ROOT, path)))) {
      cpSync(join(ROOT, file), join(this.folder, file), { recursive: true })
    }
    writeFileSync(join(this.folder, 'package.json'), JSON.stringify({ ...readJson(ROOT, 'package.json'), version }))
    git(this.folder, 'init')
    git(this.folder, 'add', '--all')
    git(this.folder, 'commit', '--no-verify', '--message', version)

    const report = run('npm', ['pack', '--json', '--pack-destination', '..'], { cwd: this.folder, stdio: 'pipe' })
    const [{ filename, size, files: packed }] = Object.values(JSON.parse(report))
    this.tarball = { path: join(this.scratch, filename), size, files: packed.map(({ path }) => path) }
  }

  dispose() {
    rmSync(this.scratch, { recursive: true, force: true, maxRetries: 5 })
  }
}
