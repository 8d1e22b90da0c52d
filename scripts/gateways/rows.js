// The limits and outages that are tried.
import { LITELLM } from './litellm.js'
import { NGINX } from './nginx.js'

/**
 * @typedef {object} Gateway
 * @property {string} name with its version
 * @property {() => string} install installs it if need be, and returns its folder
 * @property {(setting: Setting) => Running} start
 *
 * @typedef {{ port: number, upstream: string, model: string, folder: string, limits: Limits }} Setting
 * @typedef {Record<string, string | number>} Limits in the gateway's own words
 * @typedef {{ child: import('../../tests/support/process.js').Child, accessLog: () => string }} Running
 *
 * @typedef {object} Row
 * @property {string} name
 * @property {Gateway} gateway
 * @property {Limits} [limits]
 * @property {number} [outageMs] how long the upstream is stopped in mid-task
 * @property {number} [withinMs] the longest that the plugin may take
 */

const NGINX_RATE = { limit_req_zone: '$server_port zone=rate:1m rate=10r/m', limit_req: 'zone=rate burst=5 nodelay' }

/** @type {Row[]} */
export const ROWS = [
  { name: 'nginx, 10 requests a minute, burst 5 (503)', gateway: NGINX, limits: NGINX_RATE },
  {
    name: 'nginx, 10 requests a minute, burst 5 (429)',
    gateway: NGINX,
    limits: { ...NGINX_RATE, limit_req_status: 429 },
  },
  {
    name: 'nginx, 1 parallel request (503)',
    gateway: NGINX,
    limits: { limit_conn_zone: '$server_port zone=parallel:1m', limit_conn: 'parallel 1' },
  },
  { name: 'nginx, upstream stopped for 90 s (502)', gateway: NGINX, outageMs: 90_000 },
  { name: 'LiteLLM, 10 requests a minute (429)', gateway: LITELLM, limits: { rpm_limit: 10 } },
  { name: 'LiteLLM, 100,000 tokens a minute (429)', gateway: LITELLM, limits: { tpm_limit: 100_000 } },
  {
    name: 'LiteLLM, 1 parallel request (429)',
    gateway: LITELLM,
    limits: { max_parallel_requests: 1 },
    // Each refusal states a wait of 60 s, though a slot frees every 2 s. Obeying them would take minutes.
    withinMs: 90_000,
  },
  { name: 'LiteLLM, upstream stopped for 90 s (500)', gateway: LITELLM, outageMs: 90_000 },
]
