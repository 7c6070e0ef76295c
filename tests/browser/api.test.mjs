// The JS API, used without the play page.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { apiPage } from './api.mjs';
import { bounded, server } from './rig.mjs';

test('a lobby is run, and a match steered, through the API', bounded, async (t) => {
  const page = await apiPage(t, (await server(t, 'serve')).address);
  const found = await page.evaluate(async () => {
    const rules = { locations: 400, countries: 5, pops: 4000 };
    const create = { game: 'realms', seats: 3, rules, rate: 25, pause: 'host', patience: 4 };
    const host = window.enter({ room: 'r', name: 'Ann', create, unready: true, inputDelay: 'adaptive', watch: [] });
    const [{ name, max }] = (await host.next('lobby')).options;
    const guest = window.enter({ room: 'r', name: 'Ben', seat: 2, options: { [name]: max }, watch: [] });
    await guest.next('lobby');
    await host.choose({ [name]: max - 1 });
    await host.setAi(1);
    await host.ready();
    const start = await guest.next('start');

    await guest.pause();
    const notice = (await guest.next('notice')).text;
    await host.speed(50);
    await host.cap(10);
    const { rate, cap } = await guest.next('room', ({ cap }) => cap > 0);
    await host.signal(Uint8Array.of(1, 255), [2]);
    const said = await guest.next('said');
    const mistakes = await Promise.all([host.speed(-1), host.kick('Ben'), host.chat('x'.repeat(2000))].map((call) => call.catch(String)));
    await host.kick(2);
    return {
      seats: start.room.seats.map(({ holder, name }) => `${holder} ${name}`),
      choices: start.options.map((chosen) => (name in chosen ? max - chosen[name] : null)),
      steered: [start.room.rate, rate, cap],
      said: [said.name, said.private, said.bytes instanceof Uint8Array, ...said.bytes],
      words: [notice, ...mistakes, (await guest.next('error', ({ kind }) => kind === 'removed')).message],
    };
  });
  assert.deepEqual(found.seats, ['Player Ann', 'Ai ', 'Player Ben']);
  assert.deepEqual(found.choices, [1, null, 0]);
  assert.deepEqual(found.steered, [25, 50, 10]);
  assert.deepEqual(found.said, ['Ann', true, true, 1, 255]);
  [/only the host can pause/, /rate must be/, /seat: /, /limit is 1024/, /host removed you/].forEach((words, n) => assert.match(found.words[n], words));
});

test('a save resumes on another relay, with seats claimed by token and by password', bounded, async (t) => {
  const [home, away] = [await server(t, 'serve'), await server(t, 'serve')];
  const played = await (await apiPage(t, home.address)).evaluate(async () => {
    const ann = window.enter({ room: 'old', name: 'Ann', create: { game: 'skirmish', rate: 100 } });
    await ann.next('lobby');
    window.enter({ room: 'old', name: 'Ben' });
    await ann.next('turn', ({ turn }) => turn === 20);
    const save = [...(await ann.save())];
    const next = await new Promise((resolve) => ann.on('turn', resolve));
    const { turn, print } = await ann.next('turn', ({ turn }) => turn === next.turn + 100);
    return { save, token: ann.token, turn, print };
  });
  const resumed = await (await apiPage(t, away.address)).evaluate(async ({ save, token, turn }) => {
    const ann = window.enter({ room: 'new', name: 'Ann', token, resume: { save: Uint8Array.from(save), seatPasswords: { 1: 'owl' } } });
    const { missing } = await ann.next('waiting', ({ missing }) => missing.length);
    const ben = window.enter({ room: 'new', name: 'Ben', seat: 1, seatPassword: 'owl' });
    const { stage } = await ben.next('progress');
    const { print } = await ben.next('turn', (event) => event.turn === turn);
    return { missing, stage, seats: [ann.seat, ben.seat], rate: ann.room.rate, print };
  }, played);
  assert.deepEqual(resumed, { missing: [{ seat: 1, name: 'Ben' }], stage: 'snapshot', seats: [0, 1], rate: 100, print: played.print });
});

test("a client moves to the next relay on the room's list, and one without a list gives up", bounded, async (t) => {
  const home = await server(t, 'serve');
  const spare = await server(t, 'serve', { flags: ['--origin', `http://${home.address}`] });
  const page = await apiPage(t, home.address);
  await page.evaluate(async (spare) => {
    window.mover = window.enter({ room: 'mover', create: { game: 'minimal', seats: 1, relays: [`ws://${spare}`] } });
    window.stayer = window.enter({ room: 'stayer', create: { game: 'minimal', seats: 1 }, reconnectFor: 1 });
    await Promise.all([window.mover, window.stayer].map((match) => match.next('turn', ({ turn }) => turn === 10)));
  }, spare.address);
  await home.stop();
  const message = await page.evaluate(async () => {
    await window.mover.next('reconnected');
    const moved = window.mover.world.turn;
    await window.mover.next('turn', ({ turn }) => turn > moved + 20);
    return (await window.stayer.next('error')).message;
  });
  assert.match(message, /^lost the relay at ws:/);
  const rooms = await (await fetch(`http://${spare.address}/rooms.json`)).json();
  assert.deepEqual(rooms.map(({ name, taken }) => [name, taken]), [['mover', 1]]);
});
