// The ground as one soft picture: sea, beach, grass and roads. All that has sharp edges is a sprite.

import { TILE } from '../field.js';
import { newPen } from '../gfx/atlas.js';
import { roll } from './brush.js';

/** @import { Field } from '../field.js' */

export const SEA = [22, 66, 99];
const [SHALLOWS, FOAM, SAND, MEADOW, GRASS, FOREST, ROAD] = [[64, 160, 176], [224, 244, 240], [219, 199, 144], [135, 168, 76], [88, 138, 66], [48, 88, 52], [176, 150, 102]];
/** The picture's side, at most. Painting it delays the first frame by a tenth of a second. */
const PIXELS = 1280;

/** A smooth function through values at the middles of a square's cells. @param {Float32Array} values @param {number} side */
const smooth = (values, side) => (/** @type {number} */ x, /** @type {number} */ y) => {
  const [across, down] = [Math.max(0, Math.min(side - 1.001, x - 0.5)), Math.max(0, Math.min(side - 1.001, y - 0.5))];
  const [at, right, low] = [(down | 0) * side + (across | 0), across - (across | 0), down - (down | 0)];
  return (values[at] * (1 - right) + values[at + 1] * right) * (1 - low) + (values[at + side] * (1 - right) + values[at + side + 1] * right) * low;
};

/** @param {Field} field */
export function paintGround({ tiles, side }) {
  /** The share of such tiles round each point. @param {(tile: number) => boolean} such @param {number} blurs */
  function share(such, blurs) {
    let values = Float32Array.from(tiles, (tile) => +such(tile));
    for (let n = 0; n < blurs; n++) {
      const at = smooth(values, side);
      values = values.map((_, cell) => [0, 1, 2, 3].reduce((sum, corner) => sum + at((cell % side) + (corner & 1), Math.floor(cell / side) + (corner >> 1)) / 4, 0));
    }
    return smooth(values, side);
  }
  const [land, shelf] = [1, 5].map((blurs) => share((tile) => tile !== TILE.Water, blurs));
  const [roads, woods] = [share((tile) => tile === TILE.Road, 1), share((tile) => tile === TILE.Tree || tile === TILE.Stump || tile === TILE.Rock, 1)];
  const noise = smooth(new Float32Array(256 * 256).map((_, n) => roll(n, 7)), 256);

  const pixels = Math.min(PIXELS, 32 * side);
  const [pen, image] = [newPen(pixels, pixels), new ImageData(pixels, pixels)];
  let [red, green, blue] = SEA;
  /** Mixes a colour in, not at all at `from` and by `most` at `to`. @param {number[]} colour @param {number} value @param {number} from @param {number} to */
  function mix(colour, value, from, to, most = 1) {
    const part = Math.max(0, Math.min(1, (value - from) / (to - from))) * most;
    red += (colour[0] - red) * part;
    green += (colour[1] - green) * part;
    blue += (colour[2] - blue) * part;
  }
  for (let at = 0, row = 0, { data } = image; row < pixels; row++) {
    for (let column = 0; column < pixels; column++, at += 4) {
      const [x, y] = [(column * side) / pixels, (row * side) / pixels];
      const fine = noise(x * 4, y * 4) - 0.5;
      const rough = noise(y * 1.3, x * 1.3) - 0.5 + fine / 2;
      // The picture's edge must be open sea, whatever lies next to it.
      const inside = Math.min(x, y, side - x, side - y);
      const height = (land(x, y) + rough * 0.1) * Math.min(1, inside);
      red = SEA[0], green = SEA[1], blue = SEA[2];
      mix(SHALLOWS, shelf(x, y) * Math.min(1, inside / 2), 0.01, 0.5);
      mix(FOAM, height, 0.2, 0.33, 0.7);
      mix(SAND, height, 0.33, 0.36);
      mix(GRASS, height + fine * 0.1, 0.72, 0.78);
      if (height > 0.7) {
        mix(MEADOW, noise(x * 0.22 + 9, y * 0.22) + rough * 0.3, 0.2, 0.9, Math.min(0.8, (height - 0.7) * 4));
        mix(FOREST, woods(x, y), 0.05, 0.8, 0.7);
        mix(ROAD, roads(x, y) + rough * 0.2, 0.3, 0.42, 0.85);
      }
      const grain = height > 0.34 ? 1 + fine * 0.05 + (roll(column, row) - 0.5) * 0.04 : 1;
      data[at] = red * grain;
      data[at + 1] = green * grain;
      data[at + 2] = blue * grain;
      data[at + 3] = 255;
    }
  }
  pen.putImageData(image, 0, 0);
  return pen.canvas;
}
