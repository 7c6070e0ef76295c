// The two ways to install, each into an empty folder, and then a new user's first steps with the checkout hidden.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, readdirSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import { test } from 'node:test';

import { BINARY, scratch } from '../browser/rig.mjs';
import { ROOT, away, long } from './away.mjs';

async function firstSteps(t, program, home) {
  const run = away(t, home);
  const json = async (...args) => JSON.parse((await run(program, ...args, '--json').output()).at(-1));
  assert.deepEqual(await run('ls', '-A', ROOT).output(), []);

  const demo = run(program, 'demo', '--listen', '127.0.0.1:0');
  const url = new URL(await demo.firstLine);
  for (const path of [url.pathname, '/phalanx/host_bg.wasm']) assert.equal((await fetch(new URL(path, url))).status, 200, path);
  const visitor = await json('bot', `ws://${url.host}`, '--game', 'skirmish', '--room', 'demo', '--turns', '20');
  assert.equal(visitor.turn, 20);
  await demo.stop();

  await json('new', 'first-game');
  const built = await json('build', 'first-game');
  const checked = await json('check', 'first-game', '--turns', '60', '--targets', 'x86_64-release,aarch64');
  assert.equal(checked.module, built.digest);
  assert.deepEqual([checked.passed, ...checked.builds.map(({ result }) => result)], [true, 'passes', 'passes']);

  const relay = run(program, 'serve', '--listen', '127.0.0.1:0', '--data', 'data', '--games', 'first-game/dist');
  const address = (await relay.firstLine).split(' ').at(-1);
  assert.match(await (await fetch(`http://${address}/games/first-game/`)).text(), /First game/);
  const bot = () => run(program, 'bot', `ws://${address}`, '--game', built.module, '--room', 'r', '--turns', '120', '--prints').output();
  const [first, second] = await Promise.all([bot(), bot()]);
  assert.deepEqual(first, second);
  assert.equal(new Set(first.map((line) => line.split(' ')[1])).size, 120);
  return readFileSync(join(home, 'first-game/Cargo.toml'), 'utf8');
}

/** Other people's crates as this checkout compiled them, which saves minutes. Cargo compiles the engine itself anew. */
function compiledCrates(folder) {
  const isProgram = (path) => /\/deps\/[^.]+$/.test(path);
  for (const part of ['deps', 'build', '.fingerprint']) {
    const from = join(ROOT, 'target/release', part);
    for (const name of existsSync(from) ? readdirSync(from).filter((name) => !isProgram(join(from, name))) : []) {
      try {
        cpSync(join(from, name), join(folder, 'release', part, name), { recursive: true, preserveTimestamps: true });
      } catch (error) {
        // A scratch file of a build that runs beside this test.
        if (error.code !== 'ENOENT') throw error;
      }
    }
  }
  return folder;
}

test('the archive', long, async (t) => {
  const [out, home] = [await scratch(), await scratch()];
  const [archive] = execFileSync('node', [join(ROOT, 'tools/dist/dist.mjs'), '--binary', BINARY, '--out', out], { encoding: 'utf8' }).split('\n');
  execFileSync('tar', ['-xzf', archive], { cwd: home });
  const unpacked = realpathSync(join(home, basename(archive, '.tar.gz')));
  symlinkSync(join(unpacked, 'phalanx'), join(home, 'phalanx'));
  assert.match(readFileSync(join(unpacked, 'completions/phalanx.bash'), 'utf8'), /--engine-source/);

  const manifest = await firstSteps(t, join(home, 'phalanx'), home);
  assert.ok(manifest.includes(`path = "${unpacked}/engine/core"`), manifest);
});

test('cargo install from a git URL', long, async (t) => {
  const [origin, home] = [await scratch(), await scratch()];
  const git = (...args) => execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.org', ...args], { cwd: origin, encoding: 'utf8' }).trim();
  const files = execFileSync('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], { cwd: ROOT, encoding: 'utf8' }).split('\0');
  for (const file of files.filter((file) => file && existsSync(join(ROOT, file)))) cpSync(join(ROOT, file), join(origin, file));
  git('init', '--quiet');
  git('add', '--all');
  git('commit', '--quiet', '--no-verify', '--no-gpg-sign', '--message', 'The source under test');
  t.after(() => {
    for (const kept of ['db', 'checkouts'].map((part) => join(process.env.CARGO_HOME ?? join(homedir(), '.cargo'), 'git', part))) {
      mkdirSync(kept, { recursive: true });
      for (const name of readdirSync(kept).filter((name) => name.startsWith(basename(origin)))) rmSync(join(kept, name), { recursive: true });
    }
  });

  const flags = ['--root', join(home, 'tools'), '--target-dir', compiledCrates(await scratch())];
  await away(t, home)('cargo', 'install', '--locked', '--git', `file://${origin}`, 'phalanx', ...flags).output();
  const manifest = await firstSteps(t, join(home, 'tools/bin/phalanx'), home);
  assert.ok(manifest.includes(`{ git = "file://${origin}", rev = "${git('rev-parse', 'HEAD')}" }`), manifest);
});
