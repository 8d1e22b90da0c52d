// A child process whose output a test can wait on.
import { spawn } from 'node:child_process'
import { EventEmitter, once } from 'node:events'

/** Resolves with the first truthy result of `check`, which runs now and after each `change` of the emitter. */
async function until(emitter, check) {
  for (;;) {
    const found = check()
    if (found) return found
    await once(emitter, 'change')
  }
}

export class Child extends EventEmitter {
  stdout = ''
  stderr = ''
  /** `{code, signal, stdout, stderr}` once the process has ended. */
  result
  #process

  constructor([program, ...args], options) {
    super()
    this.setMaxListeners(0)
    this.#process = spawn(program, args, options)
    for (const name of ['stdout', 'stderr']) {
      this.#process[name].setEncoding('utf8').on('data', text => {
        this[name] += text
        this.emit(name, text)
        this.emit('change')
      })
    }
    // A write can race with the process's end, which `close` reports.
    this.#process.stdin.on('error', () => {})
    this.#process.on('error', error => { this.stderr += error.message })
    this.#process.on('close', (code, signal) => {
      this.result = { code, signal, stdout: this.stdout, stderr: this.stderr }
      this.emit('change')
    })
  }

  get pid() {
    return this.#process.pid
  }

  get stdin() {
    return this.#process.stdin
  }

  /** Resolves with the first truthy result of `check`, and fails if the process ends without one. */
  until(check) {
    return until(this, () => {
      const found = check()
      if (found || !this.result) return found
      throw new Error(`the process ended (${this.result.signal ?? this.result.code}) before ${check}\n${this.stderr}`)
    })
  }

  exited() {
    return until(this, () => this.result)
  }

  kill(signal = 'SIGKILL') {
    if (!this.result) this.#process.kill(signal)
    return this.exited()
  }
}
