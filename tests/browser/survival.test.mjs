import assert from 'node:assert/strict';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';

import { bounded, newPage, notice, playUrl, press, reaches, scratch, server, shownTurn, shows, tabAfter, watch } from './rig.mjs';
import { againstBot, agreesWith, bot, dotsUrl, playing, steers } from './site.mjs';
import { openField, trainWorker } from './skirmish.mjs';

const PACK = fileURLToPath(new URL('../../games/skirmish/packs/example.toml', import.meta.url));

test('a reload in mid-match gives the seat back, with the same prints', bounded, async (t) => {
  const { address } = await server(t, 'serve');
  const { page, witness } = await againstBot(t, address, 'again');
  for (const turn of [10, 100]) {
    await reaches(page, turn);
    await page.reload();
    await playing(page, turn + 1);
    await watch(page);
    await steers(page, 0);
    await agreesWith(page, witness);
  }
});

for (const [how, prepare] of [
  ['with Web Locks', () => {}],
  ['without Web Locks', () => delete Navigator.prototype.locks],
]) {
  test(`two tabs are two players, and a new tab takes a closed one's seat, ${how}`, bounded, async (t) => {
    const [{ address }, first] = [await server(t, 'serve'), await newPage(t)];
    await first.context().addInitScript(prepare);
    const url = (name) => dotsUrl(address, { room: 'tabs', dropTime: 600, name });
    await first.goto(url('Ann'));
    await notice(first, 'Waiting for 1 more');
    const second = await first.context().newPage();
    await second.goto(url('Ben'));
    await reaches(second, 5);
    await first.close();
    await shows(second, '#banner', /Waiting for Ann, who lost the connection\. The wait ends in (600|5\d\d) s/);

    const [third, turn] = [await second.context().newPage(), await shownTurn(second)];
    await third.goto(url('Ann'));
    await reaches(third, turn + 10);
    assert.deepEqual(await third.locator('#seats .name').allTextContents(), ['Ann (you)', 'Ben']);
  });
}

test('a page plays without storage, and the computer takes over when its drop time ends', bounded, async (t) => {
  const [{ address }, host, guest] = [await server(t, 'serve'), await newPage(t), await newPage(t)];
  await guest.addInitScript(() => {
    for (const store of ['localStorage', 'sessionStorage']) Object.defineProperty(window, store, { get: () => null.denied });
  });
  await host.goto(dotsUrl(address, { room: 'brief', dropTime: 1, name: 'Ann' }));
  await notice(host, 'Waiting');
  await guest.goto(playUrl(address, { room: 'brief', name: 'Ben' }));
  await reaches(guest, 5);
  await guest.close();
  await shows(host, '#seats li', 'Ben (computer)');
  await reaches(host, (await shownTurn(host)) + 10);
});

test("pages observe and join a bots' match late, with a pack and a module that are new to the relay", bounded, async (t) => {
  const { address } = await server(t, 'serve');
  const get = (path) => fetch(`http://${address}/${path}`);
  const { module } = (await (await get('games.json')).json()).find(({ name }) => name === 'skirmish');
  // A custom section changes the digest, and nothing else.
  const [path, section] = [join(await scratch(), 'other.wasm'), Buffer.from([0, 2, 1, 'x'.charCodeAt(0)])];
  await writeFile(path, Buffer.concat([Buffer.from(await (await get(`modules/${module}.wasm`)).arrayBuffer()), section]));
  const witness = bot(t, address, 'modded', '--game', path, '--pack', PACK, '--seats', '3', '--ai-seats', '2', '--seed', '2');
  await witness.lines(80);
  const room = await (await get('rooms/modded')).json();
  assert.notEqual(room.module, module);

  const [observer, player] = [await newPage(t), await newPage(t)];
  await observer.goto(playUrl(address, { room: 'modded', observe: '' }));
  await player.goto(playUrl(address, { room: 'modded', name: 'Late' }));
  for (const page of [observer, player]) {
    await reaches(page, 80);
    await watch(page);
    assert.equal(await page.evaluate(() => window.match.world.values.balance.income), 2);
    await agreesWith(page, witness);
  }
  await openField(player);
  await trainWorker(player);
  await observer.waitForFunction(() => window.seen.turns.some(({ senders }) => senders.includes(1)));
  await shows(observer, '#seats .name', /^Late$/);
  assert.match(await observer.evaluate(() => window.match.send({ Stop: { who: 'Army' } }).catch(String)), /an observer cannot give commands/);

  const misled = await newPage(t);
  await misled.context().route(`**/packs/${room.packs[0].digest}`, (route) => route.fulfill({ body: 'something else' }));
  await misled.goto(playUrl(address, { room: 'modded', observe: '' }));
  assert.match(await notice(misled, 'Cannot join the room'), new RegExp(`example.*digest is [0-9a-f]{64}, but ${room.packs[0].digest} was`));
});

test('a page goes on after the relay is killed and restarted', bounded, async (t) => {
  const [relay, page] = [await server(t, 'serve'), await newPage(t)];
  await page.goto(dotsUrl(relay.address, { room: 'phoenix' }));
  await notice(page, 'Waiting');
  await watch(page);
  const witness = bot(t, relay.address, 'phoenix', '--game', 'minimal');
  await playing(page, 30);
  await relay.stop();
  await shows(page, '#banner', 'Reconnecting');
  await page.keyboard.down('ArrowLeft');
  await relay.restart();

  await page.waitForFunction(() => window.seen.turns.some(({ senders }) => senders.includes(0)));
  await agreesWith(page, witness);
  const turns = await page.evaluate(() => window.seen.turns);
  assert.equal(turns[0].turn, 1);
  assert.equal(turns.flatMap(({ senders }) => senders).filter((seat) => seat === 0).length, 1, 'the order given meanwhile runs once');
  assert.equal(await page.isVisible('#notice'), false);
  assert.doesNotMatch(await page.textContent('#banner'), /Reconnecting/);
});

test('a match that everybody has closed resumes in a new tab, without those who are missing', bounded, async (t) => {
  const [relay, ann, ben] = [await server(t, 'serve'), await newPage(t), await newPage(t)];
  await ann.goto(dotsUrl(relay.address, { room: 'later', dropTime: 600, name: 'Ann' }));
  await notice(ann, 'Waiting');
  await ben.goto(playUrl(relay.address, { room: 'later', name: 'Ben' }));
  await reaches(ben, 20);
  await Promise.all([ann.close(), ben.close()]);
  await relay.stop();
  await relay.restart();

  const back = await tabAfter(ben, relay.address);
  await back.goto(playUrl(relay.address, { room: 'later', name: 'Ben' }));
  await notice(back, 'The match is resuming');
  assert.deepEqual(await back.locator('#notice li').allTextContents(), ['Ann']);
  await press(back, 'Go on without them');
  await reaches(back, 60);
  assert.deepEqual(await back.locator('#seats .name').allTextContents(), ['Ann (computer)', 'Ben (you)']);
});
