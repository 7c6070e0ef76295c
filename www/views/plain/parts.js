// Each kind of part as rows, and a grid also as a picture.

import { brief, idText } from './format.js';

/** @import { Grid, PartInfo, Shape, World } from '../../phalanx/world.js' */
/** @import { Rows } from './sheet.js' */

/** The longest side of a grid's picture. A larger grid is sampled. */
const PICTURE_PIXELS = 128;

/** @param {PartInfo} part */
export const kindOf = ({ kind }) => (typeof kind === 'string' ? kind.toLowerCase() : 'table');

/** What a world holds of a part; none if its frame does not carry all of it, unless the rest may be hidden. @param {World} world @param {PartInfo} part */
export function contentOf({ tables, grids, maps, values }, part, thin = false) {
  const { name, columns } = part;
  if (kindOf(part) !== 'table') return { grid: grids, map: maps, value: values }[kindOf(part)]?.[name];
  return thin || columns.every((column) => column.name === '$slots' || tables[name]?.columns[column.name]) ? tables[name] : undefined;
}

/** @param {any} value @param {Shape} shape @returns {string} */
function cellText(value, shape) {
  if (typeof shape === 'string' || value === null) return brief(value);
  return 'Id' in shape ? idText(value) : 'Option' in shape ? cellText(value, shape.Option) : brief(value);
}

const byKey = new Intl.Collator('en', { numeric: true }).compare;
/** @param {number} count @param {string} one */
const counted = (count, one, many = `${one}s`) => `${count.toLocaleString('en')} ${count === 1 ? one : many}`;

/** @param {PartInfo} part @param {any} content @returns {Rows & { size: string }} */
export function rowsOf(part, content) {
  const kind = kindOf(part);
  if (kind === 'table') {
    const columns = part.columns.filter(({ name }) => name in content.columns);
    const cells = (/** @type {number} */ row) => [String(row), ...columns.map(({ name, shape }) => cellText(content.columns[name].get(row), shape))];
    return { heads: ['row', ...columns.map(({ name }) => name)], length: content.length, cells, whole: (row) => content.get(row), size: counted(content.length, 'row') };
  }
  if (kind === 'grid') {
    const { width, height, cells: column } = content;
    const cells = (/** @type {number} */ row) => [String(row), String(row % width), String(Math.floor(row / width)), cellText(column.get(row), part.columns[1].shape)];
    return { heads: ['cell', 'x', 'y', 'value'], length: column.length, cells, whole: (row) => column.get(row), size: `${width} × ${height} cells` };
  }
  if (Array.isArray(content) && kind === 'value') {
    return { heads: ['item', 'value'], length: content.length, cells: (row) => [String(row), brief(content[row])], whole: (row) => content[row], size: counted(content.length, 'item') };
  }
  /** @type {[string, unknown][]} */
  const entries = kind === 'map' ? content.map((/** @type {unknown[]} */ [key, value]) => [brief(key), value]) : content && typeof content === 'object' ? Object.entries(content) : [[part.name, content]];
  if (kind === 'map') entries.sort(([a], [b]) => byKey(a, b));
  const size = kind === 'map' ? counted(entries.length, 'entry', 'entries') : counted(entries.length, 'field');
  return { heads: [kind === 'map' ? 'key' : 'field', 'value'], length: entries.length, cells: (row) => [entries[row][0], brief(entries[row][1])], whole: (row) => entries[row][1], size };
}

/** Numbers run from dark to bright, and any other value has a hue of its own. @param {HTMLCanvasElement} canvas @param {Grid} grid */
export function paintGrid(canvas, { width, height, cells }) {
  const stride = Math.ceil(Math.max(1, width, height) / PICTURE_PIXELS);
  [canvas.width, canvas.height] = [Math.ceil(width / stride), Math.ceil(height / stride)];
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  const values = Array.from({ length: canvas.width * canvas.height }, (_, at) => cells.get(stride * (Math.floor(at / canvas.width) * width + (at % canvas.width))));
  const [least, most] = typeof values[0] === 'number' ? [Math.min(...values), Math.max(...values)] : [];
  // An enum's variants keep their hues from frame to frame. Each is a golden angle from the last.
  const hues = new Map(cells.variants?.map((name, index) => [name, index * 137.5]));
  const hueOf = (/** @type {unknown} */ value) => {
    const text = brief(value, 24);
    return hues.get(text) ?? hues.set(text, hues.size * 137.5).get(text);
  };
  values.forEach((value, at) => {
    pen.fillStyle = least === undefined || most === undefined ? `hsl(${hueOf(value)} 35% 50%)` : `hsl(42 80% ${6 + (64 * (value - least)) / (most - least || 1)}%)`;
    pen.fillRect(at % canvas.width, Math.floor(at / canvas.width), 1, 1);
  });
}
