// The notices on the way into a match: the lobby, a room that resumes, a snapshot, and what stands in the way.

import { fill, make, sentence } from './dom.js';
import { attempt, button, frontPage, showNotice } from './notices.js';
import { seatItem } from './seats.js';

/** @import { Lobby, Waiting } from './phalanx/api.js' */
/** @import { Match } from './phalanx/phalanx.js' */

/** @param {Match} match @param {string} room @param {Lobby} lobby */
export function showLobby(match, room, { seat: own, host, seats }) {
  const missing = seats.filter(({ holder, name }) => holder === 'Player' && name === null).length;
  const invitation = new URL(`?${new URLSearchParams({ room })}`, location.href);
  const item = (/** @type {Lobby['seats'][0]} */ { holder, name, ready }, /** @type {number} */ seat) =>
    name === null
      ? seatItem(seat, make('i', { className: 'quiet' }, holder === 'Ai' ? 'Computer' : 'Open seat'))
      : seatItem(seat, make('bdi', {}, name), seat === own ? ' (you)' : ready ? '' : ' (not ready)');
  const begin = own !== null && own === host ? [button(missing ? 'Start with the computer in open seats' : 'Start now', () => attempt(match.begin()))] : [];
  showNotice({
    title: missing ? `Waiting for ${missing} more ${missing === 1 ? 'player' : 'players'}` : 'Waiting until all are ready',
    text: `The match starts when every seat is taken.\nOthers can join at\n${invitation}`,
    list: seats.map(item),
    actions: [...begin, frontPage()],
  });
}

/** @param {Match} match @param {Waiting} waiting @param {boolean} observing */
export function showWaiting(match, { missing, needsConfirmation }, observing) {
  const wait = needsConfirmation
    ? 'Most players have not come to this relay. If they play on elsewhere, going on here splits the match in two.'
    : 'It waits a while for these players to come back.';
  showNotice({
    title: 'The match is resuming',
    text: missing.length ? wait : 'The room is gathering the latest turns.',
    list: missing.map(({ seat, name }) => seatItem(seat, make('bdi', {}, name))),
    actions: [...(missing.length && !observing ? [button('Go on without them', () => attempt(match.begin()))] : []), frontPage()],
  });
}

/** @param {number} done @param {number} total In bytes. */
export function showDownload(done, total) {
  const bar = make('div', { className: 'bar' });
  const kilobytes = (/** @type {number} */ bytes) => Math.ceil(bytes / 1000).toLocaleString();
  fill(bar, total ? done / total : 0);
  showNotice({ title: 'Fetching the world', text: `${kilobytes(done)} of ${kilobytes(total)} kB`, actions: [bar] });
}

/** @param {string} reason @param {(password: string) => void} retry */
export function askPassword(reason, retry) {
  const input = make('input', { type: 'password', ariaLabel: 'Password', required: true });
  const form = make('form', {}, input, make('button', { className: 'primary' }, 'Join'));
  form.addEventListener('submit', (event) => {
    event.preventDefault();
    retry(input.value);
  });
  showNotice({ title: 'This room has a password', text: sentence(reason), actions: [form, frontPage()] });
  input.focus();
}

export function offerToObserve() {
  const address = new URL(location.href);
  address.searchParams.set('observe', '');
  showNotice({
    title: 'The room is full',
    text: 'Every seat is taken, or kept for a player who may come back. You can watch the match instead.',
    actions: [make('a', { className: 'button primary', href: address.href }, 'Observe'), frontPage()],
  });
}
