// The world of tools/inspect/vectors/src/sample.rs, printed from scratch by the method of docs/print.md.

import { hash, hex, little, range, signed, text, varint } from "./bytes.mjs";

/** @typedef {{ rows: number, pieces: bigint[] }} Column */

const FREE = 2 ** 31;

/** @param {(number | bigint)[]} words */
export const join = (words) => hash(words.flatMap((word) => little(word, 8)));

/** @template T @param {T[]} items @param {number} size */
const cut = (items, size) => range(Math.ceil(items.length / size)).map((n) => items.slice(n * size, (n + 1) * size));

/** @param {number[][]} rows Each row's stored form. @returns {Column} */
const stored = (rows) => ({ rows: rows.length, pieces: cut(rows, 2048).map((piece) => hash(piece.flat())) });

/** @param {number[]} encoding @returns {Column} */
export const value = (encoding) => ({ rows: 1, pieces: [hash(encoding)] });

/** @param {number[][][]} entries Each entry's encoded key and value. @returns {Column} */
export function map(entries) {
  const pieces = new BigUint64Array(256);
  for (const [key, content] of entries) pieces[Number(hash(key) % 256n)] += hash([...key, ...content]);
  return { rows: entries.length, pieces: [...pieces] };
}

/** @param {Column[]} columns */
export function part(...columns) {
  const groups = columns.map((column) => cut(column.pieces, 8));
  const chunks = range(Math.max(...groups.map((group) => group.length)));
  return join([...columns.map(({ rows }) => rows), ...chunks.map((n) => join(groups.flatMap((group) => group[n] ?? [])))]);
}

/** @param {number} n */
const unit = (n) => ({
  id: [0, 0],
  pos: [(n % 100) * 65536, Math.trunc(-n / 100) * 65536],
  hp: n - 50,
  /** @type {number[] | null} */
  target: null,
  mood: [[0, 0, 0, 0, 0], [1, ...little(n, 4)], [2, 253, 1, 0, 0]][n % 3],
});

/** @param {number[]} pair */
const halves = (pair) => pair.flatMap((half) => little(half, 4));

/**
 * The prints of the starting world and of `turns` more.
 * @param {number} rows @param {number} firstTurn @param {number} turns
 */
export function worldPrints(rows, firstTurn, turns) {
  /** @type {ReturnType<typeof unit>[]} */
  const units = [];
  /** @type {number[][]} */
  const slots = [];
  const spawn = (/** @type {number} */ n) => {
    if (slots.length === 0) slots.push([FREE, 0]);
    let slot = slots[0][0] - FREE;
    if (slot === 0) slot = slots.push([0, 0]) - 1;
    else slots[0][0] = slots[slot][0];
    slots[slot][0] = units.length;
    const id = [slot, slots[slot][1]];
    units.push({ ...unit(n), id });
    return id;
  };
  const despawn = (/** @type {number} */ row) => {
    const [slot, generation] = units[row].id;
    units[row] = units[units.length - 1];
    slots[units[row].id[0]][0] = row;
    units.pop();
    slots[slot] = [slots[0][0], generation + 1];
    slots[0][0] = FREE + slot;
  };

  range(rows).forEach(spawn);
  const ground = range(70 * 40).map((index) => (index % 70) * Math.floor(index / 70));
  const diary = { total: 0n, words: "é" };
  const bags = new Map(range(300).map((key) => [key * 7, range(key % 3).map(() => -key)]));
  const seats = [2, ...[0, 0], ...[2, 1, ...text("team"), ...signed(-2)]];
  const match = [...varint(300), ...varint(firstTurn), ...seats, 1, ...text("rows"), ...signed(rows)];

  const step = (/** @type {number} */ turn) => {
    const [n, living] = [turn % 31, units.length];
    if (n % 2 === 0) units.forEach((row) => (row.hp -= 7));
    for (const extra of range(3)) {
      const id = spawn(n + extra);
      if (living > 0) units[0].target = id;
    }
    range(living).filter((row) => row % 997 === n).reverse().forEach(despawn);
    ground[39 * 70 + n] = 65535;
    diary.total += BigInt(turn);
    diary.words += "x";
    bags.delete(n * 7);
    bags.set(100_000, [...(bags.get(100_000) ?? []), n * 100]);
  };

  return range(turns + 1).map((played) => {
    const turn = firstTurn - 1 + played;
    if (played > 0) step(turn);
    const table = part(
      stored(units.map(({ id }) => halves(id))),
      stored(units.map(({ pos }) => halves(pos))),
      stored(units.map(({ hp }) => little(hp, 4))),
      stored(units.map(({ target }) => (target ? [1, ...halves(target)] : little(0, 9)))),
      stored(units.map(({ mood }) => mood)),
      stored(slots.map(halves)),
    );
    const grid = part(stored([little(70, 4), little(40, 4)]), stored(ground.map((tile) => little(tile, 2))));
    const entries = [...bags].map(([key, items]) => [varint(key), [...varint(items.length), ...items.flatMap(signed)]]);
    const written = part(value([...varint(diary.total), ...text(diary.words)]));
    return hex(join([turn, part(value(match)), table, grid, written, part(map(entries))]));
  });
}
