// The Canvas 2D painter, for browsers without WebGL2.

import { NIGHT } from '../art/mist.js';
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
/** A sprite that is lower than this is one pixel in the colour of its middle. Shrunk, it may be too faint to leave any. */
const MIN_STAMP = 1.5;
/** Above this many sprites the layer has half as many pixels each way, as filling it would take most of the frame. */
const MAX_SHARP = 2500;
/** In such a crowd, the most sprites beneath it and above it. The last are drawn: the newest effects, bars and plans. */
const MAX_EXTRAS = 48;

/** A layer of pixels, with a margin that saves clipping. */
class Crowd {
  pen = newPen(1, 1);
  /** The CSS pixels along one of its own. */
  grain = 1;
  #image = new ImageData(1, 1);
  #pixels = new Int32Array();
  /** For each sprite and size: pairs of offset and colour. @type {Map<number, Int32Array>} */
  #stamps = new Map();
  #scratch = newPen(2 * MAX_STAMP, 2 * MAX_STAMP, true);
  #atlas;

  /** @param {Atlas} atlas */
  constructor(atlas) {
    this.#atlas = atlas;
  }

  /** @param {number} sprite @param {number} zoom Negative for the mirror image. */
  #stamp(sprite, zoom) {
    const [pen, { table }, dots] = [this.#scratch, this.#atlas, /** @type {number[]} */ ([])];
    const half = Math.min(MAX_STAMP, Math.ceil(Math.abs(zoom) * 2 * Math.max(table[8 * sprite + 6], table[8 * sprite + 7])) + 1);
    const side = 2 * half;
    pen.resetTransform();
    pen.clearRect(0, 0, side, side);
    if (Math.abs(zoom) * table[8 * sprite + 7] < MIN_STAMP) {
      pen.drawImage(this.#atlas.picture, table[8 * sprite] + (table[8 * sprite + 2] >> 1), table[8 * sprite + 1] + (table[8 * sprite + 3] >> 1), 1, 1, 0, 0, 1, 1);
      return Int32Array.of(0, new Int32Array(pen.getImageData(0, 0, 1, 1).data.buffer)[0]);
    }
    pen.setTransform(zoom, 0, 0, Math.abs(zoom), half, half);
    pen.imageSmoothingQuality = 'medium';
    copy(pen, this.#atlas, sprite, 1);
    const colours = new Int32Array(pen.getImageData(0, 0, side, side).data.buffer);
    for (let n = 0; n < colours.length; n++) {
      if (colours[n] >>> 24 > 110) dots.push((Math.floor(n / side) - half) * this.#image.width + (n % side) - half, colours[n] | 0xff000000);
    }
    return Int32Array.from(dots);
  }

  /** Stamps the standing sprites that are upright and small, and gives the others. @param {Batch} batch @param {Camera} camera */
  fill({ data, standing }, camera) {
    const count = standing.to - standing.from;
    // It takes a clear drop to go back, so that a crowd near the limit does not flicker.
    this.grain = count > (this.grain > 1 ? MAX_SHARP * 0.8 : MAX_SHARP) ? 2 : 1;
    const [{ x, y }, scale, width, height] = [camera, camera.scale / this.grain, camera.width / this.grain, camera.height / this.grain];
    const [across, down, others, { table }] = [Math.ceil(width) + 4 * MAX_STAMP, Math.ceil(height) + 4 * MAX_STAMP, /** @type {number[]} */ ([]), this.#atlas];
    if (this.#image.width !== across || this.#image.height !== down) {
      [this.pen, this.#image, this.#stamps] = [newPen(across - 4 * MAX_STAMP, down - 4 * MAX_STAMP), new ImageData(across, down), new Map()];
      this.#pixels = new Int32Array(this.#image.data.buffer);
    }
    // The margin is never shown, so its rows need no clearing.
    const [pixels, stamps] = [this.#pixels.fill(0, 2 * MAX_STAMP * across, -2 * MAX_STAMP * across), this.#stamps];
    for (let at = standing.from * STRIDE; at < standing.to * STRIDE; at += STRIDE) {
      const sprite = data[at + 6] | 0;
      const size = Math.abs(data[at + 2]) * scale;
      const left = (across / 2 + (data[at] - x) * scale) | 0;
      const top = (down / 2 + (data[at + 1] - y) * scale) | 0;
      if (data[at + 4] || data[at + 7] < 1 || size * Math.max(table[8 * sprite + 6], table[8 * sprite + 7]) > MAX_STAMP) {
        others.push(at);
      } else if (left >= MAX_STAMP && left < across - MAX_STAMP && top >= MAX_STAMP && top < down - MAX_STAMP) {
        // Sizes come in whole steps, so that zooming does not make every stamp anew in every frame.
        const step = (size + 0.5) | 0 || 1;
        const key = (step * table.length + sprite) * (data[at + 2] < 0 ? -1 : 1);
        let dots = stamps.get(key);
        if (!dots) stamps.set(key, (dots = this.#stamp(sprite, Math.sign(key) * step)));
        for (let n = 0, origin = top * across + left; n < dots.length; n += 2) pixels[origin + dots[n]] = dots[n + 1];
      }
    }
    this.pen.putImageData(this.#image, -2 * MAX_STAMP, -2 * MAX_STAMP);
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

  return (batch, camera, mist) => {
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
    const drawMist = () => {
      if (!mist) return;
      const [x, y, span] = [left + mist.from * zoom, top + mist.from * zoom, mist.span * zoom];
      reset();
      pen.imageSmoothingQuality = 'low';
      pen.drawImage(mist.canvas, x, y, span, span);
      pen.imageSmoothingQuality = 'medium';
      // The night beyond the picture overlaps it a little, or a seam would show.
      pen.fillStyle = `rgb(${NIGHT})`;
      pen.fillRect(0, 0, canvas.width, Math.max(0, y + 2));
      pen.fillRect(0, 0, Math.max(0, x + 2), canvas.height);
      pen.fillRect(0, y + span - 2, canvas.width, canvas.height);
      pen.fillRect(x + span - 2, 0, canvas.width, canvas.height);
    };

    reset();
    pen.fillStyle = `rgb(${sea})`;
    pen.fillRect(0, 0, canvas.width, canvas.height);
    pen.imageSmoothingQuality = 'low';
    pen.drawImage(ground.canvas, left, top, size.x * zoom, size.y * zoom);
    pen.imageSmoothingQuality = 'medium';
    if (standing.to - standing.from <= MAX_CALLS) {
      drawRange(0, standing.to);
      drawMist();
      return drawRange(standing.to, count);
    }

    const others = crowd.fill(batch, camera);
    const extras = crowd.grain > 1 ? MAX_EXTRAS : count;
    drawRange(Math.max(0, standing.from - extras), standing.from);
    const layer = crowd.pen.canvas;
    reset();
    pen.drawImage(layer, 0, 0, layer.width * ratio * crowd.grain, layer.height * ratio * crowd.grain);
    others.forEach(draw);
    drawMist();
    drawRange(Math.max(standing.to, count - extras), count);
  };
}
