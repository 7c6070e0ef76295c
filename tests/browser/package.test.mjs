// The npm package, in a project like the one that `npm create vite` makes. It has no Vite configuration.

import assert from 'node:assert/strict';
import { cp, mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';

import ts from 'typescript';

import { BINARY, bounded, freePort, newPage, phalanx, run, scratch, server } from './rig.mjs';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

const TSCONFIG = {
  compilerOptions: { target: 'es2023', module: 'esnext', moduleResolution: 'bundler', lib: ['ES2023', 'DOM'], types: ['vite/client'], strict: true, verbatimModuleSyntax: true, noEmit: true },
  include: ['src'],
};

const MAIN = `
import { join, listRooms, openReplay, solo } from 'phalanx-web';
import type { Events, JoinOptions, Match, Play, Source, Table, View, World } from 'phalanx-web';
import type { Game } from './minimal.js';

function next<Type extends keyof Events>(source: Source<Game>, type: Type, fits = (_: Events<Game>[Type]) => true) {
  return new Promise<Events<Game>[Type]>((resolve, reject) => {
    source.on(type, (detail) => fits(detail) && resolve(detail));
    source.on('error', ({ message }) => reject(new Error(message)));
  });
}

const dotsOf = (world: World<Game>): Table<Game['tables']['dots']> => world.tables.dots;

/** Gives a command, and plays until every dot of a player shows one, and the room agrees on 20 more turns. */
async function play(match: Match<Game>, players: number) {
  const prints: (string | null)[] = [];
  match.on('turn', ({ print }) => prints.push(print));
  await next(match, 'start');
  const ordered = next(match, 'frame', (world) => Array.from({ length: players }, (_, row) => dotsOf(world).get(row).goal).every((goal) => goal.y === 0.5));
  await match.send({ MoveTo: { x: 3, y: 0.5 } });
  const last = (await ordered).turn + 20;
  await next(match, 'turn', ({ turn, agreed }) => (agreed ?? turn) >= last);
  return { id: match.id, last, prints };
}

async function printOf(replay: ReturnType<typeof openReplay<Game>>, turn: number) {
  await next(replay, 'start');
  await replay.seek(turn);
  return replay.world?.print;
}

export const view: View<Game> = {
  show: (play: Play<Game>) => play.animate(() => play.setScore(0, play.colourOf(dotsOf(play.match.previous).length))),
};

const game = {
  room: (options: JoinOptions) => play(join<Game>(options), options.create?.seats ?? 2),
  stored: (relay: string, id: string, turn: number) => printOf(openReplay<Game>({ relay, id }), turn),
  async alone() {
    const match = solo<Game>({ game: 'minimal', rate: 20 });
    const { last, prints } = await play(match, 1);
    return [prints[last - 1], await printOf(openReplay<Game>({ bytes: await match.recording() }), last)];
  },
  listRooms,
};
Object.assign(window, { game });
`;

const RIGHT = `
import * as api from 'phalanx-web';
import type { Game } from './src/minimal.js';
const match = api.join<Game>({ room: 'r' });
`;
const WRONG = [
  "match.send({ MoveTo: { x: 'left', y: 0 } });",
  'match.send({ Fly: { x: 3, y: 4 } });',
  "match.on('frame', ({ tables }) => tables.pops);",
  "api.join({ name: 'Ann' });",
  "(play: api.Play<Game>) => play.send('Halt');",
  "match.call('leave');",
  "new api.Replay({ id: '0' });",
  'api.Table;',
  "import type { Worlds } from 'phalanx-web';",
  "import { HOME } from 'phalanx-web/relay.js';",
];

async function install(t) {
  const [out, folder] = [await scratch(), await scratch()];
  const made = await run(t, process.execPath, [join(ROOT, 'tools/dist/dist.mjs'), '--binary', BINARY, '--out', out]).output();
  await mkdir(join(folder, 'src'));
  const files = {
    'package.json': JSON.stringify({ name: 'page', private: true, type: 'module' }),
    'tsconfig.json': JSON.stringify(TSCONFIG),
    'index.html': '<!doctype html><title>Page</title><script type="module" src="/src/main.ts"></script>',
    'src/main.ts': MAIN,
    'src/minimal.d.ts': (await phalanx(t, 'types', 'minimal').output()).join('\n'),
  };
  for (const [path, text] of Object.entries(files)) await writeFile(join(folder, path), text);
  // The tools are links to those that the lock file pins, so nothing is fetched.
  const packages = [made.find((path) => path.endsWith('.tgz')), ...['vite', 'typescript'].map((name) => join(ROOT, 'node_modules', name))];
  const flags = ['--offline', '--ignore-scripts', '--install-links=false', '--no-audit', '--no-fund', '--no-update-notifier', '--cache', join(out, 'cache')];
  await run(t, 'npm', ['install', ...flags, ...packages], { cwd: folder }).output();

  // With these the site has games of its own.
  await phalanx(t, 'site', join(out, 'site')).output();
  for (const name of ['games.json', 'modules']) await cp(join(out, 'site', name), join(folder, 'public', name), { recursive: true });
  return folder;
}

let installing;
const project = (t) => (installing ??= install(t));

const tool = (t, cwd, name, ...args) => run(t, process.execPath, [join(cwd, 'node_modules/.bin', name), ...args], { cwd, env: { ...process.env, NO_COLOR: '1' } });

/** Starts one of Vite's servers, and gives its origin. */
async function vite(t, folder, command) {
  const port = await freePort();
  const [running, origin] = [tool(t, folder, 'vite', command, '--host', '127.0.0.1', '--port', `${port}`, '--strictPort'), `http://127.0.0.1:${port}`];
  for (let count = 1; !(await running.lines(count)).join().includes(origin); count++);
  return origin;
}

test("the package's types check a page with no allowJs, and refuse wrong commands and inner workings", bounded, async (t) => {
  const folder = await project(t);
  await tool(t, folder, 'tsc').output();
  const wrong = join(folder, 'wrong.ts');
  await writeFile(wrong, RIGHT + WRONG.join('\n'));
  const { options } = ts.convertCompilerOptionsFromJson({ ...TSCONFIG.compilerOptions, types: [], skipLibCheck: true }, folder);
  const refused = ts.getPreEmitDiagnostics(ts.createProgram([wrong], options)).map(({ file, start }) => file.text.split('\n')[file.getLineAndCharacterOfPosition(start).line]);
  assert.deepEqual([...new Set(refused)], WRONG);

  const manifest = JSON.parse(await readFile(join(folder, 'node_modules/phalanx-web/package.json')));
  assert.deepEqual([`phalanx ${manifest.version}`, manifest.dependencies], [await phalanx(t, '--version').firstLine, undefined]);
});

for (const [where, command] of [["under Vite's dev server", 'dev'], ['from the site that Vite builds', 'preview']]) {
  test(`a page plays in a room, thin, solo and a replay ${where}`, bounded, async (t) => {
    const folder = await project(t);
    if (command === 'preview') await tool(t, folder, 'vite', 'build').output();
    const origin = await vite(t, folder, command);
    const relay = `http://${(await server(t, 'serve', { flags: ['--origin', origin, '--referee'] })).address}`;
    const pages = [await newPage(t), await newPage(t)];
    // The default relay is the site's root, however deep the page is.
    for (const page of pages) await page.goto(`${origin}/some/route`);
    const call = (page, name, ...args) => page.evaluate(([name, args]) => window.game[name](...args), [name, args]);

    const create = { game: 'minimal', seats: 2, rate: 20 };
    const [ann, ben] = await Promise.all(pages.map((page) => call(page, 'room', { relay, room: 'r', create })));
    const last = Math.min(ann.last, ben.last);
    assert.equal(new Set(ann.prints.slice(0, last)).size, last);
    assert.deepEqual(ann.prints.slice(0, last), ben.prints.slice(0, last));
    assert.equal(await call(pages[0], 'stored', relay, ann.id, last - 10), ann.prints[last - 11]);

    const thin = await call(pages[1], 'room', { relay, room: 'thin', create: { ...create, seats: 1, thinOnly: true } });
    assert.deepEqual([...new Set(thin.prints)], [null]);

    const [played, replayed] = await call(pages[0], 'alone');
    assert.match(played, /^[0-9a-f]{16}$/);
    assert.equal(replayed, played);
    await assert.rejects(call(pages[0], 'listRooms'), ({ message }) => message.includes(`there is no relay at ${origin}/`));
  });
}
