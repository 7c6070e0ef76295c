// What a player can do besides giving orders: pause, change the speed, invite, save and leave.

import { byId, download, make, write } from '../dom.js';
import { aboutGame } from '../games.js';
import { attempt } from '../toast.js';
import { copyInvitation } from './invite.js';
import { pace } from './roster.js';

/** @import { Session } from '../play.js' */

/** The speeds on offer, as multiples of the one that the match began with. */
const SPEEDS = [0.25, 0.5, 1, 2, 4];
/** The highest rate that a room takes. */
const MAX_RATE = 1000;

/** @param {string} game */
export function showHelp(game) {
  const { help, touchHelp } = aboutGame(game);
  const fitting = (matchMedia('(pointer: coarse)').matches && touchHelp) || help;
  const controls = Array.isArray(fitting) ? fitting : Object.entries(fitting);
  byId('controls').replaceChildren(...controls.flatMap(([input, effect]) => [make('dt', {}, input), make('dd', {}, effect)]));
}

/** Nobody else waits for a solo match, so it waits for a player who looks away. @param {Session['match']} match */
function pauseWhileHidden(match) {
  let waiting = false;
  document.addEventListener('visibilitychange', () => {
    if (match.ended || !match.room || (document.hidden ? match.room.paused : !waiting)) return;
    attempt(match.pause((waiting = document.hidden)));
  });
}

/** @param {Session} session */
export function followToolbar(session) {
  const { match, wish, invitation } = session;
  const speed = /** @type {HTMLSelectElement} */ (byId('speed'));
  let usual = 0;
  /** @param {string} kind @param {Promise<Uint8Array<ArrayBuffer>>} bytes */
  const hand = (kind, bytes) => attempt(bytes.then((bytes) => download(`${wish.room ?? session.game}-${kind}-${match.world?.turn ?? 0}.phx`, bytes)));

  byId('pause').onclick = () => attempt(match.pause(match.room?.pausedBy === null));
  byId('invite').onclick = () => copyInvitation(invitation);
  byId('save').onclick = () => hand('save', match.save());
  byId('recording').onclick = () => hand('recording', match.recording());
  byId('leave').onclick = () => (match.solo ? location.assign('./') : match.leave());
  speed.onchange = () => {
    attempt(match.speed(Number(speed.value)));
    speed.blur();
  };
  if (match.solo) pauseWhileHidden(match);

  match.on('start', ({ settings }) => (usual = settings.turnBased ? 0 : settings.rate));
  match.on('room', ({ pausedBy, host, rate }) => {
    write(byId('pause'), pausedBy === null ? 'Pause' : 'Resume');
    byId('pause').hidden = match.seat === null;
    byId('help').hidden = !byId('controls').hasChildNodes();
    byId('toolbar').hidden = false;
    byId('save').hidden = byId('recording').hidden = match.thin;
    byId('pace').hidden = !usual || match.seat === null || match.seat !== host;
    const rates = [...SPEEDS.map((times) => times * usual).filter((rate) => rate <= MAX_RATE), rate].sort((a, b) => a - b);
    const options = new Map(rates.map((rate) => [pace(rate), rate]));
    speed.replaceChildren(...[...options].map(([text, value]) => make('option', { value: String(value), selected: text === pace(rate) }, text)));
  });
  for (const end of /** @type {const} */ (['error', 'left'])) match.on(end, () => (byId('toolbar').hidden = byId('pause').hidden = true));
}
