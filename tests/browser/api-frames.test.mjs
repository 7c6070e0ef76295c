// Frames: what crosses from the Worker, and what a renderer can read from it.

import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';

import { apiPage } from './api.mjs';
import { bounded, phalanx, server } from './rig.mjs';

/** In the page: notes the size of each frame as it comes from any Worker, without asking the API. */
function countBytes() {
  const size = (value) => value?.byteLength ?? (typeof value === 'object' ? Object.values(value ?? {}).reduce((sum, item) => sum + size(item), 0) : String(value).length);
  window.crossed = [];
  window.Worker = class extends Worker {
    constructor(...args) {
      super(...args);
      this.addEventListener('message', ({ data }) => window.crossed.push(...data.filter(({ type }) => type === 'frame').map(size)));
    }
  };
}

test('only changed ranges cross from the Worker, and they add up to the world', bounded, async (t) => {
  const page = await apiPage(t, (await server(t, 'serve')).address);
  await page.evaluate(countBytes);
  const found = await page.evaluate(async () => {
    const match = window.alone({ game: 'realms', seed: 1, rules: { pops: 200_000, locations: 3000, countries: 20 }, turnBased: true });
    const give = async (command) => {
      const before = match.world;
      await match.send(command);
      const world = await match.next('frame', (world) => world !== before);
      return { before, world, bytes: window.crossed.at(-1) };
    };
    await match.next('frame');
    const whole = window.crossed[0];
    const day = await give({ SetTax: { percent: 11 } });
    for (let percent = 12; percent < 20; percent++) await give({ SetTax: { percent } });
    const played = window.contents(match.world);
    const fresh = window.contents(await window.replay({ bytes: await match.save() }).next('frame'));
    await match.pause();
    const paused = await give({ SetTax: { percent: 25 } });

    const [now, was] = [day.world, day.before].map((world) => world.tables.pops.columns.home);
    const ranges = now.changedSince(was);
    const differing = [...now.array.keys()].filter((row) => now.array[row] !== was.array[row]);
    const taxes = paused.world.tables.countries.columns;
    const own = [...Array(taxes.seat.length).keys()].find((row) => taxes.seat.get(row) === 0);
    return {
      sizes: { whole, day: day.bytes, said: day.world.bytes, paused: paused.bytes },
      contents: [played, fresh],
      home: { named: ranges.reduce((sum, [from, to]) => sum + to - from, 0), differing: differing.length, missed: differing.filter((row) => !ranges.some(([from, to]) => row >= from && row < to)) },
      early: [paused.world.early, paused.world.turn === paused.before.turn, taxes.tax.get(own), paused.world.tables.pops === paused.before.tables.pops],
    };
  });
  const { whole, day, said, paused } = found.sizes;
  assert.ok(whole > 200_000 * 27, `the first frame has every row, not ${whole} bytes`);
  assert.ok(day < whole * 0.6 && said <= day && said > day * 0.9, `a day took ${day} of ${whole} bytes, and said ${said}`);
  assert.ok(paused < 2000, `one tax rate took ${paused} bytes`);
  assert.equal(found.contents[0], found.contents[1]);
  assert.ok(found.home.differing > 0 && found.home.named < 50_000, JSON.stringify(found.home));
  assert.deepEqual(found.home.missed, []);
  assert.deepEqual(found.early, [true, true, 0.25, true]);
});

test('frames carry what is watched, and queries answer for any seat', bounded, async (t) => {
  const page = await apiPage(t, (await server(t, 'serve')).address);
  const found = await page.evaluate(async () => {
    const rules = { pops: 5000, locations: 400, countries: 5 };
    const match = window.alone({ game: 'realms', seed: 1, rules, turnBased: true, watch: ['pops.mood', 'wars'] });
    const names = ({ tables, values, maps }) => [...Object.entries(tables).map(([name, { columns }]) => `${name}: ${Object.keys(columns)}`), ...Object.keys({ ...values, ...maps })];
    const first = await match.next('frame');
    await match.watch(['countries.tax']);
    const second = match.world;
    await match.watch(['pops.mood']);
    const [again, mood] = [match.world, first.tables.pops.columns.mood];
    return {
      names: [first, second, again].map(names),
      same: window.contents({ ...first, values: {}, maps: {} }) === window.contents(again),
      typed: [mood.array.constructor.name, mood.stride, mood.array[4100] * mood.scale === mood.get(4100)],
      levies: new Set([await match.query('levy'), await match.query('levy', null, 0), await match.query('levy', null, 1)]).size,
      mistakes: await Promise.all([match.query('dragons'), match.query('levy', 3), match.watch('pops')].map((call) => call.catch(String))),
    };
  });
  assert.deepEqual(found.names, [['pops: id,mood', 'wars'], ['countries: id,tax'], ['pops: id,mood']]);
  assert.deepEqual([found.same, found.typed, found.levies], [true, ['Int32Array', 1, true], 2]);
  [/no query "dragons"/, /expected null/, /watch: expected an array/].forEach((words, n) => assert.match(found.mistakes[n], words));
});

test('entities are followed from frame to frame while others die', bounded, async (t) => {
  const page = await apiPage(t, (await server(t, 'serve')).address);
  const found = await page.evaluate(async () => {
    const match = window.alone({ game: 'skirmish', seed: 1, seats: 4, rules: { units: 400 }, rate: 0 });
    const ids = ({ length, columns }) => Array.from({ length }, (_, row) => columns.id.get(row));
    const first = (await match.next('frame')).tables.units;
    const before = ids(first);
    // The first gaps are filled by units that were trained since, so it takes some deaths until an old one moves.
    const moved = (units) => ids(units).filter((id, row) => before.includes(id) && before[row] !== id);
    const { units } = (await match.next('frame', ({ tables }) => moved(tables.units).length > 5)).tables;
    await match.speed(50);
    await match.next('frame', (world) => match.previous.turn < world.turn && world === match.world);
    const blends = [match.blend(0), match.blend(performance.now() + 60_000)];
    match.close();
    const { pos } = units.columns;
    return {
      rows: [[...units.rowsIn(first)], ids(units).map((id) => before.indexOf(id))],
      back: [before.map((id) => units.rowOf(id)), before.map((id) => ids(units).indexOf(id))],
      pos: [units.get(7).pos, { x: pos.array[7 * pos.stride] * pos.scale, y: pos.array[7 * pos.stride + 1] * pos.scale }],
      blends,
    };
  });
  for (const [given, expected] of [found.rows, found.back, found.pos]) assert.deepEqual(given, expected);
  assert.ok(found.rows[0].some((was, row) => was >= 0 && was !== row), 'some unit has changed its row');
  assert.deepEqual(found.blends, [0, 1]);
});

test('a map and a grid cross in pieces too, and awkward rows read as commands write them', bounded, async (t) => {
  const root = fileURLToPath(new URL('../..', import.meta.url));
  // Verifying a game's folder builds its module.
  await phalanx(t, 'verify', join(root, 'tests/games/shelves'), '--targets', 'wasmtime', '--turns', '1').output();
  const module = await readFile(join(process.env.CARGO_TARGET_DIR ?? join(root, 'target'), 'phalanx/wasm32-unknown-unknown/phalanx-wasm/shelves.wasm'), 'base64');
  const page = await apiPage(t, (await server(t, 'serve')).address);
  const found = await page.evaluate(async (module) => {
    const match = window.alone({ module: Uint8Array.from(atob(module), (letter) => letter.charCodeAt(0)), turnBased: true });
    const first = await match.next('frame');
    const after = (command) => match.send(command).then(() => match.next('frame'));
    const [packed, emptied, swept] = [await after({ Pack: [5000, 'tea'] }), await after({ Pack: [7, null] }), await after({ Sweep: { x: 3, y: 30 } })];
    await match.pause();
    const paused = await after({ Pack: [8, 'salt'] });
    const { width, height, cells } = swept.grids.floor;
    return {
      boxes: [first, packed, emptied, paused].map(({ maps }) => [maps.boxes.length, ...[5000, 7, 8].map((key) => new Map(maps.boxes).get(key) ?? null)]),
      bytes: [first, packed, emptied, swept].map(({ bytes }) => bytes),
      floor: [width, height, cells.array.indexOf(0), cells.changedSince(first.grids.floor.cells), first.grids.floor.cells.array.indexOf(0)],
      labels: [0, 1, 2, 3].map((row) => first.tables.jars.columns.label.get(row)),
    };
  }, module);
  assert.deepEqual(found.boxes, [[2000, null, 'dust', 'dust'], [2001, 'tea', 'dust', 'dust'], [2000, 'tea', null, 'dust'], [2000, 'tea', null, 'salt']]);
  const [whole, packed, emptied, swept] = found.bytes;
  assert.ok(Math.max(packed, emptied) < whole / 100 && swept === 2048 * 2, String(found.bytes));
  assert.deepEqual(found.floor, [100, 50, 3003, [[2048, 4096]], -1]);
  assert.deepEqual(found.labels, ['Blank', { Price: [-1.5, null] }, { Price: [-1.5, [null]] }, { Price: [-1.5, [7]] }]);
});
