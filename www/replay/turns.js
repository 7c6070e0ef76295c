// A turn's commands and events, as both viewers list them.

import { make } from '../dom.js';
import { swatch } from '../seats.js';
import { variant } from '../views/plain/format.js';

/** The commands, and the events, that one turn lists. A battle can have thousands. */
const MAX_LINES = 8;

/** @param {unknown} value @param {string} kind What to call it if its type is no enum. */
function spelled(value, kind) {
  const [name, rest] = variant(value);
  return make('code', {}, make('b', {}, name || kind), rest && ' ', rest);
}

/**
 * @param {import('../phalanx/api.js').PastTurn & { omitted?: number }} turn
 * @param {(seat: number) => string} nameOf
 */
export function turnLines({ commands, events, omitted = 0 }, nameOf) {
  const more = omitted + Math.max(0, commands.length - MAX_LINES) + Math.max(0, events.length - MAX_LINES);
  return make(
    'ul',
    { className: 'lines' },
    ...commands.slice(0, MAX_LINES).map(({ seat, command }) => make('li', {}, swatch(seat), make('p', {}, make('bdi', {}, nameOf(seat)), ' ', spelled(command ?? 'Malformed', 'Command')))),
    ...events.slice(0, MAX_LINES).map((event) => make('li', {}, make('span', { className: 'spark', title: 'An event' }), make('p', {}, spelled(event, 'Event')))),
    more ? make('li', { className: 'quiet' }, `and ${more.toLocaleString('en')} more`) : '',
    commands.length + events.length + more ? '' : make('li', { className: 'quiet' }, 'No commands or events'),
  );
}
