// Marks that fade: where units fell, and where orders went. They live in the page alone.

import { circle } from '../../stage.js';

/** @import { Point } from '../../stage.js' */

/** A mass battle makes more marks than are worth drawing, and a hidden tab draws none away. */
const MAX_MARKS = 400;

export class Marks {
  /** @type {(Point & { colour: string, born: number })[]} */
  #marks = [];
  #millis;
  #look;

  /**
   * @param {number} millis How long a mark lasts.
   * @param {(age: number) => { radius: number, opacity: number }} look By its age, from 0 to 1.
   */
  constructor(millis, look) {
    this.#millis = millis;
    this.#look = look;
  }

  /** @param {Point} at @param {string} colour */
  add(at, colour) {
    if (this.#marks.push({ ...at, colour, born: performance.now() }) > MAX_MARKS) this.#marks.shift();
  }

  /** @param {CanvasRenderingContext2D} context */
  draw(context) {
    const now = performance.now();
    this.#marks = this.#marks.filter(({ born }) => now - born < this.#millis);
    for (const { x, y, colour, born } of this.#marks) {
      const { radius, opacity } = this.#look((now - born) / this.#millis);
      context.globalAlpha = opacity;
      context.fillStyle = colour;
      context.beginPath();
      circle(context, x, y, radius);
      context.fill();
    }
    context.globalAlpha = 1;
  }
}
