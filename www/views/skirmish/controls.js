// Turns the mouse and keys into a selection and orders.

import { KINDS } from './army.js';

/** @import { Play } from '../../play.js' */
/** @import { Point, Stage } from '../../stage.js' */
/** @import { Army } from './army.js' */

/** The most units in one order, which keeps it well within what the relay takes. */
const MAX_GROUP = 1000;
/** How near to a unit a click picks it, and how far a press may move and still be a click, in CSS pixels. */
const PICK_PIXELS = 10;

export const HELP = {
  'Click, drag': 'Select; Shift adds',
  'Right-click': 'Attack towards there',
  '… with Shift': 'Move without fighting',
  '… no selection': 'Set the rally point',
  'A, Esc': 'Select all, or none',
  '1, 2, 3': 'Train a squad',
  Goal: 'Be the last base standing',
};

export class Controls {
  /** The ids of the selected units. @type {Set<number>} */
  selected = new Set();
  /** The box being dragged. @type {{ from: Point, to: Point } | undefined} */
  box;

  #stage;
  #play;
  #army;

  /** @param {Stage} stage @param {Play} play @param {Army} army @param {(at: Point, colour: string) => void} mark */
  constructor(stage, play, army, mark) {
    this.#stage = stage;
    this.#play = play;
    this.#army = army;
    if (play.seats.own === null) return;
    const { canvas } = stage;
    canvas.addEventListener('pointerdown', (event) => {
      const at = stage.pointAt(event);
      // Control-click is the right click of a one-button mouse.
      if (event.button === 2 || (event.button === 0 && event.ctrlKey)) {
        mark(at, this.selected.size && !event.shiftKey ? '#ff8378' : '#fff');
        this.#order(at, event.shiftKey ? 'Move' : 'Attack');
      } else if (event.button === 0) {
        canvas.setPointerCapture(event.pointerId);
        this.box = { from: at, to: at };
      }
    });
    canvas.addEventListener('pointermove', (event) => this.box && (this.box.to = stage.pointAt(event)));
    canvas.addEventListener('pointerup', (event) => {
      if (this.box) this.#select(this.#rowsIn(this.box.from, stage.pointAt(event)), event.shiftKey);
      this.box = undefined;
    });
    canvas.addEventListener('pointercancel', () => (this.box = undefined));
    addEventListener('keydown', (event) => this.#press(event));
  }

  /** Takes in a new frame, and drops the dead from the selection. @param {Army} army */
  update(army) {
    this.#army = army;
    if (this.selected.size) this.selected = new Set(army.ids.filter((id) => this.selected.has(id)));
  }

  /** @param {KeyboardEvent} event */
  #press({ key, repeat, ctrlKey, metaKey, altKey }) {
    if (repeat || ctrlKey || metaKey || altKey) return;
    const kind = KINDS[Number(key) - 1];
    if (kind) this.#play.send({ Train: kind });
    else if (key.toLowerCase() === 'a') this.#select(this.#army.rowsOf(this.#play.seats.own), false);
    else if (key === 'Escape') this.selected.clear();
  }

  /** The player's units in a box, or the one under a click. @param {Point} from @param {Point} to */
  #rowsIn(from, to) {
    const army = this.#army;
    const own = army.rowsOf(this.#play.seats.own);
    const reach = (PICK_PIXELS * devicePixelRatio) / this.#stage.scale;
    if (Math.hypot(to.x - from.x, to.y - from.y) > reach) {
      return own.filter((row) => (army.x(row) - from.x) * (army.x(row) - to.x) <= 0 && (army.y(row) - from.y) * (army.y(row) - to.y) <= 0);
    }
    const distance = (/** @type {number} */ row) => Math.hypot(army.x(row) - to.x, army.y(row) - to.y);
    const near = own.filter((row) => distance(row) <= reach);
    return near.sort((a, b) => distance(a) - distance(b)).slice(0, 1);
  }

  /** @param {number[]} rows @param {boolean} adding */
  #select(rows, adding) {
    if (!adding) this.selected.clear();
    for (const row of rows) this.selected.add(this.#army.ids[row]);
  }

  /** @param {Point} to @param {'Move' | 'Attack'} verb */
  #order(to, verb) {
    const ids = [...this.selected];
    if (!ids.length) this.#play.send({ Rally: to });
    while (ids.length) this.#play.send({ [verb]: { units: ids.splice(0, MAX_GROUP), to } });
  }
}
