// npm run build [-- --quick] [--wasm]: builds this machine's addon, or core.wasm, into prebuilds/.
import { parseArgs } from 'node:util'
import { buildNative, buildWasm } from './lib/build.js'

const { values } = parseArgs({ options: { quick: { type: 'boolean' }, wasm: { type: 'boolean' } } })

if (values.wasm) buildWasm(values)
else buildNative(values)
