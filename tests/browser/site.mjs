// What the tests of the site's pages share. Most of them play minimal, which is light.

import assert from 'node:assert/strict';

import { newPage, notice, phalanx, playUrl, printsSeen, reaches, shownTurn } from './rig.mjs';

/** The address that creates a room of minimal for two, slow enough for a busy machine. */
export const dotsUrl = (address, query) => playUrl(address, { game: 'minimal', seats: 2, rate: 20, seed: 5, ...query });

export const bot = (t, address, room, ...more) => phalanx(t, 'bot', `ws://${address}`, '--room', room, '--prints', ...more);

/** Ann creates a room, and a bot fills it. The bot prints every turn from the first. */
export async function againstBot(t, address, room, query = {}) {
  const page = await newPage(t);
  await page.goto(dotsUrl(address, { room, name: 'Ann', ...query }));
  await notice(page, 'Waiting');
  const witness = bot(t, address, room, '--game', 'minimal');
  await playing(page);
  return { page, witness };
}

/** Ann creates a room, and Ben fills it. */
export async function pair(t, address, room, query = {}) {
  const [ann, ben] = [await newPage(t), await newPage(t)];
  await ann.goto(dotsUrl(address, { room, name: 'Ann', ...query }));
  await notice(ann, 'Waiting');
  await ben.goto(playUrl(address, { room, name: 'Ben' }));
  await Promise.all([ann, ben].map((page) => playing(page)));
  return [ann, ben];
}

/** Waits until the game is in view, and has come to a turn. */
export async function playing(page, turn = 1) {
  await reaches(page, turn);
  await page.locator('#veil').waitFor({ state: 'hidden' });
}

export const playsOn = async (page, turns = 10) => reaches(page, (await shownTurn(page)) + turns);

/** Lets a watched page play on, and checks every turn that it noted against a bot that has played from turn 1. */
export async function agreesWith(page, witness) {
  const noted = await page.evaluate(() => window.seen.turns.length);
  await page.waitForFunction((count) => window.seen.turns.length >= count, noted + 20);
  const seen = await printsSeen(page);
  const first = parseInt(seen[0]);
  assert.deepEqual(seen, (await witness.lines(first - 1 + seen.length)).slice(first - 1, first - 1 + seen.length));
}

/** Taps a key on a watched page of minimal, and waits until a turn has run an order of this seat. */
export async function steers(page, seat) {
  const from = await page.evaluate(() => window.seen.turns.length);
  await page.keyboard.press('ArrowLeft');
  await page.waitForFunction(([from, seat]) => window.seen.turns.slice(from).some(({ senders }) => senders.includes(seat)), [from, seat]);
}

/** Notes each line that the page shows from now on, however briefly. Gives a function that waits for one, and returns it. */
export async function listen(page) {
  await page.evaluate(() => {
    window.told = new Set();
    const note = () => document.querySelectorAll('#toasts p, #banner p').forEach((line) => window.told.add(line.textContent));
    new MutationObserver(note).observe(document.querySelector('#stage'), { subtree: true, childList: true });
  });
  return async (pattern) => (await page.waitForFunction((pattern) => [...window.told].find((line) => pattern.test(line)), pattern)).jsonValue();
}

export const gone = (page, selector, hasText) => page.locator(selector, { hasText }).first().waitFor({ state: 'detached' });

export const texts = (page, selector) => page.locator(selector).allTextContents();

/** Presses a button that hands over a file. */
export async function downloads(page, name) {
  const [download] = await Promise.all([page.waitForEvent('download'), page.getByRole('button', { name, exact: true }).click()]);
  return download;
}

/** The page's first `lobby` or `start` event, as the room sent it. Call this before the page is opened. */
export async function spyOn(page, type) {
  await page.addInitScript((type) => {
    const { addEventListener } = Worker.prototype;
    Worker.prototype.addEventListener = function (...args) {
      addEventListener.call(this, 'message', ({ data }) => (window.spied ??= data.find((message) => message.type === type)));
      addEventListener.apply(this, args);
    };
  }, type);
  return async () => (await page.waitForFunction(() => window.spied)).jsonValue();
}
