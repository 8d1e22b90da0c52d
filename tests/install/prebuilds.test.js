import assert from 'node:assert/strict'
import {
  appendFileSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { test } from 'node:test'
import { SHIPPED, sourceHash, staleBinaries, storeBinary } from '../../scripts/lib/prebuilds.js'
import { ROOT } from '../../scripts/lib/run.js'

const SOURCES = ['Cargo.toml', 'Cargo.lock', 'build.rs', 'src/lib.rs', 'src/gate/mod.rs']
const outdated = file => `prebuilds/${file} was not built from the current Rust source`

function build(root, files) {
  for (const file of files) storeBinary(file, Buffer.from(file), { source: sourceHash(root), pinned: true }, root)
}

function freshCheckout(t) {
  const root = mkdtempSync(join(tmpdir(), 'dsh-rideout-checkout-'))
  t.after(() => rmSync(root, { recursive: true }))
  mkdirSync(join(root, 'src', 'gate'), { recursive: true })
  for (const file of SOURCES) writeFileSync(join(root, file), file)
  build(root, SHIPPED)
  return root
}

test("binaries stay fresh when only JavaScript or an editor's own files change", t => {
  const root = freshCheckout(t)
  for (const file of ['index.js', 'src/.DS_Store', 'src/lib.rs~']) writeFileSync(join(root, file), 'new')
  assert.deepEqual(staleBinaries(root), [])
})

test('binaries stay fresh when a unit test changes', t => {
  const root = freshCheckout(t)
  mkdirSync(join(root, 'src', 'tests'))
  for (const file of ['src/gate/tests.rs', 'src/tests/waits.rs']) writeFileSync(join(root, file), 'new')
  assert.deepEqual(staleBinaries(root), [])
})

test('every unit test is in a file that the binaries do not depend on', () => {
  const files = readdirSync(join(ROOT, 'src'), { recursive: true }).filter(path => path.endsWith('.rs'))
  const withTests = files.filter(path => readFileSync(join(ROOT, 'src', path), 'utf8').includes('#[test]'))
  assert.ok(withTests.length > 0)
  assert.deepEqual(
    withTests.filter(path => !/\btests\b/.test(path)),
    [],
  )
})

for (const file of [...SOURCES, 'src/gate/new.rs', 'src/gate/contests.rs']) {
  test(`a change to ${file} makes every binary stale`, t => {
    const root = freshCheckout(t)
    appendFileSync(join(root, file), '\n')
    assert.deepEqual(staleBinaries(root), SHIPPED.map(outdated))
  })
}

test('a binary left out of a rebuild is named, even one that releases do not hold', t => {
  const root = freshCheckout(t)
  build(root, ['darwin-arm64.node'])
  renameSync(join(root, 'src', 'gate'), join(root, 'src', 'queue'))
  build(
    root,
    SHIPPED.filter(file => file !== 'win32-x64.node'),
  )
  assert.deepEqual(staleBinaries(root), ['win32-x64.node', 'darwin-arm64.node'].map(outdated))
})

test('a binary that was deleted or replaced by hand is named', t => {
  const root = freshCheckout(t)
  rmSync(join(root, 'prebuilds', 'linux-arm64.node'))
  writeFileSync(join(root, 'prebuilds', 'core.wasm'), 'another build')
  assert.deepEqual(staleBinaries(root), [
    'prebuilds/linux-arm64.node is missing',
    'prebuilds/core.wasm is not the file that manifest.json records',
  ])
})
