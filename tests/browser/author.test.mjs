// An author's way, outside the checkout: `new`, `build`, a relay or a static host, and `dev`.

import assert from 'node:assert/strict';
import { readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';

import { BINARY, bounded, newPage, notice, press, printsSeen, run, scratch, server, shows, staticHost, watch } from './rig.mjs';
import { downloads, playing, texts } from './site.mjs';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const [NAME, TITLE] = ['coin-race', 'Coin race'];
const OVERLAY = '#phalanx-dev-error';
/** The first build compiles the engine. */
const building = { timeout: 3 * bounded.timeout };

const tool = (t, ...args) => run(t, BINARY, args, { env: { ...process.env, CARGO_TARGET_DIR: join(ROOT, 'target/authors') } });

let workshop;
/** A crate's path is among the compiler's flags. With one path and one target folder, the engine is compiled once. */
async function newGame(t, name) {
  const folder = join((workshop ??= await scratch()), 'game');
  await tool(t, 'new', folder, '--name', name, '--engine-source', ROOT).output();
  return folder;
}

async function edit(folder, path, from, to) {
  const text = await readFile(join(folder, path), 'utf8');
  assert.ok(text.includes(from), `${path} has no ${from}`);
  await writeFile(join(folder, path), text.replace(from, to));
}

/** The template, with a pack, awkward help, and a rate that a busy machine can keep. */
async function build(t) {
  const folder = await newGame(t, NAME);
  await writeFile(join(folder, 'field.map'), 'flat');
  await edit(folder, 'phalanx.toml', 'packs = []', 'packs = ["field.map"]');
  await edit(folder, 'phalanx.toml', 'help = [', 'help = [["<b>Goal</b>", "<i>Coins</i>"], ["1", "Nothing"], ');
  await edit(folder, 'phalanx.toml', 'rate = 60', 'rate = 20');
  await tool(t, 'build', folder).output();
  const moved = join(await scratch(), NAME);
  await rename(folder, moved);
  return moved;
}

let builtOnce;
const built = (t) => (builtOnce ??= build(t));

/** Waits until the view has painted the second seat's colour, which lies on top. */
const draws = (page) =>
  page.waitForFunction((colour) => {
    const canvas = document.querySelector('#stage .view > canvas');
    return canvas?.width && new Uint32Array(canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.buffer).includes(colour);
  }, 0xff5e6bff, { polling: 100 });

/** Waits until a sealed or predicted world of a watched page has a dot at this place. */
const dotAt = (page, seat, place) =>
  page.waitForFunction(([seat, place]) => {
    const pos = window.match.world.tables.dots.columns.pos.get(seat);
    return Object.entries(place).every(([axis, value]) => Math.abs(pos[axis] - value) < 0.2);
  }, [seat, place]);

test('two pages play a new game from its own front page, and watch its replay', building, async (t) => {
  const { address } = await server(t, 'serve', { flags: ['--games', join(await built(t), 'dist')] });
  const [ann, ben] = [await newPage(t), await newPage(t)];
  await ann.goto(`http://${address}/games/${NAME}/`);
  await ann.getByRole('link', { name: 'Play with friends' }).click();
  await notice(ann, 'Waiting');
  const room = new URL(ann.url()).searchParams.get('room');
  await ben.goto(`http://${address}/`);
  await shows(ben, '#games li', new RegExp(`${TITLE}Race for the coin`));
  await shows(ben, '#rooms li', `${TITLE}, in the lobby, 1 of 2 seats taken`);
  await ben.getByRole('link', { name: `Join ${room}` }).click();
  for (const page of [ann, ben]) await playing(page).then(() => watch(page));

  assert.equal(await ben.textContent('#room'), `${TITLE} · ${room}`);
  assert.deepEqual((await texts(ben, '#controls > *')).slice(0, 4), ['<b>Goal</b>', '<i>Coins</i>', '1', 'Nothing']);
  assert.equal(await ben.evaluate(() => window.match.start.settings.patience), 6);
  assert.deepEqual((await (await fetch(`http://${address}/rooms/${room}`)).json()).packs.map(({ name }) => name), ['field.map']);

  // No dot starts at two places, so at least one of each pair is a move.
  for (const [key, x] of [['ArrowRight', 32], ['KeyA', 0]]) {
    await ann.keyboard.down(key);
    await dotAt(ben, 0, { x });
    await ann.keyboard.up(key);
  }
  await ben.locator('#stage canvas').click();
  await dotAt(ann, 1, { x: 16, y: 16 });
  await draws(ann);
  await shows(ann, '#seats li', /Score \d/);

  const [last, id] = await ann.evaluate(() => [window.match.world.turn, window.match.id]);
  for (const page of [ann, ben]) await page.waitForFunction((last) => window.seen.turns.at(-1).agreed >= last, last);
  const prints = await Promise.all([ann, ben].map(printsSeen));
  const first = Math.max(...prints.map(([line]) => parseInt(line)));
  const [ours, theirs] = prints.map((lines) => lines.filter((line) => parseInt(line) >= first && parseInt(line) <= last));
  assert.equal(ours.length, last - first + 1);
  assert.deepEqual(ours, theirs);

  await ann.goto(`http://${address}/replay.html`);
  await shows(ann, `a[href$="${id}"]`, TITLE);
  await ann.locator(`a[href$="${id}"]`).click();
  await draws(ann);
});

test('the same folder plays solo from a static host, and opens its own recording', building, async (t) => {
  const [address, page, asked] = [await staticHost(t, join(await built(t), 'dist')), await newPage(t), []];
  page.context().on('response', (response) => asked.push([response.url(), response.status()]));
  await page.goto(`http://${address}/`);
  await page.waitForURL(`**/games/${NAME}/`);
  await page.getByRole('link', { name: 'Play with friends' }).waitFor({ state: 'detached' });
  await page.getByRole('link', { name: 'Play alone' }).click();
  await playing(page);
  await watch(page);
  assert.equal(await page.textContent('#room'), `${TITLE} · against the computer`);
  for (const [key, y] of [['ArrowUp', 0], ['KeyS', 32]]) {
    await page.keyboard.down(key);
    await dotAt(page, 0, { y });
    await page.keyboard.up(key);
  }
  assert.deepEqual(asked.filter(([url, status]) => !url.startsWith(`http://${address}/`) || (status !== 200 && !url.endsWith('/relay.json'))), []);

  const recording = join(await scratch(), 'match.phx');
  await (await downloads(page, 'Recording')).saveAs(recording);
  await page.goto(`http://${address}/replay.html`);
  await page.setInputFiles('#file', recording);
  await draws(page);
  await press(page, 'Take over');
  await press(page, 'Begin');
  await page.waitForURL(/\/play\.html/);
  await draws(page);
});

test("the compiler accepts the template's view, and refuses a wrong command or column in it", building, async (t) => {
  const folder = await built(t);
  const tsc = () => run(t, process.execPath, [join(ROOT, 'node_modules/typescript/bin/tsc'), '-p', join(folder, 'jsconfig.json')]).output();
  await tsc();
  const view = await readFile(join(folder, 'web/view.js'), 'utf8');
  await writeFile(join(folder, 'web/wrong.js'), view.replace('{ Hold: way }', '{ Fly: way }').replace('{ pos, score }', '{ pos, score, mana }'));
  await assert.rejects(tsc(), ({ message }) => /'Fly' does not exist/.test(message) && /'mana' does not exist/.test(message));
});

test('under dev, pages follow each save, and show the error of a build that fails', building, async (t) => {
  const folder = await newGame(t, 'draft');
  await edit(folder, 'phalanx.toml', 'rate = 60', 'rate = 20');
  const { url } = JSON.parse((await tool(t, '--json', 'dev', folder, '--listen', '127.0.0.1:0').lines(1))[0]);
  const [page, front, prompts] = [await newPage(t), await newPage(t), []];
  page.on('dialog', (dialog) => (prompts.push(dialog.type()), dialog.dismiss()));
  const keyOf = (key) => new URL(page.url()).searchParams.get(key);
  /** Makes an edit, and waits until the page plays in the next room. */
  async function save(...change) {
    const room = keyOf('room');
    await edit(folder, ...change);
    await page.waitForURL(({ searchParams }) => searchParams.get('room') !== room);
    await playing(page);
  }

  await page.goto(`${url}?name=Ann`, { waitUntil: 'commit' });
  await playing(page);
  assert.match(keyOf('room'), /^dev-[0-9a-f]{6}$/);
  // A page knows of a new build only by having seen the one before.
  await Promise.all([front.waitForEvent('requestfinished', (request) => request.url().endsWith('/games.json')), front.goto(new URL('/games/draft/', url).href)]);

  // A browser prompts only on a page that has been used.
  await page.locator('#stage canvas').click();
  await page.evaluate(() => {
    addEventListener('beforeunload', (event) => (event.preventDefault(), (event.returnValue = 'stay')));
    window.onbeforeunload = () => 'stay';
  });
  await save('src/lib.rs', 'score: 0', 'score: 7000');
  await shows(page, '#seats li', /Score 70\d\d/);
  await shows(page, '#seats .name', 'Ann (you)');

  const room = keyOf('room');
  await edit(folder, 'src/lib.rs', 'score: 7000', 'score: "<b>none</b>"');
  for (const shown of [page, front]) await shows(shown, OVERLAY, /mismatched types[^]*"<b>none<\/b>"/);
  assert.equal(keyOf('room'), room);
  // The same build as before needs no new match.
  await edit(folder, 'src/lib.rs', '"<b>none</b>"', '7000');
  await page.locator(OVERLAY).waitFor({ state: 'detached' });

  await save('web/view.js', '`Score ', '`Coins ');
  await shows(page, '#seats li', /Coins 70\d\d/);
  await save('web/index.html', '<h1>Draft', '<h1>Second draft');
  await shows(front, 'h1', 'Second draft');
  assert.deepEqual(prompts, []);
});
