import assert from 'node:assert/strict';
import { test } from 'node:test';

import { bounded, newPage, press, shownTurn, shows, staticSite, watch } from './rig.mjs';
import { downloads, playing, steers, texts } from './site.mjs';

test('from a folder of a static host, one click starts a match, and nothing is asked of any other place', bounded, async (t) => {
  const [address, page, asked] = [await staticSite(t), await newPage(t), []];
  page.context().on('response', (response) => asked.push([response.url(), response.status()]));
  page.on('websocket', (socket) => asked.push([socket.url(), 'websocket']));
  await page.goto(`http://${address}/`);
  await shows(page, '#no-rooms', 'This site has no relay');
  await page.getByRole('link', { name: 'Play now' }).click();
  await playing(page, 10);
  assert.equal(await page.textContent('#room'), 'Skirmish · against the computer');
  await page.getByRole('tab', { name: 'Network' }).click();
  await shows(page, '#network', 'This site has no relay');
  const odd = asked.filter(([url, status]) => !url.startsWith(`http://${address}/`) || (status !== 200 && !url.endsWith('/rooms.json')));
  assert.deepEqual(odd, []);
});

test('a solo match is set up, paused, saved and resumed with no relay', bounded, async (t) => {
  const [address, page] = [await staticSite(t), await newPage(t)];
  await page.goto(`http://${address}/`);
  await shows(page, '#no-rooms', 'This site has no relay');
  await page.getByLabel('Your name').fill('Ann');
  await press(page, 'Set up a match of Minimal');
  await page.getByLabel('Seats').fill('4');
  assert.equal(await page.isVisible('#create-room'), false);
  await press(page, 'Play alone');
  await playing(page, 30);
  assert.deepEqual(await texts(page, '#seats .name'), ['Ann (you)', 'Computer 2', 'Computer 3', 'Computer 4']);
  await watch(page);
  await steers(page, 0);
  await press(page, 'Pause');
  await shows(page, '#banner', 'Paused by you');
  const save = await (await downloads(page, 'Save')).path();
  const turn = await page.evaluate(() => window.seen.turns.at(-1).turn);

  await press(page, 'Leave');
  await shows(page, '#no-rooms', 'This site has no relay');
  await press(page, 'Resume a save');
  await page.setInputFiles('#file', save);
  await shows(page, '#saved', `Minimal, after turn ${turn.toLocaleString('en')}.`);
  await page.getByLabel('Your seat').selectOption('2');
  await page.locator('#resume-solo').click();
  await shows(page, '#seats li:nth-child(3)', '(you)');
  await playing(page);
  assert.ok((await shownTurn(page)) >= turn);
  await watch(page);
  await steers(page, 2);
});
