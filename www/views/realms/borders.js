// The shape of each country. Only those that a conquest touches are traced again.

import { SIDES } from './atlas.js';

/** @import { Column } from '../../phalanx/world.js' */
/** @import { Atlas, Point } from './atlas.js' */

/**
 * @typedef {object} Shape
 * @property {Path2D} path Closed, to fill.
 * @property {Map<number, Path2D>} fronts The border with each neighbour; -1 is the sea.
 * @property {Point} middle The centre of the location that is nearest to its centre of mass.
 * @property {number} area In locations.
 * @property {number} radius No part of it is further from the middle.
 */

/** @param {Path2D} path @param {Point[]} points */
export const addLine = (path, points) => points.forEach(({ x, y }, index) => (index ? path.lineTo(x, y) : path.moveTo(x, y)));

export class Borders {
  /** Of the countries that hold land. @type {Map<number, Shape>} */
  shapes = new Map();
  /** @type {Column | undefined} */
  #column;
  /** @type {Int32Array} */
  #owners;
  /** @type {Map<number, Set<number>>} */
  #lands = new Map();
  #atlas;

  /** @param {Atlas} atlas */
  constructor(atlas) {
    this.#atlas = atlas;
    this.#owners = new Int32Array(atlas.length).fill(-1);
  }

  /** Returns whether a border moved. @param {Column} column Of the locations' owners. */
  update(column) {
    const [owners, touched] = [this.#owners, new Set()];
    for (const [from, to] of column.changedSince(this.#column)) {
      for (let location = from; location < to; location++) {
        const owner = column.get(location);
        if (owner === owners[location]) continue;
        this.#lands.get(owners[location])?.delete(location);
        this.#lands.set(owner, (this.#lands.get(owner) ?? new Set()).add(location));
        touched.add(owner).add(owners[location]);
        SIDES.forEach((_, side) => touched.add(this.#ownerBeyond(location, side)));
        owners[location] = owner;
      }
    }
    this.#column = column;
    for (const country of touched) {
      const land = this.#lands.get(country);
      if (land?.size) this.shapes.set(country, this.#trace(country, [...land]));
      else this.shapes.delete(country);
    }
    return touched.size > 0;
  }

  /** @param {number} location @param {number} side */
  #ownerBeyond(location, side) {
    const next = this.#atlas.beyond(location, side);
    return next < 0 ? -1 : this.#owners[next];
  }

  /** @param {number} country @param {number[]} land @returns {Shape} */
  #trace(country, land) {
    const [atlas, path, fronts, walked] = [this.#atlas, new Path2D(), new Map(), new Set()];
    const isBorder = (/** @type {number} */ location, /** @type {number} */ side) => this.#ownerBeyond(location, side) !== country;
    for (const start of land) {
      for (let first = 0; first < SIDES.length; first++) {
        const ring = [];
        // Walk clockwise, with the country on the right hand.
        for (let [location, side] = [start, first]; isBorder(location, side) && !walked.has(4 * location + side); ) {
          walked.add(4 * location + side);
          const [edge, other, right] = [atlas.edge(location, side), this.#ownerBeyond(location, side), (side + 1) % 4];
          ring.push(edge[0], edge[1]);
          if (!fronts.has(other)) fronts.set(other, new Path2D());
          addLine(fronts.get(other), edge);
          if (isBorder(location, right)) side = right;
          else if (!isBorder((location = atlas.beyond(location, right)), side)) [location, side] = [atlas.beyond(location, side), (side + 3) % 4];
        }
        if (ring.length) (addLine(path, ring), path.closePath());
      }
    }
    const centres = land.map((location) => atlas.centre(location));
    const mass = centres.reduce((sum, { x, y }) => ({ x: sum.x + x / land.length, y: sum.y + y / land.length }), { x: 0, y: 0 });
    const from = (/** @type {Point} */ a, /** @type {Point} */ b) => Math.hypot(a.x - b.x, a.y - b.y);
    const middle = centres.reduce((best, centre) => (from(centre, mass) < from(best, mass) ? centre : best));
    return { path, fronts, middle, area: land.length, radius: centres.reduce((most, centre) => Math.max(most, from(centre, middle)), 0) };
  }
}
