// The list of seats in the side panel.

import { byId, fill, make, write } from './dom.js';
import { seatItem } from './seats.js';

/** @import { Room } from './phalanx/api.js' */

/** @param {number} seat */
function seatRow(seat) {
  const [name, role, score] = [make('bdi'), make('span', { className: 'quiet' }), make('span', { className: 'quiet' })];
  const bar = make('div', { className: 'bar', hidden: true });
  return { item: seatItem(seat, make('span', { className: 'name' }, name, role), score, bar), name, role, score, bar };
}

/** The list of seats in the side panel. */
export class Seats {
  /** @type {string[]} */
  names = [];
  /** Null for an observer. @type {number | null} */
  own = null;

  /** @type {ReturnType<typeof seatRow>[]} */
  #rows = [];
  /** @type {Room['seats']} */
  #records = [];

  /** Shows the room as it is now, and returns the news of who came or went. @param {Room} room @param {number | null} own */
  update({ seats }, own) {
    if (!this.#rows.length) {
      this.#rows = seats.map((_, seat) => seatRow(seat));
      byId('seats').replaceChildren(...this.#rows.map((row) => row.item));
    }
    const before = this.#records;
    [this.#records, this.own, this.names] = [seats, own, seats.map(({ name }, seat) => name || `Seat ${seat + 1}`)];
    return seats.flatMap(({ holder, away }, seat) => {
      const [row, name, was] = [this.#rows[seat], this.names[seat], before[seat]?.holder ?? holder];
      write(row.name, (row.name.title = name));
      write(row.role, seat === own ? ' (you)' : away ? ' (away)' : { Player: '', Ai: ' (computer)', Empty: ' (empty)' }[holder]);
      if (seat === own || was === holder) return [];
      if (holder === 'Player') return [`${name} has joined.`];
      return [`${name} has left${holder === 'Ai' ? ', and the computer plays on' : ''}.`];
    });
  }

  /** @param {number} seat @param {string} score @param {number} [health] From 0, which is out of the match, to 1. */
  setScore(seat, score, health) {
    const row = this.#rows[seat];
    write(row.score, score);
    row.bar.hidden = health === undefined;
    row.item.classList.toggle('out', health === 0);
    fill(row.bar, health ?? 0);
  }
}
