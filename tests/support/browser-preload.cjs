// Preloaded into DSH 0.2, whose wheel packs a package that its web UI needs where the importer cannot find it.
const { registerHooks } = require('node:module')

const NAME = '@deepseek-ai/dsh-host-directory-picker'
const MODULES = 'file:///snapshot/node/node_modules/@deepseek-ai/dsh/node_modules'
const PACKED = `${MODULES}/${NAME}-browse/node_modules/${NAME}/lib/index.js`

registerHooks({
  resolve: (name, context, next) => (name === NAME ? { url: PACKED, shortCircuit: true } : next(name, context)),
})
