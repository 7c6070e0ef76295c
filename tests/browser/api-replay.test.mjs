// Replays, through the API.

import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'node:test';

import { apiPage } from './api.mjs';
import { bounded, phalanx, scratch, server } from './rig.mjs';

/** A match that the binary has played: its file, and the print of each turn. */
async function recorded(t, ...args) {
  const file = join(await scratch(), 'match.phx');
  const lines = await phalanx(t, 'run', ...args, '--prints', '--record', file).output();
  return { bytes: [...(await readFile(file))], prints: Object.fromEntries(lines.map((line) => line.split(' '))) };
}

test('a replay seeks both ways, and shows the same world however it got there', bounded, async (t) => {
  const page = await apiPage(t, (await server(t, 'serve')).address);
  const { bytes, prints } = await recorded(t, 'skirmish', '--turns', '600', '--rule', 'units=300');
  const found = await page.evaluate(async (bytes) => {
    const replay = window.replay({ bytes: Uint8Array.from(bytes) });
    await replay.next('frame');
    const visits = [];
    const visit = async (moving) => visits.push([await moving, replay.world.turn, replay.world.print, window.contents(replay.world)]);
    for (const turn of [150, 599, 150, 9000, 597, 20, 599, 149]) await visit(replay.seek(turn));
    await replay.next('timeline', ({ scanned }) => scanned === replay.last);
    const jumped = replay.previous === replay.world;
    for (const turns of [1, -1, -129]) await visit(replay.step(turns));
    const frames = replay.seen.frame.length;
    const scrubbed = await Promise.all(Array.from({ length: 300 }, (_, n) => replay.seek(600 - 2 * n)));
    const heard = replay.seen.turn.map(({ turn }) => turn);
    return { range: [replay.first, replay.last], visits, jumped, heard, scrubbed, frames: replay.seen.frame.length - frames };
  }, bytes);
  assert.deepEqual(found.range, [0, 600]);
  assert.deepEqual(found.visits.map(([reached]) => reached), [150, 599, 150, 600, 597, 20, 599, 149, 150, 149, 20]);
  for (const [reached, turn, print, contents] of found.visits) {
    assert.deepEqual([turn, print, contents], [reached, prints[reached], found.visits.find(([other]) => other === turn)[3]]);
  }
  assert.deepEqual([found.jumped, found.heard, found.scrubbed.at(-1)], [true, [150], 2]);
  assert.ok(found.frames < 150, `300 seeks at once were not coalesced, but gave ${found.frames} frames`);
});

test("a relay's match is played again with its timeline, and taken over", bounded, async (t) => {
  const page = await apiPage(t, (await server(t, 'serve')).address);
  const found = await page.evaluate(async () => {
    // The room is slow while Ann has things to do before her last turn.
    const create = { game: 'minimal', seats: 2, seed: 3, rate: 20 };
    const ann = window.enter({ room: 'r', name: 'Ann', create, lastTurn: 400, record: true });
    await ann.next('lobby');
    const ben = window.enter({ room: 'r', name: 'Ben', lastTurn: 40 });
    await ann.reaches(5);
    await ann.send({ MoveTo: { x: 3, y: 4.5 } });
    const ordered = (await ann.next('turn', ({ senders }) => senders.length)).turn;
    await ann.reaches(60);
    const own = window.replay({ bytes: await ann.recording() });
    await ann.speed(200);
    await Promise.all([ann.next('left'), ben.next('left'), own.next('start')]);
    await own.seek(60);

    const listed = (await window.api.listMatches()).map(({ id }) => id);
    const replay = window.replay({ id: ann.id });
    await replay.next('start');
    await replay.speed(8);
    await replay.play();
    await replay.next('turn', ({ turn }) => turn === replay.last);
    await replay.next('playback', (state) => !state.playing && state.speed === 8 && state === replay.seen.playback.at(-1));
    const { commands, events, seats } = await replay.next('timeline', ({ scanned }) => scanned === replay.last);
    const told = (source) => source.seen.turn.slice(0, 400).map(({ turn, print, events }) => [turn, print, events]);
    await replay.seek(300);
    const fork = window.alone({ resume: await replay.save() });
    return {
      listed: [listed, [ann.id]],
      turns: [told(replay), told(ann)],
      commands: [commands, [{ turn: ordered, seat: 0, name: 'MoveTo', count: 1 }]],
      history: [(await replay.history(ordered))[0].commands, [{ seat: 0, command: { MoveTo: { x: 3, y: 4.5 } } }]],
      events: [events.flatMap(({ turn, count }) => Array(count).fill(turn)), replay.seen.event.map(({ turn }) => turn)],
      seats: [seats.slice(0, 1).map(({ seat, holder }) => [seat, holder]), [[1, 'Ai']]],
      own: [own.world.print, ann.seen.turn[59].print],
      fork: [(await fork.reaches(330)).print, ann.seen.turn[329].print],
    };
  });
  for (const [name, [given, expected]] of Object.entries(found)) assert.deepEqual(given, expected, name);
  assert.ok(found.events[0].length > 0, 'the match had events');
});

test('a cut, damaged or foreign file is played as far as it goes, or refused', bounded, async (t) => {
  const page = await apiPage(t, (await server(t, 'serve')).address);
  const { bytes, prints } = await recorded(t, 'minimal', '--turns', '100');
  const found = await page.evaluate(async (list) => {
    const [bytes, middle] = [Uint8Array.from(list), list.length >> 1];
    const played = async (bytes) => {
      const replay = window.replay({ bytes });
      await replay.next('start');
      return { turn: await replay.seek(100), print: replay.world.print, warnings: replay.warnings };
    };
    const refused = async (options) => (await window.replay(options).next('error')).message;
    const { module } = (await window.api.listGames()).find(({ name }) => name === 'realms');
    return {
      flawed: [await played(bytes.slice(0, -3)), await played(bytes.with(middle, bytes[middle] ^ 1))],
      refusals: [await refused({ bytes: bytes.slice(0, 20) }), await refused({ bytes: bytes.slice(1) }), await refused({ bytes, module: `modules/${module}.wasm` }), await refused({ id: '0000000000000000' })],
    };
  }, bytes);
  [/cut off/, /is damaged/].forEach((words, n) => {
    const { turn, print, warnings } = found.flawed[n];
    assert.equal(print, prints[turn]);
    assert.match(warnings.join(), words);
    assert.match(warnings.join(), new RegExp(`plays up to turn ${turn}$`));
  });
  assert.ok(found.flawed[0].turn >= 99 && found.flawed[1].turn < 60);
  [/cut off before the end of its header/, /no match file/, /minimal.*realms/, /does not have the match/].forEach((words, n) => assert.match(found.refusals[n], words));
});
