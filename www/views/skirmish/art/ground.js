// The ground as one soft picture: sea, beach, grass and roads. All that has sharp edges is a sprite.
// It is painted in patches, as the fog gives up the tiles.

import { TILE } from '../field.js';
import { newPen } from '../gfx/atlas.js';
import { roll } from './brush.js';

/** @import { Field } from '../field.js' */

export const SEA = [22, 66, 99];
const [SHALLOWS, FOAM, SAND, MEADOW, GRASS, FOREST, ROAD] = [[64, 160, 176], [224, 244, 240], [219, 199, 144], [135, 168, 76], [88, 138, 66], [48, 88, 52], [176, 150, 102]];
/** The picture's side, at most. Painting all of it takes a tenth of a second. */
const PIXELS = 1280;
/** Tiles along a patch, which takes less than a millisecond to paint. */
const PATCH = 3;
/** Land and sea are taken to go on for this many tiles under the fog, so that its edge shows no false shore. */
const GUESSED = 3;
/** A smaller change of a tile's shares is not worth painting. */
const FAINT = 0.02;

/** A smooth function through values at the middles of a square's cells. @param {Float32Array} values @param {number} side */
const smooth = (values, side) => (/** @type {number} */ x, /** @type {number} */ y) => {
  const [across, down] = [Math.max(0, Math.min(side - 1.001, x - 0.5)), Math.max(0, Math.min(side - 1.001, y - 0.5))];
  const [at, right, low] = [(down | 0) * side + (across | 0), across - (across | 0), down - (down | 0)];
  return (values[at] * (1 - right) + values[at + 1] * right) * (1 - low) + (values[at + side] * (1 - right) + values[at + side + 1] * right) * low;
};

/** From 0 to 1, for x and y up to 256. */
export const noise = smooth(new Float32Array(256 * 256).map((_, n) => roll(n, 7)), 256);

/** @param {Float32Array} values @param {number} side @param {number} times */
function blur(values, side, times) {
  for (let pass = 0; pass < 2 * times; pass++) {
    // Each pass blurs the rows and makes columns of them.
    const next = new Float32Array(values.length);
    for (let y = 0, at = 0; y < side; y++) {
      for (let x = 0; x < side; x++, at++) next[x * side + y] = (values[x ? at - 1 : at] + 2 * values[at] + values[x < side - 1 ? at + 1 : at]) / 4;
    }
    values = next;
  }
  return values;
}

export class Ground {
  /** What has been painted since this was last emptied, and where. @type {{ x: number, y: number, image: ImageData }[]} */
  patches = [];
  #pen;
  #side;
  /** What lies under each tile. A road stays one when it is built on. */
  #soil;
  /** The tiles that were last looked at. @type {unknown} */
  #tiles;
  /** Round each tile, the share of land, of land further off, of roads and of woods. @type {Float32Array[]} */
  #shares = [];
  /** Those shares as they were last sent to be painted. */
  #painted;
  /** The patches that wait, each as its first tile. @type {Set<number>} */
  #due = new Set();
  /** Those that have been painted at least once. @type {Set<number>} */
  #covered = new Set();

  /** @param {Field} field */
  constructor({ side }) {
    /** Pixels along a tile. */
    this.grain = Math.min(32, Math.floor(PIXELS / side));
    this.#pen = newPen(this.grain * side, this.grain * side);
    this.#side = side;
    this.canvas = this.#pen.canvas;
    this.#soil = new Uint8Array(side * side).fill(TILE.Unseen);
    this.#painted = [0, 1, 2, 3].map(() => new Float32Array(side * side).fill(-1));
  }

  /** Paints what has come to light. @param {Field} field @param {number} millis After this time, patches that are only to be touched up wait. */
  follow({ tiles }, millis) {
    const until = performance.now() + millis;
    if (tiles !== this.#tiles && this.#learn(tiles)) this.#plan();
    this.#tiles = tiles;
    for (const cell of this.#due) {
      if (this.#covered.has(cell) && performance.now() > until) continue;
      this.#due.delete(cell);
      this.#covered.add(cell);
      this.#paint(cell % this.#side, Math.floor(cell / this.#side));
    }
  }

  /** Whether the tiles tell anything new of the soil. @param {Field['tiles']} tiles */
  #learn(tiles) {
    let news = false;
    for (let cell = 0, soil = this.#soil; cell < soil.length; cell++) {
      const tile = tiles[cell];
      const kind = tile === TILE.Stump || tile === TILE.Rock ? TILE.Tree : tile === TILE.Rubble || tile === TILE.Gold || tile === TILE.Building ? TILE.Grass : tile;
      if (kind !== soil[cell] && kind !== TILE.Unseen && (kind !== TILE.Grass || soil[cell] === TILE.Unseen)) [soil[cell], news] = [kind, true];
    }
    return news;
  }

  /** Finds the patches that the soil has changed. */
  #plan() {
    const side = this.#side;
    let soil = this.#soil;
    for (let pass = 0; pass < GUESSED; pass++) {
      soil = soil.map((kind, cell, old) => {
        if (kind !== TILE.Unseen) return kind;
        const near = Math.min(old[cell % side ? cell - 1 : cell], old[(cell + 1) % side ? cell + 1 : cell], old[cell - side] ?? kind, old[cell + side] ?? kind);
        return near === TILE.Unseen || near === TILE.Water ? near : TILE.Grass;
      });
    }
    const share = (/** @type {(kind: number) => boolean} */ such) => blur(new Float32Array(soil).map((kind) => +such(kind)), side, 1);
    const land = share((kind) => kind !== TILE.Water);
    this.#shares = [land, blur(land, side, 4), share((kind) => kind === TILE.Road), share((kind) => kind === TILE.Tree)];
    const first = (/** @type {number} */ along) => Math.floor(Math.max(0, Math.min(side - 1, along)) / PATCH) * PATCH;
    this.#shares.forEach((shares, n) => {
      for (let cell = 0, painted = this.#painted[n]; cell < shares.length; cell++) {
        if (soil[cell] === TILE.Unseen || Math.abs(shares[cell] - painted[cell]) < FAINT) continue;
        painted[cell] = shares[cell];
        // A tile's shares reach into its neighbours.
        for (const dy of [-1, 1]) for (const dx of [-1, 1]) this.#due.add(first(Math.floor(cell / side) + dy) * side + first((cell % side) + dx));
      }
    });
  }

  /** @param {number} left @param {number} top The patch's first tile. */
  #paint(left, top) {
    const [{ grain }, side] = [this, this.#side];
    const [land, shelf, roads, woods] = this.#shares.map((shares) => smooth(shares, side));
    const image = new ImageData(Math.min(PATCH, side - left) * grain, Math.min(PATCH, side - top) * grain);
    const tint = new Float64Array(3);
    /** Mixes a colour in, not at all at `from` and by `most` at `to`. @param {number[]} colour @param {number} value @param {number} from @param {number} to */
    function mix(colour, value, from, to, most = 1) {
      const part = Math.max(0, Math.min(1, (value - from) / (to - from))) * most;
      tint[0] += (colour[0] - tint[0]) * part;
      tint[1] += (colour[1] - tint[1]) * part;
      tint[2] += (colour[2] - tint[2]) * part;
    }
    for (let at = 0, row = top * grain, { data, width } = image; at < data.length; row++) {
      for (let column = left * grain; column < left * grain + width; column++, at += 4) {
        const [x, y] = [column / grain, row / grain];
        const fine = noise(x * 4, y * 4) - 0.5;
        const rough = noise(y * 1.3, x * 1.3) - 0.5 + fine / 2;
        // The picture's edge must be open sea, whatever lies next to it.
        const inside = Math.min(x, y, side - x, side - y);
        const height = (land(x, y) + rough * 0.1) * Math.min(1, inside);
        tint[0] = SEA[0], tint[1] = SEA[1], tint[2] = SEA[2];
        mix(SHALLOWS, shelf(x, y) * Math.min(1, inside / 2), 0.01, 0.5);
        mix(FOAM, height, 0.2, 0.33, 0.7);
        mix(SAND, height, 0.33, 0.36);
        mix(GRASS, height + fine * 0.1, 0.72, 0.78);
        if (height > 0.7) {
          mix(MEADOW, noise(x * 0.22 + 9, y * 0.22) + rough * 0.3, 0.2, 0.9, Math.min(0.8, (height - 0.7) * 4));
          mix(FOREST, woods(x, y), 0.05, 0.8, 0.7);
          mix(ROAD, roads(x, y) + rough * 0.2, 0.3, 0.42, 0.85);
        }
        const speck = height > 0.34 ? 1 + fine * 0.05 + (roll(column, row) - 0.5) * 0.04 : 1;
        data[at] = tint[0] * speck;
        data[at + 1] = tint[1] * speck;
        data[at + 2] = tint[2] * speck;
        data[at + 3] = 255;
      }
    }
    this.#pen.putImageData(image, left * grain, top * grain);
    this.patches.push({ x: left * grain, y: top * grain, image });
  }
}
