// Installing by npm name, from a Verdaccio on loopback. Part of `npm run check:release`.
import { once } from 'node:events'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { after, before, test } from 'node:test'
import { HOSTS } from '../../scripts/hosts.js'
import { Home, PACKAGE } from '../support/home.js'
import { Child } from '../support/process.js'
import { startProvider } from '../support/provider.js'
import { npmTool } from './npm-tool.js'
import { assertGone, assertWorks } from './outcomes.js'
import { Release } from './release.js'
import { PNPM_VERSIONS, userMachine } from './user-machine.js'

const VERDACCIO_VERSION = '6.10.4'

let release, provider, server, registry

/** It has no uplink, so whatever is installed from it is what was published here. */
async function startVerdaccio(storage) {
  const modules = npmTool('verdaccio', VERDACCIO_VERSION, '--ignore-scripts')
  const { runServer } = createRequire(join(modules, 'noop.js'))('verdaccio')
  const app = await runServer({
    self_path: storage,
    storage,
    packages: { [PACKAGE]: { access: '$all', publish: '$all' } },
    web: { enable: false },
    log: { type: 'stdout', level: 'error' },
  })
  await once(app.listen(0, '127.0.0.1'), 'listening')
  return app
}

before(async () => {
  release = new Release()
  provider = await startProvider()
  server = await startVerdaccio(join(release.scratch, 'registry'))
  const address = `//127.0.0.1:${server.address().port}/`
  registry = `http:${address}`
  // npm wants a token even where the registry does not.
  const publish = ['npm', 'publish', release.tarball.path, `--registry=${registry}`, `--${address}:_authToken=none`]
  const { code, stderr } = await new Child(publish, { cwd: release.scratch }).exited()
  if (code !== 0) throw new Error(stderr)
})

after(async () => {
  server?.close().closeAllConnections()
  await provider?.stop()
  release?.dispose()
})

for (const host of HOSTS) {
  for (const pnpm of PNPM_VERSIONS) {
    test(`the plugin installs by name on ${host.name} with pnpm ${pnpm}, rides out 429s and is removed`, async t => {
      const home = new Home(host, provider)
      t.after(() => home.dispose())
      const settings = { npm_config_registry: registry, pnpm_config_registry: registry, DSH_RIDEOUT_BACKEND: 'native' }
      Object.assign(home.env, userMachine(pnpm, home.folder), settings)

      await home.addPlugin(PACKAGE)
      await assertWorks(home, release)
      await home.removePlugin()
      await assertGone(home)
    })
  }
}
