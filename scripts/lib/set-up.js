// What the tests, the demo and the load runs need, from a fresh checkout.
import { installHosts } from '../hosts.js'
import { buildIfStale } from './build.js'
import { buildProvider } from './provider.js'

/** Installs the hosts and builds the core and the provider. Quick when all of them are in place. */
export function setUp() {
  installHosts()
  buildIfStale()
  buildProvider()
}
