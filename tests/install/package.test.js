import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { after, before, test } from 'node:test'
import { DSH_0_2, hostModules } from '../../scripts/hosts.js'
import { developmentBuilds, SHIPPED } from '../../scripts/lib/prebuilds.js'
import { ROOT } from '../../scripts/lib/run.js'
import { Home, OMP_ROW, PACKAGE, ROW } from '../support/home.js'
import { disable } from '../support/overlay.js'
import { startProvider } from '../support/provider.js'
import { readJson, Release } from './release.js'

const MAX_TARBALL_BYTES = 4_000_000
const FOR_USERS = [
  /^(package\.json|index\.js|cordis\.patch\.yml|icon\.svg|LICENSE|README(\.zh)?\.md)$/,
  /^(host|web)\/[\w-]+\.js$/,
  /^locale\/\w+\.json$/,
  /^prebuilds\/([\w-]+\.node|core\.wasm|manifest\.json)$/,
]
const INSTALL_SCRIPTS = ['preinstall', 'install', 'postinstall', 'prepare', 'prepack', 'prepublish']

const manifest = readJson(ROOT, 'package.json')
let release

before(() => {
  release = new Release()
})
after(() => release?.dispose())

test('the tarball holds every shipped binary and nothing that users do not need', () => {
  const { files } = release.tarball
  const binaries = [...SHIPPED, 'manifest.json'].map(file => `prebuilds/${file}`)
  assert.deepEqual(
    binaries.filter(file => !files.includes(file)),
    [],
  )
  assert.deepEqual(
    files.filter(file => !FOR_USERS.some(pattern => pattern.test(file))),
    [],
  )
})

const [developmentBuild] = developmentBuilds()

test('the tarball is under 4 MB', { skip: developmentBuild && `${developmentBuild} is a development build` }, () => {
  assert.ok(release.tarball.size < MAX_TARBALL_BYTES, `${release.tarball.size} bytes`)
})

test('the package needs no other package, and no script that pnpm would refuse to run', () => {
  assert.deepEqual(
    Object.keys(manifest).filter(key => /^(optional|peer|bundled?)?dependencies$/i.test(key)),
    [],
  )
  assert.deepEqual(
    INSTALL_SCRIPTS.filter(script => script in manifest.scripts),
    [],
  )
})

test('engines.dsh has no upper bound, and names the known lines of release candidates', () => {
  const semver = createRequire(import.meta.url)(join(hostModules(), 'semver'))
  const admitted = (versions, options) => versions.filter(it => semver.satisfies(it, manifest.engines.dsh, options))
  const known = [
    '0.1.0-rc.8',
    '0.2.1-rc.2',
    '0.2.2-rc.1',
    '0.2.3-alpha.2',
    '0.3.0-rc.5',
    '0.3.0',
    '0.4.0-rc.1',
    '2.0.0',
  ]
  assert.deepEqual(admitted(known), known)
  // The host's own comparison.
  assert.deepEqual(admitted(['0.1.0-rc.7', '0.9.0-rc.1'], { includePrerelease: true }), ['0.9.0-rc.1'])
})

test("DSH 0.2's plugin list has the title, the description and the icon", { skip: DSH_0_2.skip }, async t => {
  const provider = await startProvider()
  const home = new Home(DSH_0_2, provider)
  t.after(() => Promise.all([home.dispose(), provider.stop()]))
  await home.addPlugin(release.tarball.path)

  const lister = { insert: [{ id: 'list-bundles', name: new URL('list-bundles.js', import.meta.url).href }] }
  const rows = [disable('headless-runner'), disable('headless-startup'), lister]
  const { code, stdout, stderr } = await home.start([], { rows }).exited()
  assert.equal(code, 0, stderr)
  const { enabled, error, meta, rows: listedRows } = JSON.parse(stdout).find(({ name }) => name === PACKAGE)

  const [en, zh] = ['en', 'zh'].map(language => readJson(ROOT, 'locale', `${language}.json`).meta)
  assert.deepEqual({ enabled, error }, { enabled: true, error: undefined })
  assert.deepEqual(meta, {
    title: { en: en.title, zh: zh.title },
    description: { en: en.description, zh: zh.description },
    icon: `data:image/svg+xml;base64,${readFileSync(join(ROOT, 'icon.svg'), 'base64')}`,
  })
  assert.deepEqual(listedRows.map(({ rowId }) => rowId).toSorted(), [ROW, OMP_ROW])
})
