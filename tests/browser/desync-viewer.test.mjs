// The desync viewer, on the report of a real desync.

import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { test } from 'node:test';

import { bounded, newPage, phalanx, playUrl, reaches, server, shows, watch } from './rig.mjs';
import { downloads } from './site.mjs';
import { AWKWARD, drop, inspectedRow, printAt, record } from './viewers.mjs';

const cells = (page, rows) => page.locator(rows).evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent)));

/** Corrupts one field in a browser that plays against a bot, and gives the report. */
async function desync(t, address, page) {
  await page.goto(playUrl(address, { room: 'split', game: 'realms', seats: 2, seed: 1, rate: 20, name: AWKWARD, 'rule.pops': 40_000, 'rule.locations': 600, 'rule.countries': 8 }));
  await shows(page, '#lobby-seats', AWKWARD);
  phalanx(t, 'bot', `ws://${address}`, '--game', 'realms', '--room', 'split', '--name', 'Ben');
  await reaches(page, 10);
  await watch(page);
  return page.evaluate(async () => {
    const { match } = window;
    const next = (type, wanted = () => true) => new Promise((resolve) => match.on(type, (news) => wanted(news) && resolve(news)));
    // In a pause, the command and the fault come in the same turn.
    await Promise.all([next('room', ({ paused }) => paused), match.pause()]);
    await Promise.all([next('frame', ({ early }) => early), match.send({ SetTax: { percent: 17 } })]);
    await match.faults.corrupt({ part: 'pops', column: 'wealth', row: 33_333 });
    const [report] = await Promise.all([next('report'), match.pause(false)]);
    await match.pause();
    return report;
  });
}

test('a report shows the field, both values, the path and the turns before', bounded, async (t) => {
  const [{ address }, page] = [await server(t, 'serve'), await newPage(t)];
  const report = await desync(t, address, page);
  const [turn] = report.turns;
  await page.goto(`http://${address}/desync.html`);
  await page.getByRole('link', { name: `Desync on turn ${turn}` }).click();
  await shows(page, '#viewer h1', `${AWKWARD} diverged on turn ${turn}`);
  await shows(page, '#summary', 'pops.wealth (entity #33334v0, row 33333)');
  await shows(page, '.side.ours', /Chrom/);
  await shows(page, '.side.theirs', `Platform${report.donor.platform}`);
  await shows(page, '#cause', 'fresh instance');
  await shows(page, '#lead-up .suspect', `${AWKWARD} SetTax percent: 17`);
  assert.equal(await page.locator('main img').count(), 0);

  const [[, ours, theirs]] = await cells(page, '#fields tbody tr');
  assert.deepEqual([ours, theirs], [report.fields[0].ours, report.fields[0].theirs]);
  assert.notEqual(ours, theirs);
  const path = await cells(page, '#path tbody tr');
  assert.deepEqual(path.map(([, ...prints]) => prints), report.path.map(({ ours, theirs }) => [ours, theirs]));
  assert.deepEqual(path[0].slice(1), [report.odd.print, report.donor.print]);
  assert.match(path.map(([node]) => node).join(), /^World.*Part pops.*Chunk.*Piece.*Row/);

  const download = await downloads(page, 'Download the report');
  const bytes = await readFile(await download.path());
  for (const dropped of [false, true]) {
    if (dropped) (await page.goto(`http://${address}/desync.html`), await drop(page, 'report.phx', bytes));
    await page.getByRole('link', { name: `Open turn ${turn} in the replay viewer` }).click();
    // A replay computes the turn rightly, so it has the donor's value.
    assert.equal(await printAt(page, turn), report.donor.print);
    assert.ok(Math.abs(Number((await inspectedRow(page, 33_333)).wealth) - Number(theirs)) < 1e-5);
  }

  let refused = 0;
  await page.context().route('**/modules/*', (route) => (refused++, route.fulfill({ status: 404 })));
  await page.goto(`http://${address}/desync.html?report=${report.name}`);
  await shows(page, '#fields', ours);
  assert.ok(refused > 0, 'the report was read without its module');
});

test('a file with no report, and a report that is not there, are said to be so', bounded, async (t) => {
  const [{ address }, page] = [await server(t, 'serve'), await newPage(t)];
  await page.goto(`http://${address}/desync.html?report=0000000000000000-1-00000000`);
  await shows(page, '#reason', /does not have the report/);
  await shows(page, '#stored', 'There has been no desync here.');
  await drop(page, 'calm.phx', (await record(t, 'minimal', '--turns', '5')).bytes);
  await shows(page, '#reason', /no desync report in it/);
});
