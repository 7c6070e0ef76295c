// Who plays, and in which colour.

import { byId, fill, make, write } from './dom.js';

const COLOURS = ['#4fa8ff', '#ff5d52', '#ffd04d', '#c88bff', '#45e6d0', '#ff9a3d', '#ff8fc7', '#eef1f4'];

/** @param {number} seat */
export const colourOf = (seat) => COLOURS[seat] ?? `hsl(${(seat * 137) % 360} 80% 66%)`;

/** A list item that starts with a seat's colour. @param {number} seat @param {(Node | string)[]} children */
export function seatItem(seat, ...children) {
  const item = make('li', {}, make('span', { className: 'swatch' }), ...children);
  item.style.setProperty('--seat', colourOf(seat));
  return item;
}

/** The list of seats in the side panel. */
export class Seats {
  #rows;

  /** @param {string[]} names @param {number} own */
  constructor(names, own) {
    this.names = names;
    this.own = own;
    this.#rows = names.map((name, seat) => {
      const role = make('span', { className: 'quiet' }, seat === own ? ' (you)' : '');
      const score = make('span', { className: 'quiet' });
      const bar = make('div', { className: 'bar', hidden: true });
      const item = seatItem(seat, make('span', { className: 'name', title: name }, make('bdi', {}, name), role), score, bar);
      return { item, role, score, bar };
    });
    byId('seats').replaceChildren(...this.#rows.map((row) => row.item));
  }

  /** @param {number} seat @param {'Player' | 'Ai' | 'Empty'} holder */
  setHolder(seat, holder) {
    write(this.#rows[seat].role, { Player: '', Ai: ' (computer)', Empty: ' (left)' }[holder]);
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
