// Two browser engines in one match.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import puppeteer from 'puppeteer-core';

import { findFirefox } from '../../benches/find-chromium.mjs';
import { atEnd, bounded, newPage, notice, playUrl, printsSeen, reaches, server, watch } from './rig.mjs';

/** A page in the system's Firefox, with the few methods of Playwright's that this test needs. Playwright itself drives only its own build. */
async function firefoxPage(t) {
  const { timeout } = bounded;
  const extraPrefsFirefox = { 'network.dns.disabled': true, 'network.proxy.type': 0 };
  const firefox = await puppeteer.launch({ browser: 'firefox', executablePath: findFirefox(), extraPrefsFirefox, timeout, protocolTimeout: timeout });
  atEnd(t, 'pages', () => firefox.close());
  const [[page], thrown] = [await firefox.pages(), []];
  // Firefox counts a lost websocket among these.
  page.on('pageerror', (error) => thrown.push(error.message));
  atEnd(t, 'judge', () => page.evaluate(() => {}).then(() => assert.deepEqual([...thrown], [])));
  return {
    goto: (url) => page.goto(url, { timeout }),
    evaluate: (run, given) => page.evaluate(run, given),
    waitForFunction: (holds, given) => page.waitForFunction(holds, { timeout, polling: 100 }, given),
  };
}

test('Chromium plays skirmish against Firefox, and they agree on every turn', bounded, async (t) => {
  const { address } = await server(t, 'serve');
  const pages = [await newPage(t), await firefoxPage(t)];
  // With the usual timeout, a busy machine could cost Firefox its connection.
  await pages[0].goto(playUrl(address, { room: 'r', name: 'Chromium', game: 'skirmish', seats: 2, seed: 1, 'rule.units': 60, rate: 50, timeout: 120 }));
  await notice(pages[0], 'Waiting');
  await pages[1].goto(playUrl(address, { room: 'r', name: 'Firefox' }));
  for (const page of pages) await reaches(page, 1).then(() => watch(page));
  await pages[1].waitForFunction(() => document.querySelector('#stage canvas'));

  // Each marches on the other's army, so that paths, fights and deaths are all in the prints.
  for (const page of pages) {
    await page.evaluate(() => {
      const { units } = window.match.world.tables;
      const foe = units.columns.owner.array.findIndex((owner) => owner !== window.match.seat);
      window.match.on('event', ({ event, state }) => (window.fought ||= state === 'confirmed' && 'Died' in event));
      return window.match.send({ AttackMove: { who: 'Army', to: units.columns.pos.get(foe) } });
    });
  }
  for (const page of pages) await page.waitForFunction(() => window.fought);
  const last = await pages[1].evaluate(() => window.seen.turns.at(-1).turn);
  for (const page of pages) await page.waitForFunction((last) => window.seen.turns.at(-1).agreed >= last, last);

  const [chromium, firefox] = await Promise.all(pages.map(printsSeen));
  const first = Math.max(parseInt(chromium[0]), parseInt(firefox[0]));
  const shared = (prints) => prints.filter((line) => parseInt(line) >= first && parseInt(line) <= last);
  assert.equal(shared(firefox).length, last - first + 1);
  assert.deepEqual(shared(chromium), shared(firefox));
  const [senders, platform] = await pages[1].evaluate(async () => [window.seen.turns.flatMap(({ senders }) => senders).sort(), (await import('./phalanx/phalanx.js')).platform()]);
  assert.deepEqual(senders, [0, 1]);
  assert.match(platform, /^Firefox \d+ on /);
});
