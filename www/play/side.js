// The side panel's two tabs, and the button that folds it away.

import { byId, write } from '../dom.js';

const TABS = /** @type {const} */ (['match', 'network']);
/** On a screen like this the panel starts folded, to leave the room to the game. */
const SMALL = '(max-width: 900px)';

let unread = 0;

/** @param {(typeof TABS)[number]} tab */
export const isShown = (tab) => !byId('side').hidden && !byId(tab).hidden;

/** Counts a line of chat that nobody can see. */
export function markUnread(more = 1) {
  unread = isShown('match') ? 0 : unread + more;
  write(byId('unread'), unread);
  byId('unread').hidden = unread === 0;
}

/** @param {boolean} open */
function fold(open) {
  byId('side').hidden = !open;
  byId('toggle').setAttribute('aria-expanded', String(open));
  markUnread(0);
  byId('side').dispatchEvent(new Event('arranged'));
  byId('log').scrollTop = byId('log').scrollHeight;
}

/** @param {(typeof TABS)[number]} chosen */
export function showTab(chosen) {
  for (const tab of TABS) {
    byId(tab).hidden = tab !== chosen;
    byId(`${tab}-tab`).setAttribute('aria-selected', String(tab === chosen));
    byId(`${tab}-tab`).tabIndex = tab === chosen ? 0 : -1;
  }
  fold(true);
}

/** Arranges the panel: none before there is a room, only the chat in a lobby, and all of it in play. @param {'none' | 'lobby' | 'play'} phase */
export function arrange(phase) {
  if (document.body.dataset.phase === phase) return;
  document.body.dataset.phase = phase;
  document.body.classList.toggle('waiting', phase === 'lobby');
  byId('toggle').hidden = byId('status').hidden = phase !== 'play';
  showTab('match');
  fold(phase === 'lobby' || (phase === 'play' && !matchMedia(SMALL).matches));
}

byId('toggle').onclick = () => fold(byId('side').hidden);
byId('status').onclick = () => showTab('network');
TABS.forEach((tab, index) => {
  const other = TABS[1 - index];
  byId(`${tab}-tab`).onclick = () => showTab(tab);
  byId(`${tab}-tab`).onkeydown = ({ key }) => {
    if (key !== 'ArrowLeft' && key !== 'ArrowRight') return;
    showTab(other);
    byId(`${other}-tab`).focus();
  };
});
// A button that was clicked lets go of the focus, so that the keys go on steering the game.
addEventListener('click', ({ target, detail }) => {
  if (detail && target instanceof Element) /** @type {HTMLElement | null} */ (target.closest('#side button, #side summary, .site button'))?.blur();
});
