// What the release archive holds.

import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

/** @import { File } from './tar.mjs' */

/** The name under which each shell looks for its script. */
const COMPLETIONS = { bash: 'phalanx.bash', zsh: '_phalanx', fish: 'phalanx.fish', powershell: '_phalanx.ps1', elvish: 'phalanx.elv' };
/** The folders that `.gitignore` names. */
const IGNORED = ['target', 'node_modules'];

/** @param {string} root */
function tracked(root) {
  /** @param {string[]} flags */
  const list = (...flags) => execFileSync('git', ['ls-files', '-z', ...flags], { cwd: root, encoding: 'utf8' }).split('\0').filter(Boolean);
  const untracked = list('--others', '--exclude-standard');
  if (untracked.length) console.warn(`dist: git does not track these, so they are left out: ${untracked.join(', ')}`);
  return [...new Set(list())].filter((path) => existsSync(join(root, path)));
}

/** @param {string} root @param {string} out @returns {string[]} */
function walk(root, out, prefix = '') {
  return readdirSync(join(root, prefix), { withFileTypes: true }).flatMap((entry) => {
    const path = prefix + entry.name;
    if (IGNORED.includes(entry.name) || join(root, path) === out) return [];
    return entry.isDirectory() ? walk(root, out, `${path}/`) : [path];
  });
}

/** @param {string} root @param {string} binary @param {string} out Earlier archives in it are no source. @returns {File[]} */
export function releaseFiles(root, binary, out) {
  if (!existsSync(binary)) throw new Error(`${binary} is missing: run ./dev build, or give --binary`);
  // An unpacked `engine/` may lie in somebody else's repository, so git is not asked whether there is one.
  const paths = existsSync(join(root, '.git')) ? tracked(root) : walk(root, out);
  const sources = paths.sort().map((path) => ({ path, content: readFileSync(join(root, path)), executable: Boolean(statSync(join(root, path)).mode & 0o100) }));
  return [
    { path: process.platform === 'win32' ? 'phalanx.exe' : 'phalanx', content: readFileSync(binary), executable: true },
    ...sources.filter(({ path }) => /^(README\.md$|docs\/|deploy\/)/.test(path)),
    ...Object.entries(COMPLETIONS).map(([shell, name]) => ({ path: `completions/${name}`, content: execFileSync(binary, ['completions', shell]) })),
    ...sources.map((file) => ({ ...file, path: `engine/${file.path}` })),
  ];
}
