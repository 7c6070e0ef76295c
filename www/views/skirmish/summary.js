// Each seat's standing: a line for the page's list of seats, and a table for its card of the result.

import { make } from '../../dom.js';
import { swatch } from '../../seats.js';
import { HALL } from './field.js';

/** @import { View } from './view.js' */

/** The rate that the game's numbers are made for, so its clock runs faster in a faster room. */
const TURNS_A_SECOND = 20;

/** @param {number} turns */
export function clock(turns) {
  const seconds = Math.floor(turns / TURNS_A_SECOND);
  return `${Math.floor(seconds / 60)}:${`${seconds % 60}`.padStart(2, '0')}`;
}

/** @param {View} view */
export function showScores({ field: { world, buildings }, fog, play }) {
  const { place, population } = world.tables.players.columns;
  for (let seat = 0; seat < place.length; seat++) {
    const halls = buildings.filter(({ owner, kind, built }) => owner === seat && kind === HALL && built === 1);
    const health = Math.max(0, ...halls.map(({ hp, stats }) => hp / stats.hp));
    if (place.get(seat) > 1) play.setScore(seat, 'defeated', 0);
    else if (fog && seat !== play.seat) play.setScore(seat, '');
    else play.setScore(seat, `${population.get(seat)} units`, health);
  }
}

/** @param {View} view */
export function summary({ field: { world }, play }) {
  const { players } = world.tables;
  const seats = Array.from({ length: players.length }, (_, seat) => ({ seat, record: players.get(seat) })).sort((a, b) => a.record.place - b.record.place);
  const columns = { Gold: 'gold_gathered', Wood: 'wood_gathered', Trained: 'units_trained', Killed: 'units_killed', Lost: 'units_lost', Built: 'buildings_built', Razed: 'buildings_razed' };
  const cell = (/** @type {string} */ column, /** @type {number} */ value) => {
    const best = value > 0 && column !== 'units_lost' && seats.every(({ record }) => record[column] <= value);
    return make('td', { className: best ? 'number warn' : 'number' }, value.toLocaleString('en'));
  };
  const head = make('tr', {}, make('th', {}, 'Player'), ...[...Object.keys(columns), 'Time'].map((name) => make('th', { className: 'number' }, name)));
  const rows = seats.map(({ seat, record }) => {
    const name = make('th', { className: 'name' }, swatch(seat), make('bdi', {}, play.nameOf(seat)));
    return make('tr', {}, name, ...Object.values(columns).map((column) => cell(column, record[column])), make('td', { className: 'number' }, clock(record.turns)));
  });
  return make('div', { className: 'skirmish-result' }, make('table', { className: 'table' }, make('thead', {}, head), make('tbody', {}, ...rows)));
}
