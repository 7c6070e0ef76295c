// Vectors for numbers, points and angles, by exact arithmetic and the rules of docs/determinism.md.

import { hash, hex, little, range } from "./bytes.mjs";

/** @typedef {(operation: string, given: unknown[], answer: unknown) => void} Add */

/** @param {bigint} value @param {bigint} bits */
const saturate = (value, bits) => {
  const end = 1n << (bits - 1n);
  return value >= end ? end - 1n : value < -end ? -end : value;
};

/** @param {bigint} value */
const size = (value) => (value < 0n ? -value : value);

/** The square root, rounded down, by bisection. @param {bigint} value */
function root(value) {
  let found = 0n;
  for (let bit = 1n << 64n; bit > 0n; bit >>= 1n) if ((found + bit) ** 2n <= value) found += bit;
  return found;
}

/** The nearest whole quotient; a tie goes to the even one. @param {bigint} dividend @param {bigint} divisor */
function nearest(dividend, divisor) {
  const [whole, twice] = [size(dividend) / divisor, (size(dividend) % divisor) * 2n];
  const rounded = twice > divisor || (twice === divisor && whole % 2n === 1n) ? whole + 1n : whole;
  return dividend < 0n ? -rounded : rounded;
}

/** @param {Add} add @param {bigint} bits */
export function fixedPoint(add, bits) {
  const [type, point] = [`fix${bits}`, bits / 2n];
  const [one, max, min] = [1n << point, (1n << (bits - 1n)) - 1n, -(1n << (bits - 1n))];
  const fit = (/** @type {bigint} */ value) => saturate(value, bits);
  const quotient = (/** @type {bigint} */ a, /** @type {bigint} */ b) => fit(b === 0n ? a << bits : a / b);
  const edge = root(max << point);
  const pairs = [
    [3n * one, one / 2n], [-7n * one - 1n, 3n * one + 5n], [-1n, 1n], [300n * one, 300n * one], [max, max], [min, max],
    [min, -one], [min, min], [edge, edge], [edge + 1n, -edge - 1n], [max / 3n, one / 7n], [1n, 0n], [-1n, 0n], [0n, 0n],
  ];
  for (const [a, b] of pairs) {
    add(`${type}.add`, [a, b], fit(a + b));
    add(`${type}.sub`, [a, b], fit(a - b));
    add(`${type}.mul`, [a, b], fit((a * b) >> point));
    add(`${type}.div`, [a, b], quotient(a << point, b));
  }
  for (const [a, n] of [[-7n, 2n], [max / 5n, 5n], [max / 5n, -70_000n], [min, -1n], [one + 1n, -(2n ** 31n)], [-5n, 0n]]) {
    add(`${type}.mul_int`, [a, n], fit(a * n));
    add(`${type}.div_int`, [a, n], quotient(a, n));
  }
  for (const a of [0n, 1n, -1n, one / 2n, -one / 2n, 2n * one, -5n * one / 2n, 2n * one / 5n + 1n, one / 64n, max / 3n, max, min]) {
    add(`${type}.sqrt`, [a], root(a << point));
    add(`${type}.whole`, [a], [a, a + one / 2n, a + one - 1n].map((value) => saturate(value >> point, 32n)));
    let digits = 0n;
    while (nearest(nearest(a * 10n ** digits, one) * one, 10n ** digits) !== a) digits += 1n;
    const shown = String(size(nearest(a * 10n ** digits, one))).padStart(Number(digits) + 1, "0");
    const split = shown.length - Number(digits);
    add(`${type}.show`, [a], `${a < 0n ? "-" : ""}${shown.slice(0, split)}${digits ? "." : ""}${shown.slice(split)}`);
  }
  const halfSteps = (/** @type {bigint} */ n) => `0.${String(n * 5n ** (point + 1n)).padStart(Number(point) + 1, "0")}`;
  const end = one / 2n;
  const texts = ["0.1", "-12.5", "3.14159265358979323846264338327950288", halfSteps(1n), `${halfSteps(1n)}1`, halfSteps(3n)];
  for (const decimal of [...texts, `${end}`, `-${end}`, `${end - 1n}.99999999999`, "1,5", "NaN"]) {
    const [, whole, part = ""] = /^(-?\d+)(?:\.(\d+))?$/.exec(decimal) ?? [];
    const value = whole === undefined ? null : nearest(BigInt(whole + part) * one, 10n ** BigInt(part.length));
    add(`${type}.parse`, [decimal], value !== null && fit(value) === value ? value : "refused");
  }
  if (bits === 64n) {
    for (const a of [-1n, 1000n * one + 12_345n, max / 70_000n, min]) {
      for (const rate of [6554n, -65_537n, 2n ** 31n - 1n]) add("fix64.mul_rate", [a, rate], fit((a * rate) >> 16n));
      add("fix64.narrow", [a], saturate(a >> 16n, 32n));
    }
  }
}

/** @param {number} angle */
const sine = (angle) => BigInt(Math.round(Math.sin((angle * Math.PI) / 32_768) * 65_536));

/** A direction at a length, by way of 31 bits. @param {bigint[]} direction @param {bigint} length */
function scaled(direction, length) {
  const bits = BigInt(Math.max(...direction.map((value) => size(value).toString(2).length)));
  const [x, y] = direction.map((value) => (value << 31n) >> bits);
  return [x, y].map((value) => (value === 0n ? 0n : (value * length) / root(x * x + y * y)));
}

/** @param {Add} add */
export function points(add) {
  const [max, min] = [2n ** 31n - 1n, -(2n ** 31n)];
  const fit = (/** @type {bigint} */ value) => saturate(value, 32n);
  const cases = [
    [0n, 0n, 3n << 16n, 4n << 16n, 5n << 16n], [1n, -1n, -2n, 3n, 4n], [max, max, min, min, max], [min, min, min, min, 1n],
    [min, 0n, max, 1n, 65_536n], [max, min, 0n, min, max], [1_234_567n, -987_654_321n, -1_999_999_999n, 55_555n, 40_000n],
  ];
  for (const [x, y, u, v, length] of cases) {
    const [both, squared] = [[x, y, u, v], (x - u) ** 2n + (y - v) ** 2n];
    add("vec2.dot", both, saturate(x * u + y * v, 64n));
    add("vec2.cross", both, saturate(x * v - y * u, 64n));
    add("vec2.distance", both, fit(root(squared)));
    add("vec2.distance_squared", both, saturate(squared, 64n));
    add("vec2.within", [...both, length], squared <= length ** 2n);
    const [dx, dy] = scaled([u - x, v - y], length);
    add("vec2.towards", [...both, length], squared <= length ** 2n ? [u, v] : [x + dx, y + dy].map(fit));
    add("vec2.with_length", [x, y, length], scaled([x, y], length).map(fit));
    const [sin, cos] = [sine(5000), sine(5000 + 16_384)];
    add("vec2.rotated", [u, v, 5000], [u * cos - v * sin, u * sin + v * cos].map((value) => fit(value >> 16n)));
  }
}

/** @param {Add} add */
export function angles(add) {
  for (const angle of [0, 1, 5461, 8192, 16_383, 16_384, 32_768, 40_000, 49_152, 65_535]) {
    add("angle.sin", [angle], sine(angle));
    add("angle.cos", [angle], sine(angle + 16_384));
  }
  add("angle.sines", [65_536], hex(hash(range(65_536).flatMap((angle) => little(sine(angle), 4)))));
  for (const y of [0, 1, -300_000, 2 ** 31 - 1]) {
    for (const x of [0, -1, 400_000, -(2 ** 31)]) {
      add("angle.atan2", [y, x], Math.round((Math.atan2(y, x) * 32_768) / Math.PI) & 65_535);
    }
  }
  for (const bits of [179, 180, -181, 90 * 65_536, 360 * 65_536, -45 * 65_536, 2 ** 31 - 1, -(2 ** 31)]) {
    add("angle.degrees", [bits], Math.round(bits / 360) & 65_535);
  }
}
