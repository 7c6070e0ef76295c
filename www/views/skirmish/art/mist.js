// The fog as a small soft picture, which the painters and the minimap stretch over the map.

import { newPen } from '../gfx/atlas.js';
import { noise } from './ground.js';

/** @import { Fog } from '../fog.js' */

export const NIGHT = [17, 23, 32];
/** Pixels along a tile. */
const GRAIN = 4;
/** How clear a tile is in each of its states. */
const CLARITY = [0, 0.56, 1];
/** The time in which the densest fog lifts. */
const FADE_MILLIS = 350;
/** For each pixel of a tile, the weights of the tile before, itself and the next. A curve through them has no corners. */
const WEIGHTS = Array.from({ length: GRAIN }, (_, n) => (n + 0.5) / GRAIN).map((t) => [(1 - t) ** 2 / 2, 0.5 + t * (1 - t), (t * t) / 2]);

export class Mist {
  /** Counts the changes of `image`. */
  version = 0;
  #fog;
  #pen;
  /** How clear each tile is shown. It follows the tile's state. */
  #clarity;
  /** A number from -0.5 to 0.5 for each pixel, which makes clouds of the edges. */
  #clouds;
  #time = 0;

  /** @param {Fog} fog @param {number} tile Its side in paces. */
  constructor(fog, tile) {
    const side = fog.width * GRAIN;
    /** The square that the picture covers, in paces. Beyond it all is night. */
    this.from = -fog.margin * tile;
    this.span = fog.width * tile;
    this.image = new ImageData(side, side);
    this.#fog = fog;
    this.#pen = newPen(side, side);
    this.canvas = this.#pen.canvas;
    this.#clarity = Float32Array.from(fog.states, (state) => CLARITY[state]);
    this.#clouds = new Float32Array(side * side).map((_, at) => {
      const [x, y] = [at % side, Math.floor(at / side)];
      const cloud = noise(x / 13, y / 9) * 0.55 + noise((x + y) / 7, (side + y - x) / 7) * 0.3 + noise(x / 2.3, y / 2.3) * 0.15 - 0.5;
      const shade = cloud * 16 * Math.min(1, Math.min(x, y, side - 1 - x, side - 1 - y) / 16);
      this.image.data.set([NIGHT[0] + shade, NIGHT[1] + shade * 1.1, NIGHT[2] + shade * 1.3, 255], 4 * at);
      return cloud;
    });
    this.#paint(new Uint8Array(fog.states.length).fill(1));
  }

  /** Lets the picture follow the fog, and returns whether it changed. @param {number} now */
  drift(now) {
    const [{ states, width }, clarity, step] = [this.#fog, this.#clarity, (now - this.#time) / FADE_MILLIS];
    /** @type {Uint8Array | undefined} */
    let dirty;
    this.#time = now;
    for (let at = 0; at < states.length; at++) {
      const gap = CLARITY[states[at]] - clarity[at];
      if (Math.abs(gap) < 0.001) continue;
      clarity[at] += Math.max(-step, Math.min(step, gap));
      dirty ??= new Uint8Array(states.length);
      for (let row = at - width; row <= at + width; row += width) dirty[row - 1] = dirty[row] = dirty[row + 1] = 1;
    }
    if (dirty) this.#paint(dirty);
    return dirty !== undefined;
  }

  /** @param {Uint8Array} dirty A 1 for each tile to paint. The outermost are never seen. */
  #paint(dirty) {
    const [{ width }, { data }, clarity, clouds] = [this.#fog, this.image, this.#clarity, this.#clouds];
    for (let at = dirty.indexOf(1, width + 1); at >= 0 && at < dirty.length - width - 1; at = dirty.indexOf(1, at + 1)) {
      let pixel = (Math.floor(at / width) * width * GRAIN + (at % width)) * GRAIN;
      for (const down of WEIGHTS) {
        const left = clarity[at - width - 1] * down[0] + clarity[at - 1] * down[1] + clarity[at + width - 1] * down[2];
        const middle = clarity[at - width] * down[0] + clarity[at] * down[1] + clarity[at + width] * down[2];
        const right = clarity[at - width + 1] * down[0] + clarity[at + 1] * down[1] + clarity[at + width + 1] * down[2];
        for (let n = 0; n < GRAIN; n++) {
          const clear = left * WEIGHTS[n][0] + middle * WEIGHTS[n][1] + right * WEIGHTS[n][2];
          const cloudy = clear + clouds[pixel + n] * clear * (1 - clear);
          data[4 * (pixel + n) + 3] = 255 * (1 - cloudy * cloudy * (2 - cloudy) ** 0.5);
        }
        pixel += width * GRAIN;
      }
    }
    this.#pen.putImageData(this.image, 0, 0);
    this.version++;
  }
}
