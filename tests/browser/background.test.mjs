// A tab that is really hidden, and really frozen. Playwright keeps its pages visible, so this drives a Chromium by hand.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { test } from 'node:test';

import { findChromium } from '../../benches/find-chromium.mjs';
import { atEnd, bounded, newPage, notice, playUrl, scratch, server, shownTurn, shows, watch } from './rig.mjs';
import { dotsUrl, playing, playsOn } from './site.mjs';

/** Starts Chromium, and gives the function that sends it a command of the DevTools protocol. */
async function plainChromium(t) {
  const flags = ['--headless', '--no-sandbox', '--no-first-run', '--no-proxy-server', '--disable-background-networking', '--disable-component-update'];
  const child = spawn(findChromium(), [...flags, '--remote-debugging-pipe', `--user-data-dir=${await scratch()}`], { stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe'] });
  const [exited, replies] = [once(child, 'close'), new EventEmitter()];
  let [rest, lastId] = ['', 0];
  child.stdio[4].setEncoding('utf8').on('data', (text) => {
    const messages = (rest + text).split('\0');
    rest = messages.pop();
    for (const message of messages.map((json) => JSON.parse(json))) replies.emit(`${message.id}`, message);
  });
  atEnd(t, 'pages', () => {
    // It quits when its pipe closes, and may reset both pipes as it does.
    for (const pipe of child.stdio.slice(3)) pipe.on('error', () => {});
    child.stdio[3].end();
    return exited;
  });
  return async (method, params, sessionId) => {
    child.stdio[3].write(`${JSON.stringify({ id: ++lastId, method, params, sessionId })}\0`);
    const [{ result, error }] = await once(replies, `${lastId}`);
    assert.equal(error ?? result.exceptionDetails, undefined);
    return result;
  };
}

async function plainTab(t, url) {
  const command = await plainChromium(t);
  const { targetId } = await command('Target.createTarget', { url: 'about:blank' });
  const { sessionId } = await command('Target.attachToTarget', { targetId, flatten: true });
  const send = (method, params) => command(method, params, sessionId);
  const evaluate = async (expression) => (await send('Runtime.evaluate', { expression, awaitPromise: true, returnByValue: true })).result.value;
  await send('Page.navigate', { url });
  return { send, evaluate, until: (condition) => evaluate(`new Promise((done) => setInterval(() => (${condition}) && done(), 100))`) };
}

test('a hidden tab keeps its pace, and a frozen one is waited for and comes back', bounded, async (t) => {
  const [{ address }, ben] = [await server(t, 'serve'), await newPage(t)];
  // In strict lockstep Ben cannot go on unless the other tab does.
  await ben.goto(dotsUrl(address, { room: 'tab', patience: 'unlimited', dropTime: 600, name: 'Ben' }));
  await notice(ben, 'Waiting');
  await watch(ben);
  const ann = await plainTab(t, playUrl(address, { room: 'tab', name: 'Ann' }));
  await playing(ben, 10);
  await ann.until(`document.querySelector('#veil').hidden`);

  const { targetId: cover } = await ann.send('Target.createTarget', { url: 'about:blank' });
  await ann.until('document.hidden');
  const hiddenAt = await shownTurn(ben);
  await ben.waitForFunction((turn) => window.seen.turns.at(-1).agreed > turn, hiddenAt + 100);
  assert.deepEqual(await ben.locator('#lines li').allTextContents(), [], 'nobody has dropped');

  await ann.send('Page.setWebLifecycleState', { state: 'frozen' });
  await shows(ben, '#banner', /Waiting for Ann, who lost the connection/);
  await ann.send('Page.setWebLifecycleState', { state: 'active' });
  await shows(ben, '#lines li', 'Ann is back.');
  await playsOn(ben);

  await ann.send('Target.closeTarget', { targetId: cover });
  await ann.send('Page.bringToFront');
  await ann.until(`Number(document.querySelector('#turn').textContent) > ${await shownTurn(ben)} && document.querySelector('#veil').hidden`);
  await ann.send('Input.dispatchKeyEvent', { type: 'keyDown', key: 'ArrowLeft', code: 'ArrowLeft' });
  await ben.waitForFunction(() => window.seen.turns.some(({ turn, senders }) => senders.includes(1) && window.seen.turns.at(-1).agreed >= turn));
});
