// A match's world, as the page reads it.

import { Column, Table } from './column.js';
import { layout } from './layout.js';

export { Column, Table };

/** @import { AnyGame } from './api.js' */
/** @import { Change } from './column.js' */

/**
 * @typedef {string | Record<string, any>} Shape The form of a type, as the game describes it: a name such as `"Fix32"`,
 *   or an object such as `{ Option: Shape }`.
 * @typedef {[string, Shape][]} Fields
 * @typedef {{ name: string, body: { Struct: Fields } | { Enum: [string, Fields][] } }} NamedType
 * @typedef {{ name: string, kind: Shape, columns: { name: string, shape: Shape, size: number | null }[] }} PartInfo
 *
 * @typedef {object} Description What a game says about itself.
 * @property {string} name
 * @property {string} version
 * @property {string} engine
 * @property {[number, number]} seats The fewest and the most.
 * @property {{ name: string, about: string, default: number, min: number, max: number }[]} rules
 * @property {{ first_day: { days: number }, turns_per_day: number }} calendar Turn 1 begins that day after 1970-01-01.
 * @property {NamedType[]} types
 * @property {PartInfo[]} parts The first, `$match`, is the engine's own, and is not in frames.
 * @property {Shape} command
 * @property {Shape} event
 * @property {{ name: string, question: Shape, answer: Shape }[]} queries
 */

/**
 * @template [Cell=any]
 * @typedef {{ width: number, height: number, cells: Column<Cell> }} Grid Its cells run row by row.
 */

/**
 * @template {AnyGame} [Game=AnyGame]
 * @typedef {object} World One turn's world. It never changes, and a part that stayed the same is the same object as before.
 *   A thin client's lacks the rows, columns and values that are hidden from its seat, and has ids of its own.
 * @property {number} turn
 * @property {boolean} predicted Whether that turn is a guess. Another frame may then show the same turn, corrected.
 * @property {string | null} print Null if the turn is predicted, and for a thin client.
 * @property {boolean} early Whether it also shows commands given in a pause since that turn, which the print does not.
 * @property {number} bytes What crossed from the Worker for this frame: changed pieces, and the JSON of values and maps.
 * @property {{ [Name in keyof Game['tables']]: Table<Game['tables'][Name]> }} tables
 * @property {{ [Name in keyof Game['grids']]: Grid<Game['grids'][Name]> }} grids
 * @property {Game['values']} values
 * @property {{ [Name in keyof Game['maps']]: Game['maps'][Name][] }} maps Pairs of key and value, in no useful order.
 */

/**
 * What the Worker sends. It names only the columns that changed; null drops one that is no longer watched, or is hidden.
 * A value or a map has JSON for each changed piece: the list of what that piece holds.
 * @typedef {Omit<World, 'tables' | 'grids' | 'values' | 'maps'> & { changes: [number, number, any][] }} Frame
 */

/** Makes each world from the one before and a frame. */
export class Worlds {
  #game;
  /** For each part and column, a `Column` or the contents of its pieces. @type {any[][]} */
  #columns;
  /** @type {Pick<World, 'tables' | 'grids' | 'values' | 'maps'>} */
  #parts = { tables: {}, grids: {}, values: {}, maps: {} };
  /** @type {import('./layout.js').Layout[][]} */
  #layouts;

  /** @param {Description} game */
  constructor(game) {
    this.#game = game;
    this.#columns = game.parts.map(() => []);
    this.#layouts = game.parts.map(() => []);
  }

  /** @param {Frame} frame @returns {World} */
  next({ turn, predicted, print, early, bytes, changes }) {
    const { tables, grids, values, maps } = this.#parts;
    this.#parts = { tables: { ...tables }, grids: { ...grids }, values: { ...values }, maps: { ...maps } };
    for (const [part, column, change] of changes) this.#columns[part][column] = change && this.#apply(part, column, change);
    for (const part of new Set(changes.map(([part]) => part))) this.#assemble(part);
    return { turn, predicted, print, early, bytes, ...this.#parts };
  }

  /** @param {number} part @param {number} column @param {Change & { json?: string }} change */
  #apply(part, column, change) {
    const before = this.#columns[part][column] ?? undefined;
    if (change.json === undefined) {
      const form = (this.#layouts[part][column] ??= layout(this.#game.parts[part].columns[column].shape, this.#game.types));
      return new Column(form, change, before);
    }
    const [pieces, contents] = [before ?? [], JSON.parse(change.json)];
    change.pieces.forEach((piece, index) => (pieces[piece] = contents[index]));
    return pieces;
  }

  /** @param {number} part */
  #assemble(part) {
    const [{ name, kind, columns: infos }, columns] = [this.#game.parts[part], this.#columns[part]];
    const { tables, grids, values, maps } = this.#parts;
    const [first, second] = columns;
    if (!first) {
      for (const group of [tables, grids, values, maps]) delete group[name];
    } else if (kind === 'Value') {
      values[name] = first[0][0];
    } else if (kind === 'Map') {
      maps[name] = [].concat(...first);
    } else if (kind === 'Grid') {
      grids[name] = { width: first.get(0), height: first.get(1), cells: second };
    } else {
      tables[name] = new Table(Object.fromEntries(infos.flatMap((info, index) => (columns[index] ? [[info.name, columns[index]]] : []))));
    }
  }
}
