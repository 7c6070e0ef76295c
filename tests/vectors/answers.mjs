// Works out the known answers from the documented methods alone, with none of the engine's code or output.
// After adding a vector: node tests/vectors/answers.mjs > tools/inspect/vectors/answers.txt

import { fileURLToPath } from "node:url";

import { chacha8 } from "@noble/ciphers/chacha";

import { canonical, hash, hex, little, range } from "./bytes.mjs";
import { angles, fixedPoint, points } from "./numbers.mjs";
import { worldPrints } from "./world.mjs";

/** @typedef {import("./numbers.mjs").Add} Add */

const GOLDEN = 0x9e3779b97f4a7c15n;

/** @param {bigint} input */
function mix(input) {
  let word = BigInt.asUintN(64, input);
  word = BigInt.asUintN(64, (word ^ (word >> 30n)) * 0xbf58476d1ce4e5b9n);
  word = BigInt.asUintN(64, (word ^ (word >> 27n)) * 0x94d049bb133111ebn);
  return word ^ (word >> 31n);
}

/** @param {Add} add */
function dice(add) {
  const turns = [0n, 1n, ...[16n, 31n, 32n].flatMap((power) => [2n ** power - 1n, 2n ** power]), 2n ** 32n + 1n];
  turns.forEach((turn, n) => {
    const seed = [0n, 7n, 2n ** 64n - 1n][n % 3];
    const purpose = ["combat", "é"][n % 2];
    const entity = [0n, 42n, 2n ** 32n + 5n, 2n ** 64n - 1n][n % 4];
    const key = [seed, turn, hash([...Buffer.from(purpose)]), 0n].flatMap((word) => little(word, 8));
    const stream = Buffer.from(chacha8(Uint8Array.from(key), new Uint8Array(12), new Uint8Array(16)));
    const base = mix(stream.readBigUInt64LE(0) + entity * GOLDEN);
    const word = (/** @type {number} */ index) => mix(base ^ (stream.readBigUInt64LE(8) + BigInt(index) * GOLDEN));
    const below = (/** @type {number} */ index, /** @type {number} */ end) => Number((word(index) * BigInt(end)) >> 64n);

    const address = [seed, turn, purpose, entity];
    for (const index of [0, 2 ** 32 + n]) add("dice.word", [...address, index], hex(word(index)));
    const end = [6, 2 ** 32 - 1, 1000, 0, 2 ** 31 + 1][n % 5];
    add("dice.below", [...address, end], range(4).map((index) => below(index, end)));
    const [low, high] = [[-3, 3], [-(2 ** 31), 2 ** 31 - 1], [100, 100_000], [5, 2]][n % 4];
    add("dice.between", [...address, low, high], range(4).map((index) => low + below(index, Math.max(high - low + 1, 1))));
    const items = range(1 + 4 * n);
    for (const index of range(items.length - 1)) {
      const last = items.length - 1 - index;
      const other = below(index, last + 1);
      [items[last], items[other]] = [items[other], items[last]];
    }
    add("dice.shuffle", [...address, items.length], items);
  });
}

/** @param {Add} add */
function dates(add) {
  // `Date` reaches only 275,000 years, so whole cycles of 400 years are counted apart.
  const [DAY, CYCLE] = [86_400_000, 146_097];
  const daysOf = (/** @type {number[]} */ [year, month, day]) => {
    const cycles = Math.floor(year / 400) - 5;
    const date = new Date(Date.UTC(year - 400 * cycles, month - 1, day));
    const real = date.getUTCMonth() === month - 1 && date.getUTCDate() === day;
    return real ? [date.getTime() / DAY + cycles * CYCLE, date.getUTCDay() || 7] : null;
  };
  const show = (/** @type {number} */ unbounded) => {
    const days = Math.min(Math.max(unbounded, -(2 ** 31)), 2 ** 31 - 1);
    const cycles = Math.floor(days / CYCLE);
    const date = new Date((days - cycles * CYCLE) * DAY);
    const year = date.getUTCFullYear() + 400 * cycles;
    return `${year < 0 ? "-" : ""}${String(Math.abs(year)).padStart(4, "0")}${date.toISOString().slice(4, 10)}`;
  };
  const days = [[1970, 1, 1], [1, 1, 1], [0, 2, 29], [-44, 3, 15], [1444, 11, 11], [2000, 2, 29], [4_999_999, 12, 31]];
  for (const day of [...days, [1900, 2, 29], [2023, 4, 31], [2023, 13, 1], [2023, 1, 0]]) {
    add("date.new", day, daysOf(day) ?? "none");
  }
  days.forEach((day, n) => {
    const [start] = daysOf(day) ?? [];
    const later = [-1, -(2 ** 31), 365, 100_000, 51, 36_525, 2 ** 31 - 1][n];
    add("date.plus", [...day, later], show(start + later));
    for (const [perDay, turn] of [[1, 2 ** 16 + n - 3], [24, 2 ** 32 + n - 3], [1, 2 ** 31 + n - 3]]) {
      add("date.turn", [...day, perDay, turn], show(start + Math.floor((turn - 1) / perDay)));
    }
  });
}

/** @param {Add} add */
function prints(add) {
  const short = [0, 1, 2, 3, 4, 7, 8, 9, 15, 16, 17, 32, 33, 64, 65, 96, 97, 128, 129, 143, 144, 239, 240];
  for (const length of [...short, 241, 255, 256, 257, 511, 1023, 1024, 1025, 1088, 2048, 2049, 4099, 8192, 16_383, 16_384]) {
    add("print.bytes", [length], hex(hash(range(length).map((n) => Math.imul(n, 0x9e3779b1) >>> 24))));
  }
  const worlds = [[0, 1, 3], [10, 1, 6], [2048, 2 ** 16 - 1, 3], [5000, 2 ** 31 - 1, 3], [16_400, 2 ** 32 - 1, 3], [19_000, 1, 2]];
  for (const [rows, first, turns] of worlds) add("print.world", [rows, first, turns], worldPrints(rows, first, turns));
}

/** @param {Add} add */
function decoding(add) {
  const cases = {
    bool: ["00", "01", "02", "0100"],
    u16: ["7f", "8001", "8000", "80", "ffff03", "ffff04"],
    u32: ["ffffffff0f", "ffffffff10", "8180808000", "808080808001"],
    u64: ["ffffffffffffffffff01", "ffffffffffffffffff02", "8080808010", "81808080808080808000"],
    bytes: ["00", "0107", "81808080800007", "810007", "818080801007", "ffffffff0f07", "0207", "010707"],
    text: ["02c3a9", "01c3", "02c080", "03eda080"],
    option: ["00", "0100", "0200", "01"],
    set: ["020302", "020203", "020202"],
    map: ["0201000201", "0202010100", "0201000101", "010102"],
    chain: ["00", "02", `${"01".repeat(63)}00`, `${"01".repeat(64)}00`],
  };
  for (const [type, inputs] of Object.entries(cases)) {
    for (const input of inputs) {
      add(`decode.${type}`, [input], canonical(type, [...Buffer.from(input, "hex")]) ? "accepted" : "refused");
    }
  }
}

/** The text of `answers.txt`. */
export function answers() {
  const lines = ["# Written by tests/vectors/answers.mjs. Each line is: operation arguments = answer"];
  /** @type {[string, (add: Add) => void][]} */
  const sections = [
    ["Fix32, in steps of 2^-16", (add) => fixedPoint(add, 32n)],
    ["Fix64, in steps of 2^-32", (add) => fixedPoint(add, 64n)],
    ["Vec2, each as x y", points],
    ["Angle, in 65,536ths of a turn", angles],
    ["Dice: seed turn purpose entity, then the roll's own arguments", dice],
    ["Dates: year month day, then days, or turns per day and a turn", dates],
    ["Prints of bytes (length) and of worlds (rows, first turn, turns)", prints],
    ["Canonical decoding, of bytes in hex", decoding],
  ];
  for (const [title, section] of sections) {
    lines.push(`# ${title}`);
    section((operation, given, answer) => lines.push(`${operation} ${given.join(" ")} = ${answer}`));
  }
  return `${lines.join("\n")}\n`;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) process.stdout.write(answers());
