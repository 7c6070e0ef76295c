// What the play page says in words: a notice in the middle of the stage, or a passing line at its foot.

import { byId, make } from './dom.js';

export { attempt, toast } from './toast.js';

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
