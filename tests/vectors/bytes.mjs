// Encodings, stored forms and the hash, as docs/print.md gives them.

import { createXXHash3 } from "hash-wasm";

const hasher = await createXXHash3();

/** XXH3-64 with seed 0. @param {ArrayLike<number>} bytes */
export const hash = (bytes) => BigInt(`0x${hasher.init().update(Uint8Array.from(bytes)).digest("hex")}`);

/** @param {bigint} word */
export const hex = (word) => word.toString(16).padStart(16, "0");

/** Little-endian two's complement. @param {number | bigint} value @param {number} size */
export const little = (value, size) =>
  Array.from({ length: size }, (_, at) => Number((BigInt(value) >> BigInt(8 * at)) & 255n));

/** @param {number | bigint} value @returns {number[]} */
export const varint = (value) =>
  value < 128 ? [Number(value)] : [Number(BigInt(value) & 127n) + 128, ...varint(BigInt(value) >> 7n)];

/** @param {number} value */
export const signed = (value) => varint(value < 0 ? -2 * value - 1 : 2 * value);

/** @param {string} string */
export const text = (string) => [...varint(Buffer.byteLength(string)), ...Buffer.from(string)];

/** @param {number} length */
export const range = (length) => Array.from({ length }, (_, index) => index);

/**
 * Whether `bytes` are the canonical encoding of a value of one of the vectors' types.
 * @param {string} type @param {number[]} bytes
 */
export function canonical(type, bytes) {
  const rest = [...bytes];
  let sound = true;
  const check = (/** @type {boolean} */ holds) => (sound &&= holds);
  const byte = () => (check(rest.length > 0), rest.shift() ?? 0);
  const flag = () => {
    const value = byte();
    check(value < 2);
    return value === 1;
  };
  const number = (/** @type {bigint} */ bits) => {
    const groups = [byte()];
    while (groups[0] >= 128) groups.unshift(byte());
    const value = groups.reduce((sum, group) => sum * 128n + BigInt(group % 128), 0n);
    check(value < 1n << bits && varint(value).length === groups.length);
    return value;
  };
  /** @template T @param {() => T} item */
  const list = (item) => {
    const count = number(32n);
    return check(count <= rest.length) ? range(Number(count)).map(item) : [];
  };
  const ascending = (/** @type {bigint[]} */ keys) => check(keys.every((key, at) => at === 0 || keys[at - 1] < key));
  /** @type {Record<string, () => unknown>} */
  const readers = {
    bool: flag,
    u16: () => number(16n),
    u32: () => number(32n),
    u64: () => number(64n),
    bytes: () => list(byte),
    text: () => {
      const content = Buffer.from(list(byte));
      check(Buffer.from(content.toString()).equals(content));
    },
    option: () => flag() && byte(),
    set: () => ascending(list(() => number(32n)).map((zigzag) => (zigzag >> 1n) ^ -(zigzag & 1n))),
    map: () => ascending(list(() => ({ key: number(16n), value: flag() })).map(({ key }) => key)),
    chain: () => {
      let depth = 1;
      while (flag()) depth += 1;
      check(depth <= 64);
    },
  };
  readers[type]();
  return sound && rest.length === 0;
}
