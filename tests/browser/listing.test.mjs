// What a game's entry in `games.json` does to new matches and to the site's pages.

import assert from 'node:assert/strict';
import { copyFile, mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';

import { apiPage } from './api.mjs';
import { bounded, newPage, notice, phalanx, playUrl, scratch, server, shows, staticSite } from './rig.mjs';
import { playing, texts } from './site.mjs';

const PACK = fileURLToPath(new URL('../../games/skirmish/packs/example.toml', import.meta.url));

async function canonical(t, file) {
  const out = await scratch();
  const [pack] = JSON.parse((await phalanx(t, '--json', 'pack', 'skirmish', file, '--out', out).output())[0]).packs;
  return { ...pack, bytes: await readFile(join(out, `${pack.digest}.pack`)) };
}

/** Skirmish in a folder like one that `phalanx build` writes, with a pack that gives 400 gold. */
async function listedSkirmish(t) {
  const [folder, site] = [await scratch(), await scratch()];
  await phalanx(t, 'site', site).output();
  const { module } = JSON.parse(await readFile(join(site, 'games.json'))).find(({ name }) => name === 'skirmish');
  const { bytes, ...pack } = await canonical(t, PACK);
  const settings = { rate: 30, patience: 5, printEvery: 2 };
  const card = { format: 1, name: 'skirmish', module, packs: [pack], seats: 3, rules: { units: 30, difficulty: 0 }, settings, later: 'ignored' };
  for (const path of ['games/skirmish', 'packs']) await mkdir(join(folder, path), { recursive: true });
  await copyFile(join(site, `modules/${module}.wasm`), join(folder, 'skirmish.wasm'));
  await writeFile(join(folder, 'packs', pack.digest), bytes);
  await writeFile(join(folder, 'games/skirmish/game.json'), JSON.stringify(card));
  return { folder, pack };
}

test("a new room is as its game's listing says, unless its creator says otherwise", bounded, async (t) => {
  const { folder, pack } = await listedSkirmish(t);
  const file = join(await scratch(), 'poor.toml');
  await writeFile(file, 'gold = 7');
  const own = await canonical(t, file);
  const page = await apiPage(t, (await server(t, 'serve', { flags: ['--games', folder] })).address);
  const found = await page.evaluate(async (own) => {
    const open = async (room, create) => {
      const { seats, rules, settings: { rate, patience, printEvery } } = await window.enter({ room, unready: true, create: { game: 'skirmish', ...create } }).next('lobby');
      const packs = (await window.api.findRoom(room)).packs.map(({ digest }) => digest);
      return [seats.map(({ holder }) => holder), rules.units, rules.difficulty, Math.round(rate), patience, printEvery, packs];
    };
    const changes = { seats: 2, ai: [1], rules: { units: 8 }, turnBased: true, packs: [{ ...own, bytes: new Uint8Array(own.bytes) }] };
    return [await open('usual', { seats: undefined, rate: undefined }), await open('changed', changes)];
  }, { ...own, bytes: [...own.bytes] });
  assert.deepEqual(found, [
    [['Player', 'Player', 'Player'], 30, 0, 30, 5, 2, [pack.digest]],
    [['Player', 'Ai'], 8, 0, 30, 'unlimited', 2, [pack.digest, own.digest]],
  ]);
});

for (const host of ['relay', 'static host']) {
  test(`a solo match has its listing's packs, and its replay, save and fork find them on a ${host}`, bounded, async (t) => {
    const { folder, pack } = await listedSkirmish(t);
    const page = await apiPage(t, host === 'relay' ? (await server(t, 'serve', { flags: ['--games', folder] })).address : await staticSite(t, '--games', folder));
    const found = await page.evaluate(async (online) => {
      const match = window.alone({ game: 'skirmish', rules: { difficulty: 1 } });
      const { room, rules, settings } = await match.next('start');
      const { print } = await match.reaches(10);
      const replay = window.replay({ bytes: await match.recording() });
      await replay.next('start');
      await replay.seek(10);
      const forks = [window.alone({ resume: await replay.save() }), window.alone({ resume: await match.save() })];
      if (online) forks.push(window.enter({ room: 'fork', resume: { save: await replay.save(), openSeats: true } }));
      const turns = await Promise.all(forks.map(async (fork) => (await fork.next('start')).turn));
      const packs = online ? (await window.api.findRoom('fork')).packs : undefined;
      const bare = window.alone({ module: `modules/${replay.header.module}.wasm` });
      const balances = await Promise.all([match, bare, ...forks].map(async (source) => JSON.stringify((await source.next('frame')).values.balance)));
      return { setup: [room.seats.length, rules.units, rules.difficulty, Math.round(settings.rate)], prints: [print, replay.world.print], turns, packs, balances };
    }, host === 'relay');
    assert.deepEqual(found.setup, [3, 30, 1, 30]);
    assert.equal(found.prints[1], found.prints[0]);
    assert.ok(found.turns.every((turn) => turn >= 10), String(found.turns));
    assert.deepEqual(found.packs, host === 'relay' ? [pack] : undefined);
    const [packed, bare, ...forked] = found.balances;
    assert.notEqual(packed, bare);
    assert.deepEqual([...new Set(forked)], [packed]);
  });
}

test('an address with only a game makes up a room, and `ai` gives seats to the computer', bounded, async (t) => {
  const [{ address }, page] = [await server(t, 'serve'), await newPage(t)];
  await page.goto(playUrl(address, { game: 'minimal', name: 'Ann', seats: 3, ai: '0,2', rate: 20 }));
  await playing(page);
  assert.deepEqual(await texts(page, '#seats .name'), ['Computer 1', 'Ann (you)', 'Computer 3']);
  const rooms = await (await fetch(`http://${address}/rooms.json`)).json();
  assert.deepEqual(rooms.map(({ name }) => name), [new URL(page.url()).searchParams.get('room')]);

  await page.goto(playUrl(await staticSite(t), { game: 'minimal' }));
  assert.match(await notice(page, 'Cannot join the room'), /no relay/);
});

test("the front page shows an author's text as text, and leads to a page that stands in for a view", bounded, async (t) => {
  const [{ address }, page] = [await server(t, 'serve'), await newPage(t)];
  const built = { format: 1, module: '0'.repeat(64), packs: [], title: null, blurb: null, help: [], seats: null, predict: null, watch: null, rules: {}, settings: {} };
  const json = [{ ...built, name: 'own', page: true, view: false, title: '<i>Own</i>', blurb: '<b>Bold</b>' }, { ...built, name: 'drawn', page: true, view: true }];
  await page.route('**/games.json', (route) => route.fulfill({ json }));
  await page.goto(`http://${address}/`);
  await shows(page, '#games', 'drawn');
  assert.deepEqual([await texts(page, '#games h3'), await texts(page, '#games p')], [['<i>Own</i>', 'drawn'], ['<b>Bold</b>', '']]);
  const links = await page.locator('.hero a:visible, #games a').evaluateAll((links) => links.map(({ pathname, search }) => pathname + search));
  assert.deepEqual(links, ['/games/own/', '/games/own/', '/play.html?solo&game=drawn']);
});
