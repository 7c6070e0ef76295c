// A canvas that keeps one pixel for each of the screen's, and is drawn on in CSS pixels.

import { make } from '../dom.js';

export class Surface {
  canvas = make('canvas');
  /** In CSS pixels. */
  width = 1;
  height = 1;
  #pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext('2d'));

  /** @param {string} label For those who cannot see it; none if it only adorns. @param {() => void} [resized] */
  constructor(label, resized) {
    Object.assign(this.canvas, label ? { role: 'img', ariaLabel: label } : { ariaHidden: 'true' });
    new ResizeObserver(([{ contentRect }]) => {
      [this.width, this.height] = [Math.max(1, contentRect.width), Math.max(1, contentRect.height)];
      resized?.();
    }).observe(this.canvas);
  }

  /** The pen, for a new picture or for more of the last. */
  begin({ clear = true } = {}) {
    const [canvas, pen] = [this.canvas, this.#pen];
    const [width, height] = [this.width, this.height].map((side) => Math.ceil(side * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    pen.setTransform(width / this.width, 0, 0, height / this.height, 0, 0);
    if (clear) pen.clearRect(0, 0, this.width, this.height);
    return pen;
  }
}
