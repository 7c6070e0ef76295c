import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { test } from 'node:test';

import { ENDLESS_LOOP, game, importing } from './modules.mjs';
import { bounded, newPage, notice, playUrl, reaches, server, shows } from './rig.mjs';

const BAD_MODULES = [
  ['a file that is no module', Buffer.from('hello'), /no WebAssembly module/],
  ['a module with imports', importing(), /imports "now" from "env", but a game may have no imports/],
  ['a module with another ABI version', game({ version: 42 }), /ABI version 42, and this host runs version 1/],
  ['a game that panics', game({ output: 'the <b>bridge</b> fell' }), /game panicked: the <b>bridge<\/b> fell/],
  ['a game that loops for ever', game({ call: ENDLESS_LOOP }), /was stopped; does it loop for ever\?/],
];

for (const [what, body, message] of BAD_MODULES) {
  test(`${what} gives a message that names the cause`, bounded, async (t) => {
    const [{ address }, page] = [await server(t, 'serve'), await newPage(t)];
    const module = createHash('sha256').update(body).digest('hex');
    await page.context().route('**/games.json', (route) => route.fulfill({ json: [{ name: 'bad', module }] }));
    await page.context().route(`**/modules/${module}.wasm`, (route) => route.fulfill({ body }));
    await page.goto(playUrl(address, { room: 'bad', game: 'bad' }));
    assert.match(await notice(page, 'Cannot join the room'), message);
  });
}

test('a wrong address gives a message that names the cause', bounded, async (t) => {
  const [{ address }, page] = [await server(t, 'serve'), await newPage(t)];
  for (const [query, message] of [
    [{}, /names no room/],
    [{ room: 'nowhere' }, /no room "nowhere"/],
    [{ room: 'a', game: 'chess' }, /no game "chess"; it has .*skirmish/],
    [{ room: 'a', game: 'skirmish', seats: 'many' }, /"seats" in the address must be a number/],
    [{ room: 'a', game: 'skirmish', seats: 9 }, /takes 1 to 8 seats, not 9/],
    [{ room: 'a', game: 'skirmish', 'rule.dragons': 1 }, /no rule "dragons"/],
    [{ room: 'a', game: 'skirmish', name: 'x'.repeat(65) }, /1 to 64 bytes/],
    [{ room: 'x'.repeat(65), game: 'skirmish' }, /1 to 64 bytes/],
  ]) {
    await page.goto(playUrl(address, query));
    assert.match(await notice(page, 'Cannot join the room'), message);
  }
});

test('both pages say so when the relay goes away', bounded, async (t) => {
  const [{ address, stop }, play, front] = [await server(t, 'serve'), await newPage(t), await newPage(t)];
  await play.goto(playUrl(address, { room: 'brief', game: 'minimal', seats: 1 }));
  await reaches(play, 3);
  await front.goto(`http://${address}/`);
  await shows(front, '#rooms li', 'playing');
  await stop();
  await shows(play, '#banner', 'Reconnecting');
  assert.equal(await play.textContent('#agreement'), 'reconnecting');
  await shows(front, '#problem', 'Cannot reach the relay');
});

/** In the Worker: after its 30th step, flips a bit of every print that the game's module gives. */
function corruptPrints() {
  const [STEP, PRINT, RealInstance] = [4, 5, WebAssembly.Instance];
  let steps = 0;
  WebAssembly.Instance = function (module, imports) {
    const { exports } = new RealInstance(module, imports);
    const call = (op) => {
      const failed = exports.phalanx_call(op);
      if (op === STEP) steps++;
      if (op === PRINT && steps >= 30) new Uint8Array(exports.memory.buffer)[exports.phalanx_output()] ^= 1;
      return failed;
    };
    return { exports: { ...exports, phalanx_call: call } };
  };
}

test('a desync is shown with its turn and the prints', bounded, async (t) => {
  const { address } = await server(t, 'serve');
  const pages = [await newPage(t), await newPage(t), await newPage(t)];
  // Chromium counts a Worker as local only if the relay itself served its first script, so an import is changed instead.
  await pages[1].context().route('**/host.js', async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, body: `(${corruptPrints})();\n${await response.text()}` });
  });
  for (const [seat, page] of pages.entries()) {
    await page.goto(playUrl(address, { room: 'split', game: 'minimal', seats: 3, name: `Page ${seat}` }));
    if (seat < 2) await notice(page, 'Waiting');
  }
  for (const page of pages) {
    assert.match(await notice(page, /^Desync on turn 30$/), /computed different worlds/);
    assert.equal(await page.textContent('#agreement'), 'differs on turn 30');
    const lines = await page.locator('#notice li').allTextContents();
    assert.deepEqual(lines.map((line) => line.replace(/[0-9a-f]{16}$/, '')), ['Page 0', 'Page 1 (differs)', 'Page 2']);
  }
});
