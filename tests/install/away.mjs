// Running programs as on a machine that has no checkout.

import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

import { run } from '../browser/rig.mjs';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url)).replace(/.$/, '');

/** In a mount namespace of its own, an empty file system lies over the checkout. */
const HIDDEN = ['--map-root-user', '--mount', 'sh', '-c', 'mount -t tmpfs none "$0" && exec "$@"', ROOT];

/** The options of a test that compiles the engine. */
export const long = {
  timeout: 45 * 60_000,
  skip: spawnSync('unshare', [...HIDDEN, 'true']).status !== 0 && 'not run: hiding the checkout needs `unshare` and user namespaces',
};

/** Gives a function that runs a program in a folder, until the test ends. */
export function away(t, cwd) {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(PHALANX|CARGO_TARGET_DIR)/.test(name)));
  return (...command) => run(t, 'unshare', [...HIDDEN, ...command], { cwd, env });
}
