// The play page's address, which says all that there is to say about a match but its passwords and ticket.

/** @import { Settings } from './phalanx/api.js' */

/** @typedef {(text: string, key: string) => any} Parser */

/** @type {Parser} */
function number(text, key) {
  if (!Number.isFinite(Number(text))) throw new Error(`"${key}" in the address must be a number, not "${text}"`);
  return text ? Number(text) : undefined;
}
/** @type {Parser} */
const word = (text) => text || undefined;
/** @type {Parser} */
const flag = (text) => text !== 'false' && text !== '0';
/** @type {Parser} */
const numberOrWord = (text) => (/^\d+$/.test(text) ? Number(text) : text || undefined);
/** @type {Parser} */
const list = (text) => text.split(/[\s,]+/).filter(Boolean);
/** @type {Parser} */
const numberList = (text, key) => list(text, key).map((/** @type {string} */ item) => number(item, key));

/** @type {Record<keyof Settings, Parser>} */
const SETTINGS = {
  ...{ rate: number, cap: number, printEvery: number, dropTime: number, timeout: number, snapshotEvery: number, syncEvery: number },
  ...{ turnBased: flag, dropIn: flag, thinOnly: flag, patience: numberOrWord, pause: word, onDesync: word, relays: list },
};

const OWN = {
  ...{ room: word, name: word, game: word, preset: word, seed: word, inputDelay: numberOrWord },
  ...{ seats: number, firstTurn: number, seat: number, ai: numberList, predict: number, save: number },
  ...{ solo: flag, observe: flag, thin: flag, unready: flag, locked: flag, openSeats: flag },
  ...{ network: flag, partner: flag, standing: flag },
};

/**
 * What an address asks for. A key that it does not give is left out.
 * @typedef {Partial<Record<keyof typeof OWN, any>> & { settings: Settings } & Record<'rules' | 'options', Record<string, number>>} Wish
 */

/** @param {string} search @returns {Wish} */
export function readAddress(search) {
  const query = [...new URLSearchParams(search)];
  /** @param {(key: string) => Parser | false} parserOf */
  const read = (parserOf, prefix = '') => {
    const values = query.map(([key, text]) => [key.slice(prefix.length), (parserOf(key) || (() => undefined))(text, key)]);
    return Object.fromEntries(values.filter(([, value]) => value !== undefined));
  };
  const known = (/** @type {Record<string, Parser>} */ parsers) => read((key) => Object.hasOwn(parsers, key) && parsers[key]);
  const numbers = (/** @type {string} */ prefix) => read((key) => key.startsWith(prefix) && number, prefix);
  return { ...known(OWN), settings: known(SETTINGS), rules: numbers('rule.'), options: numbers('option.') };
}

/** Changes one key of this page's address, for a reload to find. @param {string} key @param {string} [value] None removes it. */
export function amendAddress(key, value) {
  const address = new URL(location.href);
  if (value === undefined) address.searchParams.delete(key);
  else address.searchParams.set(key, value);
  history.replaceState(null, '', address);
}

/** Takes a ticket out of the address's fragment, so that it is not kept in the history or passed on with the link. */
export function takeTicket() {
  const ticket = new URLSearchParams(location.hash.slice(1)).get('ticket');
  if (ticket !== null) history.replaceState(null, '', location.pathname + location.search);
  return ticket;
}

/** @param {Record<string, number>} rules */
export const ruleKeys = (rules) => Object.fromEntries(Object.entries(rules).map(([name, value]) => [`rule.${name}`, value]));

/** The play page's address with these keys. @param {Record<string, unknown>} keys */
export function playAddress(keys) {
  const given = Object.entries(keys).filter(([, value]) => value !== undefined && value !== null && value !== '');
  const pairs = given.map(([key, value]) => encodeURIComponent(key) + (value === true ? '' : `=${encodeURIComponent(String(value))}`));
  return new URL(`play.html?${pairs.join('&')}`, import.meta.url).href;
}
