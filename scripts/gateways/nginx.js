// A real nginx, as a reverse proxy for streams.
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Child } from '../../tests/support/process.js'
import { installFromCondaForge } from '../lib/prebuild-toolchain.js'

const VERSION = '1.31.1'
/** Started by root, nginx looks for the group `nobody`, which Debian lacks. */
const USER = process.getuid?.() === 0 ? 'user root;' : ''

/** @param {import('./rows.js').Setting} setting */
const config = ({ port, upstream, limits }) => `
daemon off;
master_process off; # One process, so that ending it leaves no worker behind.
${USER}
pid nginx.pid;
events {}
http {
  access_log access.log;
  ${['client_body', 'proxy', 'fastcgi', 'scgi', 'uwsgi'].map(kind => `${kind}_temp_path ${kind};`).join('\n')}
  ${Object.entries(limits)
    .map(([directive, value]) => `${directive} ${value};`)
    .join('\n')}
  server {
    listen 127.0.0.1:${port};
    location / {
      proxy_pass ${upstream};
      proxy_http_version 1.1;
      proxy_buffering off;
    }
  }
}`

/** @type {import('./rows.js').Gateway} */
export const NGINX = {
  name: `nginx ${VERSION}`,
  install: () => installFromCondaForge(`nginx-${VERSION}`, [`nginx=${VERSION}`]),
  start(setting) {
    const { folder } = setting
    writeFileSync(join(folder, 'nginx.conf'), config(setting))
    return {
      child: new Child([join(NGINX.install(), 'sbin', 'nginx'), '-p', folder, '-c', 'nginx.conf', '-e', 'stderr']),
      accessLog: () => readFileSync(join(folder, 'access.log'), 'utf8'),
    }
  },
}
