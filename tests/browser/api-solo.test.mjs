// Solo play, with no relay.

import assert from 'node:assert/strict';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'node:test';

import { apiPage } from './api.mjs';
import { bounded, newPage, phalanx, scratch, server, staticSite } from './rig.mjs';

test('a solo match is played, paused, saved and recorded from a folder of a static host', bounded, async (t) => {
  const page = await apiPage(t, await staticSite(t));
  page.on('websocket', (socket) => assert.fail(`the page opened ${socket.url()}`));
  const found = await page.evaluate(async () => {
    const match = window.alone({ game: 'minimal', name: 'Zoë', seats: 3, seat: 1, seed: 5, rate: 200 });
    const { room } = await match.next('start');
    const refusal = await match.send({ MoveTo: { x: 999, y: 0 } });
    const refused = await match.next('refused');
    await match.next('event');
    await match.pause();
    await match.send({ MoveTo: { x: 3, y: 4.5 } });
    const early = await match.next('frame', (world) => world.early);
    const [save, stood] = [await match.save(), match.seen.turn.at(-1).turn === early.turn];
    await match.speed(500);
    await match.pause(false);
    const { turn, print } = await match.reaches(early.turn + 100);
    await match.pause();
    const recording = await match.recording();
    const mistakes = await Promise.all([match.chat('hello'), match.kick(0), match.faults.cut(), match.send({ Fly: 1 })].map((call) => call.catch(String)));
    match.leave();
    await match.next('left');

    const resumed = window.alone({ resume: save, rate: 0 });
    const again = await resumed.reaches(turn);
    resumed.close();
    return {
      seats: room.seats.map(({ holder, name }) => `${holder} ${name}`),
      refused: [refused.sequence === refusal, refused.reason],
      early: [stood, early.tables.dots.get(1).goal, match.room.rate, resumed.seat],
      prints: [print, again.print],
      played: match.seen.turn.map(({ turn, print }) => `${turn} ${print}`),
      events: [match.seen.event.map(({ event }) => event), match.seen.turn.flatMap(({ events }) => events)],
      game: (await window.api.describeGame('realms')).rules.find(({ name }) => name === 'pops').default,
      isolated: crossOriginIsolated,
      recording: [...recording],
      mistakes,
    };
  });
  assert.deepEqual(found.seats, ['Ai ', 'Player Zoë', 'Ai ']);
  assert.deepEqual(found.refused, [true, 'that is off the field']);
  assert.deepEqual(found.early, [true, { x: 3, y: 4.5 }, 500, 1]);
  assert.equal(found.prints[0], found.prints[1]);
  assert.deepEqual(found.events[0], found.events[1]);
  assert.deepEqual([found.game, found.isolated], [2_000_000, false]);
  [/no room/, /no other players/, /no room/, /expected one of MoveTo/].forEach((words, n) => assert.match(found.mistakes[n], words));

  const file = join(await scratch(), 'solo.phx');
  await writeFile(file, Uint8Array.from(found.recording));
  assert.deepEqual((await phalanx(t, 'replay', file, '--prints').output()).slice(-found.played.length), found.played);
});

test('a match goes from solo to a relay and back', bounded, async (t) => {
  const page = await apiPage(t, (await server(t, 'serve')).address);
  const found = await page.evaluate(async () => {
    const [{ module }] = (await window.api.listGames()).filter(({ name }) => name === 'minimal');
    const first = window.alone({ module: `modules/${module}.wasm`, rate: 200 });
    await first.reaches(20);
    const save = await first.save();
    const ann = window.enter({ room: 'r', name: 'Ann', token: first.token, resume: { save } });
    const { turn } = await ann.next('start');
    const prints = (await Promise.all([first, ann].map((match) => match.reaches(turn + 30)))).map(({ print }) => print);
    const last = window.alone({ resume: await ann.save(), seat: 1, name: 'Ben' });
    const { room } = await last.next('start');
    await last.send({ MoveTo: { x: 1, y: 2 } });
    const { senders } = await last.next('turn', ({ senders }) => senders.length);
    return { prints, senders, seats: room.seats.map(({ holder }) => holder), host: room.host };
  });
  assert.equal(found.prints[0], found.prints[1]);
  assert.deepEqual([found.seats, found.host, found.senders], [['Ai', 'Player'], 1, [1]]);
});

test('wrong options get a message that says which', bounded, async (t) => {
  const page = await apiPage(t, (await server(t, 'serve')).address);
  const cases = [
    [{}, /needs `game`, `module` or `resume`/],
    [{ game: 'chess' }, /no game "chess"/],
    [{ module: 'nothing.wasm' }, /does not have the module/],
    [{ module: 'games.json' }, /no WebAssembly module/],
    [{ game: 'minimal', seat: 2 }, /no seat 2/],
    [{ game: 'minimal', rate: 'fast' }, /rate: expected a number/],
    [{ game: 'minimal', options: { team: 1 } }, /option "team" cannot be 1/],
    [{ resume: 'save.phx' }, /must be a Uint8Array/],
  ];
  for (const [options, words] of cases) {
    assert.match(await page.evaluate(async (options) => (await window.alone(options).next('error')).message, options), words);
  }
});

test('a browser that lacks a feature is told which', bounded, async (t) => {
  const [{ address }, page] = [await server(t, 'serve'), await newPage(t)];
  await page.goto(`http://${address}/games.json`);
  const found = await page.evaluate(async () => {
    const api = await import('/phalanx/phalanx.js');
    const failure = (source) => new Promise((resolve) => source.on('error', ({ message }) => resolve(message)));
    const lists = [api.missingFeatures()];
    delete window.WebSocket;
    lists.push(api.missingFeatures(), api.missingFeatures({ network: false }));
    WebAssembly.validate = () => false;
    window.Worker = class {
      terminate() {}
    };
    const opened = [api.join({ room: 'r' }), api.solo({ game: 'minimal' }), api.openReplay({ id: '0' })];
    const agents = ['(Windows NT 10.0; rv:140.0) Gecko/20100101 Firefox/140.0', '(iPhone; CPU iPhone OS 18_1 like Mac OS X) Version/18.1 Mobile Safari/604.1', 'Lynx'];
    return { lists, messages: await Promise.all(opened.map(failure)), platforms: agents.map((agent) => api.platform(agent)) };
  });
  assert.deepEqual(found.lists, [[], ['WebSockets'], []]);
  for (const message of found.messages) assert.match(message, /^this browser lacks WebAssembly SIMD and JavaScript modules in Web Workers/);
  assert.deepEqual(found.messages.map((message) => message.includes('WebSockets')), [true, false, false]);
  assert.deepEqual(found.platforms, ['Firefox 140 on Windows', 'Safari 18 on iOS', 'a browser']);
});
