// Passing lines, at the foot of the stage or else of the page.

import { make, sentence } from './dom.js';

const MAX_TOASTS = 3;
const TOAST_MILLIS = 4500;

const toasts = make('div', { id: 'toasts', role: 'status' });
(document.querySelector('.stage') ?? document.body).append(toasts);

/** @param {string} text */
export function toast(text) {
  // A line that is said again, such as a refusal, starts afresh and does not pile up.
  [...toasts.children].find((line) => line.textContent === text)?.remove();
  const line = toasts.appendChild(make('p', {}, text));
  setTimeout(() => line.remove(), TOAST_MILLIS);
  if (toasts.childElementCount > MAX_TOASTS) toasts.firstElementChild?.remove();
}

/** Tells the player if something fails. @param {Promise<unknown>} action */
export const attempt = (action) => void action.catch((error) => toast(sentence(error.message)));
