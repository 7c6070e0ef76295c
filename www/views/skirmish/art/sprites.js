// Every sprite of a match, by name. Those in a seat's colour are drawn once for each seat, so no painter has to tint.

import { colourOf } from '../../../seats.js';
import { KINDS, STRUCTURES } from '../field.js';
import { Atlas } from '../gfx/atlas.js';
import { BARK, INK, from, line, oval, rect, rod, solid, wash } from './brush.js';
import { BUILDINGS, BUILDING_BOX, flag, scaffold, site } from './buildings.js';
import { FIGURES, LOADS, POSES } from './figures.js';
import { ore, rock, rubble, stump, tree, tuft } from './nature.js';

/** @import { Box, Pen } from '../gfx/atlas.js' */
/** @typedef {ReturnType<typeof makeSprites>} Sprites */

/** Steps in a unit's health bar. */
export const BAR_STEPS = 10;
const PAINTS = { white: '#fff', ink: INK, good: '#6fe07c', warn: '#ffd04d', bad: '#ff5a4d', dust: '#d9c9a3', smoke: '#37343a', fire: '#ff9d2e', leaf: '#6fae4a' };
/** @typedef {keyof typeof PAINTS} Paint */

/** @param {number} share @returns {Paint} */
export const healthPaint = (share) => (share > 0.55 ? 'good' : share > 0.28 ? 'warn' : 'bad');

/** @template T @param {number} length @param {(n: number) => T} make */
const times = (length, make) => Array.from({ length }, (_, n) => make(n));

/** @param {number} seats */
export function makeSprites(seats) {
  const atlas = new Atlas();
  // Many seats get less detail, so that the atlas stays within 4,096 pixels.
  const detail = seats > 4 ? 0.72 : 1;
  const add = (/** @type {Box} */ box, /** @type {(pen: Pen) => void} */ draw, density = 3) => atlas.add(box, density * detail, draw);
  const variants = (/** @type {number} */ count, /** @type {Box} */ box, /** @type {(pen: Pen, n: number) => void} */ draw) => times(count, (n) => add(box, (pen) => draw(pen, n)));
  const painted = (/** @type {Box} */ box, /** @type {(pen: Pen, colour: string) => void} */ draw, density = 3) =>
    /** @type {Record<Paint, number>} */ (Object.fromEntries(Object.entries(PAINTS).map(([name, colour]) => [name, add(box, (pen) => draw(pen, colour), density)])));
  const colours = times(seats, colourOf);
  const [tile, unit] = /** @type {Box[]} */ ([[-26, -30, 54, 54], [-11, -11, 22, 22]]);

  const sprites = {
    atlas,
    /** Each pose of each kind of each seat. */
    figures: colours.flatMap((colour) => KINDS.flatMap((kind) => POSES.map(([step, swing]) => add(FIGURES[kind].box, (pen) => FIGURES[kind].draw(pen, colour, step, swing))))),
    /** What stands for a unit from afar: one for each seat, and a white one. */
    pawns: [...colours, '#fff'].map((colour) => add([-10, -22, 20, 24], (pen) => (wash(pen, oval(0, -9, 10, 11), `${INK}aa`), wash(pen, oval(0, -12, 9, 10), colour)), 1)),
    buildings: colours.map((colour) => STRUCTURES.map((kind) => add(BUILDING_BOX, (pen) => BUILDINGS[kind](pen, colour), kind === 'Hall' ? 5 : 3.5))),
    flags: colours.map((colour) => add([-3, -24, 21, 26], (pen) => flag(pen, colour, 0, 0))),
    site: add(BUILDING_BOX, site),
    scaffold: add(BUILDING_BOX, scaffold),
    loads: [LOADS.Gold, LOADS.Wood].map((draw) => add([-17, -23, 18, 18], (pen) => from(pen, -8, -15, 0, () => draw(pen)))),
    trees: variants(6, [-27, -52, 55, 73], tree),
    rocks: variants(4, tile, rock),
    ores: variants(2, tile, ore),
    tufts: variants(6, [-16, -14, 32, 28], tuft),
    rubble: add(tile, rubble),
    stump: add([-8, 0, 16, 16], stump),
    arrow: add([-11, -3, 22, 6], (pen) => (line(pen, 'M-9 0h18', BARK, 1.3), line(pen, 'M-9 0h3M7 0h2', '#fff', 2))),
    stone: add([-6, -6, 12, 12], (pen) => solid(pen, oval(0, 0, 4.5), '#9aa0a6')),
    bars: variants(BAR_STEPS, [-11, -39, 22, 5], (pen, n) => {
      wash(pen, rect(-10.5, -38.5, 21, 4), INK);
      wash(pen, rect(-9.7, -37.7, (19.4 * (n + 1)) / BAR_STEPS, 2.4), PAINTS[healthPaint((n + 1) / BAR_STEPS)]);
    }),
    /** These are one unit of scale across. */
    blocks: painted([0, 0, 20, 20], (pen, colour) => wash(pen, rect(0, 0, 20, 20), colour)),
    rings: painted(unit, (pen, colour) => (wash(pen, oval(0, 0, 10, 6), '#ffffff22'), line(pen, oval(0, 0, 10, 6), colour, 1.3))),
    puffs: painted(unit, (pen, colour) => wash(pen, oval(-3, 2, 7) + oval(4, 2, 6) + oval(0, -3, 7), colour)),
    /** Corners round a building. */
    frame: add([-44, -44, 88, 88], (pen) => [0, 1, 2, 3].forEach((n) => from(pen, 0, 0, (n * Math.PI) / 2, () => rod(pen, 'M-42-28v-14h14', '#fff', 1.6)))),
  };
  atlas.bake();
  return sprites;
}

/** @param {Sprites} sprites @param {number} seat @param {number} kind */
export const figureOf = (sprites, seat, kind, pose = 0) => sprites.figures[(seat * KINDS.length + kind) * POSES.length + pose];
