// A tab that is really hidden, and really frozen. Playwright keeps its own pages visible, so this starts a plain Chromium.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { on, once } from 'node:events';
import { test } from 'node:test';

import { chromium } from 'playwright-core';

import { findChromium } from '../../benches/find-chromium.mjs';
import { bounded, newPage, notice, playUrl, reaches, scratch, server, shownTurn, shows, watch } from './rig.mjs';
import { agreesWith, bot, dotsUrl, playing, playsOn, steers } from './site.mjs';

async function plainTab(t) {
  const flags = ['--headless', '--no-sandbox', '--no-first-run', '--no-proxy-server', '--disable-background-networking', '--disable-component-update'];
  const child = spawn(findChromium(), [...flags, '--remote-debugging-port=0', `--user-data-dir=${await scratch()}`, 'about:blank'], { stdio: ['ignore', 'ignore', 'pipe'] });
  const exited = once(child, 'exit');
  t.after(() => (child.kill(), exited));
  let log = '';
  for await (const [text] of on(child.stderr, 'data')) if (/ws:\S+\n/.test((log += text))) break;
  const browser = await chromium.connectOverCDP(/ws:\S+/.exec(log)[0], { noDefaults: true });
  const [context] = browser.contexts();
  context.setDefaultTimeout(bounded.timeout);
  return context.newPage();
}

/** Animation frames do not come in a hidden tab, so waiting must not lean on them. */
const until = (page, condition, argument) => page.waitForFunction(condition, argument, { polling: 100 });

test('a hidden tab keeps its pace, and a frozen one is waited for and comes back', bounded, async (t) => {
  const [{ address }, ann, ben] = [await server(t, 'serve'), await plainTab(t), await newPage(t)];
  // In strict lockstep the others cannot go on unless the tab does.
  await ann.goto(dotsUrl(address, { room: 'tab', seats: 3, patience: 'unlimited', timeout: 5, dropTime: 600, name: 'Ann' }));
  await notice(ann, 'Waiting');
  await ben.goto(playUrl(address, { room: 'tab', name: 'Ben' }));
  await notice(ben, 'Waiting for 1 more');
  const witness = bot(t, address, 'tab', '--game', 'minimal');
  await Promise.all([playing(ann), playing(ben)]);
  await watch(ann);

  const cover = await ann.context().newPage();
  await cover.bringToFront();
  await until(ann, () => document.hidden);
  const hiddenAt = await shownTurn(ben);
  await until(ann, (turn) => window.seen.turns.at(-1)?.agreed > turn, hiddenAt + 100);
  assert.ok((await ann.evaluate(() => window.match.world.turn)) < hiddenAt + 50, 'a hidden tab draws nothing');

  const tab = await ann.context().newCDPSession(ann);
  await tab.send('Page.setWebLifecycleState', { state: 'frozen' });
  await shows(ben, '#banner', /Waiting for Ann, who lost the connection/);
  const frozenAt = await shownTurn(ben);
  await tab.send('Page.setWebLifecycleState', { state: 'active' });
  await shows(ben, '#lines li', 'Ann is back.');
  await playsOn(ben);

  await cover.close();
  await ann.bringToFront();
  await reaches(ann, frozenAt + 10);
  await steers(ann, 0);
  await agreesWith(ann, witness);
  assert.equal(await ann.isVisible('#notice'), false);
});
