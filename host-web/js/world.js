// A match's world, as the page reads it. Columns stay in their stored form, and are decoded on demand.

/**
 * The form of a type, as the game describes it: a name such as `"Fix32"`, or an object such as `{ Option: Shape }`.
 * @typedef {string | Record<string, any>} Shape
 * @typedef {[string, Shape][]} Fields
 * @typedef {{ name: string, body: { Struct: Fields } | { Enum: [string, Fields][] } }} NamedType
 * @typedef {{ name: string, kind: Shape, columns: { name: string, shape: Shape, size: number | null }[] }} PartInfo
 * @typedef {{ name: string, version: string, engine: string, types: NamedType[], parts: PartInfo[] }} Description
 * @typedef {{ size: number, read: (data: DataView, at: number) => any }} Layout
 */

const FIX32 = 2 ** 16;
const HIGH = 2 ** 32;

/** @type {Record<string, Layout>} */
const SCALARS = {
  Bool: { size: 1, read: (data, at) => data.getUint8(at) === 1 },
  U8: { size: 1, read: (data, at) => data.getUint8(at) },
  I8: { size: 1, read: (data, at) => data.getInt8(at) },
  U16: { size: 2, read: (data, at) => data.getUint16(at, true) },
  Seat: { size: 2, read: (data, at) => data.getUint16(at, true) },
  I16: { size: 2, read: (data, at) => data.getInt16(at, true) },
  Angle: { size: 2, read: (data, at) => (data.getUint16(at, true) * 360) / FIX32 },
  U32: { size: 4, read: (data, at) => data.getUint32(at, true) },
  I32: { size: 4, read: (data, at) => data.getInt32(at, true) },
  Fix32: { size: 4, read: (data, at) => data.getInt32(at, true) / FIX32 },
  U64: { size: 8, read: (data, at) => Number(data.getBigUint64(at, true)) },
  I64: { size: 8, read: (data, at) => Number(data.getBigInt64(at, true)) },
  Fix64: { size: 8, read: (data, at) => data.getInt32(at + 4, true) + data.getUint32(at, true) / HIGH },
  Id: { size: 8, read: (data, at) => data.getUint32(at + 4, true) * HIGH + data.getUint32(at, true) },
  Vec2: { size: 8, read: (data, at) => ({ x: data.getInt32(at, true) / FIX32, y: data.getInt32(at + 4, true) / FIX32 }) },
};

/** @param {Layout[]} items @returns {Layout} */
function sequence(items) {
  let size = 0;
  const offsets = items.map((item) => (size += item.size) - item.size);
  return { size, read: (data, at) => items.map((item, index) => item.read(data, at + offsets[index])) };
}

/** @param {Fields} fields @param {NamedType[]} types @returns {Layout} */
function record(fields, types) {
  const { size, read } = sequence(fields.map(([, shape]) => layout(shape, types)));
  if (fields[0]?.[0] === '0') return { size, read: fields.length === 1 ? (data, at) => read(data, at)[0] : read };
  const named = (/** @type {unknown[]} */ values) => Object.fromEntries(fields.map(([name], n) => [name, values[n]]));
  return { size, read: (data, at) => named(read(data, at)) };
}

/** How to read a shape's stored form. @param {Shape} shape @param {NamedType[]} types @returns {Layout} */
function layout(shape, types) {
  if (typeof shape === 'string') return SCALARS[shape];
  if ('Id' in shape) return SCALARS.Id;
  if ('Tuple' in shape) return sequence(shape.Tuple.map((/** @type {Shape} */ item) => layout(item, types)));
  if ('Array' in shape) return sequence(Array(shape.Array[1]).fill(layout(shape.Array[0], types)));
  if ('Option' in shape) {
    const { size, read } = layout(shape.Option, types);
    return { size: size + 1, read: (data, at) => (data.getUint8(at) ? read(data, at + 1) : null) };
  }
  const { body } = types[shape.Named];
  if ('Struct' in body) return record(body.Struct, types);
  const variants = body.Enum.map(([name, fields]) => ({ name, bare: fields.length === 0, ...record(fields, types) }));
  return {
    size: 1 + Math.max(...variants.map((variant) => variant.size)),
    read(data, at) {
      const { name, bare, read } = variants[data.getUint8(at)];
      return bare ? name : { [name]: read(data, at + 1) };
    },
  };
}

/** One column of a table, or the cells of a grid. */
export class Column {
  #data;
  #layout;

  /** @param {ArrayBuffer} buffer @param {Layout} form */
  constructor(buffer, form) {
    /** The stored form, to view as a typed array: a `Vec2` column is an `Int32Array` of x and y, times 65,536. */
    this.buffer = buffer;
    /** The number of rows. */
    this.length = buffer.byteLength / form.size;
    this.#data = new DataView(buffer);
    this.#layout = form;
  }

  /**
   * One row, in the form that commands take: numbers, `{ x, y }`, an enum's name. 64-bit numbers are rounded.
   * @param {number} row
   * @returns {any}
   */
  get(row) {
    return this.#layout.read(this.#data, row * this.#layout.size);
  }
}

/**
 * @typedef {{ length: number, columns: Record<string, Column> }} Table Its columns include `id`.
 * @typedef {{ width: number, height: number, cells: Column }} Grid Its cells run row by row.
 * @typedef {object} World One turn's world. A part that did not change is the same object as in the last one.
 * @property {number} turn
 * @property {string} print Sixteen hex digits.
 * @property {boolean} early Whether it also shows commands given in a pause since that turn, which the print does not.
 * @property {Record<string, Table>} tables
 * @property {Record<string, Grid>} grids
 * @property {Record<string, any>} values
 * @property {Record<string, [any, any][]>} maps Pairs of key and value, in no useful order.
 */

/**
 * The world after a frame from the Worker.
 * @param {World | undefined} last
 * @param {{ turn: number, print: string, early: boolean, parts: Record<string, any> }} frame
 * @param {Description} game
 * @returns {World}
 */
export function nextWorld(last, { turn, print, early, parts }, game) {
  const [tables, grids, values, maps] = [{ ...last?.tables }, { ...last?.grids }, { ...last?.values }, { ...last?.maps }];
  for (const { name, kind, columns: infos } of game.parts.filter((part) => Object.hasOwn(parts, part.name))) {
    if (kind === 'Value' || kind === 'Map') {
      (kind === 'Map' ? maps : values)[name] = parts[name];
      continue;
    }
    const sent = infos.filter((info) => Object.hasOwn(parts[name], info.name));
    const columns = Object.fromEntries(
      sent.map((info) => [info.name, new Column(parts[name][info.name], layout(info.shape, game.types))]),
    );
    if (kind === 'Grid') grids[name] = { width: columns.size.get(0), height: columns.size.get(1), cells: columns.cells };
    else tables[name] = { length: columns.id.length, columns };
  }
  return { turn, print, early, tables, grids, values, maps };
}
