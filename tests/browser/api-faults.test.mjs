// Prediction, repair and a bad network, through the API.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { apiPage } from './api.mjs';
import { bounded, phalanx, server } from './rig.mjs';

const bot = (t, address, game, name, turns) => phalanx(t, 'bot', `ws://${address}`, '--game', game, '--room', 'r', '--name', name, '--turns', String(turns), '--prints');

test('a corrupt browser is located and repaired, while two others miss no turn', bounded, async (t) => {
  const [{ address }, TURNS] = [await server(t, 'serve'), 250];
  const page = await apiPage(t, address);
  await page.evaluate(async (lastTurn) => {
    // The room is slow until the repair is done, so that the bots are still there for it.
    const create = { game: 'realms', seats: 3, seed: 1, rate: 4, rules: { pops: 40_000, locations: 600, countries: 8 } };
    window.match = window.enter({ room: 'r', name: 'Odd', create });
    window.lastTurn = lastTurn;
    await window.match.next('lobby');
  }, TURNS);
  const bots = ['Ann', 'Ben'].map((name) => bot(t, address, 'realms', name, TURNS));
  const found = await page.evaluate(async () => {
    const { match, lastTurn } = window;
    await match.reaches(10);
    const spot = await match.faults.corrupt({ part: 'pops', column: 'wealth', row: 33_333 });
    const [desync, report] = [await match.next('desync'), await match.next('report')];
    await match.next('repair', ({ stage }) => stage === 'done');
    await match.send({ SetTax: { percent: 17 } });
    await match.next('turn', ({ senders }) => senders.includes(match.seat));
    await match.speed(50);
    await match.reaches(lastTurn);
    await match.pause();
    await match.next('room', ({ paused }) => paused);
    const last = match.seen.turn.at(-1).turn;
    const shown = await match.next('frame', ({ turn }) => turn === last);
    const fresh = await window.replay({ bytes: await match.save() }).next('frame');

    const file = window.replay({ report: report.name });
    await file.next('start');
    await file.seek(desync.turn);
    return {
      spot,
      desync,
      report,
      prints: match.seen.turn.map(({ turn, print }) => `${turn} ${print}`),
      starts: match.seen.start.length,
      contents: [shown, fresh].map(window.contents),
      stored: [await window.api.listReports(), file.reports.map((stored) => ({ ...stored, type: 'report' })), file.world.print, (await fetch(report.url)).status],
      entity: file.world.tables.pops.columns.id.get(spot.row),
    };
  });
  const { desync, report, prints } = found;
  const [ann, ben] = await Promise.all(bots.map((bot) => bot.output()));
  assert.deepEqual(ann.map((line) => parseInt(line)), Array.from({ length: TURNS }, (_, n) => n + 1));
  assert.deepEqual(ann, ben);
  const firstBad = prints.findIndex((line, n) => line !== ann[n]) + 1;
  assert.deepEqual([desync.turn, report.turns, desync.ruling, desync.halted], [firstBad, [firstBad, firstBad], 'majority', false]);
  assert.deepEqual(report.fields.map(({ part, column, row, entity }) => ({ part, column, row, entity })), [{ ...found.spot, entity: found.entity }]);
  assert.notEqual(report.fields[0].ours, report.fields[0].theirs);
  assert.deepEqual([report.remedy, report.odd.name, report.path[0].level, report.path.at(-1).level, found.starts], ['patched', 'Odd', 'world', 'row', 1]);
  assert.match(report.odd.platform, /^Chrome \d+ on \w+$/);
  assert.equal(report.leadUp.at(-1).turn, firstBad);
  assert.equal(prints[TURNS - 1], ann.at(-1));
  assert.equal(found.contents[0], found.contents[1]);
  assert.deepEqual(found.stored, [[report.name], [report], desync.agreed, 200]);
});

test("a predicting browser confirms a bot's prints, and hears of each event once", bounded, async (t) => {
  const [{ address }, TURNS] = [await server(t, 'serve'), 600];
  const page = await apiPage(t, address);
  await page.evaluate(async (lastTurn) => {
    const create = { game: 'minimal', seats: 2, seed: 2, rate: 60, patience: 12 };
    window.match = window.enter({ room: 'r', create, predict: true });
    window.lastTurn = lastTurn;
    await window.match.next('lobby');
    await window.match.faults.delay(120);
  }, TURNS);
  const other = bot(t, address, 'minimal', 'Bot', TURNS);
  const found = await page.evaluate(async () => {
    const { match, lastTurn } = window;
    match.on('frame', ({ turn, values }) => turn % 5 || turn > lastTurn - 40 || match.send({ MoveTo: values.coin }));
    await match.reaches(lastTurn);
    await match.pause();
    await match.next('room', ({ paused }) => paused);
    const last = match.seen.turn.at(-1).turn;
    const settled = await match.next('frame', ({ turn, predicted }) => turn === last && !predicted);
    const fresh = await window.replay({ bytes: await match.save() }).next('frame');
    const { turn, event, frame, network, desync } = match.seen;
    const [gauges, framed] = [network.at(-1), frame.length];
    // Events that the pause took back stay open until their turns are played.
    await match.predict(0);
    await match.pause(false);
    await match.reaches(last + 130);
    const predictsOn = frame.slice(framed).some(({ predicted }) => predicted);
    const frames = frame.map(({ turn, predicted, print }) => ({ turn, predicted, print }));
    return { turns: turn, cues: event, frames, network: gauges, predictsOn, desync, contents: [settled, fresh].map(window.contents) };
  });
  const { turns, cues, frames, network } = found;
  assert.deepEqual(turns.slice(0, TURNS).map(({ turn, print }) => `${turn} ${print}`), await other.output());
  assert.deepEqual([found.desync, network.inputDelay, found.predictsOn, found.contents[0]], [[], 0, false, found.contents[1]]);
  assert.ok(network.rollbacks > 0 && frames.some(({ predicted }) => predicted), 'it predicted, and was wrong at times');
  for (const { turn, predicted, print } of frames.filter(({ turn }) => turn > 0)) assert.equal(print, predicted ? null : turns[turn - 1].print);

  const lives = [...new Set(cues.map(({ id }) => id))].map((id) => cues.filter((cue) => cue.id === id));
  const stories = new Set(Array.from(lives, (life) => life.map(({ state, first }) => (first ? `first ${state}` : state)).join(', ')));
  assert.ok(stories.has('first predicted, confirmed'), [...stories].join('; '));
  for (const story of stories) assert.match(story, /^(first confirmed|first predicted, (confirmed|cancelled))$/);
  assert.deepEqual(cues.filter(({ state }) => state === 'confirmed').map(({ event }) => event), turns.flatMap(({ events }) => events));
});

test('added delay and a cut link show in the gauges, and cost no command', bounded, async (t) => {
  const page = await apiPage(t, (await server(t, 'serve')).address);
  const found = await page.evaluate(async () => {
    const ann = window.enter({ room: 'r', name: 'Ann', create: { game: 'minimal', rate: 50, timeout: 30 } });
    const { settings } = await ann.next('lobby');
    const ben = window.enter({ room: 'r', name: 'Ben' });
    await ben.reaches(3);
    await ben.faults.delay(400);
    const slow = await ann.next('network', ({ seats, holding, sent }) => seats[1]?.roundTrip > 200 && holding.includes(1) && sent > 0);
    const sequence = await ben.send({ MoveTo: { x: 1, y: 1 } });
    await ben.faults.cut(300);
    await ben.faults.delay(0);
    const { reason } = await ben.next('reconnecting');
    await ben.next('reconnected');
    const { turn } = await ann.next('turn', ({ senders }) => senders.length);
    const prints = (await Promise.all([ann, ben].map((match) => match.reaches(turn + 20)))).map(({ print }) => print);
    const senders = ann.seen.turn.flatMap(({ senders }) => senders);
    return { settings, slow, sequence, reason, prints, senders, mistake: await ben.faults.delay(60_000).catch(String) };
  });
  assert.deepEqual([found.settings.rate, found.settings.timeout, found.settings.onDesync], [50, 30, 'repair']);
  assert.ok(found.slow.received > 0 && found.slow.turn >= 3 && /^[0-9a-f]{16}$/.test(found.slow.print), JSON.stringify(found.slow));
  assert.deepEqual([found.sequence, found.senders, found.reason, found.prints[0]], [1, [1], 'the link was cut', found.prints[1]]);
  assert.match(found.mistake, /at most 10000 ms/);
});
