// The pages in tests/frozen, which were written against the first release.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';

import { bounded, newPage, press, server, shows } from './rig.mjs';

const flags = ['--referee', '--games', fileURLToPath(new URL('../frozen/built', import.meta.url))];

test('a page on the first JS API plays online, thin and solo, and replays', bounded, async (t) => {
  const [{ address }, page] = [await server(t, 'serve', { flags }), await newPage(t)];
  await page.goto(`http://${address}/games/heirloom/`);
  await shows(page, '#told', /./);
  const played = {
    seat: 0, game: 'heirloom', event: ['Hatched'], refused: '41 bytes are too many', owner: 0,
    pos: ['Int32Array', 2, 1 / 65536], ground: [16, 16, 1], goal: '400', motto: 'Żuk', steps: 0,
  };
  assert.deepEqual(JSON.parse(await page.textContent('#told')), {
    online: played, thin: played, solo: played, rooms: ['attic'], missing: [], title: 'Heirloom', rules: ['crumbs'], replays: true, goesOn: true,
  });
});

test('a view of the first release runs in the play page', bounded, async (t) => {
  const [{ address }, page] = [await server(t, 'serve', { flags }), await newPage(t)];
  // An ant lives for 50 turns.
  await page.goto(`http://${address}/play.html?game=heirloom&room=attic&seats=1&rate=1&name=Ann`);
  await shows(page, '.view output', 'Ann has 0');
  await press(page, 'Hatch');
  await shows(page, '.view output', 'Ann has 1');
});
