// The rows that point a host at the loopback provider and at nothing else.

/** The key that hosts send to the provider. It has the shape of a real one. */
export const API_KEY = 'sk-test-4fJx9QmT2vLp7RzK1cWd8HsB3nYe6UaG'

/** Every route serves these models. The provider and the gate keep each model apart, so tests can share a host. */
export const MODELS = Array.from({ length: 64 }, (_, index) => `m${index + 1}`)

/** The provider ids of the routes: llm-deepseek, and pi-ai on each wire. */
export const DEEPSEEK = 'deepseek-official'
export const OPENAI = 'mock-openai'
export const ANTHROPIC = 'mock-anthropic'
export const ROUTES = [DEEPSEEK, OPENAI, ANTHROPIC]

/** Rows that can reach outside. A host ignores the ones that it does not have. */
const OUTSIDE_ROWS = [
  'session-telemetry-otel',
  'web-search-deepseek',
  'tool-web',
  'deepseek-account',
  'llm-deepseek-account',
  'session-log-deepseek',
  'plugin-package-inventory-deepseek',
  'web-deepseek-api',
  'web-fetch-http',
]

/** The host's built-in retry, cut to one quick attempt. */
export const ONE_QUICK_RETRY = { mode: 'normal', maxRetries: 1, backoff: { initialDelayMs: 10, maxDelayMs: 100 } }

/** @param {string} id a row's */
export const disable = id => ({ id, disabled: true })

/**
 * @typedef {object} Routing
 * @property {string} [route] the provider of a headless task
 * @property {string} [model] its model
 * @property {object | null} [retryPolicy] the built-in retry's; null for the host's default
 * @property {boolean} [titles] lets the host ask for a session title beside the first request
 */

/**
 * @param {string} url the provider's
 * @param {Routing} [routing]
 */
export function loopbackRows(url, { route = OPENAI, model = 'm1', retryPolicy = ONE_QUICK_RETRY, titles } = {}) {
  const shared = { apiKeyEnv: 'MOCK_API_KEY', ...(retryPolicy && { retryPolicy }) }
  const models = (extra = {}) => MODELS.map(id => ({ id, ...extra }))
  const providers = {
    [OPENAI]: { ...shared, api: 'openai-completions', baseURL: `${url}/v1`, models: models() },
    [ANTHROPIC]: {
      ...shared,
      api: 'anthropic-messages',
      baseURL: url,
      reasoning: 'high',
      models: models({ reasoningEfforts: { off: null, high: 'high' } }),
    },
  }
  return [
    ...OUTSIDE_ROWS.map(disable),
    ...(titles ? [] : [disable('session-title-llm')]),
    { id: 'agent-default-model', config: { provider: route, model } },
    { id: 'llm-deepseek', config: { ...shared, baseURL: url, models: models() } },
    { id: 'llm-pi-ai', config: { providers } },
  ]
}
