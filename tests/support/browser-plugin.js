// Runs inside a web host. It adds the workspace without which the composer takes no message, and makes the model named
// in a file the default, which spares each test a walk through the model picker.
import { readFileSync } from 'node:fs'

export const name = 'test-browser'
export const inject = ['workspaceRegistry', 'agentDefaultModel']

export async function apply(ctx, { route, modelFile }) {
  ctx.agentDefaultModel.currentSelection = () => ({ provider: route, model: readFileSync(modelFile, 'utf8') })
  await ctx.workspaceRegistry.create(process.cwd())
}
