// The card in the middle of the stage, for whatever stands between the player and the game.

import { byId, make, replace } from '../dom.js';

/**
 * Shows a notice in place of any other.
 * @param {{ title: string, text?: string, tone?: 'good' | 'bad', busy?: boolean, body?: Node[], actions?: Node[] }} notice
 */
export function showNotice({ title, text = '', tone, busy, body = [], actions = [] }) {
  const [heading, appears] = [byId('notice-title'), byId('veil').hidden];
  heading.className = tone ?? '';
  if (heading.textContent !== title) heading.replaceChildren(busy ? make('span', { className: 'spinner' }) : '', title);
  byId('notice-text').textContent = text;
  keepFocus(() => {
    replace(byId('notice-body'), body);
    replace(byId('notice-actions'), actions);
  });
  byId('veil').hidden = false;
  // The card takes the focus and none of its buttons, or a key that was meant for the game would press one.
  if (appears && !document.activeElement?.closest('input')) byId('notice').focus();
}

export function hideNotice() {
  byId('veil').hidden = true;
}

/** If a change replaces the focused control, gives the focus to the one that has its id. @param {() => void} change */
export function keepFocus(change) {
  const id = document.activeElement?.id;
  change();
  if (id && document.activeElement?.id !== id) document.getElementById(id)?.focus();
}

/** @param {string} label @param {string} href */
export const link = (label, href, className = 'button') => make('a', { className, href }, label);

export const frontPage = () => link('Front page', './', 'button ghost');

/** @param {string} label @param {HTMLElement} control */
export const field = (label, control, className = '') => make('label', { className: `field ${className}` }, label, control);

/** Fields and their button in one line. @param {string} label @param {() => void} submit @param {Node[]} fields */
export function inlineForm(label, submit, ...fields) {
  const onsubmit = (/** @type {Event} */ event) => (event.preventDefault(), submit());
  return make('form', { className: 'inline', onsubmit }, ...fields, make('button', {}, label));
}
