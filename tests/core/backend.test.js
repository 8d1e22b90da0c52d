import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import { cpSync, mkdtempSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { describe, test } from 'node:test'
import { checksum, MANIFEST_FILE, nativeFile, PREBUILDS, WASM_FILE } from '../../host/backend.js'

const LOADER = new URL('../../host/backend.js', import.meta.url).href
const NATIVE = nativeFile()
const PANIC = '{"type":"panic"}'
const MEMORY_UNKNOWN = process.memoryUsage.rss() === 0 && 'qemu reports no resident memory'

/** Runs `probe(loader, input)` in a process of its own, where a crash or a word on stderr can be seen. */
function inProcess(probe, { input, backend = '', flags = [] } = {}) {
  const script = `import(${JSON.stringify(LOADER)})
    .then(loader => (${probe})(loader, ${JSON.stringify(input)}))
    .catch(error => ({ error: error.message }))
    .then(result => console.log(JSON.stringify(result)))`
  const env = { ...process.env, DSH_RIDEOUT_BACKEND: backend }
  const child = spawnSync(process.execPath, [...flags, '--eval', script], { env, encoding: 'utf8' })
  assert.deepEqual({ status: child.status, stderr: child.stderr }, { status: 0, stderr: '' })
  return JSON.parse(child.stdout)
}

function choose({ loadBackend }, folder) {
  const { name, reason, open } = loadBackend(folder)
  open().call('{}')
  return { name, reason }
}

function copyOfPrebuilds(t) {
  const folder = mkdtempSync(join(tmpdir(), 'rideout 核心 '))
  t.after(() => rmSync(folder, { recursive: true }))
  for (const file of [NATIVE, WASM_FILE, MANIFEST_FILE]) cpSync(join(PREBUILDS, file), join(folder, file))
  return folder
}

function flipOneBit(path) {
  const bytes = readFileSync(path)
  bytes[bytes.length >> 1] ^= 1
  writeFileSync(path, bytes)
}

function replaceWithForeignFile(path, folder) {
  writeFileSync(path, 'not a library for this system')
  writeFileSync(join(folder, MANIFEST_FILE), JSON.stringify({ [NATIVE]: { sha256: checksum(path) } }))
}

describe('the loader', () => {
  test('takes the native addon, from a folder with spaces and Chinese in its name', t => {
    assert.deepEqual(inProcess(choose, { input: copyOfPrebuilds(t) }), { name: 'native', reason: `loaded ${NATIVE}` })
  })

  test('takes WebAssembly when DSH_RIDEOUT_BACKEND asks for it', () => {
    assert.deepEqual(inProcess(choose, { backend: 'wasm' }), { name: 'wasm', reason: 'DSH_RIDEOUT_BACKEND is wasm' })
  })

  for (const [fault, spoil, why] of [
    ['is missing', path => rmSync(path), /no such file/],
    ['is empty', path => truncateSync(path), /damaged/],
    ['is cut short', path => truncateSync(path, 100_000), /damaged/],
    ['has one wrong bit', flipOneBit, /damaged/],
    ['is refused by the system', replaceWithForeignFile, /cannot be used: (?!it is damaged)/],
    ['has no record in the manifest', (_, folder) => rmSync(join(folder, MANIFEST_FILE)), /manifest\.json/],
  ]) {
    test(`falls back to WebAssembly, and says why, when the addon ${fault}`, t => {
      const folder = copyOfPrebuilds(t)
      spoil(join(folder, NATIVE), folder)
      const { name, reason } = inProcess(choose, { input: folder })
      assert.equal(name, 'wasm')
      assert.ok(reason.startsWith(NATIVE), reason)
      assert.match(reason, why)
    })
  }

  test('falls back to WebAssembly when Node forbids addons', () => {
    const { name, reason } = inProcess(choose, { flags: ['--no-addons'] })
    assert.equal(name, 'wasm')
    assert.match(reason, /addons is disabled/)
  })

  test('takes WebAssembly on a platform that has no addon', () => {
    const chosen = inProcess(({ loadBackend }) => {
      Object.defineProperty(process, 'platform', { value: 'freebsd' })
      return loadBackend()
    })
    assert.equal(chosen.name, 'wasm')
    assert.match(chosen.reason, /^freebsd-\w+\.node cannot be used: there is no such file/)
  })

  test('refuses to fall back when DSH_RIDEOUT_BACKEND asks for the addon', t => {
    const folder = copyOfPrebuilds(t)
    rmSync(join(folder, NATIVE))
    assert.match(inProcess(choose, { input: folder, backend: 'native' }).error, /is native, but .* no such file/)
  })

  test('names both faults when neither backend loads', t => {
    const folder = copyOfPrebuilds(t)
    for (const file of [NATIVE, WASM_FILE]) truncateSync(join(folder, file), 1000)
    assert.match(inProcess(choose, { input: folder }).error, /damaged.*core\.wasm cannot be used.*Reinstall/s)
  })
})

for (const backend of ['native', 'wasm']) {
  describe(`the ${backend} backend`, () => {
    test('throws a panic with its message, prints nothing, and spoils no other core', () => {
      const probe = ({ loadBackend }, panic) => {
        const { open } = loadBackend()
        const bystander = open()
        const before = bystander.call('{}')
        const messages = [open(), open()].map(core => {
          try {
            return core.call(panic)
          } catch (error) {
            return error.message
          }
        })
        return { messages, before, after: [bystander.call('{}'), open().call('{}')] }
      }
      const { messages, before, after } = inProcess(probe, { backend, input: PANIC })
      for (const message of messages) assert.match(message, /^the core panicked at src.wire\.rs[:\d]+ asked to panic$/)
      assert.deepEqual(after, [before, before])
    })

    test('carries any text in and out, also in a message that makes its memory grow', () => {
      const probe = ({ loadBackend }, text) => {
        const core = loadBackend().open()
        const excerpt = (written, padding) => core.call(`{"type":"excerpt",${' '.repeat(padding)}"text":"${written}"}`)
        const answers = [excerpt(text, 0), excerpt(text, 4_000_000), excerpt('cut \ud83d', 0)]
        return answers.map(answer => JSON.parse(answer).outcome.text)
      }
      const text = 'café 限流 😀'
      assert.deepEqual(inProcess(probe, { backend, input: text }), [text, text, 'cut \ufffd'])
    })

    test('frees the memory of cores that are dropped', { skip: MEMORY_UNKNOWN }, () => {
      const probe = async ({ loadBackend }) => {
        const { open } = loadBackend()
        const activation = 'a'.repeat(1_000_000)
        const start = JSON.stringify({ type: 'configure', mainRow: '{}', ompRow: '{}', activation, seed: 1 })
        const growth = async (count, kept) => {
          const before = process.memoryUsage.rss()
          for (let opened = 0; opened < count; opened++) {
            const core = open()
            core.call(start)
            kept?.push(core)
            globalThis.gc()
            // An addon's finalizers run between turns of the event loop.
            await new Promise(resolve => setImmediate(resolve))
          }
          return process.memoryUsage.rss() - before
        }
        await growth(5)
        return { dropped: await growth(24), kept: await growth(24, []) }
      }
      const { dropped, kept } = inProcess(probe, { backend, flags: ['--expose-gc'] })
      assert.ok(kept > 15_000_000 && dropped < kept / 2, `dropped cores took ${dropped} bytes, and kept ones ${kept}`)
    })
  })
}
