// Sprites, drawn once by code into one picture that both painters copy from.

/** @typedef {CanvasRenderingContext2D} Pen */
/** @typedef {[left: number, top: number, width: number, height: number]} Box */

/** Artwork is written in whole numbers, this many to one unit of a sprite's scale. */
export const GRAIN = 20;
const WIDTH = 2048;
/** Clear pixels round a sprite, so that its neighbours do not bleed into it when it is drawn small. */
const GUTTER = 8;

/** @param {number} width @param {number} height */
export const newPen = (width, height, willReadFrequently = false) =>
  /** @type {Pen} */ (Object.assign(document.createElement('canvas'), { width, height }).getContext('2d', { willReadFrequently }));

export class Atlas {
  /** Eight numbers for each sprite: its box in the picture, and its box round the point that it stands on. */
  table = new Float32Array();
  picture = newPen(1, 1).canvas;
  /** @type {{ box: Box, density: number, draw: (pen: Pen) => void }[]} */
  #sprites = [];

  /** Gives the new sprite's number. @param {Box} box @param {number} density Pixels to a grain. @param {(pen: Pen) => void} draw */
  add(box, density, draw) {
    return this.#sprites.push({ box, density, draw }) - 1;
  }

  /** Packs the sprites on shelves, the tallest first, and draws them. */
  bake() {
    const sized = this.#sprites.map(({ box, density, draw }, index) => ({ box, draw, index, width: Math.ceil(box[2] * density), height: Math.ceil(box[3] * density) }));
    this.table = new Float32Array(8 * sized.length);
    let [x, y, bottom] = [WIDTH, 0, 0];
    for (const { box, index, width, height } of sized.sort((a, b) => b.height - a.height)) {
      if (x + width + GUTTER > WIDTH) [x, y, bottom] = [GUTTER, bottom + GUTTER, bottom + GUTTER + height];
      this.table.set([x, y, width, height, ...box.map((length) => length / GRAIN)], 8 * index);
      x += width + GUTTER;
    }
    const pen = newPen(WIDTH, bottom + GUTTER, true);
    pen.lineCap = pen.lineJoin = 'round';
    for (const { box, draw, index, width, height } of sized) {
      pen.save();
      pen.translate(this.table[8 * index], this.table[8 * index + 1]);
      pen.beginPath();
      pen.rect(0, 0, width, height);
      pen.clip();
      pen.scale(width / box[2], height / box[3]);
      pen.translate(-box[0], -box[1]);
      draw(pen);
      pen.restore();
    }
    this.picture = pen.canvas;
  }

  /** A square canvas that shows one sprite, for a button. @param {number} sprite */
  portrait(sprite, side = 96) {
    const pen = newPen(side, side);
    const { box, draw } = this.#sprites[sprite];
    // A figure's box has room for a thrust, which would put it off the middle.
    const width = Math.min(box[2], 4 - 2 * box[0]);
    const scale = side / Math.max(width, box[3]);
    pen.lineCap = pen.lineJoin = 'round';
    pen.setTransform(scale, 0, 0, scale, side / 2 - (box[0] + width / 2) * scale, side / 2 - (box[1] + box[3] / 2) * scale);
    draw(pen);
    return pen.canvas;
  }
}
