// The lines at the top of the stage that say why the match does not run as usual, and the state in the header.

import { byId, make, size, write } from '../dom.js';
import { nameOf } from '../seats.js';

/** @import { Repair, Status } from '../phalanx/api.js' */
/** @import { Match } from '../phalanx/phalanx.js' */

/** How often the countdown, and the turn in the header, are brought up to date. */
const TICK_MILLIS = 100;

/** @type {Status} */
const CALM = { holding: [], behind: [], away: [], agreed: null };

/** @param {Repair} repair */
function repairLine(repair) {
  if (repair.stage === 'locating') return `Your world differs from the room's on turn ${repair.turn}. Finding out where…`;
  if (repair.stage === 'patching') return `Repairing your world: fetching ${repair.pieces} ${repair.pieces === 1 ? 'piece' : 'pieces'}…`;
  return repair.stage === 'rejoining' ? 'Repairing your world: fetching the whole of it…' : '';
}

/** @param {string} text @param {string} tone */
function showAgreement(text, tone) {
  write(byId('agreement'), text);
  if (byId('light').className === `swatch ${tone}`) return;
  [byId('light').className, byId('agreement').className] = [`swatch ${tone}`, `wide ${tone}`];
}

/** @param {Match} match */
export function followBanner(match) {
  let [status, statusAt, lostAt] = [CALM, 0, 0];
  let [catchingUp, repairing, print] = ['', '', ''];
  /** @type {Record<'agreed' | 'halted', number | null>} */
  const turns = { agreed: null, halted: null };
  const box = make('div', { className: 'states' });
  byId('banner').querySelector('.states')?.remove();
  byId('banner').prepend(box);

  /** @param {number} seat */
  function absence(seat) {
    const millis = status.away.find((away) => away.seat === seat)?.millis;
    if (millis === undefined) return `Waiting for ${nameOf(match.room, seat)}.`;
    const seconds = Math.max(0, Math.ceil((statusAt + millis - performance.now()) / 1000));
    return `Waiting for ${nameOf(match.room, seat)}, who lost the connection. The wait ends in ${seconds} s.`;
  }

  function lines() {
    const { room, seat: own } = match;
    if (match.ended || turns.halted !== null || !room) return [];
    if (lostAt) return [`The connection to the relay is lost. Reconnecting… ${Math.floor((performance.now() - lostAt) / 1000)} s`];
    if (room.held) return [`The relay has paused the match: ${room.held}. It goes on by itself when that is put right.`];
    if (repairing || catchingUp) return [repairing || catchingUp];
    const who = (/** @type {number} */ seat) => (seat === own ? 'You are' : `${nameOf(room, seat)} is`);
    const here = (/** @type {number} */ seat) => room.seats[seat]?.away === false;
    const orders = own === null ? '' : ' Orders take effect at once.';
    return [
      ...(room.pausedBy === null ? [] : [`Paused by ${room.pausedBy === own ? 'you' : nameOf(room, room.pausedBy)}.${orders}`]),
      ...room.seats.flatMap(({ away }, seat) => (away && seat !== own ? [absence(seat)] : [])),
      ...status.holding.filter(here).map((seat) => `${who(seat)} holding up the turn.`),
      ...status.behind.filter(here).map((seat) => `${who(seat)} behind, and catching up.`),
    ];
  }

  /** @returns {[string, string]} */
  function agreement() {
    if (turns.halted !== null) return [`differs on turn ${turns.halted}`, 'bad'];
    if (match.ended) return ['not connected', 'quiet'];
    if (match.solo) return ['playing alone', 'quiet'];
    if (lostAt) return ['reconnecting', 'bad'];
    if (match.thin) return ['follows the referee', 'good'];
    if (repairing) return ['being repaired', 'warn'];
    return turns.agreed === null ? ['not compared yet', 'quiet'] : [`agrees to turn ${turns.agreed}`, 'good'];
  }

  function show() {
    const texts = lines();
    while (box.childElementCount > texts.length) box.lastElementChild?.remove();
    texts.forEach((text, index) => write(box.children[index] ?? box.appendChild(make('p')), text));
    showAgreement(...agreement());
    if (!match.world) return;
    write(byId('turn'), match.world.turn);
    byId('print').parentElement?.toggleAttribute('hidden', match.thin);
    write(byId('print'), match.world.print ?? print);
  }

  /** @type {Match['on']} */
  const on = (type, change) => match.on(type, (detail) => (change(detail), show()));
  const ticking = setInterval(show, TICK_MILLIS);
  match.on('turn', (turn) => ([turns.agreed, print] = [turn.agreed ?? turns.agreed, turn.print ?? print]));
  on('room', () => {});
  on('status', (news) => ([status, statusAt, turns.agreed] = [news, performance.now(), news.agreed ?? turns.agreed]));
  on('progress', ({ stage, done, total }) => {
    const line = stage === 'snapshot' ? `Fetching the world: ${size(done)} of ${size(total)}.` : `Catching up: turn ${done} of ${total}.`;
    catchingUp = done < total ? line : '';
  });
  on('repair', (repair) => (repairing = repairLine(repair)));
  on('desync', ({ turn, halted }) => (turns.halted = halted ? turn : null));
  on('reconnecting', () => ([lostAt, status, catchingUp, repairing] = [lostAt || performance.now(), CALM, '', '']));
  on('start', () => ([lostAt, catchingUp, repairing] = [0, '', '']));
  for (const type of /** @type {const} */ (['reconnected', 'lobby', 'waiting'])) on(type, () => (lostAt = 0));
  for (const type of /** @type {const} */ (['error', 'left'])) on(type, () => clearInterval(ticking));
}
