// A DSH 0.2 plugin that prints what the host's plugin list is drawn from, and exits.
export const inject = ['loader', 'pluginManager']

export function apply(ctx) {
  void ctx.loader.await().then(async () => {
    process.stdout.write(JSON.stringify(await ctx.pluginManager.listBundles()), () => ctx.get('appExit')(0))
  })
}
