import assert from 'node:assert/strict';
import { test } from 'node:test';

import { bounded, newPage, notice, press, shows } from './rig.mjs';
import { ALONE, cameraOf, enter, hasRow, onField, onMinimap, openField, rowsOf, selectArmy } from './skirmish.mjs';

const PHONE = { viewport: { width: 390, height: 760 }, hasTouch: true, isMobile: true };

const click = async (page, point, options) => page.mouse.click(...(await onField(page, point)), options);
const body = ({ pos }) => ({ x: pos.x, y: pos.y - 0.7 });
const selected = (page) => page.evaluate(() => window.view.selection.rows.map((row) => window.view.field.idOf(row)).sort());
const idsOf = (rows) => rows.map(({ id }) => id).sort();
const fightersOf = async (page) => (await rowsOf(page, 'units', { owner: 0 })).filter(({ kind }) => kind !== 'Worker');

/** Two corners of a box round some units. */
const corners = (units) => [[Math.min, -1.5], [Math.max, 1.5]].map(([most, more]) => ({ x: most(...units.map(({ pos }) => pos.x)) + more, y: most(...units.map(({ pos }) => pos.y)) + more }));

/** Moves the camera with a click on the minimap. */
const lookAt = async (page, point) => page.mouse.click(...(await onMinimap(page, point)));

/** The middle of the tile of a kind that is nearest to the first hall. */
const nearestTile = (page, kind) =>
  page.evaluate((kind) => {
    const [{ world, tile, side }, [{ pos }]] = [window.view.field, window.rows('buildings')];
    const cells = Array.from({ length: side * side }, (_, cell) => cell).filter((cell) => world.grids.tiles.cells.get(cell) === kind);
    const middles = cells.map((cell) => ({ x: ((cell % side) + 0.5) * tile, y: (Math.floor(cell / side) + 0.5) * tile }));
    return middles.sort((a, b) => Math.hypot(a.x - pos.x, a.y - pos.y) - Math.hypot(b.x - pos.x, b.y - pos.y))[0];
  }, kind);

/** The middle of a place where the game allows a building, as near to the first hall as there is one. */
const freePlace = (page, kind, index) =>
  page.evaluate(async ([kind, index]) => {
    const [{ field: { tile, side, balance }, play }, [{ pos }]] = [window.view, window.rows('buildings')];
    const half = balance.buildings[index].size / 2;
    const places = Array.from({ length: side * side }, (_, cell) => ({ x: ((cell % side) + half) * tile, y: (Math.floor(cell / side) + half) * tile }));
    for (const { x, y } of places.sort((a, b) => Math.hypot(a.x - pos.x, a.y - pos.y) - Math.hypot(b.x - pos.x, b.y - pos.y))) {
      if (!(await play.match.query('can_build', { kind, corner: { x: x / tile - half, y: y / tile - half } }))) return { x, y };
    }
  }, [kind, index]);

test('mouse and keys win a match, and the result shows its figures', bounded, async (t) => {
  const { page } = await enter(t, { seats: 2, name: '<b>Ann</b>', 'rule.quick': 1 });
  await shows(page, '.hint', 'Drag a box');
  const army = await fightersOf(page);
  const [from, to] = corners(army);
  await lookAt(page, army[0].pos);
  await page.mouse.move(...(await onField(page, from)));
  await page.mouse.down();
  await page.mouse.move(...(await onField(page, to)), { steps: 2 });
  await page.mouse.up();
  assert.deepEqual(await selected(page), idsOf(army));

  const [hall] = await rowsOf(page, 'buildings', { owner: 1 });
  await page.keyboard.press('a');
  await shows(page, '#selected', 'Attack where?');
  await page.mouse.click(...(await onMinimap(page, hall.pos)));
  await hasRow(page, 'units', { id: army[0].id, task: 'AttackMove' });
  await lookAt(page, hall.pos);
  await page.waitForFunction(() => window.view.field.buildings.some(({ owner }) => owner === 1) || !window.view.fog);
  await click(page, hall.pos, { button: 'right' });
  await notice(page, 'Victory');

  const [record] = await rowsOf(page, 'players');
  const [head, first] = await Promise.all([0, 1].map((row) => page.locator('.skirmish-result tr').nth(row).locator('th, td').allTextContents()));
  const figures = Object.fromEntries(head.map((name, n) => [name, first[n]]));
  assert.ok(record.buildings_razed > 0);
  assert.deepEqual([figures.Player, figures.Killed, figures.Razed], ['<b>Ann</b>', `${record.units_killed}`, `${record.buildings_razed}`]);
});

test('workers gather and build, and a queue is filled and cancelled', bounded, async (t) => {
  const { page } = await enter(t, ALONE);
  const workers = await rowsOf(page, 'units', { kind: 'Worker' });
  await page.evaluate((ids) => window.view.play.send({ Stop: { who: { Units: ids } } }), idsOf(workers));
  await shows(page, '[aria-label="Idle worker"] small', `${workers.length}`);
  await page.keyboard.press('i');
  const [[id], [{ wood_gathered: before }]] = [await selected(page), await rowsOf(page, 'players')];
  const tree = await nearestTile(page, 'Tree');
  await lookAt(page, tree);
  await click(page, tree, { button: 'right' });
  await hasRow(page, 'units', { id, activity: 'Chopping' });
  await page.waitForFunction(() => window.view.field.tiles.some((_, cell) => window.view.effects.sway(cell, performance.now())));
  await page.waitForFunction((before) => window.rows('players')[0].wood_gathered > before, before);

  const [hall] = await rowsOf(page, 'buildings');
  await lookAt(page, hall.pos);
  await page.keyboard.press('w');
  await page.mouse.move(...(await onField(page, hall.pos)));
  await shows(page, '#detail.bad', /\w\.$/);
  await click(page, hall.pos);
  await shows(page, '#toasts p', await page.textContent('#detail'));
  const place = await freePlace(page, 'Barracks', 2);
  await click(page, place);
  await hasRow(page, 'buildings', { kind: 'Barracks', work_left: 0 });
  assert.deepEqual((await rowsOf(page, 'buildings', { kind: 'Barracks' }))[0].pos, place);

  // In a pause orders take effect at once, and nothing else changes the purse or the queue.
  await page.keyboard.press('Escape');
  await click(page, place);
  await shows(page, '#selected', 'Barracks');
  await page.evaluate(() => window.view.play.live.pause());
  await page.waitForFunction(() => window.view.play.match.room.paused && !window.view.field.world.predicted);
  const [{ gold }] = await rowsOf(page, 'players');
  const [soldier, archer] = await page.evaluate(() => window.view.field.balance.units.slice(1).map(({ cost }) => cost.gold));
  await press(page, 'Soldier');
  await page.keyboard.press('w');
  await shows(page, '#gold', new RegExp(`^${gold - soldier - archer}$`));
  await press(page, 'Cancel soldier');
  await shows(page, '#gold', new RegExp(`^${gold - archer}$`));
  assert.deepEqual((await rowsOf(page, 'buildings', { kind: 'Barracks' }))[0].queue.filter(Boolean), ['Archer']);

  const archers = (await rowsOf(page, 'units', { kind: 'Archer' })).length;
  await click(page, workers[0].pos, { button: 'right' });
  await page.waitForFunction(() => window.rows('buildings', { kind: 'Barracks' }).some(({ pos, rally }) => pos.x !== rally.x));
  await page.evaluate(() => window.view.play.live.pause(false));
  await page.waitForFunction((archers) => window.rows('units', { kind: 'Archer' }).length === archers + 1, archers);
});

test('clicks, groups and the camera do what the manual says', bounded, async (t) => {
  const { page } = await enter(t, ALONE);
  const army = await fightersOf(page);
  const [first, other] = [army[0], army.find(({ kind }) => kind !== army[0].kind)];
  await lookAt(page, first.pos);
  await click(page, body(other));
  await page.keyboard.down('Shift');
  await click(page, body(first));
  await page.keyboard.press('Digit1');
  await page.keyboard.up('Shift');
  assert.deepEqual(await selected(page), idsOf([first, other]));
  await page.mouse.dblclick(...(await onField(page, body(other))));
  assert.deepEqual(await selected(page), idsOf(army.filter(({ kind }) => kind === other.kind)));
  await page.keyboard.press('Escape');
  assert.deepEqual(await selected(page), []);
  await page.keyboard.press('Digit1');
  assert.deepEqual(await selected(page), idsOf([first, other]));

  const [held, { scale }] = [await onField(page, first.pos), await cameraOf(page)];
  await page.mouse.move(...held);
  await page.mouse.wheel(0, 200);
  await page.waitForFunction((scale) => window.view.camera.scale < scale, scale);
  (await onField(page, first.pos)).forEach((pixel, n) => assert.ok(Math.abs(pixel - held[n]) < 1, 'the point under the mouse stays there'));

  let from = await cameraOf(page);
  await page.mouse.down({ button: 'middle' });
  await page.mouse.move(held[0] - 40, held[1]);
  await page.mouse.up({ button: 'middle' });
  assert.ok(Math.abs(((await cameraOf(page)).x - from.x) * from.scale - 40) < 1);
  from = await cameraOf(page);
  await page.keyboard.down('ArrowRight');
  await page.waitForFunction((x) => window.view.camera.x > x + 1, from.x);
  await page.keyboard.up('ArrowRight');
  from = await cameraOf(page);
  await page.mouse.move((await page.locator('.surface').boundingBox()).x + 2, 300);
  await page.waitForFunction((x) => window.view.camera.x < x - 1, from.x);
});

test('fingers pan, pinch, select with a box, order and build, on a phone', bounded, async (t) => {
  const { page } = await enter(t, ALONE, PHONE);
  const session = await page.context().newCDPSession(page);
  const touch = (type, timestamp, ...points) => session.send('Input.dispatchTouchEvent', { type, timestamp, touchPoints: points.map(([x, y], id) => ({ x, y, id })) });
  const drag = async (from, to, rest) => {
    // The events carry their times, or a busy machine would turn a swipe into a rest.
    const began = Date.now() / 1000;
    await touch('touchStart', began, ...from);
    await rest?.();
    const ended = began + (rest ? 1 : 0.1);
    await touch('touchMove', ended, ...to);
    await touch('touchEnd', ended);
  };
  const tap = async (point) => page.touchscreen.tap(...(await onField(page, point)));
  const tapButton = (name) => page.getByRole('button', { name, exact: true }).tap();

  const start = await cameraOf(page);
  await drag([[200, 350]], [[140, 350]]);
  await page.waitForFunction(({ x, scale }) => Math.abs((window.view.camera.x - x) * scale - 60) < 1, start);
  await drag([[100, 350], [300, 350]], [[125, 350], [275, 350]]);
  await page.waitForFunction(({ scale }) => Math.abs(window.view.camera.scale / scale - 0.75) < 0.01, start);

  const army = await fightersOf(page);
  await page.touchscreen.tap(...(await onMinimap(page, army[0].pos)));
  await tap(body(army[0]));
  await shows(page, '#selected', army[0].kind);
  const box = await Promise.all(corners(army).map(async (point) => [await onField(page, point)]));
  await drag(...box, () => page.locator('.box').waitFor());
  await shows(page, '#selected', `${army.length} units`);
  await tapButton('Select nothing');
  await tapButton('Draw a box');
  await drag(...box);
  await shows(page, '#selected', `${army.length} units`);
  const middle = await page.evaluate(() => ({ x: window.view.field.size / 2, y: window.view.field.size / 2 }));
  await page.touchscreen.tap(...(await onMinimap(page, middle)));
  await tap(middle);
  await page.waitForFunction(([{ id }, { x, y }]) => window.rows('units', { id }).some(({ pos }) => Math.hypot(pos.x - x, pos.y - y) < 3), [army[0], middle]);

  await tapButton('Go to hall');
  await tapButton('Select nothing');
  await tapButton('House');
  const place = await freePlace(page, 'House', 1);
  await tap(place);
  await tapButton('Build');
  await page.waitForFunction(({ x, y }) => window.rows('buildings', { kind: 'House' }).some(({ pos }) => pos.x === x && pos.y === y), place);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.viewport.width);
});

test('an observer can look at anything, and gives no orders', bounded, async (t) => {
  const { page: player, url } = await enter(t, ALONE);
  const page = await newPage(t);
  await page.goto(url({ observe: '' }));
  await openField(page);
  await click(page, (await rowsOf(page, 'buildings'))[0].pos);
  await shows(page, '#selected', 'Hall');
  await shows(page, '#gold', /^\d+$/);
  await player.keyboard.press('h');
  await player.evaluate(() => window.view.play.live.pause());
  await player.keyboard.press('q');
  assert.ok(await page.getByRole('button', { name: 'Cancel worker' }).isDisabled());
  await page.keyboard.press('q');
  await click(page, await nearestTile(page, 'Tree'), { button: 'right' });
  assert.deepEqual([await page.locator('.actions button').count(), await page.evaluate(() => window.view.orders.given.size)], [0, 0]);
});

test('a replay is drawn as it was after a seek backwards, and gives no orders', bounded, async (t) => {
  const { page, url } = await enter(t, ALONE);
  await page.waitForFunction(() => window.view.field.world.turn > 60);
  const id = await page.evaluate(() => (window.view.play.live.pause(), window.view.play.match.id));
  await page.goto(new URL(`replay.html?match=${id}`, url()).href);
  await openField(page);
  const drawnAt = async (turn) => {
    await page.evaluate((turn) => (window.view.play.match.pause(), window.view.play.match.seek(turn)), turn);
    await page.waitForFunction((turn) => window.view.field.world.turn === turn && window.view.play.match.blend() === 1 && !window.view.stale, turn);
    return page.evaluate(async () => {
      await new Promise(requestAnimationFrame);
      const { batch: { data, standing }, sprites } = window.view;
      const drawn = Array.from({ length: standing.to - standing.from }, (_, n) => data.subarray(8 * (standing.from + n)));
      return drawn.filter((it) => sprites.figures.includes(it[6])).map(([x, y]) => `${x.toFixed(2)} ${y.toFixed(2)}`).sort();
    });
  };
  const early = await drawnAt(5);
  assert.notDeepEqual(await drawnAt(40), early);
  assert.deepEqual(await drawnAt(5), early);
  assert.equal(await page.locator('.skirmish .actions button').count(), 0);
});

test('thousands of units take one small order', bounded, async (t) => {
  const { page } = await enter(t, { seats: 1, 'rule.units': 3000, rate: 5 });
  await selectArmy(page);
  await page.evaluate(() => {
    const { play } = window.view;
    const { send } = play;
    play.send = (command) => ((window.sent ??= []).push(command), send(command));
  });
  await page.mouse.click(...(await onMinimap(page, (await rowsOf(page, 'buildings'))[0].pos)), { button: 'right' });
  await page.waitForFunction(() => window.view.field.units.columns.task.get(window.view.selection.rows.at(-1)) === 'Move');
  assert.deepEqual(await page.evaluate(() => window.sent.map(({ Move }) => Move.who)), ['Army']);
});
