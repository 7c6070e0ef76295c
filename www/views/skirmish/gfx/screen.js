// The canvas that shows the field, with whichever painter the browser allows.

import { canvasPainter } from './canvas.js';
import { webglPainter } from './webgl.js';

/** @import { Atlas } from './atlas.js' */
/** @import { Batch } from './batch.js' */
/** @import { Ground } from '../art/ground.js' */
/** @import { Mist } from '../art/mist.js' */
/** @import { Camera, Point } from '../../camera.js' */

/**
 * @typedef {{ atlas: Atlas, ground: Ground, size: Point, sea: number[] }} Pictures The ground covers `size`, and the sea the rest.
 * @typedef {(batch: Batch, camera: Camera, mist?: Mist) => void} Painter The mist covers all up to the last standing sprite.
 */

export class Screen {
  canvas = document.createElement('canvas');
  /** Whether the canvas is new. */
  blank = true;
  #pictures;
  #wish;
  /** @type {Painter} */
  #paint = () => {};
  #closed = new AbortController();

  /** @param {Pictures} pictures @param {string | null} wish `canvas` or `webgl2`; by default the faster. */
  constructor(pictures, wish) {
    this.#pictures = pictures;
    this.#wish = wish;
    this.#open(wish !== 'canvas');
  }

  /** A canvas keeps the kind of context that it first gave, so each painter gets a new one. @param {boolean} webgl */
  #open(webgl) {
    const canvas = document.createElement('canvas');
    const paint = webgl ? webglPainter(canvas, this.#pictures, this.#wish === 'webgl2') : canvasPainter(canvas, this.#pictures);
    if (!paint) return void this.#open(false);
    canvas.dataset.painter = webgl ? 'webgl2' : 'canvas';
    // A lost context may never come back, so Canvas 2D draws until it does.
    const { signal } = this.#closed;
    canvas.addEventListener('webglcontextlost', (event) => (event.preventDefault(), this.#open(false)), { signal, once: true });
    canvas.addEventListener('webglcontextrestored', () => this.#open(true), { signal, once: true });
    this.canvas.replaceWith(canvas);
    [this.canvas, this.#paint, this.blank] = [canvas, paint, true];
  }

  /** A page may have only a few contexts at once, so this one is given back. */
  close() {
    this.#closed.abort();
    this.canvas.getContext('webgl2')?.getExtension('WEBGL_lose_context')?.loseContext();
  }

  /** @param {Batch} batch @param {Camera} camera @param {Mist} [mist] */
  draw(batch, camera, mist) {
    const [width, height] = [camera.width, camera.height].map((side) => Math.max(1, Math.round(side * devicePixelRatio)));
    if (this.canvas.width !== width || this.canvas.height !== height) Object.assign(this.canvas, { width, height });
    this.#paint(batch, camera, mist);
    this.blank = false;
  }
}
