// Takes over from the present turn: a new match that begins with this world, alone or in a room.

import { byId, make, messageOf, sentence, write } from '../dom.js';
import { listRooms } from '../phalanx/phalanx.js';
import { isTaken } from '../rooms.js';
import { playSave } from '../saves.js';
import { nameOf } from '../seats.js';
import { attempt } from '../toast.js';

/** @import { Replay } from '../phalanx/phalanx.js' */

/** @param {Replay} replay @param {import('../phalanx/api.js').ReplayOptions} options Those that it was opened with. */
export function offerTakeover(replay, { module, packs }) {
  const dialog = /** @type {HTMLDialogElement} */ (byId('takeover'));
  const form = /** @type {HTMLFormElement} */ (dialog.querySelector('form'));
  const { seat, where, room } = /** @type {{ seat: HTMLSelectElement, where: RadioNodeList, room: HTMLInputElement }} */ (/** @type {unknown} */ (form.elements));
  const [problem, shared] = [byId('takeover-problem'), /** @type {HTMLInputElement} */ (where[1])];
  form.onchange = () => (byId('takeover-room').hidden = room.disabled = where.value === 'solo');

  byId('take').onclick = async () => {
    // The world stands still from here on, so the save is of the turn that the title names.
    const turn = await replay.step(0).catch(() => replay.world?.turn);
    write(byId('takeover-title'), `Take over from turn ${turn}`);
    seat.replaceChildren(...(replay.room?.seats ?? []).map((_, index) => make('option', { value: String(index) }, nameOf(replay.room, index))));
    room.value = `${replay.game?.name}-${turn}-${Math.random().toString(36).slice(2, 6)}`;
    problem.hidden = true;
    dialog.showModal();
    listRooms().catch(() => ((shared.disabled = true), (where.value = 'solo'), form.dispatchEvent(new Event('change'))));
  };
  byId('takeover-cancel').onclick = () => dialog.close();

  async function begin() {
    const solo = where.value === 'solo';
    // Joining a room that exists would enter its match, and not this one.
    if (!solo && (await isTaken(room.value))) throw new Error(`there is a room called "${room.value}" already; choose another name`);
    const place = solo ? { solo, module, packs } : { room: room.value, openSeats: true };
    await playSave(await replay.save(), { ...place, game: replay.game?.name, seat: seat.value });
  }
  form.onsubmit = (event) => {
    event.preventDefault();
    attempt(begin().catch((error) => (write(problem, sentence(messageOf(error))), (problem.hidden = false))));
  };
}
