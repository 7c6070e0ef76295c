// Times each turn of a module, with its print, inside a Chromium page.
// Usage: node chromium.mjs MODULE '{"setup": [BYTES], "turns": N}'. It writes {"ms": [TIMES], "print": LAST}.
// With `"rollback": {"turns": K, "retention": [BYTES]}`, what is timed after each turn is going K turns back and on again.

import { readFileSync } from 'node:fs';

import { findChromium } from './find-chromium.mjs';

/**
 * Runs in the page.
 * @param {{ module: string, setup: number[], turns: number, rollback?: { turns: number, retention: number[] } }} job
 */
async function play({ module, setup, turns, rollback }) {
  const [START, STEP, PRINT, KEEP_CHECKPOINTS, RESTORE] = [1, 4, 5, 11, 12];
  const bytes = Uint8Array.from(atob(module), (letter) => letter.charCodeAt(0));
  /** @type {any} */
  const game = (await WebAssembly.instantiate(bytes)).instance.exports;

  /** @param {number} op @param {number[]} input */
  const call = (op, input) => {
    const at = game.phalanx_input(input.length) >>> 0;
    new Uint8Array(game.memory.buffer).set(input, at);
    if (game.phalanx_call(op) !== 0) throw new Error(`the module refused call ${op}`);
    return new Uint8Array(game.memory.buffer, game.phalanx_output() >>> 0, game.phalanx_output_len() >>> 0).slice();
  };
  /** @type {(value: number) => number[]} */
  const varint = (value) => (value < 128 ? [value] : [(value & 127) | 128, ...varint(value >>> 7)]);

  if (rollback) call(KEEP_CHECKPOINTS, rollback.retention);
  call(START, setup);
  const ms = [];
  let print = new Uint8Array(8);
  for (let turn = 1; turn <= turns; turn++) {
    const steps = Math.min(rollback?.turns ?? 1, turn);
    if (rollback) call(STEP, []);
    const start = performance.now();
    if (rollback) call(RESTORE, varint(turn - steps));
    for (let step = 0; step < steps; step++) call(STEP, []);
    print = call(PRINT, varint(turn));
    ms.push(performance.now() - start);
    // In a match, too, each turn is a task of its own.
    await new Promise((resolve) => setTimeout(resolve));
  }
  return { ms, print: new DataView(print.buffer).getBigUint64(0, true).toString(16).padStart(16, '0') };
}

async function main() {
  const [module, job] = process.argv.slice(2);
  const { chromium } = await import('playwright-core').catch(() => {
    throw new Error('playwright-core is missing: run `npm ci`');
  });
  // The page is blank and needs no network.
  const args = ['--disable-gpu', '--host-resolver-rules=MAP * ~NOTFOUND'];
  const browser = await chromium.launch({ executablePath: findChromium(), args });
  try {
    const page = await browser.newPage();
    console.log(JSON.stringify(await page.evaluate(play, { ...JSON.parse(job), module: readFileSync(module, 'base64') })));
  } finally {
    await browser.close();
  }
}

await main().catch((error) => {
  console.error(error.message);
  process.exitCode = 2;
});
