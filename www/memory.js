// What the browser remembers for a visitor. Storage may be switched off, and the pages then work without it.

/** @typedef {'localStorage' | 'sessionStorage'} Store */

/** What stands in for storage, as long as the page lasts. @type {Map<string, string>} */
const spare = new Map();

/** @param {Store} store @param {string} key */
function recall(store, key) {
  if (spare.has(`${store}.${key}`)) return spare.get(`${store}.${key}`) || undefined;
  try {
    return window[store].getItem(`phalanx.${key}`) ?? undefined;
  } catch {
    return undefined;
  }
}

/** @param {Store} store @param {string} key @param {string} text Empty to forget. */
function keep(store, key, text) {
  try {
    if (text) window[store].setItem(`phalanx.${key}`, text);
    else window[store].removeItem(`phalanx.${key}`);
  } catch {
    spare.set(`${store}.${key}`, text);
  }
}

const TRAITS = ['Amber', 'Bold', 'Brisk', 'Clever', 'Iron', 'Keen', 'Lucky', 'Quiet', 'Silver', 'Swift', 'Wild', 'Wise'];
const BEASTS = ['Badger', 'Boar', 'Crane', 'Falcon', 'Fox', 'Heron', 'Ibex', 'Lynx', 'Otter', 'Owl', 'Stag', 'Wolf'];

/** Two words, such as "Swift Otter". */
const randomName = () => [TRAITS, BEASTS].map((words) => words[Math.floor(Math.random() * words.length)]).join(' ');

/** @param {string} name */
export const keepName = (name) => keep('localStorage', 'name', name);

/** The name that the visitor chose. Else one is made up for this tab, so that nobody must type before playing. */
export function ownName() {
  const name = recall('localStorage', 'name') ?? recall('sessionStorage', 'name') ?? randomName();
  keep('sessionStorage', 'name', name);
  return name;
}

/** @typedef {'password' | 'seatPassword' | 'ticket'} Secret */

/** A password or ticket stays in its tab, and out of addresses. @param {string} room @param {Secret} secret @param {string} text */
export const keepSecret = (room, secret, text) => keep('sessionStorage', `${secret}.${room}`, text);

/** @param {string} room @param {Secret} secret */
export const recallSecret = (room, secret) => recall('sessionStorage', `${secret}.${room}`);

/** What opens a private room. @param {string} room */
export const secretsOf = (room) => ({ password: recallSecret(room, 'password'), ticket: recallSecret(room, 'ticket') });

/** What a player has seen of the map in this tab's latest match. @param {string} text */
export const keepMap = (text) => keep('sessionStorage', 'map', text);

export const recallMap = () => recall('sessionStorage', 'map');

/** A name that no room is likely to have, such as "swift-otter-41". */
export const newRoomName = () => `${randomName().toLowerCase().replace(' ', '-')}-${Math.floor(10 + Math.random() * 90)}`;
