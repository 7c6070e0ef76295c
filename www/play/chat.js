// Chat, in the lobby and in play.

import { byId, make } from '../dom.js';
import { colourOf } from '../seats.js';
import { attempt, toast } from '../toast.js';
import { isShown, markUnread } from './side.js';

/** @import { Match } from '../phalanx/phalanx.js' */

/** Lines of chat that the page keeps. */
const MAX_LINES = 200;
/** A reader who has scrolled further up than this many pixels is not pulled back down. */
const SCROLL_SLACK = 24;

/** @param {HTMLLIElement} line */
function append(line) {
  const [log, lines] = [byId('log'), byId('lines')];
  const following = log.scrollHeight - log.scrollTop - log.clientHeight < SCROLL_SLACK;
  lines.append(line);
  if (lines.childElementCount > MAX_LINES) lines.firstElementChild?.remove();
  if (following) log.scrollTop = log.scrollHeight;
}

/** Shows news for a moment, and keeps it among the chat. @param {string} text */
export function announce(text) {
  toast(text);
  append(make('li', { className: 'quiet' }, text));
}

/** @param {Match} match */
export function followChat(match) {
  const input = /** @type {HTMLInputElement} */ (byId('say'));
  const audience = /** @type {HTMLSelectElement} */ (byId('audience'));
  let listed = '';

  /** Offers a private line to each other player, where that differs from a line to all. @param {(string | null)[]} names By seat. */
  function offer(names) {
    const others = names.flatMap((name, seat) => (name === null || seat === match.seat ? [] : [{ value: String(seat), textContent: name }]));
    if (listed === JSON.stringify(others)) return;
    listed = JSON.stringify(others);
    // Whoever was being whispered to stays chosen after they have gone, so that no private line goes to all.
    const chosen = audience.value && !others.some(({ value }) => value === audience.value) ? [audience.selectedOptions[0]] : [];
    const { value } = audience;
    audience.replaceChildren(make('option', { value: '' }, 'To all'), ...others.map((other) => make('option', other)), ...chosen);
    Object.assign(audience, { value, hidden: others.length < 2 && !value });
  }

  input.disabled = false;
  input.onkeydown = ({ key }) => void (key === 'Escape' && input.blur());
  byId('talk').onsubmit = (event) => {
    event.preventDefault();
    const text = input.value;
    if (!text.trim()) return;
    input.value = '';
    const sent = match.chat(text, audience.value ? [Number(audience.value)] : undefined);
    sent.catch(() => (input.value ||= text));
    attempt(sent);
  };
  match.on('lobby', ({ seats }) => offer(seats.map(({ name }) => name)));
  match.on('room', ({ seats }) => offer(seats.map(({ holder, name }) => (holder === 'Player' ? name : null))));
  match.on('said', ({ seat, name, text, private: whispered }) => {
    if (text === null) return;
    const [speaker, role] = [make('bdi', {}, name), `${seat === null ? ' (observing)' : ''}${whispered ? ' (in private)' : ''}: `];
    if (seat !== null) speaker.style.color = colourOf(seat);
    append(make('li', {}, speaker, role, make('bdi', {}, text)));
    if (!isShown('match')) toast(name + role + text);
    markUnread();
  });
  for (const end of /** @type {const} */ (['error', 'left'])) match.on(end, () => (input.disabled = true));
}
