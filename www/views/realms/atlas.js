// Where locations lie on the page's map. The game's are squares in rows; here noise bends them into provinces.

import { scatter } from './names.js';

/** @typedef {{ x: number, y: number }} Point */

/** A location's width, in the camera's units. */
export const CELL = 2;
/** The wavelength and height of each layer of noise, in locations. Together they are too gentle to fold the map. */
const WAVES = [[31, 9], [11, 2.8], [4, 0.9], [1, 0.36], [0.5, 0.14]];
/** North, east, south and west: the step to the neighbour, and the corner at which that side begins, going clockwise. */
export const SIDES = [[0, -1, 0, 0], [1, 0, 1, 0], [0, 1, 1, 1], [-1, 0, 0, 1]];

/** Smooth noise, from -0.5 to 0.5. @param {number} x @param {number} y @param {number} salt */
function noise(x, y, salt) {
  const [left, top] = [Math.floor(x), Math.floor(y)];
  const [u, v] = [x - left, y - top].map((share) => share * share * (3 - 2 * share));
  const along = (/** @type {number} */ row) => scatter(left, row * 16 + salt) * (1 - u) + scatter(left + 1, row * 16 + salt) * u;
  return along(top) * (1 - v) + along(top + 1) * v - 0.5;
}

export class Atlas {
  /** The x and y of every corner, middle of a side, and centre; NaN until it is first asked for. */
  #points;
  /** The sea round the land, in locations. */
  #sea;

  /** @param {number} length The number of locations. */
  constructor(length) {
    this.length = length;
    this.columns = Math.floor(Math.sqrt(length - 1)) + 1;
    this.rows = Math.ceil(length / this.columns);
    this.#sea = Math.min(4, this.columns / 12 + 0.5);
    this.#points = new Float32Array(2 * (2 * this.columns + 1) * (2 * this.rows + 1)).fill(NaN);
    /** The whole map's. */
    this.size = { x: (this.columns + 2 * this.#sea) * CELL, y: (this.rows + 2 * this.#sea) * CELL };
  }

  /** Where a point of the game's grid lies. @param {number} x @param {number} y Whole or half. @returns {Point} */
  point(x, y) {
    const [points, at] = [this.#points, 4 * (y * (2 * this.columns + 1) + x)];
    if (Number.isNaN(points[at])) {
      const waves = WAVES.filter(([wavelength]) => wavelength <= this.columns);
      const bend = (/** @type {number} */ axis) => waves.reduce((sum, [wavelength, height], layer) => sum + height * noise(x / wavelength, y / wavelength, 2 * layer + axis), 0);
      points.set([(this.#sea + x + bend(0)) * CELL, (this.#sea + y + bend(1)) * CELL], at);
    }
    return { x: points[at], y: points[at + 1] };
  }

  /** @param {number} location */
  centre(location) {
    return this.point((location % this.columns) + 0.5, Math.floor(location / this.columns) + 0.5);
  }

  /** The location beyond a side, or -1 for the sea. @param {number} location @param {number} side */
  beyond(location, side) {
    const [x, next] = [(location % this.columns) + SIDES[side][0], location + SIDES[side][0] + SIDES[side][1] * this.columns];
    return x < 0 || x >= this.columns || next < 0 || next >= this.length ? -1 : next;
  }

  /** The start, middle and end of a side. @param {number} location @param {number} side */
  edge(location, side) {
    const [x, y] = [location % this.columns, Math.floor(location / this.columns)];
    const [[, , x0, y0], [, , x1, y1]] = [SIDES[side], SIDES[(side + 1) % 4]];
    return [this.point(x + x0, y + y0), this.point(x + (x0 + x1) / 2, y + (y0 + y1) / 2), this.point(x + x1, y + y1)];
  }

  /** @param {number} location */
  outline(location) {
    return SIDES.flatMap((_, side) => this.edge(location, side).slice(0, 2));
  }

  /** The locations that may reach into a rectangle. @param {Point} from @param {Point} to */
  *within(from, to) {
    const reach = WAVES.reduce((sum, [, height]) => sum + height / 2, 1);
    const range = (/** @type {'x' | 'y'} */ axis, /** @type {number} */ count) => [
      Math.max(0, Math.floor(from[axis] / CELL - this.#sea - reach)),
      Math.min(count, to[axis] / CELL - this.#sea + reach),
    ];
    const [[left, right], [top, bottom]] = [range('x', this.columns), range('y', this.rows)];
    for (let row = top; row < bottom; row++) {
      for (let location = row * this.columns + left; location < Math.min(this.length, row * this.columns + right); location++) {
        const { x, y } = this.centre(location);
        if (x > from.x - 2 * CELL && x < to.x + 2 * CELL && y > from.y - 2 * CELL && y < to.y + 2 * CELL) yield location;
      }
    }
  }

  /** The location at a point; none in the sea. @param {Point} point */
  at(point) {
    const { x, y } = point;
    return [...this.within(point, point)].find((location) => {
      const corners = this.outline(location);
      const crossed = corners.filter((a, index) => {
        const b = corners[(index + 1) % corners.length];
        return a.y > y !== b.y > y && x < a.x + ((b.x - a.x) * (y - a.y)) / (b.y - a.y);
      });
      return crossed.length % 2 === 1;
    });
  }
}
