// The two example games, built and checked as an author would, and played on their own pages.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';

import { newPage, notice, phalanx, press, run, server, shows, watch } from './rig.mjs';

const inCheckout = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const compiling = { timeout: 20 * 60_000 };

/** Gives the address of a relay that offers the game. */
async function offer(t, name, turns) {
  const folder = inCheckout(`examples/${name}`);
  await phalanx(t, 'build', folder).output();
  await phalanx(t, 'check', folder, '--targets', 'wasmtime', '--turns', turns).output();
  await run(t, inCheckout('node_modules/.bin/tsc'), ['-p', `${folder}/jsconfig.json`]).output();
  return (await server(t, 'serve', { flags: ['--referee', '--games', `${folder}/dist`] })).address;
}

async function shoot(page, name) {
  if (process.env.PHALANX_SHOTS) await page.screenshot({ path: `${process.env.PHALANX_SHOTS}/${name}.png` });
}

test('cards: two pages and the AI play to the end, and no page has the hand of another', compiling, async (t) => {
  const address = await offer(t, 'cards', '200');
  const pages = [await newPage(t), await newPage(t)];
  await pages[0].goto(`http://${address}/play.html?game=cards&room=table&ai=2&name=Ann`);
  await notice(pages[0], 'Waiting');
  await pages[1].goto(`http://${address}/play.html?room=table&name=Bob`);
  await pages[0].getByLabel('Name your hand').fill('<img src=x> "Żuk"');
  await pages[0].keyboard.press('Enter');
  await shows(pages[1], '.plate:first-child .motto', '<img src=x> "Żuk"');
  await shows(pages[1], '.plate:first-child', '7 cards');
  assert.equal(await pages[0].getByLabel('Name your hand').getAttribute('maxlength'), '40');
  await shoot(pages[0], 'cards');
  await Promise.all(pages.map(watch));
  await pages[0].evaluate(() => window.match.speed(50));

  const play = (page) => page.evaluate(() => new Promise((resolve) => {
    const seen = new Set();
    window.match.on('event', ({ event }) => event.Drew && seen.add(`draw of ${event.Drew[0]}`));
    window.match.on('turn', ({ winners }) => winners && resolve({ winners, seen: [...seen] }));
    let clicked;
    setInterval(async () => {
      const { world, seat } = window.match;
      const hasFaces = (cards) => cards.some(({ suit, rank }) => suit > 0 || rank > 0);
      world.maps.hands.forEach(([owner, cards]) => hasFaces(cards) && seen.add(`hand of ${owner}`));
      if (hasFaces(world.values.pile)) seen.add('pile');
      const choices = ['.prompt button:not(:only-of-type)', '.hand .card:enabled', '.prompt button', '.card.back:enabled'];
      const target = choices.map((choice) => document.querySelector(choice)).find(Boolean);
      // A wild card takes a second click in the same turn, for its suit.
      if (world.values.round.mover !== seat || (clicked === world.turn && !target?.matches(choices[0]))) return;
      if (target && (target.matches('.hand *') || target.matches(choices[0]) || (await window.match.query('playable', null)).length === 0)) {
        clicked = world.turn;
        target.click();
      }
    }, 20);
  }));
  const ends = await Promise.all(pages.map(play));
  assert.equal(ends[0].winners.length, 1);
  assert.deepEqual(ends[0].winners, ends[1].winners);
  ends.forEach(({ seen }, seat) => assert.deepEqual(seen.filter((what) => what !== `draw of ${seat}`), [`hand of ${seat}`]));
});

test('territory: a page settles among bots that come and go, and has its nation back after a reload', compiling, async (t) => {
  const [address, page] = [await offer(t, 'territory', '12'), await newPage(t)];
  await page.goto(`http://${address}/play.html?game=territory&room=earth&name=Ann&rule.grace=100000`);
  await shows(page, '.orders output', 'Pick free land');
  await watch(page);
  const facts = await page.evaluate(async () => {
    const [{ room, world }, map] = [window.match, await window.match.asset('world.map')];
    return [room.seats.length, world.grids.owners.width, world.grids.owners.height, String.fromCharCode(...map.slice(0, 4)), await window.match.asset('none')];
  });
  assert.deepEqual(facts, [100, 2000, 1000, 'TMAP', undefined]);

  await page.evaluate(() => void (window.wild = window.match.world.grids.owners.cells));
  await page.locator('.view canvas').click();
  await shows(page, '.orders output', 'troops');
  await press(page, 'Home');
  const [changed, owned] = await page.evaluate(() => {
    const { cells } = window.match.world.grids.owners;
    return [cells.changedRows(window.wild), [...cells.array.keys()].filter((tile) => cells.array[tile] === 0)];
  });
  assert.ok(owned.length > 0);
  assert.deepEqual(changed, owned);

  const bot = phalanx(t, 'bot', `ws://${address}`, '--game', inCheckout('examples/territory/dist/territory.wasm'), '--room', 'earth');
  await page.waitForFunction(() => window.match.world.tables.nations.get(1).tiles > 0);
  assert.equal(await page.locator('#seats li:visible').count(), 2);
  await shoot(page, 'territory');
  await bot.stop();
  await page.waitForFunction(() => window.match.room.seats[1].holder === 'Empty');

  await page.reload();
  await shows(page, '.orders output', /./);
  await watch(page);
  await page.waitForFunction(() => window.match?.world && window.match.room.seats[0].holder === 'Player');
  const turn = await page.evaluate(() => window.match.world.turn);
  await page.waitForFunction((turn) => window.match.world.turn > turn + 3, turn);
  const [seat, tiles] = await page.evaluate(() => [window.match.seat, window.match.world.tables.nations.get(0).tiles]);
  assert.deepEqual([seat, tiles], [0, owned.length]);
});
