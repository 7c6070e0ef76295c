// Any value of any game, as a line of text.

const HIGH = 2 ** 32;
/** Decimals that tell any two `Fix32` apart. */
const DECIMALS = 5;

/** An id as the tools write it: its slot, and that slot's generation. @param {number} id */
export const idText = (id) => `#${id % HIGH}v${Math.floor(id / HIGH)}`;

/** The pieces of a value's text. They are made on demand, as a value can be huge. @param {any} value @returns {Generator<string>} */
function* pieces(value) {
  if (value === null) return yield 'none';
  if (typeof value === 'number') return yield String(Number(value.toFixed(DECIMALS)));
  if (typeof value !== 'object') return yield String(value);
  const keys = Array.isArray(value) ? undefined : Object.keys(value);
  const point = keys?.join() === 'x,y';
  const [open, close] = point ? '()' : keys ? '{}' : '[]';
  yield open;
  for (let index = 0; index < (keys ?? value).length; index++) {
    yield `${index ? ', ' : ''}${keys && !point ? `${keys[index]}: ` : ''}`;
    yield* pieces(value[keys?.[index] ?? index]);
  }
  yield close;
}

/** @param {unknown} value @param {number} [limit] The characters after which it is cut. */
export function brief(value, limit = 160) {
  let text = '';
  for (const piece of pieces(value)) if ((text += piece).length > limit) return `${text.slice(0, limit)}…`;
  return text;
}

/** A command or event as its variant's name, if it has one, and the rest. @param {any} value @returns {[string, string]} */
export function variant(value) {
  if (typeof value === 'string' && /^\w+$/.test(value)) return [value, ''];
  const [name, ...more] = value && typeof value === 'object' && !Array.isArray(value) ? Object.keys(value) : [];
  return name && !more.length ? [name, brief(value[name]).replace(/^\{(.*)\}$/, '$1')] : ['', brief(value)];
}
