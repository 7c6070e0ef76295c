// What the player has selected: units or one building. It is kept by id, so it outlasts moved rows and rollbacks.

import { WORKER } from './field.js';

/** @import { Point } from '../camera.js' */
/** @import { Building } from './field.js' */
/** @import { View } from './view.js' */
/** @typedef {{ units: number[], building?: number }} Ids */

export class Selection {
  /** The selected units in this frame, and a 1 for each of them among all rows. @type {number[]} */
  rows = [];
  marks = new Uint8Array();
  /** @type {Building | undefined} */
  building;
  /** @type {Ids} */
  ids = { units: [] };
  #view;
  /** The unit that was last clicked. @type {number | undefined} */
  #picked;

  /** @param {View} view */
  constructor(view) {
    this.#view = view;
    this.update();
  }

  /** The selected units that take this player's orders. */
  get own() {
    const { field, play } = this.#view;
    return field.owner[this.rows[0]] === play.seat ? this.rows : [];
  }

  get ownBuilding() {
    return this.building?.owner === this.#view.play.seat ? this.building : undefined;
  }

  /** Finds the selection in a new frame. */
  update() {
    const { units, buildings, hidden } = this.#view.field;
    [this.rows, this.marks] = [[], new Uint8Array(units.length)];
    for (const id of this.ids.units) {
      const row = units.rowOf(id);
      if (row >= 0 && !hidden[row]) this.marks[row] = +!!this.rows.push(row);
    }
    this.building = buildings.find(({ id, remembered }) => id === this.ids.building && !remembered);
  }

  /** @param {Ids} ids */
  set(ids = { units: [] }) {
    this.ids = ids;
    this.update();
    if (this.rows.length || this.building) this.#view.sounds.play('select');
    this.#view.orders.setMode();
  }

  /** @param {number[]} rows Of one seat. */
  choose(rows, adding = false) {
    const { field } = this.#view;
    const kept = adding ? this.rows.filter((row) => !rows.length || field.owner[row] === field.owner[rows[0]]) : [];
    this.set({ units: Array.from(new Set([...kept, ...rows]), (row) => field.idOf(row)) });
  }

  /** A click on a unit. A double one takes all in sight of its kind. @param {number} row @param {boolean} adding @param {boolean} double */
  pick(row, adding, double) {
    const { field, camera } = this.#view;
    const alike = (/** @type {number} */ other) => field.owner[other] === field.owner[row] && field.kind[other] === field.kind[row] && camera.sees(field.at(other));
    // Two quick clicks on neighbours are no double click.
    const again = double && this.#picked === field.idOf(row);
    this.#picked = field.idOf(row);
    if (again) this.choose(field.rows(alike), adding);
    else if (adding && this.marks[row]) this.choose(this.rows.filter((other) => other !== row));
    else this.choose([row], adding);
  }

  /** Takes the player's fighters in a box, or else the workers. An observer gets those of one seat. @param {Point} from @param {Point} to @param {boolean} adding */
  box(from, to, adding) {
    const { field, play } = this.#view;
    const within = (/** @type {number} */ value, /** @type {number} */ a, /** @type {number} */ b) => Math.abs(2 * value - a - b) <= Math.abs(a - b) + 0.8;
    const inside = field.rows((row) => within(field.to[2 * row], from.x, to.x) && within(field.to[2 * row + 1] - 0.5, from.y, to.y));
    const own = inside.filter((row) => field.owner[row] === (play.seat ?? field.owner[inside[0]]));
    const fighters = own.filter((row) => field.kind[row] !== WORKER);
    this.choose(fighters.length ? fighters : own, adding);
  }

  /** Moves the camera to the selection. */
  visit() {
    const { field, camera } = this.#view;
    const at = this.building ?? (this.rows.length ? field.at(this.rows[this.rows.length >> 1]) : undefined);
    if (at) camera.look(at);
  }
}
