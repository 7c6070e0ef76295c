// What a player gets over a link: the bytes of a page load, and the wait for an order's effect.
// Usage: node link.mjs RELAY download|order. It writes its figures as JSON.

import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

import { chromium } from 'playwright-core';

import { findChromium } from './find-chromium.mjs';

const ROUND_TRIP_MILLIS = 150;
const ORDERS = 40;
/** A file that has no brotli by then does not shrink, or the relay has failed. */
const BROTLI_WAIT_MILLIS = 60_000;

const [relay, measure] = process.argv.slice(2);

/** A TCP proxy on loopback that holds everything for a time each way, and counts what HTTP brings, and how much of it is headers. */
async function proxy(/** @type {number} */ millis) {
  const link = { address: '', bytes: 0, headers: 0 };
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ host: '127.0.0.1', port: Number(relay.split(':')[1]), noDelay: true });
    let upgraded = false;
    for (const [from, to] of [[near, far], [far, near]]) {
      from.on('data', (bytes) => {
        upgraded ||= from === near && /^upgrade: websocket/im.test(bytes.toString('latin1'));
        if (from === far && !upgraded) {
          link.bytes += bytes.length;
          link.headers += /^HTTP\/1\.1 [^]*?\r\n\r\n/.exec(bytes.toString('latin1'))?.[0].length ?? 0;
        }
        setTimeout(() => to.write(bytes), millis);
      });
      from.on('error', () => {}).on('close', () => setTimeout(() => to.destroy(), millis));
    }
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  link.address = `127.0.0.1:${server.address().port}`;
  return link;
}

/** Loads the play page in a new profile until skirmish is being played, and gives the bytes and what was fetched. */
async function visit(browser, room) {
  const [link, page, paths] = [await proxy(0), await browser.newPage(), new Set()];
  page.context().on('request', (request) => paths.add(new URL(request.url()).pathname));
  await page.goto(`http://${link.address}/play.html?room=${room}&game=skirmish&seats=1&name=Ann`);
  await page.waitForFunction(() => document.querySelector('#stage canvas') && Number(document.querySelector('#turn').textContent) >= 20);
  await page.context().close();
  return { bytes: link.bytes, files: link.bytes - link.headers, paths: [...paths].filter((path) => /\.(wasm|js|css|html)$/.test(path)) };
}

async function download(browser) {
  const first = await visit(browser, 'first');
  const deadline = Date.now() + BROTLI_WAIT_MILLIS;
  for (const path of first.paths) {
    const coding = async () => (await fetch(`http://${relay}${path}`, { method: 'HEAD', headers: { 'accept-encoding': 'gzip, br' } })).headers.get('content-encoding');
    while ((await coding()) === 'gzip' && Date.now() < deadline) await sleep(100);
  }
  const later = await visit(browser, 'later');
  return { gzip: first.files, brotli: later.files, 'brotli with HTTP headers': later.bytes };
}

/** In the page: orders a standing unit to walk, at every phase of a turn, and times each order until a frame shows it moved. */
async function timeOrders({ predicts, orders }) {
  const [{ join }, { aboutGame }] = [await import('/phalanx/phalanx.js'), await import('/games.js')];
  const { settings, predict } = aboutGame('skirmish');
  const create = { ...settings, game: 'skirmish', seats: 2, seed: 1, rules: { difficulty: 0 } };
  const match = join({ room: `order-${predicts}`, create, ...(predicts ? { predict } : { inputDelay: 'adaptive' }) });
  const until = (type, fits) =>
    new Promise((resolve, reject) => {
      const stop = match.on(type, (detail) => fits(detail) && (stop(), resolve(detail)));
      match.on('error', ({ message }) => reject(new Error(message)));
    });
  await until('lobby', () => true);
  await match.begin();
  const { units } = (await until('frame', ({ turn }) => turn >= 60)).tables;
  const { id, pos } = units.get(units.columns.owner.array.indexOf(match.seat));
  const read = ({ tables }, column) => JSON.stringify(tables.units.columns[column].get(tables.units.rowOf(id)));
  const millis = [];
  for (let order = -1; order < orders; order++) {
    const [before, given] = [match.world, performance.now()];
    match.send({ Move: { who: { Units: [id] }, to: { x: pos.x + (order % 2 ? 1 : -1), y: pos.y } } });
    await until('frame', (world) => ['goal', 'pos'].every((column) => read(world, column) !== read(before, column)));
    // The first order only takes the unit off its work.
    if (order >= 0) millis.push(performance.now() - given);
    await until('frame', (world) => world.turn > before.turn + 10 && read(world, 'pos') === read(match.previous, 'pos'));
    await new Promise((resolve) => setTimeout(resolve, (order / orders) * match.room.turnMillis));
  }
  match.close();
  return { millis, turn: match.room.turnMillis };
}

async function order(browser) {
  const [link, page] = [await proxy(ROUND_TRIP_MILLIS / 2), await browser.newPage()];
  await page.goto(`http://${link.address}/games.json`);
  const time = (predicts) => page.evaluate(timeOrders, { predicts, orders: ORDERS });
  return { predicting: await time(true), waiting: await time(false) };
}

const browser = await chromium.launch({ executablePath: findChromium(), args: ['--disable-background-networking', '--no-proxy-server'] });
try {
  console.log(JSON.stringify(await { download, order }[measure](browser)));
} finally {
  await browser.close();
}
