// The front page: create a room, or join one.

import { byId, make, sentence } from './dom.js';
import { listGames, listRooms } from './phalanx/phalanx.js';

/** @import { RoomListing } from './phalanx/api.js' */

const REFRESH_MILLIS = 2000;

const field = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (byId(id));

/** @param {RoomListing} room */
function roomRow({ name, game, taken, seats, started, locked }) {
  const state = started ? 'playing' : `${taken} of ${seats} seats taken`;
  const about = make('div', {}, make('b', {}, name), make('span', { className: 'quiet' }, `${game}, ${state}${locked ? ', with a password' : ''}`));
  const enter = (/** @type {string} */ label, more = {}) => {
    const onclick = () => location.assign(`play.html?${new URLSearchParams({ room: name, name: field('name').value, ...more })}`);
    return make('button', { onclick }, label);
  };
  return make('li', {}, about, started ? enter('Observe', { observe: '' }) : '', taken < seats ? enter('Join') : '');
}

let shown = '';

async function refresh() {
  try {
    if (!byId('game').hasChildNodes()) {
      const games = await listGames();
      byId('game').append(...games.map(({ name }) => make('option', { value: name, selected: name === 'skirmish' }, name)));
    }
    const rooms = await listRooms();
    // Rebuilding an unchanged list would take the focus from its buttons.
    if (JSON.stringify(rooms) !== shown) byId('rooms').replaceChildren(...rooms.map(roomRow));
    shown = JSON.stringify(rooms);
    byId('no-rooms').hidden = rooms.length > 0;
    byId('problem').hidden = true;
  } catch (error) {
    byId('problem').textContent = sentence(error instanceof Error ? error.message : String(error));
    byId('problem').hidden = false;
  }
  setTimeout(refresh, REFRESH_MILLIS);
}

field('room').value ||= `room-${Math.floor(1000 + Math.random() * 9000)}`;
refresh();
