// Paints the island. Tiles never change, so this happens once for each size of the stage.

import { make } from '../../dom.js';
import { circle } from '../../stage.js';

/** @import { Grid } from '../../phalanx/world.js' */
/** @import { Stage } from '../../stage.js' */

/** A number from 0 to below 1 that is always the same for a tile and a purpose. @param {number} index @param {number} salt */
function noise(index, salt) {
  const mixed = Math.imul(index * 64 + salt + 1, 0x9e3779b1);
  return (Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b) >>> 0) / 2 ** 32;
}

/** @param {Stage} stage @param {Grid} grid @param {number} tileSide */
export function paintIsland(stage, grid, tileSide) {
  const canvas = make('canvas', { width: stage.canvas.width, height: stage.canvas.height });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  stage.place(0, 0, 0, context);
  context.scale(tileSide, tileSide);

  const tiles = Array.from({ length: grid.cells.length }, (_, index) => ({
    kind: grid.cells.get(index),
    x: (index % grid.width) + 0.5,
    y: Math.floor(index / grid.width) + 0.5,
    roll: (/** @type {number} */ salt) => noise(index, salt),
  }));
  const ofKind = (/** @type {string} */ kind) => tiles.filter((tile) => tile.kind === kind);
  const land = tiles.filter((tile) => tile.kind !== 'Water');

  /** Fills a disc on each tile, which together have a soft outline. @param {typeof tiles} some @param {string} colour */
  const blot = (some, colour, radius = 1, scatter = 0, salt = 0) => {
    context.beginPath();
    for (const { x, y, roll } of some) {
      circle(context, x + (roll(salt) - 0.5) * scatter, y + (roll(salt + 1) - 0.5) * scatter, radius * (0.9 + roll(salt + 2) / 5));
    }
    context.fillStyle = colour;
    context.fill();
  };
  const middle = grid.width / 2;
  const shallows = context.createRadialGradient(middle, middle, middle - 2, middle, middle, middle + 7);
  shallows.addColorStop(0, '#24688a');
  shallows.addColorStop(0.3, '#194a68');
  shallows.addColorStop(1, '#10293b00');
  context.fillStyle = shallows;
  context.fillRect(-8, -8, grid.width + 16, grid.height + 16);
  blot(land, '#3b89a3', 1.45);
  blot(land, '#c8b888', 1.1);
  blot(land, '#46683d', 0.8);

  const inland = land.filter(({ x, y }) => Math.hypot(x - middle, y - middle) < middle - 3.5);
  for (const [layer, colour] of ['#5c7f4430', '#35583838', '#67874526', '#2f50352a'].entries()) {
    blot(inland.filter(({ roll }) => roll(4 + layer) < 0.07), colour, 2.1 - layer / 4, 1, 10 + 3 * layer);
  }
  blot(ofKind('Grass').filter(({ roll }) => roll(24) < 0.4), '#7c9c5670', 0.06, 0.9, 25);
  blot(ofKind('Road'), '#5c6a42', 0.92);
  blot(ofKind('Road'), '#77704f', 0.74);
  blot(ofKind('Road'), '#8d8460', 0.06, 0.9, 28);

  const rocks = ofKind('Rock');
  blot(rocks.map((rock) => ({ ...rock, x: rock.x + 0.14, y: rock.y + 0.2 })), '#1a2a1c70', 0.72);
  blot(rocks, '#4a5155', 0.66);
  for (const { x, y, roll } of rocks) {
    // A peak with six faces, lit from the top left.
    const corner = (/** @type {number} */ n) => {
      const [angle, radius] = [((n % 6) + roll(31)) * (Math.PI / 3), 0.5 + roll(32 + (n % 6)) * 0.24];
      return { x: x + Math.cos(angle) * radius, y: y + Math.sin(angle) * radius, angle };
    };
    for (let face = 0; face < 6; face++) {
      const [a, b] = [corner(face), corner(face + 1)];
      context.beginPath();
      context.moveTo(x + (roll(40) - 0.6) * 0.4, y + (roll(41) - 0.7) * 0.4);
      context.lineTo(a.x, a.y);
      context.lineTo(b.x, b.y);
      context.fillStyle = `hsl(205 7% ${40 + roll(42) * 7 - Math.cos(a.angle - 0.3) * 12}%)`;
      context.fill();
    }
  }
  return canvas;
}
