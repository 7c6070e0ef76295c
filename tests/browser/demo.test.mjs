import assert from 'node:assert/strict';
import { test } from 'node:test';

import { bounded, newPage, notice, press, reaches, rightClick, selectArmy, server, shownTurn, shows, watch } from './rig.mjs';

/** In the page: the mean distance of the visitor's units from the island's middle. The visitor has the last seat. */
function distanceFromMiddle() {
  const { units, bases } = window.match.world.tables;
  const rows = Array.from({ length: units.length }, (_, row) => row);
  const own = rows.filter((row) => units.columns.owner.get(row) === bases.length - 1).map((row) => units.columns.pos.get(row));
  return own.reduce((sum, { x, y }) => sum + Math.hypot(x - 48, y - 48), 0) / own.length;
}

const island = (page) => page.evaluate(() => new Uint8Array(window.match.world.grids.tiles.cells.buffer).join(''));

test("the demo's address leads straight into play, a reload to the same seat, and leaving to a new match", bounded, async (t) => {
  const { address } = await server(t, 'demo');
  const page = await newPage(t);
  await page.goto(address);
  await reaches(page, 1);
  await watch(page);
  assert.equal(await page.isVisible('#notice'), false);
  await shows(page, '#agreement', /^agrees to turn \d+$/);
  const [shown, world] = await page.evaluate(() => [
    ['#turn', '#print'].map((selector) => document.querySelector(selector).textContent),
    [String(window.match.world.turn), window.match.world.print],
  ]);
  assert.deepEqual(shown, world);
  assert.match(shown[1], /^[0-9a-f]{16}$/);

  const before = await page.evaluate(distanceFromMiddle);
  await selectArmy(page);
  await rightClick(page, 0, 0);
  await page.waitForFunction(`(${distanceFromMiddle})() < ${before - 4}`);

  const [first, turn] = [await island(page), await shownTurn(page)];
  await page.reload();
  await reaches(page, turn + 5);
  await watch(page);
  assert.equal(await island(page), first);
  assert.equal(await page.evaluate(() => window.match.seat), 3);

  let last = first;
  for (let matches = 0; matches < 3; matches++) {
    await press(page, 'Leave');
    await notice(page, 'You have left');
    await Promise.all([page.waitForEvent('load'), press(page, 'Play again')]);
    await shows(page, '#agreement', /^(agrees|not connected)/);
    assert.equal(await page.isVisible('#notice'), false, await page.textContent('#notice-text'));
    await reaches(page, 1);
    await watch(page);
    assert.notEqual(await island(page), last);
    last = await island(page);
  }
});
