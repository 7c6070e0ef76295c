// What the npm package of the web host holds.

import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import { declarations } from './types.mjs';

/** @import { File } from './tar.mjs' */

/** A bundler moves the scripts, so their folder says nothing. A server that imports them has no `location`. */
const HOME = 'export const HOME = `${globalThis.location?.origin}/`;';

/** The scripts, with the glue and the wasm that only the binary has. @param {string} binary @param {string} scripts @returns {File[]} */
function host(binary, scripts) {
  const site = mkdtempSync(join(tmpdir(), 'phalanx-dist-'));
  try {
    execFileSync(binary, ['site', site, '--comments', '--site', `phalanx=${scripts}`]);
    const names = readdirSync(join(site, 'phalanx')).filter((name) => /\.(js|wasm)$/.test(name));
    return names.sort().map((path) => ({ path, content: readFileSync(join(site, 'phalanx', path)) }));
  } finally {
    rmSync(site, { recursive: true });
  }
}

/** @param {File} file */
function withHome({ path, content }) {
  const line = /^export const HOME = .*$/m;
  if (!line.test(String(content))) throw new Error(`${path} no longer defines HOME`);
  return { path, content: String(content).replace(line, () => HOME) };
}

/** @param {string} root @param {string} binary @param {string} version @returns {File[]} */
export function webFiles(root, binary, version) {
  const scripts = join(root, 'host-web/js');
  const manifest = {
    name: 'phalanx-web',
    version,
    description: 'Plays Phalanx games in a browser: in a room, solo, or from a replay',
    type: 'module',
    exports: { '.': { types: './phalanx.d.ts', default: './phalanx.js' }, './package.json': './package.json' },
  };
  return [
    { path: 'package.json', content: `${JSON.stringify(manifest, null, 2)}\n` },
    { path: 'README.md', content: readFileSync(new URL('web-readme.md', import.meta.url)) },
    { path: 'phalanx.d.ts', content: declarations(scripts) },
    ...host(binary, scripts).map((file) => (file.path === 'relay.js' ? withHome(file) : file)),
  ];
}
