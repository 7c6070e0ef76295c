// The replay viewer.

import assert from 'node:assert/strict';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'node:test';

import { bounded, newPage, phalanx, press, scratch, server, shows, watch } from './rig.mjs';
import { playing } from './site.mjs';
import { AWKWARD, drop, inspectedRow, openTab, printAt, record } from './viewers.mjs';

async function viewer(t) {
  const [{ address }, page] = [await server(t, 'serve'), await newPage(t)];
  await page.goto(`http://${address}/replay.html`);
  return { address, page };
}

async function goTo(page, turn) {
  await page.fill('#goto', String(turn));
  await page.press('#goto', 'Enter');
  return printAt(page, turn);
}

test('a stored match is picked, played, stepped and scrubbed backwards', bounded, async (t) => {
  const { address, page } = await viewer(t);
  await shows(page, '#stored', 'No match has been played');
  const flags = ['--game', 'minimal', '--room', 'club', '--seats', '1', '--rate', '200', '--turns', '400', '--name', AWKWARD, '--prints'];
  const prints = Object.fromEntries((await phalanx(t, 'bot', `ws://${address}`, ...flags).output()).map((line) => line.split(' ')));
  await page.reload();
  await page.locator('#stored a', { hasText: AWKWARD }).click();
  await printAt(page, 0);
  await page.selectOption('#speed', '8');
  await press(page, 'Play');
  const last = Number(await page.getAttribute('#timeline', 'aria-valuemax'));
  await printAt(page, last);
  await shows(page, '.scores li', /[1-9]\d*$/);

  const { x, y, width } = await page.locator('#timeline').boundingBox();
  await page.mouse.move(x + width - 1, y + 10);
  await page.mouse.down();
  for (const turn of [350, 200, 3, 120]) {
    await page.mouse.move(x + (width * turn) / last, y + 10, { steps: 5 });
    assert.equal(await printAt(page, turn), prints[turn]);
    if (turn === 3) await shows(page, '.scores b', /^0$/);
  }
  await page.mouse.up();
  await press(page, 'Step back');
  assert.equal(await printAt(page, 119), prints[119]);
  await page.keyboard.press('Shift+ArrowRight');
  assert.equal(await printAt(page, 219), prints[219]);

  const command = page.locator('#history .past', { hasText: AWKWARD }).last();
  const turn = Number(await command.locator('button').textContent());
  await page.getByTitle(`Go to turn ${turn}`, { exact: true }).click();
  assert.equal(await printAt(page, turn), prints[turn]);
  await shows(page, '#history .present', /Hold|MoveTo/);
  await shows(page, '#history li', /^\d*Event 0$/);
  assert.equal(await page.locator('main img').count(), 0);
});

test('a dropped file is inspected, down to the last of many rows', bounded, async (t) => {
  const { page } = await viewer(t);
  const { file, bytes, prints } = await record(t, 'realms', '--turns', '6', '--rule', 'pops=350000', '--rule', 'locations=900', '--rule', 'countries=9');
  await drop(page, 'world.phx', bytes);
  assert.equal(await goTo(page, 5), prints[5]);
  await shows(page, '.date', '6 Jan 1400');
  await openTab(page, 'World');
  await page.getByLabel('Part of the world').selectOption('pops');
  await shows(page, '.inspector header', /\d{3},\d{3} rows/);
  const rows = Number(await page.getAttribute('.sheet table', 'aria-rowcount'));
  await page.locator('.sheet').evaluate((sheet) => sheet.scrollTo(0, sheet.scrollHeight));
  assert.equal((await inspectedRow(page, rows - 1)).row, String(rows - 1));
  assert.ok((await page.locator('.sheet tr').count()) < 40);

  // The same row by the command line, which shares no code with the page.
  await goTo(page, 2);
  await page.getByLabel('Go to row').fill('333333');
  await page.locator('.sheet .changed').first().waitFor();
  const dumped = await phalanx(t, 'dump', file, '--turn', '2', '--table', 'pops').output();
  const { id, wealth, job } = await inspectedRow(page, 333_333);
  const line = dumped.find((line) => line.includes(`${id} `));
  assert.ok(line.includes(job) && Math.abs(Number(line.match(/wealth\W+([\d.]+)/)[1]) - Number(wealth)) < 2e-5, `${line} against ${wealth}`);

  const replay = await page.evaluateHandle(async () => (await import('./replay.js')).replay);
  await openTab(page, 'Turns');
  await page.waitForFunction((replay) => !replay.world.tables.pops, replay);
  await openTab(page, 'World');
  await page.getByLabel('Part of the world').selectOption('counters');
  await shows(page, '.sheet tr', /^revolts0$/);
});

for (const [where, choice] of [['solo', /^Alone/], ['in a room', /^In a new room/]]) {
  test(`a replay is taken over ${where}, from the turn that it shows`, bounded, async (t) => {
    const { page } = await viewer(t);
    const { file, prints } = await record(t, 'minimal', '--turns', '300', '--seats', '2');
    await page.setInputFiles('#file', file);
    await goTo(page, 250);
    await goTo(page, 120);
    await press(page, 'Take over');
    await shows(page, '#takeover-title', 'Take over from turn 120');
    await page.getByLabel('Your seat').selectOption('1');
    await page.getByLabel(choice).check();
    await press(page, 'Begin');
    await page.waitForURL(/\/play\.html/);
    if (where !== 'solo') await press(page, 'Go on without them');
    await playing(page, 125);
    await watch(page);
    await page.keyboard.down('ArrowUp');
    await page.waitForFunction(() => window.match.world.tables.dots.columns.pos.get(1).y === 0);
    const fork = await page.evaluate(async () => {
      const replay = (await import('./phalanx/phalanx.js')).openReplay({ bytes: await window.match.recording() });
      const { turn, print } = await new Promise((resolve) => replay.on('frame', resolve));
      return [window.match.seat, turn, print];
    });
    assert.deepEqual(fork, [1, 120, prints[120]]);
  });
}

test('a cut, damaged or foreign file gets a message that says which', bounded, async (t) => {
  const { page } = await viewer(t);
  const { bytes, prints } = await record(t, 'minimal', '--turns', '200');
  const middle = bytes.length >> 1;
  for (const [flawed, words] of [[bytes.subarray(0, middle), /cut off/], [Buffer.from(bytes).fill(bytes[middle] ^ 1, middle, middle + 1), /damaged/]]) {
    await drop(page, 'flawed.phx', flawed);
    await shows(page, '#warnings', words);
    const last = Number(await page.getAttribute('#timeline', 'aria-valuemax'));
    await press(page, 'To the end');
    assert.ok(last > 0 && last < 200);
    assert.equal(await printAt(page, last), prints[last]);
  }
  await drop(page, `${AWKWARD}.txt`, Buffer.from('Not a match, but a shopping list of some length.'));
  await shows(page, '#problem', `Cannot open ${AWKWARD}.txt`);
  await shows(page, '#reason', /no match file/);
  await drop(page, 'stub.phx', bytes.subarray(0, 20));
  await shows(page, '#reason', /cut off/);
  await page.goto(`${page.url()}?match=0000000000000000`);
  await shows(page, '#reason', /does not have the match/);
});

test('a game that the relay lacks needs its module, and then shows each of its parts', bounded, async (t) => {
  const { address, page } = await viewer(t);
  // With one more section skirmish is a module that the relay lacks, and without its entry a game that the site does.
  const get = (path) => fetch(`http://${address}/${path}`);
  const digest = (await (await get('games.json')).json()).find(({ name }) => name === 'skirmish').module;
  const module = Buffer.concat([Buffer.from(await (await get(`modules/${digest}.wasm`)).arrayBuffer()), Buffer.from([0, 2, 1, 120])]);
  const games = `${await (await get('games.js')).text()}\ndelete GAMES.skirmish;`;
  await page.route('**/games.js', (route) => route.fulfill({ body: games, contentType: 'text/javascript' }));
  await page.reload();
  const file = join(await scratch(), 'own.wasm');
  await writeFile(file, module);
  const { bytes, prints } = await record(t, file, '--turns', '200');

  await drop(page, 'own.phx', bytes);
  await shows(page, '#problem', /module.*drop it here/);
  await drop(page, 'own.wasm', module);
  assert.equal(await goTo(page, 120), prints[120]);
  assert.deepEqual(await page.locator('#stage optgroup').evaluateAll((groups) => groups.map(({ label }) => label)), ['Tables', 'Grids', 'Values']);
  for (const [kind, size] of [['Tables', /\d rows?/], ['Grids', /\d+ × \d+ cells/], ['Values', /\d (field|item)/]]) {
    for (const part of await page.locator(`optgroup[label=${kind}] option`).allTextContents()) {
      await page.getByLabel('Part of the world').selectOption(part);
      await shows(page, '.inspector[aria-busy=false] header span', size);
    }
  }

  await press(page, 'Take over');
  await press(page, 'Begin');
  await page.waitForURL(/\/play\.html/);
  await playing(page, 125);
  await page.locator('#stage .inspector[aria-busy=false]').waitFor();
});

test("a map's entries are listed in the order of their keys", bounded, async (t) => {
  const { page } = await viewer(t);
  // None of the site's games has a map.
  await page.evaluate(async (name) => {
    await (await import('./stage.js')).loadView('');
    const { Inspector } = await import('./views/plain/inspector.js');
    const world = { tables: {}, grids: {}, values: {}, maps: { bags: [[10, { gold: 1.5, owner: name }], [9, null]] } };
    const inspector = new Inspector({ game: { parts: [{ name: 'bags', kind: 'Map', columns: [] }] }, world }, () => {}, undefined);
    inspector.element.style.height = '300px';
    document.body.replaceChildren(inspector.element);
    inspector.open();
  }, AWKWARD);
  assert.deepEqual([await inspectedRow(page, 0), await inspectedRow(page, 1)], [{ key: '9', value: 'none' }, { key: '10', value: `{gold: 1.5, owner: ${AWKWARD}}` }]);
});
