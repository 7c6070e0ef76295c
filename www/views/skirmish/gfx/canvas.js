// The Canvas 2D painter, for browsers without WebGL2.

import { newPen } from './atlas.js';
import { STRIDE } from './batch.js';

/** @import { Atlas, Pen } from './atlas.js' */
/** @import { Batch } from './batch.js' */
/** @import { Camera } from '../../camera.js' */
/** @import { Painter, Pictures } from './screen.js' */

/** A call to the context costs microseconds, so above this many sprites the small ones are stamped into pixels by hand. */
const MAX_CALLS = 1500;
/** The widest sprite that is stamped, in CSS pixels. */
const MAX_STAMP = 64;

/** A layer of CSS pixels, with a margin that saves clipping. */
class Crowd {
  pen = newPen(1, 1);
  #image = new ImageData(1, 1);
  #pixels = new Uint32Array();
  /** For each sprite and its mirror image, at the size last asked for: pairs of offset and colour. @type {{ zoom: number, dots: Int32Array }[]} */
  #stamps = [];
  #scratch = newPen(2 * MAX_STAMP, 2 * MAX_STAMP, true);
  #atlas;

  /** @param {Atlas} atlas */
  constructor(atlas) {
    this.#atlas = atlas;
  }

  /** @param {number} sprite @param {number} zoom Negative for the mirror image. */
  #stamp(sprite, zoom) {
    const [pen, side, dots] = [this.#scratch, 2 * MAX_STAMP, /** @type {number[]} */ ([])];
    pen.resetTransform();
    pen.clearRect(0, 0, side, side);
    pen.setTransform(zoom, 0, 0, Math.abs(zoom), MAX_STAMP, MAX_STAMP);
    pen.imageSmoothingQuality = 'high';
    copy(pen, this.#atlas, sprite, 1);
    new Uint32Array(pen.getImageData(0, 0, side, side).data.buffer).forEach((colour, n) => {
      if (colour >>> 24 > 110) dots.push((Math.floor(n / side) - MAX_STAMP) * this.#image.width + (n % side) - MAX_STAMP, colour | 0xff000000);
    });
    return { zoom, dots: Int32Array.from(dots) };
  }

  /** Stamps the sprites of a range that are upright and small, and gives the others. @param {Batch} batch @param {number} from @param {number} to @param {Camera} camera */
  fill({ data }, from, to, { x, y, scale, width, height }) {
    const [across, down, others, { table }] = [Math.ceil(width) + 4 * MAX_STAMP, Math.ceil(height) + 4 * MAX_STAMP, /** @type {number[]} */ ([]), this.#atlas];
    if (this.#image.width !== across || this.#image.height !== down) {
      [this.pen, this.#image, this.#stamps] = [newPen(across, down), new ImageData(across, down), []];
      this.#pixels = new Uint32Array(this.#image.data.buffer);
    }
    const pixels = this.#pixels.fill(0);
    for (let at = from * STRIDE; at < to * STRIDE; at += STRIDE) {
      const [sprite, zoom] = [data[at + 6], Math.round(data[at + 2] * scale * 2) / 2];
      const left = (across / 2 + (data[at] - x) * scale) | 0;
      const top = (down / 2 + (data[at + 1] - y) * scale) | 0;
      if (data[at + 4] || data[at + 5] < 1 || data[at + 7] < 1 || Math.abs(zoom) * Math.max(table[8 * sprite + 6], table[8 * sprite + 7]) > MAX_STAMP) {
        others.push(at);
      } else if (left >= MAX_STAMP && left < across - MAX_STAMP && top >= MAX_STAMP && top < down - MAX_STAMP) {
        const key = 2 * sprite + (zoom < 0 ? 1 : 0);
        if (this.#stamps[key]?.zoom !== zoom) this.#stamps[key] = this.#stamp(sprite, zoom);
        const { dots } = this.#stamps[key];
        for (let n = 0, origin = top * across + left; n < dots.length; n += 2) pixels[origin + dots[n]] = dots[n + 1];
      }
    }
    this.pen.putImageData(this.#image, 0, 0);
    return others;
  }
}

/** @param {Pen} pen @param {Atlas} atlas @param {number} sprite @param {number} shown */
function copy(pen, { picture, table: t }, sprite, shown) {
  const n = 8 * sprite;
  pen.drawImage(picture, t[n], t[n + 1] + t[n + 3] * (1 - shown), t[n + 2], t[n + 3] * shown, t[n + 4], t[n + 5] + t[n + 7] * (1 - shown), t[n + 6], t[n + 7] * shown);
}

/** @param {HTMLCanvasElement} canvas @param {Pictures} pictures @returns {Painter} */
export function canvasPainter(canvas, { atlas, ground, size, sea }) {
  const pen = /** @type {Pen} */ (canvas.getContext('2d', { alpha: false }));
  const crowd = new Crowd(atlas);

  return (batch, camera) => {
    const { data, count, standing } = batch;
    const ratio = canvas.width / camera.width;
    const zoom = camera.scale * ratio;
    const [left, top] = [canvas.width / 2 - camera.x * zoom, canvas.height / 2 - camera.y * zoom];
    const draw = (/** @type {number} */ at) => {
      const [cos, sin] = [Math.cos(data[at + 4]) * zoom, Math.sin(data[at + 4]) * zoom];
      pen.setTransform(cos * data[at + 2], sin * data[at + 2], -sin * data[at + 3], cos * data[at + 3], left + data[at] * zoom, top + data[at + 1] * zoom);
      pen.globalAlpha = data[at + 5];
      copy(pen, atlas, data[at + 6], data[at + 7]);
    };
    const drawRange = (/** @type {number} */ from, /** @type {number} */ to) => {
      for (let n = from; n < to; n++) draw(n * STRIDE);
    };
    const reset = () => (pen.resetTransform(), (pen.globalAlpha = 1));

    reset();
    pen.fillStyle = `rgb(${sea})`;
    pen.fillRect(0, 0, canvas.width, canvas.height);
    pen.imageSmoothingQuality = 'low';
    pen.drawImage(ground, left, top, size.x * zoom, size.y * zoom);
    pen.imageSmoothingQuality = 'medium';
    if (standing.to - standing.from <= MAX_CALLS) return drawRange(0, count);

    drawRange(0, standing.from);
    const others = crowd.fill(batch, standing.from, standing.to, camera);
    const layer = crowd.pen.canvas;
    reset();
    pen.drawImage(layer, (canvas.width - layer.width * ratio) >> 1, (canvas.height - layer.height * ratio) >> 1, layer.width * ratio, layer.height * ratio);
    others.forEach(draw);
    drawRange(standing.to, count);
  };
}
