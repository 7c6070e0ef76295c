import assert from 'node:assert/strict';
import { test } from 'node:test';

import { bounded, newPage, notice, phalanx, playUrl, server, watch } from './rig.mjs';
import { hasRow, onMinimap, selectArmy, trainWorker } from './skirmish.mjs';

const TURNS = 2000;

/** Gives an order with the mouse, and waits until the world shows that it was carried out. */
async function march(page, seat) {
  await selectArmy(page);
  const size = await page.evaluate(() => window.view.field.size);
  await page.mouse.click(...(await onMinimap(page, { x: size / 2, y: size / 2 })), { button: 'right' });
  await hasRow(page, 'units', { owner: seat, task: 'Move' });
}

test('two pages, a wasmtime bot and a native bot have the same print on each of 2,000 turns', bounded, async (t) => {
  const { address } = await server(t, 'serve');
  const pages = [await newPage(t), await newPage(t)];
  for (const [seat, page] of pages.entries()) {
    await page.goto(playUrl(address, { room: 'mixed', game: 'skirmish', seats: 4, rate: 5, seed: 7, name: `Page ${seat}` }));
    await notice(page, `Waiting for ${3 - seat} more`);
    await watch(page);
  }
  const bots = ['wasmtime', 'native'].map((engine) =>
    phalanx(t, 'bot', `ws://${address}`, '--game', 'skirmish', '--room', 'mixed', '--turns', `${TURNS}`, '--engine', engine, '--prints'),
  );

  // The room is slow until the pages have given their orders, so that those fall within the turns that are compared.
  await Promise.all(pages.map((page, seat) => march(page, seat).then(() => trainWorker(page))));
  await pages[0].evaluate(() => window.match.speed(100));
  const play = async (page) => {
    await page.waitForFunction((turns) => window.seen.turns.at(-1).agreed >= turns, TURNS, { polling: 250 });
    return page.evaluate(() => window.seen);
  };
  const [fromPages, fromBots] = await Promise.all([Promise.all(pages.map(play)), Promise.all(bots.map((bot) => bot.output()))]);

  const [expected] = fromBots;
  assert.equal(expected.length, TURNS);
  assert.equal(new Set(expected.map((line) => line.split(' ')[1])).size, TURNS);
  assert.deepEqual(fromBots[1], expected);
  for (const { turns, refusals } of fromPages) {
    const played = turns.slice(0, TURNS);
    assert.deepEqual(played.map(({ turn, print }) => `${turn} ${print}`), expected);
    const given = [0, 1, 2, 3].map((seat) => played.flatMap(({ senders }) => senders).filter((sender) => sender === seat).length);
    assert.deepEqual(given.slice(0, 2), [2, 2]);
    assert.ok(given[2] > 20 && given[3] > 20, `the seats gave ${given} commands`);
    assert.deepEqual(refusals, []);
  }
});
