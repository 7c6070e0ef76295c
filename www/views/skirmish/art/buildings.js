// The buildings. Each fills the square from -40 to 40, and rises above it.

import { BARK, GOLD, INK, SHADE, SHADOW, SHINE, STEEL, WOOD, from, line, oval, rect, rod, solid, wash, within } from './brush.js';

/** @import { Box, Pen } from '../gfx/atlas.js' */

const [STONE, PLASTER, DARK] = ['#c3c1b8', '#f0e2c0', '#33262a'];

/** A shape with courses of stones or tiles. @param {Pen} pen @param {string} path @param {string} colour */
function laid(pen, path, colour, size = 6) {
  solid(pen, path, colour);
  let joints = '';
  for (let y = -90, row = 0; y < 40; y += size, row++) {
    joints += `M-44 ${y}h88`;
    for (let x = -44 + (row % 2) * size; x < 44; x += 2 * size) joints += `M${x} ${y}v${size}`;
  }
  within(pen, path, () => line(pen, joints, '#1a123026', 0.7));
}

/** A stone block with battlements, whose foot is at `y`. @param {Pen} pen @param {number} x Its middle. @param {number} y @param {number} half Its width's. @param {number} height @param {number} depth */
function keep(pen, x, y, half, height, depth) {
  const [left, top, teeth] = [x - half, y - height, Math.round(half / 5)];
  const tooth = (2 * half) / (2 * teeth + 1);
  const battlements = (/** @type {number} */ at, /** @type {number} */ drop) => `M${left} ${at + drop}v${-drop - 4}${`h${tooth}v4h${tooth}v-4`.repeat(teeth)}h${tooth}v${drop + 4}z`;
  solid(pen, battlements(top - depth, depth), '#a3a29d');
  wash(pen, rect(left + 2, top - depth + 3, 2 * half - 4, depth), '#6f6e70');
  laid(pen, battlements(top, height), STONE);
  wash(pen, rect(x + half * 0.6, top, half * 0.4, height) + rect(left, y - 3, half * 1.6, 3), SHADE);
}

/** A timbered house under a hipped roof. @param {Pen} pen @param {string} colour @param {number} x @param {number} y @param {number} half @param {number} wall @param {number} roof */
function lodge(pen, colour, x, y, half, wall, roof, face = PLASTER) {
  const [left, top, hip] = [x - half, y - wall, half * 0.35];
  solid(pen, rect(left, top, 2 * half, wall), face);
  for (let post = 0; post <= 4; post++) line(pen, `M${left + 1 + (post * (half - 1)) / 2} ${top}v${wall - 1}`, BARK, 2);
  wash(pen, rect(left, y - 4, 2 * half, 4), '#8f8d88');
  wash(pen, rect(left, top, 2 * half, 6), SHADE);
  laid(pen, `M${left - 4} ${top + 2}l${hip} ${-roof}H${x + half + 4 - hip}l${hip} ${roof}z`, colour, 5);
  wash(pen, `M${x + half + 4} ${top + 2}l${-hip} ${-roof}l${-hip / 3} ${roof}z`, SHADE);
  wash(pen, `M${left - 4} ${top + 2}l${hip} ${-roof}l${hip / 3} ${roof}z`, SHINE);
  rod(pen, `M${left - 4 + hip} ${top + 2 - roof}H${x + half + 4 - hip}`, BARK, 2);
}

/** A door or a window. @param {Pen} pen @param {number} x @param {number} y @param {number} half @param {number} height */
const arch = (pen, x, y, half, height, colour = DARK) => solid(pen, `M${x - half} ${y}v${half - height}a${half} ${half} 0 0 1 ${2 * half} 0V${y}z`, colour);

/** @param {Pen} pen @param {string} colour @param {number} x @param {number} y */
export function flag(pen, colour, x, y) {
  solid(pen, `M${x} ${y - 19}q4-2 7 0t8 0l-3 4 3 4q-4 2-8 0t-7 0z`, colour);
  rod(pen, `M${x} ${y}v-20`, '#ecd9b0', 1.1);
}

/** @param {Pen} pen @param {string} colour @param {number} x @param {number} y */
const banner = (pen, colour, x, y) => (solid(pen, `M${x - 4} ${y}h8v16l-4-3-4 3z`, colour), wash(pen, oval(x, y + 6, 1.7), GOLD));

/** Trodden earth. @param {Pen} pen */
function yard(pen) {
  wash(pen, 'M-34-36h68q7 0 7 7v62q0 8-7 8h-68q-7 0-7-8v-62q0-7 7-7', '#a08a5c99');
}

/** @type {Box} */
export const BUILDING_BOX = [-45, -68, 92, 111];

/** @type {Record<string, (pen: Pen, colour: string) => void>} */
export const BUILDINGS = {
  Hall(pen, colour) {
    yard(pen);
    wash(pen, 'M-36 36l6 5h76V-14l-8-8z', SHADOW);
    for (const x of [-29, 29]) keep(pen, x, -8, 9, 24, 9);
    keep(pen, 0, 32, 32, 22, 36);
    lodge(pen, colour, 0, 4, 18, 28, 22, STONE);
    for (const x of [-9, 0, 9]) arch(pen, x, -6, 2, 8, '#ffd98a');
    flag(pen, colour, 0, -45);
    for (const x of [-29, 29]) (keep(pen, x, 37, 10, 33, 10), banner(pen, colour, x - 1, 10));
    arch(pen, 0, 32, 10, 19, '#8f8d88');
    arch(pen, 0, 32, 7, 16, BARK);
    line(pen, 'M0 16v16', INK, 0.8);
  },
  House(pen, colour) {
    yard(pen);
    wash(pen, 'M-30 33l7 7h68V-6l-12-14z', SHADOW);
    lodge(pen, colour, 0, 33, 30, 32, 40);
    laid(pen, rect(10, -48, 10, 22), STONE);
    arch(pen, -7, 33, 7, 22, BARK);
    arch(pen, 15, 22, 5, 12, '#ffd98a');
  },
  Barracks(pen, colour) {
    yard(pen);
    wash(pen, 'M-35 28l6 6h74V-14l-10-14z', SHADOW);
    lodge(pen, colour, 0, 26, 35, 26, 36, STONE);
    keep(pen, 0, 34, 15, 38, 13);
    arch(pen, 0, 34, 8, 18);
    rod(pen, 'M-8-1l16 14M8-1l-16 14', '#fff', 1.5);
    solid(pen, 'M-5 1h10v6q0 4-5 6-5-2-5-6z', colour);
    for (const x of [-26, 26]) arch(pen, x, 17, 2.5, 9);
    flag(pen, colour, -24, -34);
  },
  Workshop(pen, colour) {
    yard(pen);
    wash(pen, 'M-35 30l6 6h52l22-20v-36l-10-14z', SHADOW);
    laid(pen, rect(20, -46, 13, 62), '#9d7f6c');
    arch(pen, 27, 16, 4, 10, '#ff9a3d');
    lodge(pen, colour, -9, 28, 27, 30, 36, '#9d7f6c');
    arch(pen, -9, 28, 14, 23);
    from(pen, 26, 27, 0.3, () => rod(pen, oval(0, 0, 9) + 'M-12 0h24M0-12v24M-8-8l16 16M8-8l-16 16', WOOD, 2.2));
  },
  Stable(pen, colour) {
    yard(pen);
    wash(pen, 'M-35 14l6 6h74v-40l-10-14z', SHADOW);
    lodge(pen, colour, 0, 14, 34, 26, 30, WOOD);
    for (const x of [-17, 17]) arch(pen, x, 14, 8, 19);
    rod(pen, 'M-5-31c-6 17 16 17 10 0', STEEL, 2.6);
    solid(pen, 'M14 33q1-14 10-14t11 14z', '#ecc95f');
    rod(pen, 'M-37 29h40M-37 34h40M-36 38v-13M-23 38v-13M-10 38v-13M2 38v-13', WOOD, 1.6);
  },
  Tower(pen, colour) {
    yard(pen);
    wash(pen, 'M-22 33l8 8h58V4l-22-24z', SHADOW);
    laid(pen, 'M-25 34l5-66h40l5 66z', STONE, 8);
    wash(pen, 'M13 34l-3-66h10l5 66zM-21-24h31v7h-31z', SHADE);
    keep(pen, 0, -24, 26, 14, 22);
    solid(pen, 'M-17-45l17-21 17 21q-17 5-34 0z', colour);
    arch(pen, 0, 34, 8, 20, BARK);
    from(pen, 0, -16, 0, () => (pen.scale(1.7, 1.5), banner(pen, colour, 0, 0)));
  },
};

/** The scaffold that stands in front of a building while it rises. @param {Pen} pen */
export function scaffold(pen) {
  rod(pen, 'M-39 38v-56M-13 38v-50M13 38v-50M39 38v-56M-42 16h84M-42-8h84M-39 16l26-24M39 16l-26-24', WOOD, 1.5);
}

/** The ground of a building that is still to rise. @param {Pen} pen */
export function site(pen) {
  yard(pen);
  line(pen, rect(-35, -30, 70, 64), '#8f8d88', 4);
  rod(pen, 'M-39-30v-22M39-30v-22M-42-44h84', WOOD, 1.5);
}
