// The units, seen from the side and facing right. Each stands on the origin.

import { BARK, GOLD, INK, SHADE, SHADOW, SKIN, STEEL, WOOD, from, line, oval, rect, rod, solid, wash } from './brush.js';

/** @import { Box, Pen } from '../gfx/atlas.js' */
/** @typedef {(pen: Pen, colour: string, step: number, swing: number) => void} Figure `step` and `swing` run from -1 to 1. */

/** The step and swing of each frame: standing, four of walking, winding up and striking. */
export const POSES = [[0, 0], [1, 0.1], [0.15, 0], [-1, -0.1], [-0.15, 0], [0.3, -1], [0.8, 1]];
export const [WALK, WIND_UP, STRIKE] = [1, 5, 6];

/** Legs, then whatever `dress` adds to a tunic and a head. @param {Pen} pen @param {string} colour @param {number} step @param {number} swing @param {() => void} dress */
function person(pen, colour, step, swing, dress) {
  wash(pen, oval(1, 0, 8, 3), SHADOW);
  rod(pen, `M-2-8L${-2 - 3 * step}-1h1.5M2-8L${2 + 3 * step}-1h1.5`, '#54402f', 2.4);
  from(pen, 0, Math.abs(step) * 0.9 - 0.6, swing * 0.1, () => (trunk(pen, colour), dress()));
}

/** @param {Pen} pen @param {string} colour */
function trunk(pen, colour) {
  solid(pen, 'M-6-6l1-10q5-4 10 0l1 10q-6 2-12 0z', colour);
  wash(pen, 'M2-5l1-12 2 1 1 10zM-5.7-10h11.4v1.5h-11.4z', SHADE);
  solid(pen, oval(0.5, -21, 4.2), SKIN);
  wash(pen, oval(2.8, -20.5, 0.7, 0.9), INK);
}

/** @param {Pen} pen @param {string} colour */
function helmet(pen, colour) {
  solid(pen, 'M-6-23q-1-8 8-7l-1 4z', colour);
  solid(pen, 'M-4-18v-4a4.6 4.6 0 0 1 9.2 0h-5v4z', STEEL);
}

/** @type {Record<string, { box: Box, draw: Figure }>} */
export const FIGURES = {
  Worker: {
    box: [-13, -32, 34, 36],
    draw: (pen, colour, step, swing) =>
      person(pen, colour, step, swing, () => {
        solid(pen, 'M-7-22l4-2q3-6 7 0l4 2q-7 2-15 0z', '#ecd28a');
        from(pen, 4, -11, 0.45 + swing * 0.95, () => {
          rod(pen, 'M0 3v-15', WOOD, 1.2);
          solid(pen, 'M-1-11.5l6-1.5v6l-6-2z', STEEL);
          solid(pen, oval(0, 0, 1.5), SKIN);
        });
      }),
  },
  Soldier: {
    box: [-13, -37, 48, 41],
    draw: (pen, colour, step, swing) =>
      person(pen, colour, step, swing, () => {
        helmet(pen, colour);
        from(pen, 7 + swing * 3, -12, Math.abs(swing) > 0.5 ? 1.4 : 0.12, () => {
          rod(pen, 'M0 11v-27', '#ecd9b0', 1.1);
          solid(pen, 'M-1.6-15l1.6-7 1.6 7z', '#fff');
          solid(pen, oval(0, 0, 1.5), SKIN);
        });
        solid(pen, oval(-2, -11, 5.6, 6.2), STEEL);
        wash(pen, oval(-2, -11, 4.6, 5.2), colour);
        solid(pen, oval(-2, -11, 1), GOLD);
      }),
  },
  Archer: {
    box: [-13, -32, 32, 36],
    draw: (pen, colour, step, swing) =>
      person(pen, colour, step, swing / 3, () => {
        rod(pen, 'M-7-19l-2-4', '#fff', 2);
        rod(pen, 'M-5-11l-2-8', BARK, 2.6);
        solid(pen, 'M-4-17q-2-5-3-11 11-1 12 5-6-1-5 6z', colour);
        wash(pen, 'M-4-17q-2-5-3-11l6 5 1 6z', SHADE);
        from(pen, 7, -14, Math.abs(swing) > 0.5 ? -0.2 : 0.25, () => {
          line(pen, `M0-11L${swing < -0.5 ? -7 : 0} 0 0 11`, '#fff', 0.6);
          rod(pen, 'M0-11q9 11 0 22', '#e0a85e', 1.4);
          if (swing < -0.5) rod(pen, 'M-7 0h16', '#fff', 0.6);
          solid(pen, oval(4, 0.5, 1.4), SKIN);
        });
      }),
  },
  Rider: {
    box: [-20, -44, 45, 48],
    draw(pen, colour, step, swing) {
      const hide = '#8a5a36';
      wash(pen, oval(1, 0, 14, 3.5), SHADOW);
      rod(pen, `M-6-10L${-6 + 3 * step}-1M6-10L${6 - 3 * step}-1`, BARK, 2);
      rod(pen, `M-9-10L${-9 - 4 * step}-1M8-10L${9 + 4 * step}-1`, hide, 2.2);
      from(pen, 0, 0, step * -0.05, () => {
        rod(pen, 'M-11-16q-5 0-5 7', '#33251c', 2);
        solid(pen, 'M-12-13q0-6 7-5h9l5-8 1-3 2 3 6 6q0 3-3 2l-3-1-1 7q-1 5-7 4h-10q-6 1-6-5z', hide);
        line(pen, 'M4-19l5-7', '#33251c', 2.2);
        wash(pen, oval(13, -23, 0.7), INK);
        solid(pen, 'M-10-18h15l1 11-4-1-4 1-4-1-4 1z', colour);
        from(pen, -2, -11, 0, () => (trunk(pen, colour), helmet(pen, colour)));
        rod(pen, 'M-1-17l2 4-1 4', '#54402f', 2);
        from(pen, 5, -24, 0.3 + swing * 1.2, () => {
          solid(pen, 'M-1-2v-13l1-2.5 1 2.5v13z', '#fff');
          rod(pen, 'M-2.5-2h5M0-2v4', GOLD, 1);
        });
      });
    },
  },
  Catapult: {
    box: [-25, -38, 46, 43],
    draw(pen, colour, step, swing) {
      wash(pen, oval(1, 0, 17, 4), SHADOW);
      from(pen, 2, -9, swing > 0.5 ? 0 : swing < -0.5 ? -1.3 : -1.05, () => {
        rod(pen, 'M0 0v-21', WOOD, 2.2);
        if (swing < 0.5) solid(pen, oval(2, -23, 3), '#9aa0a6');
        solid(pen, 'M1-27a4 4 0 0 0 0 8z', BARK);
      });
      rod(pen, 'M5-8v-13l9 13', WOOD, 2.4);
      solid(pen, 'M2-23h7v10l-3.5-2-3.5 2z', colour);
      solid(pen, rect(-15, -11, 31, 6), colour);
      for (const x of [-9, 10]) {
        solid(pen, oval(x, -4, 4.6), BARK);
        from(pen, x, -4, step * 0.5, () => line(pen, oval(0, 0, 3.6) + 'M-3 0h6M0-3v6', WOOD, 1.1));
      }
    },
  },
};

/** What a worker carries, which also stands for each resource in the panels. @type {Record<string, (pen: Pen) => void>} */
export const LOADS = {
  Wood(pen) {
    for (const [x, y] of [[-1, 3], [4, 3], [1.5, -1]]) {
      solid(pen, `M${x} ${y + 2.5}l-5-3q-1-5 3-5l4 3z`, BARK);
      solid(pen, oval(x, y, 2.3), '#ecc68a');
    }
  },
  Gold(pen) {
    for (const [x, y] of [[-6.5, 1], [0.5, 1], [-3, -4]]) {
      solid(pen, `M${x} ${y + 4}l1-4h4l1 4z`, GOLD);
      wash(pen, rect(x + 1, y, 4, 1.3), '#fff6c2');
    }
  },
};
