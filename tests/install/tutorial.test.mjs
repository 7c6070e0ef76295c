// What `phalanx new` writes, and the tutorial's changes to it, under the checks that its workflow runs.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { BINARY, scratch } from '../browser/rig.mjs';
import { ROOT } from './away.mjs';

const compiling = { timeout: 20 * 60_000 };

async function newGame(name) {
  const folder = join(await scratch(), name);
  const env = { ...process.env, CARGO_TARGET_DIR: join(ROOT, 'target/authors') };
  const run = (expected, [program, ...args], cwd = folder) => {
    const { status, stdout, stderr } = spawnSync(program, args, { cwd, env, encoding: 'utf8' });
    assert.equal(status, expected, stdout + stderr);
    return stdout + stderr;
  };
  run(0, [BINARY, 'new', folder, '--engine-source', ROOT], ROOT);
  return { folder, run };
}

/** Applies a block in which `--- FILE` names a file and `@@` parts its changes, each of which must fit in one place. */
function apply(folder, diff) {
  for (const [, file, changes] of diff.matchAll(/^--- (.+)\n((?:(?!--- ).*\n)*)/gm)) {
    let text = readFileSync(join(folder, file), 'utf8');
    for (const change of changes.split('@@\n')) {
      const side = (other) => change.replace(new RegExp(`^[${other}].*\n`, 'gm'), '').replace(/^./gm, '');
      const parts = text.split(side('+'));
      assert.equal(parts.length, 2, `${file} must have this once:\n${side('+')}`);
      text = parts.join(side('-'));
    }
    writeFileSync(join(folder, file), text);
  }
}

const CLIPPY = ['cargo', 'clippy', '--all-targets', '--', '-D', 'warnings'];
const CHECK = [BINARY, 'check', '--targets', 'wasmtime'];

test('each step of the tutorial compiles, and does what it says', compiling, async () => {
  const { folder, run } = await newGame('mud-race');
  const steps = [...readFileSync(join(ROOT, 'docs/tutorial.md'), 'utf8').matchAll(/^```diff\n([^]*?)^```/gm)].map(([, diff]) => diff);
  const desync = steps.pop();
  for (const step of ['', ...steps]) {
    apply(folder, step);
    run(0, CLIPPY);
  }
  assert.match(run(0, ['cargo', 'test']), /every_client_gets_the_same_world \.\.\. ok/);
  assert.match(run(0, CHECK), /^Drop +\d+ +[1-9]/m);
  assert.equal(JSON.parse(run(0, [BINARY, 'run', '.', '--turns', '600', '--rule', 'coins=1', '--json']).split('\n')[0]).winners.length, 1);
  run(0, [BINARY, 'build']);
  run(0, [join(ROOT, 'node_modules/.bin/tsc'), '-p', 'jsconfig.json']);

  apply(folder, desync);
  assert.match(run(1, CHECK), /dots\.pos[^]*Likely cause: a static/);
  assert.match(run(101, ['cargo', 'test']), /the trial `\S+` fails on turn/);
});

test("a new game's lints refuse floats, hash maps and unstable sorts", compiling, async () => {
  const { folder, run } = await newGame('linted');
  const rules = join(folder, 'src/lib.rs');
  const sins = {
    'pub fn a(n: i32) -> i32 { f64::from(n).sin() as i32 }': 'disallowed type `f64`',
    'pub fn b(n: i32) -> i32 { n * (1.5 * 3.5_f32.sin()) as i32 }': 'floating-point arithmetic',
    'pub fn c() -> usize { std::collections::HashMap::<u8, u8>::new().len() }': 'disallowed type `std::collections::HashMap`',
    'pub fn d(all: &mut [(u8, u8)]) { all.sort_unstable_by_key(|pair| pair.0) }': 'disallowed method `slice::sort_unstable_by_key`',
  };
  writeFileSync(rules, [readFileSync(rules, 'utf8'), ...Object.keys(sins)].join('\n'));
  const said = run(101, ['cargo', 'clippy']);
  for (const words of Object.values(sins)) assert.match(said, new RegExp(`^error: .*${words}`, 'm'));
});
