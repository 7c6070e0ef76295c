// Repair of a browser whose world has 2,000,000 rows.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { apiPage } from './api.mjs';
import { bounded, phalanx, server } from './rig.mjs';

const TURNS = 40;

for (const [who, others, ruling] of [['one of three clients', 2, 'majority'], ['the host of two', 1, 'replay']]) {
  test(`one field among two million rows is named and repaired in a browser that is ${who}`, bounded, async (t) => {
    const { address } = await server(t, 'serve');
    const page = await apiPage(t, address);
    await page.evaluate(async (seats) => {
      const create = { game: 'realms', seats, seed: 1, rate: 5, timeout: 120, rules: { pops: 2_000_000 } };
      window.match = window.enter({ room: 'r', name: 'Odd', create, watch: [], timeLimit: 120 });
      await window.match.next('lobby');
    }, others + 1);
    const flags = ['--game', 'realms', '--room', 'r', '--turns', String(10 * TURNS), '--prints'];
    const bots = Array.from({ length: others }, () => phalanx(t, 'bot', `ws://${address}`, ...flags));
    const { report, isHost, prints, last } = await page.evaluate(async (turns) => {
      const { match } = window;
      await match.reaches(3);
      await match.faults.corrupt({ part: 'pops', column: 'mood', row: 1_234_567 });
      const report = { ...(await match.next('report')), ruling: match.seen.desync[0].ruling };
      await match.next('repair', ({ stage }) => stage === 'done');
      const last = Math.max(turns, match.seen.turn.at(-1).turn + 3);
      await match.reaches(last);
      return { report, last, isHost: match.room.host === match.seat, prints: match.seen.turn.map(({ turn, print }) => `${turn} ${print}`) };
    }, TURNS);
    const played = await Promise.all(bots.map(async (bot) => (await bot.lines(last)).slice(0, last)));
    const firstBad = prints.findIndex((line, n) => line !== played[0][n]) + 1;
    assert.deepEqual([report.turns, report.ruling, report.remedy, report.odd.name, isHost], [[firstBad, firstBad], ruling, 'patched', 'Odd', true]);
    assert.deepEqual(report.fields.map(({ part, column, row, entity }) => [part, column, row, entity]), [['pops', 'mood', 1_234_567, 1_234_568]]);
    // The world has over 64 MB.
    assert.ok(report.walkBytes < 256_000 && report.patchBytes < 640_000);
    t.diagnostic(`${report.walkBytes} bytes to find it, and ${report.patchBytes} to repair it`);
    for (const lines of played) {
      assert.deepEqual(lines.map((line) => parseInt(line)), Array.from({ length: last }, (_, n) => n + 1));
      assert.equal(lines.at(-1), prints[last - 1]);
    }
  });
}
