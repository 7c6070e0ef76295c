// Trees, rocks, gold and what else lies on the ground. A tile is 40 across, and its middle is the origin.

import { BARK, GOLD, SHADOW, line, oval, roll, solid, wash, within } from './brush.js';

/** @import { Pen } from '../gfx/atlas.js' */

const [MOSS, SLATE] = ['#173420', '#34363f'];

/** Even variants are firs, and odd ones have leaves. @param {Pen} pen @param {number} variant */
export function tree(pen, variant) {
  const green = (/** @type {number} */ light) => `hsl(${variant % 2 ? 112 - variant * 9 : 152 - variant * 6} 44% ${light + (variant % 2) * 5}%)`;
  wash(pen, oval(5, 10, 21, 9), SHADOW);
  solid(pen, 'M-5 12l2-16h6l2 16q-5 2-10 0', BARK, MOSS);
  if (variant % 2) {
    const clumps = [[0, -30, 13], [-11, -19, 12], [11, -19, 12], [-8, -8, 11], [8, -8, 11]].map(([x, y, size], n) => [x + roll(variant, n) * 4 - 2, y + roll(n, variant) * 4 - 2, size]);
    solid(pen, clumps.map(([x, y, size]) => oval(x, y, size)).join(''), green(22), MOSS);
    for (const [x, y, size] of clumps.reverse()) {
      wash(pen, oval(x - 1.5, y - 2, size - 2.5), green(29 - y / 6));
      wash(pen, oval(x - 4, y - 5, size / 2.5, size / 3.2), green(36 - y / 5));
    }
    return;
  }
  for (const [y, half] of [[4, 20], [-10, 16], [-24, 11]]) {
    const tier = `M0 ${y - 24}L${half} ${y - 2}l${-half / 3} 0 ${-half / 4} 4L0 ${y}l${-half * 0.42} 2 ${-half / 4}-4H${-half}z`;
    solid(pen, tier, green(24 - y / 5), MOSS);
    within(pen, tier, () => wash(pen, `M1 ${y - 26}l-5 30h-30z`, green(32 - y / 4)));
  }
}

/** @param {Pen} pen @param {number} x @param {number} y @param {number} size @param {string[]} shades Dark, middle and light. */
function boulder(pen, x, y, size, shades, salt = 0) {
  const corners = [[-1, 0.35], [-0.85, -0.5], [-0.25, -1.15], [0.55, -0.9], [1, 0.2], [0.3, 0.6], [-0.5, 0.6], [0.15, -0.3], [-0.45, -0.3]];
  const points = corners.map(([across, down], n) => `${x + (across + roll(n, salt) * 0.3 - 0.15) * size} ${y + (down + roll(salt, n, 1) * 0.3 - 0.15) * size}`);
  const face = (/** @type {string} */ order) => `M${[...order].map((n) => points[+n]).join(' ')}z`;
  solid(pen, face('0123456'), shades[1], SLATE);
  wash(pen, face('3457'), shades[0]);
  wash(pen, face('12378'), shades[2]);
}

const GREYS = ['#646872', '#878c93', '#b0b4b5'];

/** @param {Pen} pen @param {number} variant */
export function rock(pen, variant) {
  wash(pen, oval(3, 10, 23, 10), SHADOW);
  boulder(pen, 0, 0, 21, GREYS, variant);
  boulder(pen, variant % 2 ? -13 : 13, 12, 7, GREYS, variant + 9);
}

/** @param {Pen} pen @param {number} variant */
export function ore(pen, variant) {
  wash(pen, oval(3, 10, 23, 10), SHADOW);
  boulder(pen, 0, 2, 19, ['#5e5249', '#82725f', '#a8977c'], variant);
  [[-3, -10, 8], [10, 3, 7], [-11, 6, 6], [1, 13, 5]].forEach(([x, y, size], n) => boulder(pen, variant % 2 ? -x : x, y, size, ['#d18f1b', GOLD, '#fff3ad'], variant + n));
}

/** @param {Pen} pen */
export function rubble(pen) {
  for (const size of [26, 21, 15]) wash(pen, oval(0, -2, size), '#3a2c2020');
  line(pen, 'M-14-6l15 7M4 12l12-9', '#2c211b', 2.5);
  for (let n = 0; n < 8; n++) boulder(pen, roll(n, 1) * 38 - 19, n * 4.6 - 17, 2 + roll(n, 2) * 3, GREYS, n);
}

/** @param {Pen} pen */
export function stump(pen) {
  solid(pen, 'M-6 12l1-7h10l1 7q-6 3-12 0', BARK, MOSS);
  solid(pen, oval(0, 5, 5, 2.5), '#e3bd82', BARK);
}

/** Grass, flowers or pebbles. @param {Pen} pen @param {number} variant */
export function tuft(pen, variant) {
  for (let n = 0; n < 3; n++) {
    const [x, y] = [roll(variant, n) * 22 - 11, roll(variant, n, 1) * 18 - 6];
    if (variant === 5) wash(pen, oval(x, y, 1.2 + n / 2, 1 + n / 4), '#7d745f');
    else line(pen, `M${x - 1.5} ${y}l-1.5-3M${x} ${y}v-4.5M${x + 1.5} ${y}l1.5-3`, n % 2 ? '#a9cc6a99' : '#35632f88', 0.9);
    if (variant === 3 || variant === 4) wash(pen, oval(x, y - 5, 1.3), variant === 3 ? '#fff8e6' : '#ffd95e');
  }
}
