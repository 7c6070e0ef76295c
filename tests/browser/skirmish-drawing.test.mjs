import assert from 'node:assert/strict';
import { test } from 'node:test';

import { bounded, newPage, press } from './rig.mjs';
import { ALONE, enter, onField, openField, rowsOf } from './skirmish.mjs';

const SMALL = { width: 480, height: 420 };
/** Two armies that start face to face. */
const BATTLE = { seats: 2, 'rule.units': 2000 };

const painter = (page, name) => page.locator(`canvas[data-painter=${name}]`).waitFor();

/** What the screen shows of the field: the mean red, green and blue of each square of 8 CSS pixels. */
async function look(page) {
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  const png = await page.screenshot({ clip: await page.locator('.surface').boundingBox(), scale: 'css', style: '.skirmish > :not(.surface), #banner, #toasts { opacity: 0 }' });
  return page.evaluate(async (base64) => {
    const image = await createImageBitmap(new Blob([Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0))]));
    const pen = new OffscreenCanvas(image.width >> 3, image.height >> 3).getContext('2d');
    pen.imageSmoothingQuality = 'high';
    pen.drawImage(image, 0, 0, pen.canvas.width, pen.canvas.height);
    const { data } = pen.getImageData(0, 0, pen.canvas.width, pen.canvas.height);
    return Array.from({ length: data.length / 4 }, (_, n) => [...data.subarray(4 * n, 4 * n + 3)]);
  }, png.toString('base64'));
}

const share = (squares, such) => squares.filter(such).length / squares.length;
const [grass, blue, red] = [([r, g, b]) => g > r && g > b + 30, ([r, g, b]) => b > r + 50 && b > g && b > 130, ([r, g, b]) => r > g + 30 && r > b + 30];

async function pause(page) {
  await page.evaluate(() => window.view.play.live.pause());
  await page.waitForFunction(() => window.view.play.match.room.paused && !window.view.field.world.predicted);
}

test('WebGL2 draws sharply, and Canvas 2D draws the same while its context is lost', bounded, async (t) => {
  const { page } = await enter(t, { ...ALONE, rate: 1, painter: 'webgl2' }, { viewport: SMALL, deviceScaleFactor: 2 });
  await painter(page, 'webgl2');
  await pause(page);
  assert.equal(await page.locator('.surface canvas').evaluate(({ width, clientWidth }) => width / clientWidth), 2);
  const first = await look(page);
  assert.ok(share(first, grass) > 0.3 && share(first, blue) > 0.003, 'there is grass, and a hall in the first colour');
  const differing = (squares) => share(squares, (square, n) => square.some((value, channel) => Math.abs(value - first[n][channel]) > 24));

  await page.locator('.surface canvas').evaluate((canvas) => (window.loser = canvas.getContext('webgl2').getExtension('WEBGL_lose_context')).loseContext());
  await painter(page, 'canvas');
  assert.ok(differing(await look(page)) < 0.02);
  await page.evaluate(() => window.loser.restoreContext());
  await painter(page, 'webgl2');
  assert.ok(differing(await look(page)) < 0.02);
  await page.keyboard.press('-');
  assert.ok(differing(await look(page)) > 0.05, 'the comparison can tell pictures apart');
});

test('a browser without a GPU draws a crowd of both colours', bounded, async (t) => {
  const { page } = await enter(t, { ...BATTLE, rate: 1 }, { viewport: SMALL });
  await painter(page, 'canvas');
  await page.evaluate(() => window.view.camera.look({ x: window.view.field.size / 2, y: window.view.field.size / 2 }, 4));
  const squares = await look(page);
  assert.ok(await page.evaluate(() => window.view.batch.standing.to - window.view.batch.standing.from > 1500), 'so many are stamped, not copied');
  assert.ok(share(squares, blue) > 0.02 && share(squares, red) > 0.02);
});

test('a unit is drawn on its way between two turns', bounded, async (t) => {
  const { page } = await enter(t, { ...ALONE, rate: 1, predict: 0 }, { viewport: SMALL });
  await page.waitForFunction(() => {
    const { field, batch: { data, standing }, sprites } = window.view;
    const drawn = Array.from({ length: standing.to - standing.from }, (_, n) => data.subarray(8 * (standing.from + n))).filter((it) => sprites.figures.includes(it[6]));
    const away = ([x, y], places, row) => Math.hypot(x - places[2 * row], y - places[2 * row + 1]);
    const midway = (row) => {
      const step = away(field.from.subarray(2 * row), field.to, row);
      return step > 0.1 && drawn.some((at) => [field.from, field.to].every((end) => away(at, end, row) < 0.75 * step));
    };
    // The workers set off by themselves.
    return field.workers(0).some(midway);
  });
});

test('units are followed by id when deaths move their rows', bounded, async (t) => {
  const { page } = await enter(t, { ...BATTLE, predict: 0 }, { viewport: SMALL });
  await page.evaluate(() => {
    const found = (window.found = { moved: 0, astray: 0 });
    let before = window.view.field;
    window.view.play.on('frame', () => {
      const { field } = window.view;
      const rows = new Map(before.rows(() => true).map((row) => [before.idOf(row), row]));
      for (const row of field.rows((row) => (rows.get(field.idOf(row)) ?? row) !== row)) {
        const was = rows.get(field.idOf(row));
        const [start, old] = [field.from.subarray(2 * row), [before.from, before.to].map((places) => places.subarray(2 * was))];
        // On a busy machine a frame spans many turns, and a unit that has come far does not glide.
        if (old.some(([x, y]) => Math.hypot(x - field.at(row).x, y - field.at(row).y) > 4)) continue;
        found.moved++;
        found.astray += [0, 1].some((axis) => (start[axis] - old[0][axis]) * (start[axis] - old[1][axis]) > 1e-6);
      }
      before = field;
    });
  });
  await page.waitForFunction(() => window.found.moved > 10);
  assert.equal(await page.evaluate(() => window.found.astray), 0);
});

test('an event that is predicted and then confirmed is shown once', bounded, async (t) => {
  const { page } = await enter(t, { ...ALONE, rate: 10, predict: 8 }, { viewport: SMALL });
  await page.evaluate(() => {
    const { effects, play } = window.view;
    const [show, found] = [effects.show.bind(effects), (window.found = { shown: [], twice: [] })];
    const predicted = new Set();
    effects.show = (id, event) => (found.shown.push(id), show(id, event));
    play.on('event', ({ id, state }) => (state === 'predicted' ? predicted.add(id) : state === 'confirmed' && predicted.has(id) && found.twice.push(id)));
    return play.match.faults.delay(300);
  });
  await page.waitForFunction(() => window.found.twice.length >= 3);
  const { shown, twice } = await page.evaluate(() => window.found);
  assert.deepEqual(shown.filter((id) => twice.includes(id)), twice);
});

test('a click makes a sound, unless the page is muted, which a reload keeps', bounded, async (t) => {
  const { page } = await enter(t, ALONE);
  await page.evaluate(() => {
    const { start } = AudioScheduledSourceNode.prototype;
    AudioScheduledSourceNode.prototype.start = function (...args) {
      [window.notes, window.audio] = [(window.notes ?? 0) + 1, this.context];
      start.apply(this, args);
    };
  });
  const [{ pos }] = await rowsOf(page, 'buildings');
  const clickHall = async () => (await page.mouse.click(...(await onField(page, pos))), page.evaluate(() => window.notes));
  while (!(await clickHall()));
  await press(page, 'Mute');
  const [notes, time] = await page.evaluate(() => [window.notes, window.audio.currentTime]);
  // The same sound is not played again at once in any case.
  await page.waitForFunction((time) => window.audio.currentTime > time + 0.2, time);
  assert.equal(await clickHall(), notes);
  await page.reload();
  await page.locator('[aria-label=Mute][aria-pressed=true]').waitFor();
});

for (const name of ['canvas', 'webgl2']) {
  test(`${name} draws ground that was never seen black, and ground that was seen before dim`, bounded, async (t) => {
    const { page } = await enter(t, { ...ALONE, rate: 60, predict: 0, painter: name }, { viewport: SMALL });
    await painter(page, name);
    const [[{ pos: home }], size] = [await rowsOf(page, 'buildings'), await page.evaluate(() => window.view.field.size)];
    const far = { x: size - home.x, y: home.y };
    /** Sends the army somewhere, and waits until the picture of the fog has caught up with it. */
    const march = async (to, sees) => {
      await page.evaluate((to) => window.view.play.send({ Move: { who: 'Army', to } }), to);
      await page.waitForFunction(([far, sees]) => [-6, 6].every((dx) => window.view.fog.sees({ x: far.x + dx, y: far.y }) === sees), [far, sees]);
      await page.waitForFunction(() => window.rows('units').every(({ task }) => task !== 'Move') && !window.view.mist.drift(performance.now()));
    };
    const green = async () => {
      await page.evaluate((far) => ((window.view.stale = true), window.view.camera.look(far, 36)), far);
      return (await look(page)).map(([, g]) => g).sort((a, b) => a - b)[1000];
    };
    const never = await green();
    await march(far, true);
    const now = await green();
    await march(home, false);
    const before = await green();
    assert.ok(never < 40 && before > never + 25 && now > before + 25, `${[never, before, now]}`);
  });
}

test('what is in the fog is not drawn, picked or heard, but an observer sees it', bounded, async (t) => {
  const { page, url } = await enter(t, { seats: 2 }, { viewport: SMALL });
  const watcher = await newPage(t, { viewport: SMALL });
  await watcher.goto(url({ observe: '' }));
  await openField(watcher);
  const [{ pos }] = await rowsOf(page, 'buildings', { owner: 1 });
  const found = [];
  for (const each of [page, watcher]) {
    await each.evaluate((pos) => window.view.camera.look(pos, 12), pos);
    await each.mouse.click(...(await onField(each, pos)));
    found.push(await each.evaluate(async () => {
      const { play, effects, field, batch, sprites, selection } = window.view;
      const { at } = await new Promise((done) => play.on('event', ({ first, event: { TreeCut } }) => first && TreeCut && window.view.camera.sees(TreeCut.at) && done(TreeCut)));
      const shakes = effects.sway(field.cell(at), performance.now() + 1) !== 0;
      await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
      const drawn = Array.from({ length: batch.count }, (_, n) => batch.data[8 * n + 6]);
      return [drawn.some((sprite) => sprites.figures.includes(sprite)), drawn.includes(sprites.buildings[1][0]), selection.building?.owner === 1, shakes];
    }));
  }
  assert.deepEqual(found, [Array(4).fill(false), Array(4).fill(true)]);
});
