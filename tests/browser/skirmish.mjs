// Plays skirmish's page as a person would. The view is only read, to find what to point at.

import { newPage, notice, playUrl, server, shows } from './rig.mjs';

/** A seat with nobody to beat, in a drill where all goes fast. */
export const ALONE = { seats: 1, 'rule.quick': 1 };

/** Starts a relay, and a match in which a page has the first seat and the computer any other. */
export async function enter(t, query, options, flags) {
  const [{ address }, page] = [await server(t, 'serve', { flags }), await newPage(t, options)];
  const url = (more) => playUrl(address, { room: 'field', game: 'skirmish', seed: 1, ...query, ...more });
  await page.goto(url());
  if (query.seats > 1) {
    await notice(page, 'Waiting');
    await page.evaluate(async () => (await import('./play.js')).match.begin());
  }
  await openField(page);
  return { page, url };
}

/** Waits until the field is drawn, and makes its view reachable as `view`, with `rows` for a table's rows. */
export async function openField(page) {
  await page.locator('.skirmish #clock', { hasText: ':' }).waitFor({ state: 'attached' });
  await page.locator('#veil').waitFor({ state: 'hidden' });
  await page.evaluate(async () => {
    const { shown: view } = await import('./views/skirmish/view.js');
    const rows = (name, such = {}) => {
      const table = view.play.match.world.tables[name];
      return Array.from({ length: table.length }, (_, row) => table.get(row)).filter((row) => Object.entries(such).every(([key, value]) => row[key] === value));
    };
    Object.assign(window, { view, rows });
  });
}

/** The rows of a table that have these values. */
export const rowsOf = (page, table, such) => page.evaluate(([table, such]) => window.rows(table, such), [table, such]);

/** Waits until a table has a row with these values. */
export const hasRow = (page, table, such) => page.waitForFunction(([table, such]) => window.rows(table, such).length, [table, such]);

/** The page's coordinates of a point of the map. */
export async function onField(page, point) {
  const [box, { x, y }] = [await page.locator('.surface').boundingBox(), await page.evaluate((point) => window.view.camera.toStage(point), point)];
  return [box.x + x, box.y + y];
}

/** The same on the minimap. */
export async function onMinimap(page, { x, y }) {
  const [box, size] = [await page.locator('.minimap canvas').first().boundingBox(), await page.evaluate(() => window.view.field.size)];
  return [box.x + (x / size) * box.width, box.y + (y / size) * box.height];
}

export const cameraOf = (page) => page.evaluate(() => ({ ...window.view.camera }));

/** Selects all fighters with their key. */
export async function selectArmy(page) {
  await openField(page);
  await page.keyboard.press('f');
  await shows(page, '#selected', /^\d+ /);
}

/** Queues a worker at the hall, with the buttons. */
export async function trainWorker(page) {
  for (const name of ['Go to hall', 'Worker']) await page.getByRole('button', { name, exact: true }).click();
}
