// The minimal game's page: held keys, touch, and a sound for each coin.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { bounded, newPage, phalanx, playUrl, server, shows, watch } from './rig.mjs';
import { playing } from './site.mjs';

/** Joins a room, and notes in `sent` what the page sends. */
async function enter(t, address, query) {
  const page = await newPage(t);
  await page.goto(playUrl(address, { room: 'dots', game: 'minimal', seed: 1, ...query }));
  await playing(page);
  await watch(page);
  await page.evaluate(() => {
    const send = window.match.send.bind(window.match);
    window.sent = [];
    window.match.send = (command) => (window.sent.push(command), send(command));
  });
  return page;
}

const dotAt = (page, x, y) =>
  page.waitForFunction(([x, y]) => {
    const at = window.match.world.tables.dots.columns.pos.get(0);
    return Math.hypot(at.x - (x ?? at.x), at.y - (y ?? at.y)) < 0.2;
  }, [x, y]);
const sentSoFar = (page) => page.evaluate(() => window.sent.splice(0));

test('a held key is one command, and so is letting it go', bounded, async (t) => {
  const page = await enter(t, (await server(t, 'serve')).address, { seats: 1 });
  assert.equal(await page.evaluate(() => window.match.room.rate), 60);
  for (let repeat = 0; repeat < 5; repeat++) await page.keyboard.down('ArrowRight');
  await dotAt(page, 32);
  await page.keyboard.down('w');
  await dotAt(page, 32, 0);
  await page.keyboard.up('ArrowRight');
  await page.evaluate(() => dispatchEvent(new Event('blur')));
  await page.keyboard.up('w');
  assert.deepEqual(await sentSoFar(page), [[1, 0], [1, -1], [0, -1], [0, 0]].map(([x, y]) => ({ Hold: { x, y } })));

  // The key is down when the page goes, and the next page lets it go.
  await page.keyboard.down('s');
  await dotAt(page, 32, 32);
  await page.reload();
  await playing(page);
  await watch(page);
  await page.waitForFunction(() => window.match.world.tables.dots.columns.held.get(0).y === 0);
});

test('a tap sends the dot to a spot, and a drag steers it', bounded, async (t) => {
  const page = await enter(t, (await server(t, 'serve')).address, { seats: 1 });
  const { x, y, width, height } = await page.locator('.minimal canvas').boundingBox();
  const middle = [x + width / 2, y + height / 2];
  await page.mouse.click(...middle);
  await dotAt(page, 16, 16);
  await sentSoFar(page);
  await page.mouse.down();
  await page.mouse.move(middle[0] - 80, middle[1], { steps: 8 });
  await dotAt(page, 0, 16);
  await page.mouse.up();
  assert.deepEqual((await sentSoFar(page)).map(({ Hold }) => [Math.sign(Hold.x), Math.abs(Hold.y)]), [[-1, 0], [0, 0]]);
});

test('under delay and rollbacks the scores are right, and no coin sounds twice', bounded, async (t) => {
  const { address } = await server(t, 'serve');
  phalanx(t, 'bot', `ws://${address}`, '--game', 'minimal', '--room', 'dots', '--seats', '2', '--seed', '1', '--rate', '60', '--name', '<b>Bot</b>');
  const page = await enter(t, address, { seats: 2 });
  await page.keyboard.press('Shift');
  await page.mouse.click(5, 5);
  await page.evaluate(async () => {
    await window.match.faults.delay(200);
    const [heard, { start }] = [(window.heard = { sounds: 0, events: [] }), OscillatorNode.prototype];
    OscillatorNode.prototype.start = function () {
      heard.sounds++;
      start.call(this);
    };
    window.match.on('event', (event) => heard.events.push(event));
  });
  await shows(page, '.minimal footer', /[1-9]\d* rollbacks/);
  await page.waitForFunction(() => window.heard.events.filter(({ state, first }) => state === 'confirmed' && !first).length >= 4);
  const { sounds, events } = await page.evaluate(() => window.heard);
  const firsts = events.filter(({ first }) => first).length;
  assert.ok(sounds >= 3 && sounds <= firsts && firsts < events.length, `${sounds} sounds for ${firsts} coins in ${events.length} events`);
  await page.waitForFunction(() => {
    const shown = [...document.querySelectorAll('.scores b')].map((score) => score.textContent).join();
    return shown === window.match.world.tables.dots.columns.score.array.join() && shown !== '0,0';
  });
  await shows(page, '.scores bdi', '<b>Bot</b>');
});

test('a coin that a rollback moves to another turn is the same coin', bounded, async (t) => {
  const [{ address }, page] = [await server(t, 'serve'), await newPage(t)];
  await page.goto(`http://${address}/`);
  const news = [
    [1, 100, 'predicted', true, true],
    [1, 100, 'cancelled', false, false],
    [2, 102, 'predicted', true, false],
    [2, 102, 'confirmed', false, false],
    [3, 110, 'predicted', true, true],
    [3, 110, 'cancelled', false, false],
    [4, 300, 'confirmed', true, true],
  ];
  const fresh = await page.evaluate(async (news) => {
    const coins = new (await import('./views/minimal/coins.js')).Coins();
    return news.map(([id, turn, state, first]) => coins.hear({ id, turn, state, first, event: 0 }, { x: 0, y: 0 }));
  }, news);
  assert.deepEqual(fresh, news.map((item) => item.at(-1)));
});
