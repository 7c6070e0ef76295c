import assert from 'node:assert/strict';
import { test } from 'node:test';

import { bounded, newPage, notice, onStage, phalanx, playUrl, press, reaches, rightClick, server, shownTurn, shows, watch } from './rig.mjs';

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

  const line = 'a 1 <img src=x onerror="throw 2">  <b>&amp;</b>';
  await watch(guest);
  await guest.locator('#say').pressSequentially(line);
  await guest.keyboard.press('Enter');
  for (const page of [host, guest]) assert.equal(await page.textContent('#lines li'), `${names[1]}: ${line}`);
  // In the game, the A selects the army and the 1 trains a squad.
  await reaches(guest, (await shownTurn(guest)) + 5);
  assert.equal(await guest.textContent('#selected'), '0');
  assert.deepEqual(await guest.evaluate(() => window.seen.turns.flatMap(({ senders }) => senders)), []);

  await Promise.all([shows(host, '#toasts p', `${names[1]} has left`), press(guest, 'Leave')]);
  await notice(guest, 'You have left the match');
});

test('an order that is given in a pause shows at once', bounded, async (t) => {
  const [{ address }, page, other] = [await server(t, 'serve'), await newPage(t), await newPage(t)];
  await page.goto(playUrl(address, { room: 'still', game: 'skirmish', name: 'Ann' }));
  await notice(page, 'Waiting');
  await other.goto(playUrl(address, { room: 'still' }));
  await reaches(page, 3);
  await watch(other);
  await press(page, 'Pause');
  await shows(page, '#banner', 'Paused by you');
  await shows(other, '#banner', 'Paused by Ann');

  await page.getByRole('button', { name: 'archers' }).first().click();
  await shows(page, '#queue', /^Training archers$/);
  const [turn, gold] = [await shownTurn(page), Number(await page.textContent('#gold'))];
  await page.getByRole('button', { name: 'soldiers' }).first().click();
  await shows(page, '#queue', 'then 1 more');
  await other.waitForFunction(() => window.match.world.maps.queues.find(([seat]) => seat === 0)?.[1].length === 2);
  assert.ok(Number(await page.textContent('#gold')) < gold);
  assert.deepEqual([await shownTurn(page), await shownTurn(other)], [turn, turn]);
  assert.equal(await page.textContent('#print'), await other.textContent('#print'));

  await press(other, 'Resume');
  await other.waitForFunction((turn) => window.seen.turns.at(-1)?.agreed > turn + 5, turn);
  await page.locator('#banner p', { hasText: 'Paused' }).waitFor({ state: 'detached' });
});

test('a locked room asks for its password, and a full one offers to observe', bounded, async (t) => {
  const [{ address }, page] = [await server(t, 'serve'), await newPage(t)];
  await phalanx(t, 'bot', `ws://${address}`, '--game', 'minimal', '--room', 'club', '--seats', '1', '--password', 'owl', '--turns', '100000', '--prints').lines(1);
  const answer = async (asked, password) => {
    await shows(page, '#notice-text', asked);
    await page.getByLabel('Password').fill(password);
    await press(page, 'Join');
  };
  await page.goto(playUrl(address, { room: 'club' }));
  await answer('needs a password', 'lark');
  await answer('password is wrong', 'owl');
  await notice(page, 'The room is full');
  await page.getByRole('link', { name: 'Observe' }).click();
  await answer('needs a password', 'owl');
  await shows(page, '#agreement', 'agrees');
  assert.deepEqual(await page.locator('#seats .name').allTextContents(), ['bot']);
  assert.equal(await page.isVisible('#pause'), false);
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
