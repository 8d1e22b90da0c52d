import assert from 'node:assert/strict'
import { join } from 'node:path'
import { after, before, describe, test } from 'node:test'
import { pathToFileURL } from 'node:url'
import { HOSTS } from '../../scripts/hosts.js'
import { Home, PACKAGE } from '../support/home.js'
import { startProvider } from '../support/provider.js'
import { assertGone, assertWorks } from './outcomes.js'
import { git, Release } from './release.js'
import { PNPM_VERSIONS, userMachine } from './user-machine.js'

let current, next, provider

before(async () => {
  current = new Release()
  next = new Release('99.0.0')
  provider = await startProvider()
})

after(async () => {
  await provider?.stop()
  current?.dispose()
  next?.dispose()
})

/** Makes a release the head of the repository that `home` installs from, and returns that repository's URL. */
function publish(release, home) {
  const remote = join(home.folder, 'remote.git')
  git(home.folder, 'init', '--bare', '--initial-branch=main', remote)
  git(release.folder, 'push', '--force', remote, 'HEAD:refs/heads/main')
  return `git+${pathToFileURL(remote)}`
}

const SOURCES = {
  'a git URL': {
    install: home => home.addPlugin(publish(current, home)),
    upgrade(home) {
      publish(next, home)
      return home.plugin(['update', PACKAGE])
    },
  },
  'a tarball': {
    install: home => home.addPlugin(current.tarball.path),
    upgrade: home => home.addPlugin(next.tarball.path),
  },
  'a folder': {
    install: home => home.addPlugin(current.folder),
    upgrade: home => home.addPlugin(next.folder),
  },
}

for (const host of HOSTS) {
  for (const pnpm of PNPM_VERSIONS) {
    describe(`on ${host.name} with pnpm ${pnpm} and no compiler`, { skip: host.skip }, () => {
      for (const [source, { install, upgrade }] of Object.entries(SOURCES)) {
        test(`the plugin installs from ${source}, rides out 429s, upgrades and is removed`, async t => {
          const home = new Home(host, provider)
          t.after(() => home.dispose())
          // An addon that did not survive the installation must fail the test, and not fall back.
          Object.assign(home.env, userMachine(pnpm, home.folder), { DSH_RIDEOUT_BACKEND: 'native' })

          const { stdout } = await install(home)
          assert.ok(stdout.includes(`using pnpm v${pnpm}`), stdout)
          await assertWorks(home, current)
          await upgrade(home)
          await assertWorks(home, next)
          await home.removePlugin()
          await assertGone(home)
        })
      }
    })
  }
}
