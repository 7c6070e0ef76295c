import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { test } from 'node:test';

import { Linter } from 'eslint';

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
    [{ room: 'a', game: 'skirmish', preset: 'siege' }, /no preset "siege"; it has .*mass/],
    [{ room: 'a', save: 7 }, /no longer has the save/],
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

for (const [what, remove, named] of [
  ['WebAssembly', () => delete window.WebAssembly, /WebAssembly/],
  ['Workers', () => delete window.Worker, /Worker/],
  ['module scripts', () => delete HTMLScriptElement.prototype.noModule, /JavaScript modules/],
]) {
  test(`a browser without ${what} is told so on each page`, bounded, async (t) => {
    const [{ address }, page] = [await server(t, 'serve'), await newPage(t)];
    await page.addInitScript(remove);
    // Such a browser runs none of them.
    if (what === 'module scripts') await page.route(/\/(index|play)\.js$/, (route) => route.abort());
    for (const url of [`http://${address}/`, playUrl(address, { solo: '', game: 'minimal' })]) {
      await page.goto(url);
      await shows(page, '#unsupported li', named);
      assert.equal(await page.isVisible('main'), false);
    }
  });
}

test('a browser that cannot parse the modules is told so, by a script that the oldest can parse', bounded, async (t) => {
  const [{ address }, page] = [await server(t, 'serve'), await newPage(t)];
  const script = await (await fetch(`http://${address}/support.js`)).text();
  assert.deepEqual(new Linter().verify(script, { languageOptions: { ecmaVersion: 5, sourceType: 'script' } }), []);

  // The error is this test's own, so it is kept from the rig.
  await page.addInitScript(() => addEventListener('error', (event) => event.preventDefault()));
  await page.route('**/dom.js', (route) => route.fulfill({ contentType: 'text/javascript', body: 'export const future = 1 |> syntax;' }));
  await page.goto(playUrl(address, { solo: '', game: 'minimal' }));
  await shows(page, '#unsupported li', /JavaScript of 2022/);
});
