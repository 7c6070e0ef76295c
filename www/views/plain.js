// The view of any game that has none of its own: the size of each part of its world.

import { byId, make } from '../dom.js';

/** @import { World } from '../phalanx/world.js' */
/** @import { Play } from '../play.js' */

/** @param {World} world */
function list({ tables, grids, maps, values }) {
  const rows = [
    ['Part', 'Kind', 'Size'],
    ...Object.entries(tables).map(([name, { length }]) => [name, 'table', `${length.toLocaleString()} rows`]),
    ...Object.entries(grids).map(([name, { width, height }]) => [name, 'grid', `${width} × ${height}`]),
    ...Object.entries(maps).map(([name, { length }]) => [name, 'map', `${length.toLocaleString()} entries`]),
    ...Object.keys(values).map((name) => [name, 'value', '']),
  ];
  const lines = rows.map((cells, row) => make('tr', {}, ...cells.map((cell) => make(row ? 'td' : 'th', {}, cell))));
  const caption = make('caption', { className: 'quiet' }, 'This game has no view of its own.');
  byId('stage').replaceChildren(make('table', {}, caption, ...lines));
}

/** @param {Play} play @param {World} first */
export function show({ match }, first) {
  list(first);
  match.on('frame', list);
}
