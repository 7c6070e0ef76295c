// The dialog that opens a new match from the end of a save.

import { byId, make, sentence } from '../dom.js';
import { aboutGame, learnGame } from '../games.js';
import { keepSecret, newRoomName } from '../memory.js';
import { openReplay } from '../phalanx/phalanx.js';
import { playSave } from '../saves.js';
import { nameOf } from '../seats.js';
import { dialog } from './dialog.js';
import { check, folded, grid, password, roomField, select, settingFields } from './fields.js';

/** @import { Start } from '../phalanx/api.js' */

/** @typedef {{ bytes: Uint8Array, game: string, last: number, start: Start, warnings: string[] }} Save */

const SEAT_KEY = 'seatPassword.';

/** @type {Save | undefined} */
let save;
let online = false;
const file = /** @type {HTMLInputElement} */ (byId('file'));

const { open, attempt } = dialog('resume', (keys) => {
  if (!save) throw new Error('choose a file that can be read first');
  const entries = Object.entries(keys);
  const locks = entries.filter(([key, value]) => key.startsWith(SEAT_KEY) && value).map(([key, value]) => [key.slice(SEAT_KEY.length), String(value)]);
  const seatPasswords = Object.fromEntries(locks);
  if (keys.room) keepSecret(String(keys.room), 'seatPassword', seatPasswords[String(keys.seat)] ?? '');
  if (keys.room && !keys.openSeats && !seatPasswords[String(keys.seat)]) throw new Error('give your seat a password, or let anybody take a seat');
  return playSave(save.bytes, { ...Object.fromEntries(entries.filter(([key]) => !key.startsWith(SEAT_KEY))), game: save.game, seatPasswords });
});

/** Reads a file with its own game, which also shows that it can be played here. @param {Uint8Array} bytes @returns {Promise<Save>} */
function read(bytes) {
  const replay = openReplay({ bytes: bytes.slice(), watch: [] });
  return new Promise((resolve, reject) => {
    replay.on('start', (start) => resolve({ bytes, start, game: replay.game?.name ?? '', last: replay.last, warnings: replay.warnings }));
    replay.on('error', ({ message }) => reject(new Error(message)));
  }).finally(() => replay.close());
}

/** @param {Save} save */
function saveFields({ game, last, warnings, start: { room, settings } }) {
  const seats = room.seats.map((_, seat) => /** @type {[number, string]} */ ([seat, nameOf(room, seat)]));
  const own = select('seat', 'Your seat', Math.max(0, room.seats.findIndex(({ holder }) => holder === 'Player')), seats);
  const about = [make('p', { role: 'status' }, `${aboutGame(game).title}, after turn ${last.toLocaleString()}.`), ...warnings.map((text) => make('p', { className: 'warn' }, sentence(text)))];
  const [pace, ...network] = settingFields(settings);
  if (!online) return [...about, grid(own), pace];
  const openSeats = check('openSeats', 'Let anybody with the link take a seat', true, 'Except those that have a password.');
  const locks = seats.map(([seat, name]) => password(SEAT_KEY + seat, `Seat ${seat + 1}: ${name}`));
  return [...about, grid(roomField(newRoomName()), password('password', 'Password'), own, openSeats), folded('Seat passwords', 'Keep a seat for its player', ...locks), pace, ...network];
}

file.onchange = () =>
  attempt(async () => {
    const chosen = file.files?.[0];
    save = undefined;
    byId('saved').replaceChildren(...(chosen ? [make('p', { className: 'row quiet' }, make('span', { className: 'spinner' }), 'Reading the file…')] : []));
    if (!chosen) return;
    try {
      const found = await read(new Uint8Array(await chosen.arrayBuffer()));
      await learnGame(found.game);
      if (file.files?.[0] === chosen) save = found;
    } finally {
      if (file.files?.[0] === chosen) byId('saved').replaceChildren(...(save ? saveFields(save) : []));
    }
  });

/** @param {boolean} hasRelay */
export function openResume(hasRelay) {
  online = hasRelay;
  open(hasRelay);
}
