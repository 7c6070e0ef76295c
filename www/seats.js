// Who plays, and in which colour.

import { make } from './dom.js';

/** @import { Room } from './phalanx/api.js' */

/** Each is readable as text on the site's panels. */
const COLOURS = ['#4fa8ff', '#ff6b5e', '#ffd04d', '#c88bff', '#45e6d0', '#ff9a3d', '#ff8fc7', '#eef1f4'];

/** A seat's colour as `#rrggbb`. @param {number} seat */
export function colourOf(seat) {
  // Beyond the list, hues are a golden angle apart.
  const channel = (/** @type {number} */ phase) => Math.round(180 + 75 * Math.cos(seat * 2.4 + phase)).toString(16);
  return COLOURS[seat] ?? `#${channel(0)}${channel(2.1)}${channel(4.2)}`;
}

/** @param {Pick<Room, 'seats'> | undefined} room @param {number} seat */
export const nameOf = (room, seat) => room?.seats[seat]?.name || `${room?.seats[seat]?.holder === 'Ai' ? 'Computer' : 'Seat'} ${seat + 1}`;

/** A dot in a seat's colour. @param {number} seat */
export function swatch(seat) {
  const dot = make('span', { className: 'swatch' });
  dot.style.setProperty('--seat', colourOf(seat));
  return dot;
}

/** A list item that starts with a seat's colour. @param {number} seat @param {(Node | string)[]} children */
export function seatItem(seat, ...children) {
  const item = make('li', {}, swatch(seat), ...children);
  item.style.setProperty('--seat', colourOf(seat));
  return item;
}
