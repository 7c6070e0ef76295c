import assert from 'node:assert/strict';
import { test } from 'node:test';

import { bounded, newPage, notice, press, server, shownTurn, shows, watch } from './rig.mjs';
import { playing } from './site.mjs';
import { openField, trainWorker } from './skirmish.mjs';

const matchId = (page) => page.evaluate(() => window.match.id);

test("the demo's address leads straight into play, a reload to the same seat, and leaving to a new match", bounded, async (t) => {
  const { address } = await server(t, 'demo');
  const page = await newPage(t);
  await page.goto(address);
  await playing(page);
  await watch(page);
  await shows(page, '#agreement', /^agrees to turn \d+$/);
  await page.waitForFunction(() => window.seen.turns.some(({ print }) => print === document.querySelector('#print').textContent));

  await openField(page);
  await trainWorker(page);
  await page.waitForFunction(() => window.seen.turns.some(({ senders }) => senders.includes(3)));
  assert.deepEqual(await page.evaluate(() => window.seen.refusals), []);

  await page.locator('#status').click();
  await press(page, 'Corrupt this client');
  await shows(page, '#incidents', 'was repaired');

  const [first, turn] = [await matchId(page), await shownTurn(page)];
  await page.reload();
  await playing(page, turn + 5);
  await watch(page);
  assert.equal(await matchId(page), first);
  assert.equal(await page.evaluate(() => window.match.seat), 3);

  const ids = new Set([first]);
  for (let matches = 1; matches <= 3; matches++) {
    await press(page, 'Leave');
    await notice(page, 'You have left');
    await Promise.all([page.waitForEvent('load'), press(page, 'Play again')]);
    await shows(page, '#agreement', /^(agrees|not connected)/);
    assert.match(await page.textContent('#agreement'), /^agrees/, await page.textContent('#notice-text'));
    await playing(page);
    await watch(page);
    assert.equal(ids.add(await matchId(page)).size, 1 + matches);
  }
});
