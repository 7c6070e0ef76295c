// `phalanx types`, as the TypeScript compiler takes it.

import assert from 'node:assert/strict';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'node:test';

import ts from 'typescript';

import { bounded, phalanx, scratch } from './rig.mjs';

const RIGHT = `
import { join, openReplay, solo } from './phalanx/phalanx.js';
import type { Game as Minimal } from './minimal.js';
import type { Game as Realms } from './realms.js';
import type { Game as Skirmish } from './skirmish.js';
const [chase, realms, battle] = [join<Minimal>({ room: 'r' }), solo<Realms>({ game: 'realms' }), openReplay<Skirmish>({ id: '0' })];
chase.send({ MoveTo: { x: 3, y: 4.5 } });
realms.send({ SetTax: { percent: 10 } });
realms.query('levy').then((soldiers) => soldiers.toFixed());
realms.on('event', ({ event }) => 'CountryFell' in event && event.CountryFell.toFixed());
realms.on('frame', ({ tables, values }) => tables.pops.columns.job.get(0) === 'Farmer' && tables.countries.get(0).treasury.toFixed() && values.wars[0][0].low);
chase.on('frame', ({ values }) => values.coin.x.toFixed());
battle.on('frame', ({ grids, tables }) => grids.tiles.width + tables.units.columns.pos.get(0).y);
`;

const WRONG = [
  "chase.send({ MoveTo: { x: 'left', y: 0 } });",
  'chase.send({ Fly: { x: 3, y: 4 } });',
  'realms.send({ SetTax: {} });',
  'realms.send({ MoveTo: { x: 3, y: 4 } });',
  "realms.query('dragons');",
  "realms.on('event', ({ event }) => event.Tornado);",
  "realms.on('frame', ({ tables }) => tables.pops.columns.job.get(0) === 'Pirate');",
  "realms.on('frame', ({ tables }) => tables.pops.columns.height);",
  "chase.on('frame', ({ tables }) => tables.pops);",
  "chase.on('frame', ({ values }) => values.coin.z);",
];

test('the compiler accepts right commands and reads, and refuses each wrong one', bounded, async (t) => {
  const folder = await scratch();
  await phalanx(t, 'site', folder, '--comments').output();
  for (const game of ['minimal', 'realms', 'skirmish']) {
    await writeFile(join(folder, `${game}.d.ts`), (await phalanx(t, 'types', game).output()).join('\n'));
  }
  const page = join(folder, 'page.ts');
  await writeFile(page, RIGHT + WRONG.join('\n'));
  const options = { strict: true, allowJs: true, noEmit: true, skipDefaultLibCheck: true, types: [], target: ts.ScriptTarget.ES2023, module: ts.ModuleKind.Preserve };
  const refused = ts.getPreEmitDiagnostics(ts.createProgram([page], options)).map(({ file, start }) => {
    return file.text.split('\n')[file.getLineAndCharacterOfPosition(start).line];
  });
  assert.deepEqual([...new Set(refused)], WRONG);
});
