// A typical failover plugin: on a rate limit it repeats the step on a spare model.
export const name = 'test-failover'
export const inject = ['loader']

export function apply(ctx, { spare, ahead }) {
  const moved = new WeakSet()
  ctx.on('agent/request', async ({ agent }, next) => ({ ...(await next()), ...(moved.has(agent) && { model: spare }) }))

  // Rows mount in no fixed order. Listening once all have mounted puts this plugin first or last for certain.
  void ctx.loader.await().then(() =>
    ctx.on(
      'agent/request-error',
      async ({ agent, failure }, next) => {
        if (failure.code !== 'RATE_LIMIT' || moved.has(agent)) return next()
        moved.add(agent)
        return { kind: 'retry' }
      },
      { prepend: ahead },
    ),
  )
}
