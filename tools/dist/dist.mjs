// Makes the release archive and the web host's npm package.
//
//   node tools/dist/dist.mjs [--binary PATH] [--out DIR]

/// <reference types="node" />

import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';

import { releaseFiles } from './release.mjs';
import { tarball } from './tar.mjs';
import { webFiles } from './web.mjs';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** Rust's names, where Node's differ. @type {Record<string, string>} */
const NAMES = { x64: 'x86_64', arm64: 'aarch64', darwin: 'macos', win32: 'windows' };

function workspaceVersion() {
  const [, version] = /^\[workspace\.package\][^]*?^version = "(.+)"/m.exec(readFileSync(join(ROOT, 'Cargo.toml'), 'utf8')) ?? [];
  if (!version) throw new Error('Cargo.toml has no workspace version');
  return version;
}

function main() {
  const { values } = parseArgs({ options: { binary: { type: 'string' }, out: { type: 'string' } } });
  const binary = resolve(values.binary ?? join(ROOT, `target/release/phalanx${process.platform === 'win32' ? '.exe' : ''}`));
  const [out, version] = [resolve(values.out ?? join(ROOT, 'target/dist')), workspaceVersion()];
  const release = ['phalanx', version, ...[process.arch, process.platform].map((name) => NAMES[name] ?? name)].join('-');
  const archives = {
    [`${release}.tar.gz`]: tarball(release, releaseFiles(ROOT, binary, out)),
    [`phalanx-web-${version}.tgz`]: tarball('package', webFiles(ROOT, binary, version)),
  };
  mkdirSync(out, { recursive: true });
  for (const [name, bytes] of Object.entries(archives)) {
    writeFileSync(join(out, name), bytes);
    console.log(join(out, name));
  }
}

try {
  main();
} catch (error) {
  console.error(`dist: ${/** @type {Error} */ (error).message}`);
  process.exitCode = 1;
}
