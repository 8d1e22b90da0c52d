// A child process whose output a test can wait on.
import { spawn } from 'node:child_process'
import { EventEmitter, once } from 'node:events'

/** @typedef {{ code: number | null, signal: string | null, stdout: string, stderr: string }} Result */

/** Emits `stdout` and `stderr` with each piece of text, and `change` after anything at all. */
export class Child extends EventEmitter {
  stdout = ''
  stderr = ''
  /** @type {Result | undefined} set once the process has ended */
  result
  #process

  /**
   * @param {string[]} command
   * @param {import('node:child_process').SpawnOptionsWithoutStdio} [options]
   */
  constructor([program, ...args], options) {
    super()
    this.setMaxListeners(0)
    this.#process = spawn(program, args, options)
    for (const name of /** @type {const} */ (['stdout', 'stderr'])) {
      this.#process[name].setEncoding('utf8').on('data', text => {
        this[name] += text
        this.emit(name, text)
        this.emit('change')
      })
    }
    // A write can race with the process's end, which `close` reports.
    this.#process.stdin.on('error', () => {})
    this.#process.on('error', error => {
      this.stderr += error.message
    })
    this.#process.on('close', (code, signal) => {
      this.result = { code, signal, stdout: this.stdout, stderr: this.stderr }
      this.emit('change')
    })
  }

  get stdin() {
    return this.#process.stdin
  }

  /**
   * Resolves with the first truthy result of `check`, and fails if the process ends without one.
   * @template T
   * @param {() => T} check runs now and after each change
   */
  async until(check) {
    for (;;) {
      const found = check()
      if (found) return found
      if (this.result) throw new Error(`the process ended before ${check}\n${this.stderr}`)
      await once(this, 'change')
    }
  }

  exited() {
    return this.until(() => this.result)
  }

  /** @param {NodeJS.Signals} signal */
  kill(signal = 'SIGKILL') {
    if (!this.result) this.#process.kill(signal)
    return this.exited()
  }
}
