// The link that leads others into the room.

import { button, make } from '../dom.js';
import { toast } from '../toast.js';
import { field } from './notice.js';

/** @param {string} address */
export async function copyInvitation(address) {
  // A page that came over plain HTTP has no clipboard but the old command.
  const legacy = () => {
    const [focused, input] = [document.activeElement, document.body.appendChild(make('input', { className: 'unseen', value: address }))];
    input.select();
    const copied = document.execCommand('copy');
    input.remove();
    if (focused instanceof HTMLElement) focused.focus();
    return copied;
  };
  const copied = await (navigator.clipboard?.writeText(address).then(() => true, legacy) ?? legacy());
  toast(copied ? 'The invite link is copied.' : `The invite link is ${address}`);
}

/** @param {string} address */
export function invitation(address) {
  const input = make('input', { readOnly: true, value: address, onfocus: () => input.select() });
  return make('div', { className: 'inline' }, field('Invite link', input), button('Copy', () => copyInvitation(address)));
}
