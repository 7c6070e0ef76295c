// Which part of the map the stage shows. Lengths on the map are in the game's units, and those on the stage in CSS pixels.

/** @typedef {{ x: number, y: number }} Point */

/** @param {number} value @param {number} least @param {number} most */
export const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

export class Camera {
  /** The point in the stage's middle. */
  x = 0;
  y = 0;
  /** Pixels to one unit of the map. */
  scale = 1;
  width = 1;
  height = 1;
  #size;
  #closest;

  /** @param {Point} size The map's. @param {number} closest The largest scale. */
  constructor(size, closest) {
    this.#size = size;
    this.#closest = closest;
  }

  /** The scale at which the whole map fits. */
  get widest() {
    return Math.min(this.width / this.#size.x, this.height / this.#size.y) * 0.95;
  }

  /** @param {Point} pixel @returns {Point} */
  toMap({ x, y }) {
    return { x: this.x + (x - this.width / 2) / this.scale, y: this.y + (y - this.height / 2) / this.scale };
  }

  /** @param {Point} point @returns {Point} */
  toStage({ x, y }) {
    return { x: (x - this.x) * this.scale + this.width / 2, y: (y - this.y) * this.scale + this.height / 2 };
  }

  /** @param {Point} point */
  sees({ x, y }, margin = 0) {
    return Math.abs(x - this.x) < this.width / 2 / this.scale + margin && Math.abs(y - this.y) < this.height / 2 / this.scale + margin;
  }

  /** @param {Point} point */
  look({ x, y }, scale = this.scale) {
    this.scale = clamp(scale, this.widest, this.#closest);
    // The more of the map is seen, the less it may leave the stage's middle.
    const slack = Math.min(1, this.scale / this.widest - 0.9);
    const within = (/** @type {number} */ value, /** @type {number} */ side) => clamp(value, (side * (1 - slack)) / 2, (side * (1 + slack)) / 2);
    [this.x, this.y] = [within(x, this.#size.x), within(y, this.#size.y)];
  }

  /** @param {number} right @param {number} down Pixels. */
  pan(right, down) {
    this.look({ x: this.x + right / this.scale, y: this.y + down / this.scale });
  }

  /** Keeps the point under a pixel where it is. @param {number} factor @param {Point} pixel */
  zoom(factor, pixel = { x: this.width / 2, y: this.height / 2 }) {
    const held = this.toMap(pixel);
    this.look(this, this.scale * factor);
    const moved = this.toMap(pixel);
    this.look({ x: this.x + held.x - moved.x, y: this.y + held.y - moved.y });
  }
}
