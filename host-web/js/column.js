// Columns and tables. They never change: a frame makes new ones, which share with the old all that stayed the same.

/** @import { Layout } from './layout.js' */

/** Rows in a piece, which is the unit in which changes come from the Worker. The print method fixes it. */
const PIECE_ROWS = 2048;
const HIGH = 2 ** 32;

/**
 * What changed in a column: its number of rows now, the pieces that differ, and their bytes one after the other.
 * @typedef {{ rows: number, pieces: number[], bytes: ArrayBuffer }} Change
 */

/**
 * One column of a table, or the cells of a grid.
 * @template [Value=any]
 */
export class Column {
  #layout;
  /** @type {DataView[]} */
  #pieces;
  /** For each piece, the change that brought it. @type {symbol[]} */
  #origins;
  /** @type {ArrayBuffer | undefined} */
  #whole;
  /** The bytes of the buffers that the pieces may be keeping alive. @type {number} */
  #held;
  /** @type {any} */
  #array;

  /** @param {Layout} layout @param {Change} change @param {Column} [before] */
  constructor(layout, { rows, pieces, bytes }, before) {
    const count = Math.ceil(rows / PIECE_ROWS);
    /** The number of rows. */
    this.length = rows;
    /** The elements of `array` in one row: 2 for a `Vec2` or an id. */
    this.stride = layout.size / (layout.Array?.BYTES_PER_ELEMENT ?? 1);
    /** What to multiply an element of `array` by: 1 / 65,536 for a `Fix32` or `Vec2`, and to degrees for an angle. */
    this.scale = layout.scale ?? 1;
    /** For an enum, the name of each number that a row's first byte can be. */
    this.variants = layout.variants;
    this.#layout = layout;
    this.#pieces = before ? before.#pieces.slice(0, count) : [];
    this.#origins = before ? before.#origins.slice(0, count) : [];
    this.#cut(bytes, pieces);
    const origin = Symbol();
    for (const piece of pieces) this.#origins[piece] = origin;
    if (pieces.length === count) this.#whole = bytes;
    this.#held = bytes.byteLength + (before && !this.#whole ? before.#held : 0);
    if (this.#held > 3 * rows * layout.size) this.#join();
  }

  /** The rows in their stored form. It is put together when it is first asked for. Do not write to it. */
  get buffer() {
    return this.#whole ?? this.#join();
  }

  /**
   * `buffer` as the typed array of the column's numbers: an `Int32Array` of x and y for a `Vec2`, and a `Uint32Array` of
   * slot and generation for an id. Enums, options and mixed structs are bytes.
   * @returns {Int32Array | Uint32Array | Int16Array | Uint16Array | Int8Array | Uint8Array} For 64 bits, a BigInt array.
   */
  get array() {
    return (this.#array ??= new (this.#layout.Array ?? Uint8Array)(this.buffer));
  }

  /**
   * One row, in the form that commands take: numbers, `{ x, y }`, an enum's name. 64-bit numbers are rounded.
   * @param {number} row
   * @returns {Value}
   */
  get(row) {
    if (!(row >= 0 && row < this.length)) throw new RangeError(`there is no row ${row} among ${this.length}`);
    return this.#layout.read(this.#pieces[Math.floor(row / PIECE_ROWS)], (row % PIECE_ROWS) * this.#layout.size);
  }

  /**
   * The rows that may differ from this column in any other frame, each range from its first row to just past its last.
   * @param {Column | undefined} other
   * @returns {[number, number][]}
   */
  changedSince(other) {
    /** @type {[number, number][]} */
    const ranges = [];
    this.#origins.forEach((origin, piece) => {
      if (other && other.#origins[piece] === origin) return;
      const [from, to, last] = [piece * PIECE_ROWS, Math.min(this.length, (piece + 1) * PIECE_ROWS), ranges.at(-1)];
      if (last?.[1] === from) last[1] = to;
      else ranges.push([from, to]);
    });
    return ranges;
  }

  /**
   * The very rows that differ from this column in any other frame, or that it lacks. It copies neither column.
   * @param {Column | undefined} other
   * @returns {number[]}
   */
  changedRows(other) {
    const [rows, { size }] = [/** @type {number[]} */ ([]), this.#layout];
    const bytes = (/** @type {DataView | undefined} */ piece) => (piece ? new Uint8Array(piece.buffer, piece.byteOffset, piece.byteLength) : []);
    this.#origins.forEach((origin, piece) => {
      if (other && other.#origins[piece] === origin) return;
      const [ours, theirs] = [bytes(this.#pieces[piece]), bytes(other && other.#pieces[piece])];
      for (let at = 0; at < ours.length; at++) {
        if (ours[at] === theirs[at]) continue;
        rows.push(piece * PIECE_ROWS + Math.floor(at / size));
        at += size - 1 - (at % size);
      }
    });
    return rows;
  }

  /** @param {ArrayBuffer} bytes @param {Iterable<number>} pieces */
  #cut(bytes, pieces) {
    let at = 0;
    for (const piece of pieces) {
      const size = Math.min(PIECE_ROWS, this.length - piece * PIECE_ROWS) * this.#layout.size;
      this.#pieces[piece] = new DataView(bytes, at, size);
      at += size;
    }
  }

  #join() {
    const { size } = this.#layout;
    const whole = new Uint8Array(this.length * size);
    this.#pieces.forEach(({ buffer, byteOffset, byteLength }, piece) => whole.set(new Uint8Array(buffer, byteOffset, byteLength), piece * PIECE_ROWS * size));
    this.#cut(whole.buffer, this.#pieces.keys());
    this.#held = whole.length;
    return (this.#whole = whole.buffer);
  }
}

/** For each column of ids, the row of each slot, plus 1. @type {WeakMap<Column, Int32Array>} */
const rowsBySlot = new WeakMap();

/** @param {Column} ids @param {number} slot @param {number} generation */
function find(ids, slot, generation) {
  const words = ids.array;
  let rows = rowsBySlot.get(ids);
  if (!rows) {
    let highest = 0;
    for (let at = 0; at < words.length; at += 2) highest = Math.max(highest, words[at]);
    rowsBySlot.set(ids, (rows = new Int32Array(highest + 1)));
    for (let row = 0; row < ids.length; row++) rows[words[2 * row]] = row + 1;
  }
  const row = slot < rows.length ? rows[slot] - 1 : -1;
  return row >= 0 && words[2 * row + 1] === generation ? row : -1;
}

/**
 * Entities. A despawn moves the last row into the gap, so follow an entity by its id, and not by its row.
 * @template {Record<string, any>} [Row=Record<string, any>]
 */
export class Table {
  /** @param {{ [Name in keyof Row]: Column<Row[Name]> }} columns */
  constructor(columns) {
    /** They include `id`. One that did not change is the same object as in the frame before. */
    this.columns = columns;
    /** The number of rows. */
    this.length = columns.id.length;
  }

  /** One row, with all its watched columns. @param {number} row @returns {Row} */
  get(row) {
    return /** @type {Row} */ (Object.fromEntries(Object.entries(this.columns).map(([name, column]) => [name, column.get(row)])));
  }

  /** The row of an entity, or -1 if it is gone. @param {number} id */
  rowOf(id) {
    return find(this.columns.id, id % HIGH, Math.floor(id / HIGH));
  }

  /**
   * For each row, where its entity is in this table of another frame, or -1 if it is not there.
   * @param {Table<Row> | undefined} other
   */
  rowsIn(other) {
    const rows = new Int32Array(this.length);
    if (!other) return rows.fill(-1);
    const [ours, theirs] = [this.columns.id.array, other.columns.id.array];
    for (let row = 0, at = 0; row < rows.length; row++, at += 2) {
      const stayed = at < theirs.length && ours[at] === theirs[at] && ours[at + 1] === theirs[at + 1];
      rows[row] = stayed ? row : find(other.columns.id, ours[at], ours[at + 1]);
    }
    return rows;
  }
}
