import assert from 'node:assert/strict';
import { test } from 'node:test';

import { bounded, newPage, notice, onStage, phalanx, playUrl, reaches, rightClick, server, shows, watch } from './rig.mjs';

test('the front page creates, lists and joins a room, and names appear as typed', bounded, async (t) => {
  const { address } = await server(t, 'serve');
  const [room, names] = ['<i>a & "b"</i>', ['<img src=x onerror="throw 1">', "Zoë's <b>军队</b> &amp;"]];
  const [host, guest] = [await newPage(t), await newPage(t)];
  await host.goto(`http://${address}/`);
  await host.fill('#name', names[0]);
  await host.fill('#room', room);
  await host.selectOption('#game', 'skirmish');
  await host.getByRole('button', { name: 'Create room' }).click();
  await notice(host, 'Waiting for 1 more player');
  assert.deepEqual(await host.locator('#notice li').allTextContents(), [`${names[0]} (you)`, 'Open seat']);

  await guest.goto(`http://${address}/`);
  assert.equal(await guest.textContent('#rooms b'), room);
  await shows(guest, '#rooms li', 'skirmish, 1 of 2 seats taken');
  await guest.fill('#name', names[1]);
  await guest.getByRole('button', { name: 'Join' }).click();
  for (const page of [host, guest]) {
    await reaches(page, 1);
    assert.deepEqual(await page.locator('#seats bdi').allTextContents(), names);
    assert.equal(await page.textContent('#room'), `skirmish · ${room}`);
  }
  await guest.close();
  await shows(host, '#toasts p', `${names[1]} has left`);
});

test('a refusal is shown in words', bounded, async (t) => {
  const [{ address }, page] = [await server(t, 'serve'), await newPage(t)];
  await page.goto(playUrl(address, { room: 'alone', game: 'skirmish', seats: 1 }));
  await rightClick(page, -1.05, 0);
  await shows(page, '#toasts p', 'That is off the map.');
});

test('a page that gives no orders is told of its defeat', bounded, async (t) => {
  const [{ address }, page] = [await server(t, 'serve'), await newPage(t)];
  await page.goto(playUrl(address, { room: 'duel', game: 'skirmish', rate: 0, seed: 3 }));
  await notice(page, 'Waiting');
  phalanx(t, 'bot', `ws://${address}`, '--game', 'skirmish', '--room', 'duel');
  assert.match(await notice(page, 'Defeat'), /won the match on turn \d+/);
  await shows(page, '#seats li.out', 'destroyed');
});

test('a click moves the dot in the minimal game', bounded, async (t) => {
  const [{ address }, page] = [await server(t, 'serve'), await newPage(t)];
  await page.goto(playUrl(address, { room: 'dots', game: 'minimal', seats: 1, seed: 1 }));
  await reaches(page, 1);
  await watch(page);
  await page.mouse.click(...(await onStage(page, 0.5, -0.5)));
  await page.waitForFunction(() => {
    const { x, y } = window.match.world.tables.dots.columns.pos.get(0);
    return Math.hypot(x - 25, y - 7) < 0.2;
  });
});

test('a game without a view shows the size of its tables', bounded, async (t) => {
  const [{ address }, page] = [await server(t, 'serve'), await newPage(t)];
  const rules = { 'rule.locations': 400, 'rule.countries': 5, 'rule.pops': 4000 };
  await page.goto(playUrl(address, { room: 'world', game: 'realms', seats: 1, ...rules }));
  await shows(page, '#stage tr', /^locationstable400 rows$/);
});
