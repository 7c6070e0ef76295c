import assert from 'node:assert/strict';
import { test } from 'node:test';

import { bounded, newPage, notice, playUrl, press, server, shows, watch } from './rig.mjs';
import { dotsUrl, gone, listen, pair, playing, playsOn } from './site.mjs';

test('an order that is given in a pause shows at once', bounded, async (t) => {
  const { address } = await server(t, 'serve');
  const [ann, ben] = await pair(t, address, 'still');
  await watch(ben);
  await press(ann, 'Pause');
  await shows(ann, '#banner', 'Paused by you');
  await shows(ben, '#banner', 'Paused by Ann');

  await ann.keyboard.down('ArrowRight');
  await ben.waitForFunction(() => window.match.world.early && window.match.world.tables.dots.columns.held.get(0).x > 0);
  const { turn, print } = await ben.evaluate(() => ({ turn: window.match.world.turn, print: window.match.world.print }));
  for (const page of [ann, ben]) {
    await shows(page, '#turn', new RegExp(`^${turn}$`));
    await page.waitForFunction((print) => document.querySelector('#print').textContent === print, print);
  }

  await press(ben, 'Resume');
  await ben.waitForFunction((turn) => window.seen.turns.at(-1)?.agreed > turn + 5, turn);
  await gone(ann, '#banner p', 'Paused');
});

test("the room's and the game's refusals are shown in words, and the host sets the speed", bounded, async (t) => {
  const { address } = await server(t, 'serve');
  const [ann, ben] = await pair(t, address, 'strict', { pause: 'host' });
  const told = await listen(ben);
  await press(ben, 'Pause');
  await told(/^Only the host can pause here\.$/);
  await watch(ben);
  await ben.evaluate(() => window.match.send({ MoveTo: { x: -1, y: 0 } }));
  await told(/^That is off the field\.$/);

  assert.equal(await ben.isVisible('#speed'), false);
  await ann.getByLabel('Speed').selectOption('10 turns a second');
  await shows(ben, '#lines li', 'The host has set the speed to 10 turns a second.');
  await press(ann, 'Leave');
  await shows(ben, '#lines li', 'You are the host now.');
  await ben.getByLabel('Speed').waitFor();
});

test('both players are told of the result, and meet again in the next match', bounded, async (t) => {
  const { address } = await server(t, 'serve');
  const [ann, ben] = await pair(t, address, 'duel', { game: 'skirmish', 'rule.quick': 1 });
  await watch(ann);
  await ann.evaluate(() => window.match.send('Surrender'));
  assert.match(await notice(ann, 'Defeat'), /^Ben won the match on turn \d+/);
  assert.match(await notice(ben, 'Victory'), /^You won the match on turn \d+/);
  await press(ann, 'Look at the game');
  await ann.locator('#seats li.out', { hasText: 'Ann' }).waitFor();
  await press(ann, 'Result');

  await press(ben, 'Play again');
  await notice(ben, 'Waiting for 1 more');
  await shows(ben, '.terms', 'quick: A drill');
  await Promise.all([ann.waitForEvent('load'), press(ann, 'Play again')]);
  await playing(ann);
  assert.match(await ann.textContent('#room'), /duel~/);
  assert.deepEqual(await ann.locator('#seats .name').allTextContents(), ['Ben', 'Ann (you)']);
});

test('skirmish and minimal predict by default, and realms does not', bounded, async (t) => {
  const [{ address }, page] = [await server(t, 'serve'), await newPage(t)];
  const small = { 'rule.locations': 400, 'rule.countries': 5, 'rule.pops': 4000 };
  for (const [game, rate, predicts, query] of [['minimal', 60, true], ['skirmish', 20, true], ['realms', undefined, false, small]]) {
    await page.goto(playUrl(address, { room: game, game, seats: 1, network: '', ...query }));
    await playing(page);
    assert.equal(await page.isChecked('#predict'), predicts, game);
    await watch(page);
    if (!predicts) continue;
    assert.equal(Math.round(await page.evaluate(() => window.match.room.rate)), rate);
    await page.locator('#delay').fill('200');
    await page.waitForFunction(() => window.match.world.predicted);
  }
});

test('a solo match waits while its tab is hidden', bounded, async (t) => {
  const [{ address }, page] = [await server(t, 'serve'), await newPage(t)];
  await page.goto(dotsUrl(address, { solo: '' }));
  await playing(page, 5);
  const setHidden = (value) =>
    page.evaluate((value) => {
      Object.defineProperty(document, 'hidden', { value, configurable: true });
      document.dispatchEvent(new Event('visibilitychange'));
    }, value);
  await setHidden(true);
  await shows(page, '#banner', 'Paused by you');
  await setHidden(false);
  await gone(page, '#banner p', 'Paused');
  await playsOn(page);
});
