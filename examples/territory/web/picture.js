// The map as a picture with one pixel for each tile. Only tiles that change hands, and those beside them, are repainted.

/** @import { Game } from '../dist/types/game.js' */
/** @import { World } from '../dist/types/world.js' */

import { WILD } from './constants.js';

/** The colours of `Ground`, in its order. */
const GROUND = [[22, 48, 74], [126, 142, 104], [108, 114, 84], [200, 200, 196]];
/** The side of the squares in which pixels go to the canvas. */
const BLOCK = 64;

/** Each tile's `Ground`, from the runs that `src/map.rs` describes. @param {Uint8Array} file @param {number} tiles */
function unpack(file, tiles) {
  const ground = new Uint8Array(tiles);
  for (let at = 8, tile = 0; at < file.length; at += 2) {
    ground.fill(file[at + 1] >> 6, tile, (tile += 1 + file[at] + 256 * (file[at + 1] & 63)));
  }
  return ground;
}

/**
 * @param {World<Game>} first
 * @param {Uint8Array} file The map's.
 * @param {string[]} colours Each seat's, as `#rrggbb`.
 * @returns {{ canvas: OffscreenCanvas, update: (world: World<Game>) => void }}
 */
export function picture(first, file, colours) {
  const { width, height } = first.grids.owners;
  const ground = unpack(file, width * height);
  const canvas = new OffscreenCanvas(width, height);
  const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (canvas.getContext('2d'));
  const image = pen.createImageData(width, height);
  const pixels = image.data.fill(255);
  const inks = colours.map((colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16)));
  const sides = [-1, 1, -width, width];
  const across = Math.ceil(width / BLOCK);
  let shown = first.grids.owners.cells;
  const owners = Uint8Array.from(shown.array);

  const paint = (/** @type {number} */ tile) => {
    const [owner, soil] = [owners[tile], GROUND[ground[tile]]];
    const ink = owner === WILD ? soil : inks[owner];
    const border = owner !== WILD && sides.some((side) => owners[tile + side] !== owner);
    for (let i = 0; i < 3; i++) pixels[4 * tile + i] = border ? 0.5 * ink[i] : 0.65 * ink[i] + 0.35 * soil[i];
  };
  for (let tile = 0; tile < width * height; tile++) paint(tile);
  pen.putImageData(image, 0, 0);

  const update = (/** @type {World<Game>} */ world) => {
    const { cells } = world.grids.owners;
    const changed = cells.changedRows(shown);
    /** @type {Set<number>} */
    const blocks = new Set();
    for (const tile of changed) owners[tile] = cells.get(tile);
    for (const tile of changed.flatMap((tile) => [tile, ...sides.map((side) => tile + side)])) {
      if (tile < 0 || tile >= owners.length) continue;
      paint(tile);
      blocks.add(Math.floor(tile / width / BLOCK) * across + Math.floor((tile % width) / BLOCK));
    }
    shown = cells;
    for (const block of blocks) {
      pen.putImageData(image, 0, 0, (block % across) * BLOCK, Math.floor(block / across) * BLOCK, BLOCK, BLOCK);
    }
  };
  return { canvas, update };
}
