// What the play page says in words: a notice in the middle of the stage, or a passing line at its foot.

import { byId, make, sentence } from './dom.js';

const MAX_TOASTS = 3;

/**
 * Shows a notice in place of any other.
 * @param {{ title: string, text?: string, tone?: 'good' | 'bad', list?: Node[], actions?: Node[] }} notice
 */
export function showNotice({ title, text = '', tone, list = [], actions = [] }) {
  byId('notice').className = `card ${tone ?? ''}`;
  byId('notice-title').textContent = title;
  byId('notice-text').textContent = text;
  byId('notice-list').replaceChildren(...list);
  byId('notice-actions').replaceChildren(...actions);
  byId('notice').hidden = false;
}

export function hideNotice() {
  byId('notice').hidden = true;
}

export const frontPage = () => make('a', { className: 'button', href: './' }, 'Front page');

/** @param {string} label @param {() => void} onclick */
export const button = (label, onclick, className = '') => make('button', { className, onclick }, label);

/** Tells the player if something fails. @param {Promise<unknown>} action */
export const attempt = (action) => void action.catch((error) => toast(sentence(error.message)));

/** @param {string} text */
export function toast(text) {
  const toasts = byId('toasts');
  const line = make('p', { onanimationend: () => line.remove() }, text);
  toasts.append(line);
  if (toasts.childElementCount > MAX_TOASTS) toasts.firstElementChild?.remove();
}
