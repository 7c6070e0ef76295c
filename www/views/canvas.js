// A canvas that fills the stage and shows a square of the world, and the clock that smooths it between turns.

import { byId, make } from '../dom.js';

/** @typedef {{ x: number, y: number }} Point */

export class Stage {
  canvas = make('canvas');
  context = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext('2d'));
  /** The canvas's pixels for one unit of the world's length. */
  scale = 1;
  /** Where the world's origin lies on the canvas. */
  origin = { x: 0, y: 0 };

  #side;
  #margin;
  #last = { turn: 0, at: 0, millis: 0 };

  /** @param {number} side The world's. @param {number} margin Round it. */
  constructor(side, margin) {
    this.#side = side;
    this.#margin = margin;
    byId('stage').replaceChildren(this.canvas);
    this.canvas.addEventListener('contextmenu', (event) => event.preventDefault());
    this.#fit();
  }

  /** The world's point under the pointer. @param {MouseEvent} event @returns {Point} */
  pointAt({ offsetX, offsetY }) {
    const ratio = this.canvas.width / this.canvas.clientWidth;
    return { x: (offsetX * ratio - this.origin.x) / this.scale, y: (offsetY * ratio - this.origin.y) / this.scale };
  }

  /** Makes a context draw in the world's units, from a point and turned by an angle. */
  place(x = 0, y = 0, angle = 0, context = this.context) {
    const [cos, sin] = [Math.cos(angle) * this.scale, Math.sin(angle) * this.scale];
    context.setTransform(cos, sin, -sin, cos, this.origin.x + x * this.scale, this.origin.y + y * this.scale);
  }

  /** Notes that a new turn is the one to move towards. @param {number} turn */
  advance(turn, turnMillis = 0) {
    this.#last = { turn, at: performance.now(), millis: (turn - this.#last.turn) * turnMillis };
  }

  /** Draws at the display's rate. @param {(blend: number) => void} draw Gets 0 at the frame before, 1 at the latest. */
  animate(draw) {
    this.#fit();
    const { at, millis } = this.#last;
    this.context.resetTransform();
    this.context.clearRect(0, 0, this.canvas.width, this.canvas.height);
    this.place();
    draw(millis > 0 ? Math.min(1, (performance.now() - at) / millis) : 1);
    requestAnimationFrame(() => this.animate(draw));
  }

  #fit() {
    const { canvas } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.max(1, Math.round(side * devicePixelRatio)));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    this.scale = Math.min(width, height) / (this.#side + 2 * this.#margin);
    this.origin = { x: (width - this.#side * this.scale) / 2, y: (height - this.#side * this.scale) / 2 };
  }
}

/** @param {CanvasRenderingContext2D | Path2D} path @param {number} x @param {number} y @param {number} radius */
export function circle(path, x, y, radius) {
  path.moveTo(x + radius, y);
  path.arc(x, y, radius, 0, 2 * Math.PI);
}

/** @param {CanvasRenderingContext2D} context @param {Point} at @param {number} radius @param {string} colour */
export function disc(context, { x, y }, radius, colour) {
  context.beginPath();
  circle(context, x, y, radius);
  context.fillStyle = colour;
  context.fill();
}

/** @param {Point} from @param {Point} to @param {number} share @returns {Point} */
export const between = (from, to, share) => ({ x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share });
