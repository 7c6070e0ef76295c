import assert from 'node:assert/strict';
import { test } from 'node:test';

import { bounded, newPage, notice, press, server, shows, watch } from './rig.mjs';
import { againstBot, agreesWith, gone, listen, pair, playing, playsOn, steers, texts } from './site.mjs';

/** Waits until the number that an element starts with is at least this. */
const atLeast = (page, selector, least) =>
  page.waitForFunction(([selector, least]) => parseFloat(document.querySelector(selector)?.textContent) >= least, [selector, least]);

const openPanel = (page) => page.getByRole('tab', { name: 'Network' }).click();

test('the panel shows the figures, and added delay shows to both players and holds up strict lockstep', bounded, async (t) => {
  const { address } = await server(t, 'serve');
  const [ann, ben] = await pair(t, address, 'slow', { patience: 'unlimited', predict: 0, inputDelay: 2 });
  await watch(ann);
  for (const page of [ann, ben]) await openPanel(page);
  await playsOn(ann, 30);
  await shows(ann, '#net-print', /^[0-9a-f]{16}$/);
  const [turn, print] = await ann.evaluate(() => ['#net-turn', '#net-print'].map((id) => document.querySelector(id).textContent));
  assert.equal(await ann.evaluate((turn) => window.seen.turns.find((seen) => seen.turn === Number(turn)).print, turn), print);
  for (const id of ['#net-sent', '#net-received']) await shows(ann, id, /^[1-9][\d.]* k?B\/s$/);
  assert.deepEqual(await texts(ann, '#net-seats tbody th'), ['You', 'Ben']);

  await ann.getByLabel('Added delay').fill('600');
  await atLeast(ann, '#net-roundTrip', 550);
  await atLeast(ben, '#net-seats tbody td', 550);
  await shows(ben, '#net-holding', /held up by .*Ann/);
  await shows(ben, '#banner', 'Ann is holding up the turn.');
  await ann.getByLabel('Added delay').fill('0');
  await ann.waitForFunction(() => parseFloat(document.querySelector('#net-roundTrip').textContent) < 300);
});

test('with delay a client predicts and rolls back, and the switch turns that off and on', bounded, async (t) => {
  const { address } = await server(t, 'serve');
  const { page, witness } = await againstBot(t, address, 'guess', { network: '' });
  await page.getByLabel('Added delay').fill('300');
  await atLeast(page, '#net-ahead', 3);
  await atLeast(page, '#net-rollbacks', 1);

  await page.getByLabel('Predict').click();
  await shows(page, '#net-ahead', /^0 turns$/);
  await atLeast(page, '#net-roundTrip', 250);
  await watch(page);
  await agreesWith(page, witness);
  assert.equal(await page.evaluate(() => window.match.world.predicted), false);
  await page.getByLabel('Predict').click();
  await atLeast(page, '#net-ahead', 3);
});

test('a cut link is told to both sides, and the match goes on', bounded, async (t) => {
  const { address } = await server(t, 'serve');
  const [ann, ben] = await pair(t, address, 'cut', { dropTime: 600, network: '' });
  await watch(ann);
  const [toAnn, toBen] = [await listen(ann), await listen(ben)];
  await press(ann, 'Cut the link for 5 s');
  await toAnn(/^The connection to the relay is lost\. Reconnecting… \d+ s$/);
  await toBen(/^Waiting for Ann, who lost the connection\. The wait ends in \d+ s\.$/);
  await shows(ben, '#lines li', 'Ann is back.');
  await gone(ann, '#banner p', 'Reconnecting');
  await steers(ann, 0);
  await shows(ann, '#agreement', 'agrees');
});

test('a corrupted client is repaired, the other plays on, and the link leads to the report', bounded, async (t) => {
  const { address } = await server(t, 'serve');
  const [ann, ben] = await pair(t, address, 'bit', { network: '' });
  await watch(ben);
  const [toAnn, toBen] = [await listen(ann), await listen(ben)];
  await press(ann, 'Corrupt this client');
  const [, field] = /One bit of (\S+),/.exec(await toAnn(/One bit/));
  await toAnn(new RegExp(`Your world differed on turn \\d+, in ${field}, and was repaired`));
  await toBen(/Ann's world differed on turn \d+/);
  await shows(ann, '#net-repairs', /^1$/);

  const bad = Number(/turn (\d+)/.exec(await ann.textContent('#incidents'))[1]);
  await ben.waitForFunction((bad) => window.seen.turns.at(-1).agreed > bad + 20, bad);
  await shows(ann, '#agreement', 'agrees');
  const [viewer] = await Promise.all([ann.context().waitForEvent('page'), ann.locator('#incidents a').click()]);
  await shows(viewer, 'main:visible', new RegExp(`turn ${bad}`, 'i'));
  await shows(viewer, 'main:visible', field.split('.')[1]);
});

test('a client that keeps diverging is told that it was removed', bounded, async (t) => {
  const { address } = await server(t, 'serve');
  const { page, witness } = await againstBot(t, address, 'again', { network: '' });
  await watch(page);
  await page.evaluate(() => window.match.on('repair', ({ stage }) => stage === 'done' && window.match.faults.corrupt().catch(() => {})));
  await press(page, 'Corrupt this client');
  assert.match(await notice(page, 'You were removed'), /diverg|differ/);
  await page.locator('#notice').getByRole('link', { name: 'See the report' }).waitFor();
  await witness.lines((await page.evaluate(() => window.seen.turns.at(-1).turn)) + 20);
});

test('a room that halts at a desync shows the turn, the prints and the report', bounded, async (t) => {
  const { address } = await server(t, 'serve');
  const pages = await pair(t, address, 'split', { onDesync: 'halt', network: '' });
  await press(pages[0], 'Corrupt this client');
  for (const page of pages) {
    assert.match(await notice(page, /^Desync on turn \d+$/), /computed different worlds/);
    const [turn] = /\d+/.exec(await page.textContent('#notice-title'));
    await shows(page, '#agreement', `differs on turn ${turn}`);
    await page.locator('#notice').getByRole('link', { name: 'See the report' }).waitFor();
    assert.deepEqual((await texts(page, '#notice li')).map((line) => line.replace(/[0-9a-f]{16}$/, '')), ['Ann (differs)', 'Ben']);
    assert.equal(new Set(await texts(page, '#notice code')).size, 2);
  }
});

test('a visitor who is alone gets a second client from the front page, and can watch a repair', bounded, async (t) => {
  const [{ address }, page] = [await server(t, 'serve'), await newPage(t)];
  await page.goto(`http://${address}/`);
  await shows(page, '#no-rooms', 'Nobody is playing');
  await page.getByRole('link', { name: 'Break the network' }).click();
  await playing(page);
  await press(page, 'Corrupt this client');
  await shows(page, '#incidents', 'was repaired');

  await page.reload();
  await shows(page, '#net-seats', 'Second client');
  await playsOn(page);
});
