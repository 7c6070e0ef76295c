// The stored form of a row, as `docs/print.md` lays it down.

/** @import { Fields, NamedType, Shape } from './world.js' */

/**
 * @typedef {object} Layout
 * @property {number} size In bytes.
 * @property {(data: DataView, at: number) => any} read
 * @property {{ new (buffer: ArrayBuffer): any, BYTES_PER_ELEMENT: number }} [Array] If all its numbers are of one type.
 * @property {number} [scale] What turns those numbers into their values.
 * @property {boolean} [nullable] Whether `read` can give null, so that an option of it needs wrapping.
 * @property {string[]} [variants] Of an enum.
 */

const FIX32 = 2 ** 16;
const HIGH = 2 ** 32;

/** @type {Record<string, Layout>} */
const SCALARS = {
  Bool: { size: 1, Array: Uint8Array, read: (data, at) => data.getUint8(at) === 1 },
  U8: { size: 1, Array: Uint8Array, read: (data, at) => data.getUint8(at) },
  I8: { size: 1, Array: Int8Array, read: (data, at) => data.getInt8(at) },
  U16: { size: 2, Array: Uint16Array, read: (data, at) => data.getUint16(at, true) },
  Seat: { size: 2, Array: Uint16Array, read: (data, at) => data.getUint16(at, true) },
  I16: { size: 2, Array: Int16Array, read: (data, at) => data.getInt16(at, true) },
  Angle: { size: 2, Array: Uint16Array, scale: 360 / FIX32, read: (data, at) => (data.getUint16(at, true) * 360) / FIX32 },
  U32: { size: 4, Array: Uint32Array, read: (data, at) => data.getUint32(at, true) },
  I32: { size: 4, Array: Int32Array, read: (data, at) => data.getInt32(at, true) },
  Fix32: { size: 4, Array: Int32Array, scale: 1 / FIX32, read: (data, at) => data.getInt32(at, true) / FIX32 },
  U64: { size: 8, Array: BigUint64Array, read: (data, at) => Number(data.getBigUint64(at, true)) },
  I64: { size: 8, Array: BigInt64Array, read: (data, at) => Number(data.getBigInt64(at, true)) },
  Fix64: { size: 8, Array: BigInt64Array, scale: 1 / HIGH, read: (data, at) => data.getInt32(at + 4, true) + data.getUint32(at, true) / HIGH },
  Id: { size: 8, Array: Uint32Array, read: (data, at) => data.getUint32(at + 4, true) * HIGH + data.getUint32(at, true) },
  Vec2: { size: 8, Array: Int32Array, scale: 1 / FIX32, read: (data, at) => ({ x: data.getInt32(at, true) / FIX32, y: data.getInt32(at + 4, true) / FIX32 }) },
};

/** @param {Layout[]} items @returns {Layout} */
function sequence(items) {
  if (items.length === 0) return { size: 0, nullable: true, read: () => null };
  let size = 0;
  const offsets = items.map((item) => (size += item.size) - item.size);
  const { Array, scale } = items.every((item) => item.Array === items[0].Array && item.scale === items[0].scale) ? items[0] : {};
  return { size, Array, scale, read: (data, at) => items.map((item, index) => item.read(data, at + offsets[index])) };
}

/** @param {Fields} fields @param {NamedType[]} types @returns {Layout} */
function record(fields, types) {
  const items = fields.map(([, shape]) => layout(shape, types));
  const all = sequence(items);
  if (fields.length === 0) return all;
  if (fields[0][0] === '0') return fields.length === 1 ? items[0] : all;
  const named = (/** @type {unknown[]} */ values) => Object.fromEntries(fields.map(([name], n) => [name, values[n]]));
  return { ...all, read: (data, at) => named(all.read(data, at)) };
}

/** How to read a shape's stored form. @param {Shape} shape @param {NamedType[]} types @returns {Layout} */
export function layout(shape, types) {
  if (typeof shape === 'string') return SCALARS[shape];
  if ('Id' in shape) return SCALARS.Id;
  if ('Tuple' in shape) return sequence(shape.Tuple.map((/** @type {Shape} */ item) => layout(item, types)));
  if ('Array' in shape) return sequence(Array(shape.Array[1]).fill(layout(shape.Array[0], types)));
  if ('Option' in shape) {
    const item = layout(shape.Option, types);
    const { read } = item.nullable ? sequence([item]) : item;
    return { size: item.size + 1, nullable: true, read: (data, at) => (data.getUint8(at) ? read(data, at + 1) : null) };
  }
  const { body } = types[shape.Named];
  if ('Struct' in body) return record(body.Struct, types);
  const variants = body.Enum.map(([name, fields]) => ({ name, bare: fields.length === 0, ...record(fields, types) }));
  return {
    size: 1 + Math.max(...variants.map((variant) => variant.size)),
    variants: variants.map(({ name }) => name),
    read(data, at) {
      const { name, bare, read } = variants[data.getUint8(at)];
      return bare ? name : { [name]: read(data, at + 1) };
    },
  };
}
