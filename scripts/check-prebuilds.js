// npm run check:prebuilds: fails when a binary in prebuilds/ was not built from the current Rust source.
import { staleBinaries } from './lib/prebuilds.js'

const stale = staleBinaries()
if (stale.length > 0) {
  console.error([...stale, 'Run `npm run prebuild:all` and commit prebuilds/.'].join('\n'))
  process.exitCode = 1
} else {
  console.log('Every binary in prebuilds/ was built from the current Rust source.')
}
