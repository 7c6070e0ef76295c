// Thin clients, against a relay with a referee.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { apiPage } from './api.mjs';
import { bounded, newPage, notice, playUrl, press, server, shows } from './rig.mjs';
import { dotsUrl, playing, playsOn, texts } from './site.mjs';
import { enter, hasRow, onMinimap, openField, rowsOf, selectArmy } from './skirmish.mjs';

const flags = ['--referee'];
const SMALL = { viewport: { width: 960, height: 540 } };

const sendArmy = async (page, point) => (await selectArmy(page), page.mouse.click(...(await onMinimap(page, point)), { button: 'right' }));

test('a host turns thin in the lobby, and plays skirmish with a browser that simulates', bounded, async (t) => {
  const [{ address }, ann, ben] = [await server(t, 'serve', { flags }), await newPage(t, SMALL), await newPage(t, SMALL)];
  await ann.goto(playUrl(address, { room: 'field', game: 'skirmish', seed: 1, name: 'Ann', rate: 40 }));
  await ann.getByLabel('Play thin').check();
  await shows(ann, '#room', 'thin');
  await ben.goto(playUrl(address, { room: 'field', name: 'Ben' }));
  await Promise.all([ann, ben].map(openField));
  const about = (page) => page.evaluate(() => (({ thin, seat, room }) => [thin, seat, room.host])(window.view.play.match));
  assert.deepEqual([await about(ann), await about(ben)], [[true, 0, 0], [false, 1, 0]]);
  assert.deepEqual([(await rowsOf(ann, 'units', { owner: 1 })).length, (await rowsOf(ben, 'units', { owner: 0 })).length], [0, 12]);

  // Ben has the whole world, and his page hides what Ann's is not sent.
  const enemies = () => window.view.field.rows((row) => window.view.field.owner[row] !== window.view.play.seat).length;
  assert.equal(await ben.evaluate(enemies), 0);
  assert.deepEqual(await texts(ben, '#seats .score'), ['', '12 units']);
  const middle = await ben.evaluate(() => ({ x: window.view.field.size / 2, y: window.view.field.size / 2 }));
  const met = Promise.all([ann, ben].map((page) => page.waitForFunction(enemies)));
  for (const page of [ann, ben]) await sendArmy(page, middle);
  await met;

  await press(ann, 'Pause');
  const still = (page) => page.waitForFunction(() => window.view.play.match.room.paused && !window.view.field.world.predicted);
  await Promise.all([ann, ben].map(still));
  const turn = Math.max(...(await Promise.all([ann, ben].map((page) => page.evaluate(() => window.view.field.world.turn)))));
  await Promise.all([ann, ben].map((page) => page.waitForFunction((turn) => window.view.field.world.turn >= turn, turn)));
  const [told, whole] = [await rowsOf(ann, 'units'), await rowsOf(ben, 'units')];
  const same = (a, b) => a.owner === b.owner && a.kind === b.kind && a.hp === b.hp && Math.hypot(a.pos.x - b.pos.x, a.pos.y - b.pos.y) < 0.4;
  assert.ok(told.length < whole.length && told.every((unit) => whole.some((other) => same(unit, other))));

  assert.deepEqual([await ann.isVisible('#save'), await ben.isVisible('#save')], [false, true]);
  await ann.getByRole('tab', { name: 'Network' }).click();
  await shows(ann, '#net-turn', /\d/);
  assert.deepEqual(await texts(ann, '#network dt'), ['Turn', 'Input delay', 'Sent', 'Received']);
  assert.equal(await ann.getByRole('button', { name: 'Corrupt this client' }).count(), 0);
});

test('in a thin-only room a page has no enemy until it scouts, and a reload gives back the seat and the map', bounded, async (t) => {
  const { page, url } = await enter(t, { seats: 2, thinOnly: '', 'rule.quick': 1, 'rule.difficulty': 0 }, SMALL, flags);
  const world = () => {
    const { world: { print, tables }, thin } = window.view.play.match;
    return { thin, print, way: 'way' in tables.units.columns, owners: [...new Set(['units', 'buildings'].flatMap((name) => window.rows(name).map(({ owner }) => owner)))] };
  };
  await page.evaluate(() => window.view.play.match.watch());
  assert.deepEqual(await page.evaluate(world), { thin: true, print: null, way: false, owners: [0] });
  assert.deepEqual((await rowsOf(page, 'players')).map(({ gold }) => gold > 0), [true, false]);

  const [{ id, pos }] = await rowsOf(page, 'buildings');
  const answers = await page.evaluate((id) => Promise.all(['Worker', 'Rider'].map((kind) => window.view.play.match.query('can_train', [id, kind]))), id);
  assert.deepEqual(answers, [null, 'that is not trained there']);

  const watcher = await newPage(t, SMALL);
  await watcher.goto(playUrl(new URL(url()).host, { room: 'field', observe: '' }));
  await openField(watcher);
  assert.deepEqual(await watcher.evaluate(world), { thin: true, print: null, way: false, owners: [] });
  await shows(watcher, '.hint', 'keeps its secrets');

  // The halls of a drill face each other. The army stops where it sees the other, and too far off to attack it.
  const size = await page.evaluate(() => window.view.field.size);
  const hall = { x: size - pos.x, y: pos.y };
  await sendArmy(page, { x: hall.x - 17, y: hall.y });
  await hasRow(page, 'buildings', { owner: 1, kind: 'Hall' });
  await sendArmy(page, pos);
  const remembered = () => window.view.field.buildings.some(({ owner, kind, remembered }) => owner === 1 && kind === 0 && remembered);
  await page.waitForFunction(remembered);
  await page.reload();
  await openField(page);
  assert.deepEqual([await page.evaluate(() => window.view.play.seat), await page.evaluate(remembered)], [0, true]);
  assert.deepEqual(await rowsOf(page, 'buildings', { owner: 1, kind: 'Hall' }), []);

  await page.evaluate(() => window.view.play.send('Surrender'));
  await notice(page, 'Defeat');
  await hasRow(watcher, 'buildings', { owner: 1, kind: 'Hall' });
  assert.notEqual(await page.locator('.skirmish-result tbody tr').first().locator('td').first().textContent(), '0');
});

test('the API of a thin client answers many queries, comes back after a cut, and says what it cannot do', bounded, async (t) => {
  const page = await apiPage(t, (await server(t, 'serve', { flags })).address);
  const found = await page.evaluate(async () => {
    const create = { game: 'skirmish', seats: 1, thinOnly: true, syncEvery: 7 };
    const ann = window.enter({ room: 'r', name: 'Ann', create, predict: true, record: true });
    const [{ settings }, { tables }] = [await ann.next('start'), await ann.next('frame')];
    const plans = Array.from({ length: 30 }, (_, n) => ({ kind: 'House', corner: { x: n % 2 ? -5 : 24, y: 24 } }));
    const answers = await Promise.all(plans.map((plan) => ann.query('can_build', plan)));
    const calls = [ann.save(), ann.recording(), ann.predict(4), ann.faults.corrupt(), ann.query('balance', null, 1), ann.setThin(false)];
    const errors = await Promise.all(calls.map((call) => call.catch(({ message }) => message)));
    await ann.predict(0, 3);
    await ann.faults.cut();
    await ann.next('start');
    await ann.send({ Move: { who: 'Army', to: { x: 49, y: 49 } } });
    await ann.next('frame', ({ tables: { units } }) => units.columns.task.array.includes(1));
    const listed = (await window.api.listRooms()).map(({ thinOnly, refereed }) => [thinOnly, refereed]);
    return { settings: [settings.thinOnly, settings.syncEvery], columns: Object.keys(tables.buildings.columns), answers, errors, listed, refereed: ann.refereed };
  });
  assert.deepEqual([found.settings, found.listed, found.refereed], [[true, 7], [[true, true]], true]);
  assert.deepEqual(found.columns, 'id owner kind pos hp work_left queue progress rally'.split(' '));
  assert.deepEqual(found.answers, Array.from({ length: 30 }, (_, n) => (n % 2 ? 'something is in the way' : null)));
  [/cannot save/, /cannot record/, /cannot predict/, /none to corrupt/, /its own seat/, /not in its lobby/].forEach((words, n) => assert.match(found.errors[n], words));
});

test('a client whose look-up missed that the room is thin-only comes back thin by itself', bounded, async (t) => {
  const page = await apiPage(t, (await server(t, 'serve', { flags })).address);
  await page.evaluate(() => (window.ann = window.enter({ room: 'r', name: 'Ann', create: { game: 'minimal', thinOnly: true } })).next('lobby'));
  // To Ben it is as if Ann made the room just after he had looked for it.
  await page.context().route('**/rooms/r', (route) => route.fulfill({ status: 404 }), { times: 1 });
  const found = await page.evaluate(async () => {
    const [ben, thinAtGame] = [window.enter({ room: 'r', name: 'Ben', create: { game: 'minimal' } }), []];
    ben.on('game', () => thinAtGame.push(ben.thin));
    const { seat, room } = await ben.next('start');
    await ben.send({ MoveTo: { x: 3, y: 4.5 } });
    const [{ print }] = await Promise.all([ben, window.ann].map((match) => match.next('frame', ({ tables }) => tables.dots.get(1).goal.y === 4.5)));
    return { thinAtGame, seat, names: room.seats.map(({ name }) => name), print, errors: ben.seen.error };
  });
  assert.deepEqual(found, { thinAtGame: [false, true], seat: 1, names: ['Ann', 'Ben'], print: null, errors: [] });
});

test('the dialog makes a thin-only room, and minimal and realms play thin', bounded, async (t) => {
  const [{ address }, page] = [await server(t, 'serve', { flags }), await newPage(t, SMALL)];
  await page.goto(`http://${address}/`);
  await press(page, 'Set up a match of Minimal');
  await page.locator('dialog[open] summary', { hasText: 'Referee' }).click();
  await page.getByLabel('Thin clients only').check();
  await press(page, 'Create room');
  await shows(page, '.terms', 'thin only');
  assert.equal(await page.getByLabel('Play thin').count(), 0);
  await press(page, 'Start with the computer');
  await playing(page);
  await page.keyboard.down('ArrowLeft');
  await page.evaluate(async () => void (window.match = (await import('./play.js')).match));
  await page.waitForFunction(() => window.match.thin && window.match.world.tables.dots.columns.held.get(0).x < 0);

  const rules = { 'rule.locations': 400, 'rule.countries': 6, 'rule.pops': 4000 };
  await page.goto(playUrl(address, { room: 'world', game: 'realms', seats: 1, thin: '', ...rules }));
  await playing(page);
  await shows(page, '.levy', /crowns/);
  await playsOn(page, 2);
});

test('without a referee nothing thin is offered, and a thin page offers to run the game', bounded, async (t) => {
  const [{ address }, page] = [await server(t, 'serve'), await newPage(t, SMALL)];
  await page.goto(dotsUrl(address, { room: 'dots', thin: '' }));
  assert.match(await notice(page, 'Cannot play thin'), /referee/);
  await press(page, 'Run the game here');
  await notice(page, 'Waiting');
  assert.equal(await page.getByLabel('Play thin').count(), 0);
});
