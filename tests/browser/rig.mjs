// What the browser tests share: the real binary, a real Chromium, and clean-up.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { extname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { after, before } from 'node:test';
import { fileURLToPath } from 'node:url';

import { chromium } from 'playwright-core';

import { findChromium } from '../../benches/find-chromium.mjs';

/** How long any wait may take before it counts as a hang. It is long, as test machines can be very busy. */
const PATIENCE_MILLIS = 120_000;
/** The options of every test. */
export const bounded = { timeout: 3 * PATIENCE_MILLIS };

const EXE = process.platform === 'win32' ? '.exe' : '';
export const BINARY = process.env.PHALANX ?? fileURLToPath(new URL(`../../target/release/phalanx${EXE}`, import.meta.url));

let browser;
const folders = [];
before(async () => {
  assert.ok(existsSync(BINARY), `${BINARY} is missing: run ./dev build, or set PHALANX to the binary's path`);
  const args = ['--disable-background-networking', '--disable-component-update', '--no-proxy-server'];
  browser = await chromium.launch({ executablePath: findChromium(), args });
});
after(async () => {
  await browser?.close();
  // A browser's helpers may write to its profile for a moment after it has quit.
  await Promise.all(folders.map((folder) => rm(folder, { recursive: true, force: true, maxRetries: 10 })));
});

/** Pages are judged while all still runs, as a browser reports what clean-up does to them. They close before their servers. */
const STAGES = ['judge', 'pages', 'servers'];
const chores = new WeakMap();

/** Does something in one of the stages of a test's end. Unlike with `t.after`, one failure does not skip the rest. */
export function atEnd(t, stage, chore) {
  if (!chores.has(t)) {
    chores.set(t, Object.fromEntries(STAGES.map((stage) => [stage, []])));
    t.after(async () => {
      const results = [];
      for (const stage of STAGES) results.push(...(await Promise.allSettled(chores.get(t)[stage].map(async (chore) => chore()))));
      chores.set(t, null);
      for (const { status, reason } of results) if (status === 'rejected') throw reason;
    });
  }
  // A test that has timed out runs on, and what it starts then would keep the whole run from ending.
  if (chores.get(t)) chores.get(t)[stage].push(chore);
  else chore();
}

/** Runs `phalanx` until the test ends. */
export function phalanx(t, ...args) {
  // With PHALANX_SITE, edited pages are tested without a rebuild.
  const folder = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
  if (process.env.PHALANX_SITE && ['serve', 'site'].includes(args[0])) args.push('--site', folder('www'), '--site', `phalanx=${folder('host-web/js')}`);
  return run(t, BINARY, args);
}

/** Runs any program until the test ends. */
export function run(t, program, args, options) {
  const child = spawn(program, args, { stdio: ['ignore', 'pipe', 'pipe'], ...options });
  const [reader, lines] = [createInterface({ input: child.stdout }), []];
  let log = '';
  reader.on('line', (line) => lines.push(line));
  child.stderr.on('data', (text) => (log += text));
  const closed = once(child, 'close');
  const stop = () => (child.kill('SIGKILL'), closed);
  atEnd(t, 'servers', stop);
  return {
    stop,
    /** Waits until standard output has this many lines, and gives them. */
    async lines(count) {
      while (lines.length < count) await Promise.race([once(reader, 'line'), closed.then(() => assert.ok(lines.length >= count, log))]);
      return lines;
    },
    firstLine: Promise.race([once(reader, 'line').then(([line]) => line), closed.then(() => log)]),
    /** Waits for success, and gives the lines of standard output. */
    async output() {
      assert.equal((await closed)[0], 0, log + lines.slice(-20).join('\n'));
      return lines;
    },
  };
}

/** A folder that lasts until the file's last test has ended. */
export async function scratch() {
  const folder = await mkdtemp(join(tmpdir(), 'phalanx-browser-'));
  folders.push(folder);
  return folder;
}

/** A free port below those that the system hands out, so that no other program is given it while its server is down. */
export async function freePort() {
  for (;;) {
    const [port, probe] = [randomInt(20_000, 32_768), createServer()];
    try {
      await once(probe.listen(port, '127.0.0.1'), 'listening');
      await once(probe.close(), 'close');
      return port;
    } catch (error) {
      if (error.code !== 'EADDRINUSE') throw error;
    }
  }
}

/** Runs `serve` or `demo` on a free port, and gives the last word that it printed as `address`. */
export async function server(t, command, { listen, data, flags = [] } = {}) {
  listen ??= `127.0.0.1:${await freePort()}`;
  if (command === 'serve') data ??= await scratch();
  const running = phalanx(t, command, '--listen', listen, ...(data ? ['--data', data] : []), ...flags);
  const line = await running.firstLine;
  const address = line.split(' ').at(-1);
  assert.ok(address.includes(listen), line);
  return { address, stop: running.stop, restart: () => server(t, command, { listen, data, flags }) };
}

/** Serves what `phalanx site` writes with these flags, as `staticHost` does. */
export async function staticSite(t, ...flags) {
  const root = await scratch();
  await phalanx(t, 'site', root, ...flags).output();
  return staticHost(t, root);
}

/** Serves files as a plain file host would, in a folder. Gives the folder's address, without `http://`. */
export async function staticHost(t, root) {
  const folder = 'some/folder';
  const types = { '.html': 'text/html', '.js': 'text/javascript', '.css': 'text/css', '.json': 'application/json', '.svg': 'image/svg+xml', '.webp': 'image/webp' };
  const host = createServer(async (request, response) => {
    const path = new URL(request.url, 'http://host').pathname.replace(/\/$/, '/index.html');
    const body = path.startsWith(`/${folder}/`) ? await readFile(join(root, path.slice(folder.length + 1))).catch(() => undefined) : undefined;
    response.writeHead(body ? 200 : 404, { 'content-type': types[extname(path)] ?? 'application/octet-stream' }).end(body);
  });
  await once(host.listen(0, '127.0.0.1'), 'listening');
  atEnd(t, 'servers', () => host.close().closeAllConnections());
  return `127.0.0.1:${host.address().port}/${folder}`;
}

/** A page in a profile of its own. The test fails if a script in it, or in another tab of that profile, throws. */
export async function newPage(t, options) {
  // Else every test's relay would spend seconds on making brotli.
  const extraHTTPHeaders = { 'accept-encoding': 'gzip' };
  const [context, thrown] = [await browser.newContext({ viewport: { width: 1000, height: 700 }, extraHTTPHeaders, ...options }), []];
  context.setDefaultTimeout(PATIENCE_MILLIS);
  context.on('weberror', (event) => thrown.push(event.error().message));
  atEnd(t, 'judge', async () => {
    // A page's answer comes after the errors that it has had so far.
    await Promise.allSettled(context.pages().map((page) => page.waitForFunction(() => true)));
    assert.deepEqual([...thrown], []);
  });
  atEnd(t, 'pages', () => context.close());
  return context.newPage();
}

/** A new tab in the profile of a closed one. The browser lets go of a closed tab's token in its own time. */
export async function tabAfter(closed, address) {
  const page = await closed.context().newPage();
  await page.goto(`http://${address}/games.json`);
  await page.evaluate(async () => void (await Promise.all((await navigator.locks.query()).held.map(({ name }) => navigator.locks.request(name, () => {})))));
  return page;
}

export const playUrl = (address, query) => `http://${address}/play.html?${new URLSearchParams(query)}`;

/** Waits until an element shows matching text. */
export const shows = (page, selector, hasText) => page.locator(selector, { hasText }).first().waitFor();

/** Waits for the notice with this title, and gives its text. */
export async function notice(page, title) {
  await shows(page, '#notice-title', title);
  return page.textContent('#notice-text');
}

/** Waits until the page shows this turn or a later one. */
export const reaches = (page, turn) => page.waitForFunction((turn) => Number(document.querySelector('#turn')?.textContent) >= turn, turn);

/** Makes the page's match reachable as `match`, and notes its turns and refusals from now on in `seen`. */
export function watch(page) {
  return page.evaluate(async () => {
    const { match } = await import('./play.js');
    const seen = { turns: [], refusals: [] };
    match.on('turn', ({ turn, print, senders, agreed }) => seen.turns.push({ turn, print, senders, agreed }));
    match.on('refused', ({ reason }) => seen.refusals.push(reason));
    Object.assign(window, { match, seen });
  });
}

/** The turn that the page shows. */
export const shownTurn = async (page) => Number(await page.textContent('#turn'));

/** The turns that `watch` has noted, in the form of `bot --prints`. */
export const printsSeen = (page) => page.evaluate(() => window.seen.turns.map(({ turn, print }) => `${turn} ${print}`));

export const press = (page, name) => page.getByRole('button', { name, exact: true }).click();
