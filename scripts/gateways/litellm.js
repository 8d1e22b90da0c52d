// A real LiteLLM proxy, with its default retries and no database.
import { randomBytes } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { API_KEY } from '../../tests/support/overlay.js'
import { Child } from '../../tests/support/process.js'
import { installOnce, TOOLS } from '../lib/prebuild-toolchain.js'
import { run } from '../lib/run.js'

const VERSION = '1.116.0'

/** Its whole environment, so that it sees none of the developer's keys or proxies, and downloads nothing. */
const ENV = {
  LITELLM_MODE: 'PRODUCTION', // Reads no .env file.
  LITELLM_MASTER_KEY: `sk-${randomBytes(32).toString('hex')}`, // It does not start without one.
  LITELLM_LOCAL_MODEL_COST_MAP: 'True',
  LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS: 'True',
  LITELLM_LOCAL_AUTOROUTER_PRESETS: 'True',
  LITELLM_TELEMETRY_DISABLED: 'True',
  PYTHONUNBUFFERED: '1',
}

/**
 * Without a database, only this hook can give a key its limits.
 * @param {import('./rows.js').Limits} limits
 */
const authHook = limits => `
from litellm.proxy._types import UserAPIKeyAuth

async def authenticate(request, api_key):
    if api_key != '${API_KEY}':
        raise PermissionError('unknown key')
    return UserAPIKeyAuth(api_key=api_key, **${JSON.stringify(limits)})
`

/** @type {import('./rows.js').Gateway} */
export const LITELLM = {
  name: `LiteLLM ${VERSION}`,
  install: () =>
    installOnce(join(TOOLS, `litellm-${VERSION}`), venv => {
      run('python3', ['-m', 'venv', venv])
      run(join(venv, 'bin', 'pip'), ['install', '--quiet', `litellm[proxy]==${VERSION}`])
    }),
  start({ port, upstream, model, folder, limits }) {
    const route = { model: `openai/${model}`, api_base: `${upstream}/v1`, api_key: API_KEY }
    const config = {
      model_list: [{ model_name: model, litellm_params: route }],
      general_settings: { custom_auth: 'auth.authenticate' },
    }
    writeFileSync(join(folder, 'config.yaml'), JSON.stringify(config))
    writeFileSync(join(folder, 'auth.py'), authHook(limits))
    const args = ['--config', 'config.yaml', '--host', '127.0.0.1', '--port', `${port}`]
    const child = new Child([join(LITELLM.install(), 'bin', 'litellm'), ...args], { cwd: folder, env: ENV })
    return { child, accessLog: () => child.stdout }
  },
}
