// The list of seats in the side panel, and the news of who comes and goes.

import { button, byId, fill, make, write } from '../dom.js';
import { nameOf, seatItem } from '../seats.js';
import { attempt } from '../toast.js';
import { announce } from './chat.js';

/** @import { Room } from '../phalanx/api.js' */
/** @import { Match } from '../phalanx/phalanx.js' */
/** @import { Play } from '../phalanx/view.js' */

/** @param {Match} match @param {number} seat */
function seatRow(match, seat) {
  const [name, role, score] = [make('bdi'), make('span', { className: 'quiet' }), make('span', { className: 'score quiet number' })];
  const bar = make('div', { className: 'bar', hidden: true });
  const kick = button('Kick', () => confirm(`Remove ${nameOf(match.room, seat)} from the match?`) && attempt(match.kick(seat)), 'ghost danger');
  return { item: seatItem(seat, make('span', { className: 'name' }, name, role), score, kick, bar), name, role, score, kick, bar };
}

/** @param {Room} before @param {Room} room @param {number | null} own */
function news(before, room, own) {
  const lines = room.seats.flatMap(({ holder, away }, seat) => {
    const [name, was] = [nameOf(room, seat), before.seats[seat]];
    if (seat === own) return [];
    if (was.holder === holder) return was.away && !away && holder === 'Player' ? [`${name} is back.`] : [];
    if (holder === 'Player') return [`${name} has joined.`];
    return [`${nameOf(before, seat)} ${was.away ? 'did not come back' : 'has left'}${holder === 'Ai' ? ', and the computer plays on' : ''}.`];
  });
  if (room.host !== before.host && room.host !== null) lines.push(`${room.host === own ? 'You are' : `${nameOf(room, room.host)} is`} the host now.`);
  if (room.rate !== before.rate && room.host !== own) lines.push(`The host has set the speed to ${pace(room.rate)}.`);
  return lines;
}

/** @param {number} rate */
export const pace = (rate) => (rate ? `${Number(rate.toFixed(1))} turns a second` : 'as fast as it goes');

/** Keeps the list, and returns the function by which a view shows scores in it. @param {Match} match @returns {Play['setScore']} */
export function followRoster(match) {
  /** @type {ReturnType<typeof seatRow>[]} */
  let rows = [];
  /** @type {Room | undefined} */
  let before;

  match.on('room', (room) => {
    if (rows.length !== room.seats.length) {
      [rows, before] = [room.seats.map((_, seat) => seatRow(match, seat)), undefined];
      byId('seats').replaceChildren(...rows.map((row) => row.item));
    }
    room.seats.forEach(({ holder, name: given, away, reserved }, seat) => {
      const [row, name] = [rows[seat], nameOf(room, seat)];
      // A drop-in room may have a hundred.
      row.item.hidden = holder === 'Empty' && !reserved;
      write(row.name, (row.name.title = name));
      write(row.role, seat === match.seat ? ' (you)' : away ? ' (away)' : { Player: '', Ai: given ? ' (computer)' : '', Empty: ' (empty)' }[holder]);
      row.kick.setAttribute('aria-label', `Kick ${name}`);
      row.kick.hidden = match.seat === null || room.host !== match.seat || seat === match.seat || !(reserved || holder === 'Player');
    });
    if (before) news(before, room, match.seat).forEach(announce);
    before = room;
  });

  return (seat, score, health) => {
    const row = rows[seat];
    if (!row) return;
    write(row.score, score);
    row.bar.hidden = health === undefined;
    row.item.classList.toggle('out', health === 0);
    fill(row.bar, health ?? 0);
  };
}
