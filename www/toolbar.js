// What a player can do besides giving orders: pause, save, leave and chat.

import { byId, make, write } from './dom.js';
import { attempt } from './notices.js';
import { colourOf } from './seats.js';

/** @import { Match } from './phalanx/phalanx.js' */

/** Lines of chat that the page keeps. */
const MAX_LINES = 200;
/** How long the browser gets to start on a download before its bytes are let go. */
const DOWNLOAD_MILLIS = 60_000;

/** @param {Match} match @param {string} room */
async function download(match, room) {
  const href = URL.createObjectURL(new Blob([await match.save()]));
  make('a', { href, download: `${room}-${match.world?.turn ?? 0}.phx` }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MILLIS);
}

/** @param {Match} match @param {string} room */
export function followToolbar(match, room) {
  byId('pause').onclick = () => attempt(match.pause(match.room?.pausedBy === null));
  byId('save').onclick = () => attempt(download(match, room));
  byId('leave').onclick = () => match.leave();
  match.on('room', ({ pausedBy }) => {
    write(byId('pause'), pausedBy === null ? 'Pause' : 'Resume');
    byId('pause').hidden = match.seat === null;
    byId('toolbar').hidden = byId('chat').hidden = false;
  });
  for (const end of /** @type {const} */ (['error', 'left'])) match.on(end, () => (byId('toolbar').hidden = byId('say').hidden = true));
  match.on('start', () => (byId('say').hidden = false));
}

/** @param {Match} match */
export function followChat(match) {
  const [lines, input] = [byId('lines'), /** @type {HTMLInputElement} */ (byId('say'))];
  input.onkeydown = (event) => {
    // The game's keys must not act on what is typed here.
    event.stopPropagation();
    if (event.key === 'Escape') input.blur();
    if (event.key !== 'Enter' || event.isComposing || !input.value.trim()) return;
    const text = input.value;
    input.value = '';
    attempt(
      match.chat(text).catch((error) => {
        input.value ||= text;
        throw error;
      }),
    );
  };
  match.on('said', ({ seat, name, text, private: whispered }) => {
    if (text === null) return;
    const speaker = make('bdi', {}, name);
    if (seat !== null) speaker.style.color = colourOf(seat);
    lines.append(make('li', {}, speaker, seat === null ? ' (observing)' : '', whispered ? ' (in private): ' : ': ', make('bdi', {}, text)));
    if (lines.childElementCount > MAX_LINES) lines.firstElementChild?.remove();
    lines.scrollTop = lines.scrollHeight;
  });
}
