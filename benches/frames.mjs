// Plays skirmish's mass battle on the real play page in Chromium, and takes the main thread's script time for a frame.
// Usage: node frames.mjs http://RELAY/. It writes [[CASE, MILLISECONDS], ...].

import { chromium } from 'playwright-core';

import { findChromium } from './find-chromium.mjs';

const FIGHTERS = 20_000;
/** More than `FIGHTERS`, as they die while they are measured. */
const DEPLOYED = 24_000;
/** Frames in which the scripts are compiled, and the most and the fewest that are then measured. */
const [WARM_FRAMES, FRAMES, FEWEST_FRAMES] = [60, 200, 20];
const PATIENCE_MILLIS = 300_000;

/**
 * Runs in the page: waits for a number of frames, or until too few units are left.
 * @param {{ most: number, fighters: number }} job
 */
async function draw({ most, fighters }) {
  const { shown: view } = await import(new URL('views/skirmish/view.js', location.href).href);
  let [frames, worlds] = [0, 0];
  const stop = view.play.on('frame', () => worlds++);
  for (; frames < most && view.field.units.length >= fighters; frames++) await new Promise(requestAnimationFrame);
  stop();
  return { frames, worlds };
}

/** @param {import('playwright-core').Browser} browser @param {string} relay @param {string} painter @param {boolean} whole Whether to zoom out to the whole map. */
async function measure(browser, relay, painter, whole) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
  page.setDefaultTimeout(PATIENCE_MILLIS);
  // A software GPU would hold the page to a few frames a second. The page makes the same calls and uploads, and they
  // draw no instances.
  await page.addInitScript(() => {
    const { drawArraysInstanced } = WebGL2RenderingContext.prototype;
    WebGL2RenderingContext.prototype.drawArraysInstanced = function (mode, first, count) {
      drawArraysInstanced.call(this, mode, first, count, 0);
    };
  });
  await page.goto(`${relay}play.html?solo&game=skirmish&preset=mass&seed=1&rule.units=${DEPLOYED}&painter=${painter}`);
  await page.locator(`canvas[data-painter=${painter}]`).waitFor();
  if (whole) for (let presses = 0; presses < 10; presses++) await page.keyboard.press('-');
  await page.evaluate(draw, { most: WARM_FRAMES, fighters: FIGHTERS });

  const session = await page.context().newCDPSession(page);
  // The thread's own clock leaves out the time in which the Worker and the software GPU have the cores.
  await session.send('Performance.enable', { timeDomain: 'threadTicks' });
  const seconds = async () => (await session.send('Performance.getMetrics')).metrics.find(({ name }) => name === 'ScriptDuration')?.value ?? NaN;
  const before = await seconds();
  const { frames, worlds } = await page.evaluate(draw, { most: FRAMES, fighters: FIGHTERS });
  const millis = (1000 * ((await seconds()) - before)) / frames;
  await page.close();
  if (frames < FEWEST_FRAMES) throw new Error(`${FIGHTERS} units lasted for only ${frames} frames`);
  return [`${painter === 'canvas' ? 'Canvas 2D' : 'WebGL2'}, ${whole ? 'whole map' : 'the front'}, ${(worlds / frames).toFixed(2)} worlds a frame`, millis];
}

async function main() {
  const rows = [];
  for (const [painter, flags] of [['webgl2', ['--use-angle=swiftshader', '--enable-unsafe-swiftshader']], ['canvas', ['--disable-gpu']]]) {
    const browser = await chromium.launch({ executablePath: findChromium(), args: ['--disable-background-networking', ...flags] });
    try {
      for (const whole of [false, true]) rows.push(await measure(browser, process.argv[2], painter, whole));
    } finally {
      await browser.close();
    }
  }
  console.log(JSON.stringify(rows));
}

await main().catch((error) => {
  console.error(error.message);
  process.exitCode = 2;
});
