// Who gets into a room, by a ticket, a password or a seat's token, and what the page says of a relay's limits.

import assert from 'node:assert/strict';
import { createHmac, randomBytes } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'node:test';

import { apiPage } from './api.mjs';
import { bounded, newPage, notice, playUrl, press, scratch, server, shows, tabAfter } from './rig.mjs';
import { dotsUrl, playing, texts } from './site.mjs';

/** A ticket as a studio's own service would sign it. */
function sign(secret, claims) {
  const parts = [{ alg: 'HS256', typ: 'JWT' }, { exp: Math.floor(Date.now() / 1000) + 3600, ...claims }];
  const body = parts.map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.');
  return `${body}.${createHmac('sha256', secret).update(body).digest('base64url')}`;
}

test('a ticket in the fragment opens its room, leaves the address, and outlasts a reload', bounded, async (t) => {
  const [secret, file] = [randomBytes(32).toString('hex'), join(await scratch(), 'secret')];
  await writeFile(file, secret);
  const [{ address }, page] = [await server(t, 'serve', { flags: ['--ticket-secret-file', file, '--require-tickets'] }), await newPage(t)];
  const ticket = (claims) => `#ticket=${sign(secret, { sub: 'account-7', room: 'cup', name: 'Ann of Seven', ...claims })}`;
  const url = dotsUrl(address, { room: 'cup', seats: 1 });
  await page.goto(url + ticket({ room: 'other' }));
  await notice(page, 'This room takes a ticket');
  await page.goto(url + ticket());
  await playing(page);
  assert.equal(page.url(), url);
  await page.reload();
  await playing(page);
  assert.deepEqual(await texts(page, '#seats .name'), ['Ann of Seven (you)']);

  const stranger = await newPage(t);
  await stranger.goto(playUrl(address, { room: 'cup', observe: '' }));
  assert.match(await notice(stranger, 'This room takes a ticket'), /only those with a ticket/);
});

test('a private room is not listed, and opens to its password or to a token in a new tab', bounded, async (t) => {
  const [{ address }, page] = [await server(t, 'serve'), await newPage(t)];
  await page.goto(dotsUrl(address, { room: 'club', seats: 1, name: 'Ann', locked: '' }));
  await page.getByLabel('Password', { exact: true }).fill('snowy öwl');
  await press(page, 'Join');
  await playing(page);

  const found = await (await apiPage(t, address)).evaluate(async () => {
    const { findRoom, listRooms, listMatches } = window.api;
    const looked = await Promise.all([undefined, 'lark', 'snowy öwl'].map((password) => findRoom('club', { password }).then(({ game }) => game, ({ kind }) => kind)));
    const joined = await Promise.all(['club', 'nowhere'].map(async (room) => (await window.enter({ room }).next('error')).kind));
    return [await listRooms(), await listMatches(), looked, joined];
  });
  assert.deepEqual(found, [[], [], ['password-needed', 'wrong-password', 'minimal'], ['password-needed', 'no-room']]);

  // The password was only in the tab that is closed.
  await page.close();
  const again = await tabAfter(page, address);
  await again.goto(playUrl(address, { room: 'club' }));
  await playing(again);
  await shows(again, '#seats .name', '(you)');
  const id = await again.evaluate(async () => (await import('./play.js')).match.id);
  await again.goto(`http://${address}/replay.html?match=${id}&room=club`);
  await again.locator('#viewer').waitFor();
});

test("a full disk pauses the match, and the page gives the relay's reason", bounded, async (t) => {
  const [{ address }, page] = [await server(t, 'serve', { flags: ['--disk-bytes', '4KiB', '--disk-check', '100ms'] }), await newPage(t)];
  await page.goto(dotsUrl(address, { room: 'brim', seats: 1, rate: 200, snapshotEvery: 10 }));
  await shows(page, '#banner p', "The relay has paused the match: the relay's disk is full.");
});
