// The realms page: its clock, its map, and every command of its country panel.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { bounded, newPage, playUrl, press, reaches, server, shows, watch } from './rig.mjs';
import { AWKWARD, openTab } from './viewers.mjs';

const SMALL = { room: 'world', game: 'realms', seed: 1, 'rule.locations': 400, 'rule.countries': 6, 'rule.pops': 4000 };

async function enter(t, address, query) {
  const page = await newPage(t);
  await page.goto(playUrl(address, { ...SMALL, seats: 1, ...query }));
  return page;
}

async function begun(page) {
  await shows(page, '.realms h2', /\w/);
  await watch(page);
}

async function pause(page) {
  await press(page, 'Stop the days');
  await page.waitForFunction(() => window.match.room.paused);
}

const figure = (page, label, value) => shows(page, `.ledger .figures div:has(dt:text-is("${label}")) dd`, value);
const army = (page) => page.evaluate(() => window.match.world.tables.armies.get([...window.match.world.tables.armies.columns.owner.array].indexOf(window.match.world.values.seats[0])));

/** Clicks the map, some pixels from its middle. */
async function clickMap(page, right, down) {
  const { x, y, width, height } = await page.locator('.realms .map').boundingBox();
  await page.mouse.click(x + width / 2 + right, y + height / 2 + down);
}

test('the date follows the turn, and the clock sets speed and pause', bounded, async (t) => {
  const page = await enter(t, (await server(t, 'serve')).address);
  await begun(page);
  await page.getByRole('button', { name: /^Speed 5/ }).click();
  await page.waitForFunction(() => window.match.room.rate === 60);
  await reaches(page, 40);
  await pause(page);
  await page.waitForFunction(() => {
    const day = new Date(Date.UTC(1400, 0, 1 + window.match.world.turn));
    return new RegExp(`^${day.getUTCDate()} ${day.toUTCString().slice(8, 11)}t? ${day.getUTCFullYear()}$`).test(document.querySelector('.date').textContent);
  });
  await clickMap(page, 0, 0);
  await page.keyboard.press('2');
  await page.keyboard.press(' ');
  await page.waitForFunction(() => window.match.room.rate === 2 && !window.match.room.paused);
});

test('every command is in the country panel, and shows at once in a pause', bounded, async (t) => {
  const page = await enter(t, (await server(t, 'serve')).address);
  await begun(page);
  await pause(page);
  await page.getByLabel('Tax', { exact: true }).fill('31');
  await figure(page, 'Tax', '31%');
  const turn = await page.evaluate(() => window.match.world.turn);
  await page.getByRole('button', { name: /^Raise \d/ }).click();
  await shows(page, '.ledger p', 'One army musters today.');
  await page.getByRole('button', { name: 'Declare war' }).first().click();
  await shows(page, '.relations li:first-child', /At war since .* 1400/);
  await press(page, 'Offer peace');
  await shows(page, '.relations button:disabled', 'Peace offered');
  assert.deepEqual(await page.evaluate(() => [window.match.world.turn, window.match.world.early]), [turn, true]);

  await press(page, 'Let the days pass');
  await shows(page, '.armies li', /men/);
  await pause(page);
  const before = await army(page);
  await press(page, 'March');
  await clickMap(page, 45, 20);
  await shows(page, '.armies li', 'Marching to');
  const place = await page.locator('.site-card b').textContent();
  await shows(page, '.armies li', `Marching to ${place}`);
  assert.notEqual((await army(page)).goal, before.goal);
  await press(page, 'Disband');
  await figure(page, 'Soldiers', /^0$/);

  const name = await page.textContent('.realms h2');
  await openTab(page, 'News');
  await shows(page, '.news li', `${name} declares war on`);
  assert.deepEqual(await page.evaluate(() => window.seen.refusals), []);
});

test('a country is chosen in the lobby by name, and looked at by map or ranking', bounded, async (t) => {
  const { address } = await server(t, 'serve');
  const page = await enter(t, address, { seats: 2, name: AWKWARD });
  await page.selectOption('#option-country', '4');
  const name = await page.locator('#option-country option[value="4"]').textContent();
  assert.match(name, /^[A-Z][a-z]+$/);
  const other = await enter(t, address, { seats: 2 });
  await begun(page);
  assert.deepEqual([await page.textContent('.realms h2'), await page.evaluate(() => window.match.world.values.seats[0])], [name, 4]);
  await clickMap(page, 0, 0);
  await shows(page, '.site-card', new RegExp(`(In|Capital of) ${name}.*People\\d`));

  await begun(other);
  await openTab(other, 'Ranking');
  await other.locator('.ranking li').nth(5).waitFor();
  await shows(other, '.ranking bdi', AWKWARD);
  await other.locator('.ranking').getByRole('button', { name }).click();
  await shows(other, '.ledger header', `${name}Ruled by ${AWKWARD}`);
  await other.getByRole('link', { name: 'Start as this country' }).click();
  await shows(other, '.ledger header', `${name}Your country`);
});

test('frames carry no pops, and no more for ten times as many', bounded, async (t) => {
  const { address } = await server(t, 'serve');
  const sizes = [];
  for (const pops of [4000, 40_000]) {
    const page = await enter(t, address, { room: `pops-${pops}`, 'rule.pops': pops });
    await begun(page);
    const { bytes, tables } = await page.evaluate(() => new Promise((resolve) => window.match.on('frame', ({ bytes, tables }) => resolve({ bytes, tables: Object.keys(tables) }))));
    assert.deepEqual(tables.sort(), ['armies', 'countries', 'locations']);
    sizes.push(bytes);
    await page.close();
  }
  assert.ok(Math.max(...sizes) < 2000, `${sizes}`);
});
