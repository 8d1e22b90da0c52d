// Loopback ports: finding one, waiting for one, and a relay that can be stopped.
import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import { pipeline } from 'node:stream'
import { setTimeout as sleep } from 'node:timers/promises'

/** @import { AddressInfo, Server, Socket } from 'node:net' */

const HOST = '127.0.0.1'
const POLL_MS = 200

/** @param {number} port */
export const urlOf = port => `http://${HOST}:${port}`

/** @param {Server} server */
async function listen(server, port = 0) {
  await once(server.listen(port, HOST), 'listening')
  return /** @type {AddressInfo} */ (server.address()).port
}

export async function freePort() {
  const server = createServer()
  const port = await listen(server)
  await once(server.close(), 'close')
  return port
}

/**
 * Waits until `child` accepts connections. It sends no request, which would count against a limit.
 * @param {import('../../tests/support/process.js').Child} child
 * @param {number} port
 */
export async function untilListening(child, port) {
  while (!child.result) {
    const socket = connect(port, HOST)
    try {
      await once(socket, 'connect')
      socket.destroy()
      return
    } catch {
      await sleep(POLL_MS)
    }
  }
  throw new Error(`the gateway did not start:\n${child.stderr}`)
}

/**
 * Stopping the relay cuts its streams and refuses connections, as a stopped server does, while the provider behind it
 * keeps its scenario and its count of tool calls.
 * @param {string} url the provider's
 */
export async function startRelay(url) {
  /** @type {Set<Socket>} */
  const sockets = new Set()
  const server = createServer({ noDelay: true }, socket => {
    sockets.add(socket)
    const onward = connect({ port: Number(new URL(url).port), host: HOST, noDelay: true })
    pipeline(socket, onward, socket, () => sockets.delete(socket))
  })
  const port = await listen(server)
  return {
    url: urlOf(port),
    restart: () => listen(server, port),
    stop() {
      server.close()
      for (const socket of sockets) socket.destroy()
    },
  }
}
