import assert from 'node:assert/strict';
import { test } from 'node:test';

import { bounded, newPage, notice, phalanx, playUrl, press, scratch, server, shownTurn, shows, watch } from './rig.mjs';
import { bot, dotsUrl, downloads, listen, pair, playing, playsOn, spyOn, steers, texts } from './site.mjs';

/** Opens the front page's dialog for a game, and waits for its rules. */
async function setUp(page, address, title) {
  await page.goto(`http://${address}/`);
  await press(page, `Set up a match of ${title}`);
  await page.getByLabel('Seats').waitFor();
}

const label = (page, name) => page.locator('dialog[open]').getByLabel(name, { exact: true });

async function say(page, text) {
  await page.locator('#say').pressSequentially(text.slice(0, 4));
  await page.keyboard.insertText(text.slice(4));
  await page.keyboard.press('Enter');
}

test('a room is created, listed and joined by its link, and names and chat appear as typed', bounded, async (t) => {
  const { address } = await server(t, 'serve');
  const [room, names] = ['<i>a & "b"</i> #?', ['<img src=x onerror="throw 1">', "Zoë's <b>军队</b> &amp; مرحبا"]];
  const [host, guest] = [await newPage(t), await newPage(t)];
  await host.goto(`http://${address}/`);
  await host.getByLabel('Your name').fill(names[0]);
  await setUp(host, address, 'Minimal');
  await label(host, 'Room name').fill(room);
  await label(host, 'Seats').fill('2');
  await label(host, 'Wait until everybody presses Ready').check();
  await press(host, 'Create room');
  await notice(host, 'Waiting for 1 more player');
  assert.deepEqual(await texts(host, '#lobby-seats .name'), [`${names[0]} (you)`, 'Open seat']);

  await guest.goto(`http://${address}/`);
  assert.equal(await guest.textContent('#rooms b'), room);
  await shows(guest, '#rooms li', 'Minimal, in the lobby, 1 of 2 seats taken');
  await host.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  const told = await listen(host);
  await press(host, 'Copy');
  await told(/is copied/);
  await guest.goto(await host.evaluate(() => navigator.clipboard.readText()));
  await notice(guest, 'Waiting until all are ready');
  await guest.getByLabel('Your name').fill(names[1]);
  await press(guest, 'Rename');
  for (const page of [host, guest]) await shows(page, '#lobby-seats bdi', names[1]);

  const lines = ['<script>throw 2</script> "привет"', 'wasd <img src=x onerror="throw 3">  <b>&amp;</b> \'你好\''];
  await say(host, lines[0]);
  await shows(guest, '#lines li', 'привет');
  for (const page of [host, guest]) await press(page, 'Ready');
  for (const page of [host, guest]) {
    await playing(page);
    assert.deepEqual(await texts(page, '#seats bdi'), names);
    assert.equal(await page.textContent('#room'), `Minimal · ${room}`);
  }

  await watch(guest);
  await say(guest, lines[1]);
  for (const page of [host, guest]) {
    await shows(page, '#lines li', '你好');
    assert.deepEqual(await texts(page, '#lines li:has(bdi)'), [`${names[0]}: ${lines[0]}`, `${names[1]}: ${lines[1]}`]);
  }
  await playsOn(guest, 40);
  assert.deepEqual(await guest.evaluate(() => window.seen.turns.flatMap(({ senders }) => senders)), [], 'typing steers no dot');
  await guest.keyboard.press('Escape');
  await steers(guest, 1);

  await press(guest, 'Leave');
  await shows(host, '#lines li', `${names[1]} has left, and the computer plays on`);
  await notice(guest, 'You have left the match');
});

test("every field of the dialog reaches the room, and a room's name is not taken twice", bounded, async (t) => {
  const [{ address }, page, other] = [await server(t, 'serve'), await newPage(t), await newPage(t)];
  const lobby = await spyOn(page, 'lobby');
  await setUp(page, address, 'Realms');
  for (const summary of await page.locator('dialog[open] summary').all()) await summary.click();
  const typed = {
    ...{ 'Room name': 'all', Password: 'owl', Seats: '3', Locations: '400', Countries: '5', Pops: '4000', 'Turns a second': '8', 'Speed cap': '4' },
    ...{ Patience: '3', 'Drop time': '45', Timeout: '20', 'Snapshot every': '77', 'Spare relays': `ws://${address}`, 'Compare every': '5' },
    ...{ Seed: '99', 'First turn': '500', 'Seat password': 'lark', 'Input delay': '7' },
  };
  for (const [name, text] of Object.entries(typed)) await label(page, name).fill(text);
  await label(page, 'Who may pause').selectOption('host');
  await label(page, 'If they differ').selectOption('halt');
  for (const name of ['Drop in', 'Wait until everybody presses Ready']) await label(page, name).check();
  await press(page, 'Create room');
  await notice(page, 'Waiting for 2 more players');

  const { settings, rules } = await lobby();
  assert.deepEqual(rules, { locations: 400, countries: 5, pops: 4000 });
  assert.deepEqual(settings, {
    ...{ rate: 8, cap: 4, turnBased: false, patience: 3, pause: 'host', dropTime: 45, timeout: 20, dropIn: true },
    ...{ snapshotEvery: 77, relays: [`ws://${address}`], printEvery: 5, onDesync: 'halt', thinOnly: false, syncEvery: 600 },
  });
  assert.doesNotMatch(page.url(), /owl|lark/);
  await watch(page);
  const seed = page.evaluate(() => new Promise((resolve) => window.match.on('start', ({ seed }) => resolve(seed))));
  await press(page, 'Ready');
  await playing(page, 502);
  assert.equal(await seed, '99');
  assert.equal(await page.evaluate(() => window.seen.turns[0].turn), 500);
  assert.equal(await page.evaluate(() => new Promise((resolve) => window.match.on('turn', ({ inputDelay }) => resolve(inputDelay)))), 7);

  await setUp(other, address, 'Minimal');
  await shows(other, '#no-rooms', 'Nobody is playing');
  await label(other, 'Room name').fill('all');
  await press(other, 'Create room');
  await shows(other, 'dialog .problem', 'already has a match called "all"');
});

test('the host adds the computer, kicks and starts, and players choose their options', bounded, async (t) => {
  const [{ address }, host, guest] = [await server(t, 'serve'), await newPage(t), await newPage(t)];
  const rules = { 'rule.locations': 400, 'rule.countries': 5, 'rule.pops': 4000 };
  const start = await spyOn(host, 'start');
  await host.goto(playUrl(address, { room: 'table', game: 'realms', seats: 3, name: 'Ann', unready: '', ...rules }));
  await host.getByLabel('country').selectOption({ value: '3' });
  await host.getByRole('button', { name: 'Add computer' }).last().click();
  await notice(host, 'Waiting for 1 more player');

  await guest.goto(playUrl(address, { room: 'table', name: 'Ben' }));
  const countries = await texts(host, '#option-country option:not([value=""])');
  await shows(guest, '#lobby-seats li', new RegExp(`Ann.*country: ${countries[3]}.*Host.*Not ready`));
  assert.deepEqual(await texts(guest, '#lobby-seats .name'), ['Ann', 'Ben (you)', 'Computer']);
  assert.deepEqual(await texts(guest, '#option-country option:disabled'), [countries[3]]);
  assert.deepEqual(await texts(guest, '#lobby-seats button'), [], 'only the host rules the seats');
  await press(host, 'Kick');
  assert.match(await notice(guest, 'You were removed'), /host removed you/);

  await guest.reload();
  await guest.getByLabel('country').selectOption({ value: '1' });
  await shows(host, '#lobby-seats li', new RegExp(`Ben.*country: ${countries[1]}`));
  await press(host, 'Start now');
  assert.deepEqual((await start()).options.slice(0, 2), [{ country: 3 }, { country: 1 }]);

  await playing(guest);
  host.on('dialog', (dialog) => dialog.accept());
  await press(host, 'Kick Ben');
  await notice(guest, 'You were removed');
  await shows(host, '#seats li', /computer/i);
});

test('a locked room asks for its password, and a full one offers to observe or to claim a seat', bounded, async (t) => {
  const [{ address }, page] = [await server(t, 'serve'), await newPage(t)];
  await bot(t, address, 'club', '--game', 'minimal', '--seats', '1', '--password', 'owl', '--seat-password', 'wren', '--turns', '100000').lines(1);
  const answer = async (asked, password) => {
    await shows(page, '#notice-text', asked);
    await page.getByLabel('Password', { exact: true }).fill(password);
    await press(page, 'Join');
  };
  await page.goto(playUrl(address, { room: 'club', name: 'Ann' }));
  await answer('needs a password', 'lark');
  await answer('password is wrong', 'owl');
  await notice(page, 'The room is full');
  await page.getByRole('link', { name: 'Observe' }).click();
  await shows(page, '#agreement', 'agrees');
  assert.deepEqual(await texts(page, '#seats .name'), ['bot']);
  assert.match(await page.textContent('#room'), /observing$/);
  assert.equal(await page.isVisible('#pause'), false);

  await page.goto(playUrl(address, { room: 'club', name: 'Ann' }));
  await page.getByText('I have the password of a seat').click();
  for (const password of ['crow', 'wren']) {
    await page.getByLabel('Seat', { exact: true }).fill('1');
    await page.getByLabel('Its password').fill(password);
    await press(page, 'Claim');
    if (password === 'crow') await notice(page, 'That is not the password');
  }
  await shows(page, '#seats .name', 'Ann (you)');
});

test('a private line reaches its seat alone, and on a phone a line shows while the panel is folded', bounded, async (t) => {
  const { address } = await server(t, 'serve');
  const pages = [await newPage(t), await newPage(t), await newPage(t)];
  const [ann, ben, cat] = pages;
  await ben.setViewportSize({ width: 390, height: 700 });
  for (const [seat, name] of ['Ann', 'Ben', 'Cat'].entries()) {
    await pages[seat].goto(dotsUrl(address, { room: 'whisper', seats: 3, name }));
    if (seat < 2) await notice(pages[seat], 'Waiting');
  }
  await Promise.all(pages.map((page) => playing(page)));
  await ann.getByLabel('Who hears it').selectOption({ label: 'Ben' });
  const told = await listen(ben);
  await say(ann, 'secret');
  await told(/^Ann \(in private\): secret$/);
  await ann.getByLabel('Who hears it').selectOption({ label: 'To all' });
  await say(ann, 'open');
  await shows(cat, '#lines li', 'open');
  assert.deepEqual(await texts(cat, '#lines li:has(bdi)'), ['Ann: open']);
  await shows(ben, '#unread', '2');
  await press(ben, 'Side panel');
  await shows(ben, '#lines li', 'secret');
  assert.equal(await ben.isVisible('#unread'), false);
  assert.equal(await ben.evaluate(() => document.documentElement.scrollWidth), 390);
});

test('a save resumes from the front page, in a room that the other player is invited to', bounded, async (t) => {
  const { address } = await server(t, 'serve');
  const [ann, ben] = await pair(t, address, 'kept');
  await playing(ann, 50);
  const download = await downloads(ann, 'Save');
  assert.match(download.suggestedFilename(), /^kept-save-\d+\.phx$/);

  await ann.goto(`http://${address}/`);
  await press(ann, 'Resume a save');
  await ann.setInputFiles('#file', { name: 'notes.phx', mimeType: 'text/plain', buffer: Buffer.from('this is no match at all, but some text') });
  await shows(ann, 'dialog .problem', /file/);
  await ann.setInputFiles('#file', await download.path());
  await shows(ann, '#saved', 'Minimal, after turn');
  const saved = Number(/after turn (\d+)/.exec(await ann.textContent('#saved'))[1]);
  assert.ok(saved >= 20, `the save is of turn ${saved}`);
  await label(ann, 'Room name').fill('sequel');
  await press(ann, 'Open room');
  await notice(ann, 'The match is resuming');
  await shows(ann, '#notice li', 'Ben');
  await watch(ann);
  await ben.goto(await ann.getByLabel('Invite link').inputValue());
  await playing(ben, saved + 10);
  await playing(ann, saved + 10);
  assert.equal(await ann.evaluate(() => window.seen.turns[0].turn), saved + 1);
  await ann.reload();
  await playing(ann, (await shownTurn(ben)) + 5);
  assert.equal(await ann.textContent('#room'), 'Minimal · sequel');
});

test("a page's recording replays to the prints that it saw, and a bot goes on from its save", bounded, async (t) => {
  const [{ address }, page] = [await server(t, 'serve'), await newPage(t)];
  await page.goto(dotsUrl(address, { room: 'tape' }));
  await notice(page, 'Waiting');
  await watch(page);
  await press(page, 'Start with the computer');
  await playing(page, 5);
  await steers(page, 0);
  const seen = await page.evaluate(() => window.seen.turns.map(({ turn, print }) => `${turn} ${print}`));
  const path = `${await scratch()}/tape.phx`;
  await (await downloads(page, 'Recording')).saveAs(path);
  assert.deepEqual((await phalanx(t, 'replay', path, '--prints').output()).slice(0, seen.length), seen);

  const save = await (await downloads(page, 'Save')).path();
  const [line] = await bot(t, address, 'copy', '--game', 'minimal', '--load', save, '--open-seats').lines(1);
  assert.ok(parseInt(line) > seen.length, line);
});
