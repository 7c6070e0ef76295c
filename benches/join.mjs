// Joins a room from Chromium as an observer. It writes a line when it begins, and one when it has caught up.
// Usage: node join.mjs http://RELAY/ ROOM

import { chromium } from 'playwright-core';

import { findChromium } from './find-chromium.mjs';

/** Turns that the page stays for after it has caught up, so that the other players' next turns can be timed. */
const TURNS_AFTER = 4;

const [relay, room] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath: findChromium(), args: ['--disable-background-networking'] });
try {
  const page = await browser.newPage();
  await page.exposeFunction('mark', (/** @type {string} */ what) => console.log(what));
  await page.goto(relay);
  await page.evaluate(
    async ({ room, turnsAfter, script }) => {
      const [{ join }, { mark }] = [await import(script), /** @type {any} */ (globalThis)];
      await mark('joining');
      const match = join({ room, observe: true, watch: [] });
      await new Promise((resolve, reject) => {
        let [started, left] = [false, -1];
        match.on('error', (/** @type {{ message: string }} */ { message }) => reject(new Error(message)));
        match.on('start', () => (started = true));
        // Only entries that are sent as they are sealed carry news of the room's agreement.
        match.on('turn', (/** @type {{ turn: number, agreed: number | null }} */ { turn, agreed }) => {
          if (started && left < 0 && agreed !== null && agreed < turn) {
            left = turnsAfter;
            mark('joined');
          } else if (left > 0 && --left === 0) resolve(undefined);
        });
      });
    },
    { room, turnsAfter: TURNS_AFTER, script: './phalanx/phalanx.js' },
  );
} finally {
  await browser.close();
}
