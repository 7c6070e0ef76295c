// What the two dialogs share: reading the form, and leaving for the play page.

import { byId, messageOf, sentence } from '../dom.js';
import { keepSecret } from '../memory.js';
import { isTaken } from '../rooms.js';

/** @import { Control } from './fields.js' */

/** @typedef {Record<string, string | boolean | undefined>} Keys */

/** What matters only in a room. */
const ROOM_KEYS = /^(room|locked|unready|openSeats|predict|inputDelay|patience|pause|drop|timeout|snapshotEvery|relays|printEvery|onDesync|thin|syncEvery)/;

/** @param {HTMLFormElement} form @returns {Keys} */
export function readForm(form) {
  const controls = /** @type {Control[]} */ ([...form.elements]).filter(({ name }) => name);
  const keys = Object.fromEntries(controls.map((control) => [control.name, 'checked' in control && control.type === 'checkbox' ? control.checked : control.value]));
  // Only a room with a clock can run out of patience.
  if (keys.patience === '' || keys.turnBased || Number(keys.rate) === 0) keys.patience = 'unlimited';
  return keys;
}

/** Checks that the room is free, and leaves its passwords to this tab. @param {Keys} keys @returns {Promise<Keys>} */
async function forRoom({ password = '', seatPassword = '', ...keys }) {
  const room = String(keys.room);
  if (await isTaken(room)) throw new Error(`the relay already has a match called "${room}"; choose another name`);
  keepSecret(room, 'password', String(password));
  keepSecret(room, 'seatPassword', String(seatPassword));
  return { ...keys, locked: password ? true : undefined };
}

/** @param {Keys} keys @returns {Keys} */
const forSolo = (keys) => ({ solo: true, ...Object.fromEntries(Object.entries(keys).filter(([key]) => !ROOM_KEYS.test(key) && !/password/i.test(key))) });

/** Wires a dialog up. @param {string} id @param {(keys: Keys) => unknown} go Gets the address's keys. */
export function dialog(id, go) {
  const element = /** @type {HTMLDialogElement} */ (byId(id));
  const [form, problem] = [/** @type {HTMLFormElement} */ (element.firstElementChild), /** @type {HTMLElement} */ (element.querySelector('.problem'))];

  /** Runs something that may fail, and shows why if it does. @param {() => unknown} action */
  async function attempt(action) {
    problem.hidden = true;
    try {
      await action();
    } catch (error) {
      Object.assign(problem, { hidden: false, textContent: sentence(messageOf(error)) });
    }
  }

  element.querySelector('[data-close]')?.addEventListener('click', () => element.close());
  // The browser cannot point at a wrong field that is folded away.
  form.addEventListener('invalid', ({ target }) => /** @type {Element} */ (target).closest('details')?.setAttribute('open', ''), true);
  form.onsubmit = (event) => {
    event.preventDefault();
    attempt(async () => go(event.submitter?.id === `${id}-solo` ? forSolo(readForm(form)) : await forRoom(readForm(form))));
  };

  /** @param {boolean} hasRelay */
  function open(hasRelay) {
    Object.assign(byId(`${id}-room`), { hidden: !hasRelay, disabled: !hasRelay });
    byId(`${id}-solo`).classList.toggle('primary', !hasRelay);
    problem.hidden = true;
    element.showModal();
  }
  return { form, open, attempt };
}
