// The lines at the top of the stage that say why the match does not run as usual.

import { byId, make } from './dom.js';

/** @import { Status } from './phalanx/api.js' */
/** @import { Match } from './phalanx/phalanx.js' */
/** @import { Seats } from './roster.js' */

/** How often the countdown is looked at. */
const TICK_MILLIS = 250;

/** @type {Status} */
const CALM = { holding: [], behind: [], away: [], agreed: null };

/** @param {Match} match @param {Seats} seats */
export function followBanner(match, seats) {
  let [status, statusAt] = [CALM, 0];
  let [connected, catchingUp, ended] = [true, '', false];

  /** @param {number} seat */
  function absence(seat) {
    const millis = status.away.find((away) => away.seat === seat)?.millis;
    if (millis === undefined) return `Waiting for ${seats.names[seat]}.`;
    const seconds = Math.max(0, Math.ceil((statusAt + millis - performance.now()) / 1000));
    return `Waiting for ${seats.names[seat]}, who lost the connection. The wait ends in ${seconds} s.`;
  }

  function lines() {
    if (ended) return [];
    if (!connected) return ['The connection to the relay is lost. Reconnecting…'];
    if (catchingUp) return [catchingUp];
    const { pausedBy = null, seats: records = [] } = match.room ?? {};
    const who = (/** @type {number} */ seat) => (seat === seats.own ? 'You are' : `${seats.names[seat]} is`);
    const here = (/** @type {number} */ seat) => records[seat]?.away === false;
    return [
      ...(pausedBy === null ? [] : [`Paused by ${pausedBy === seats.own ? 'you' : seats.names[pausedBy]}. Orders take effect at once.`]),
      ...records.flatMap(({ away }, seat) => (away && seat !== seats.own ? [absence(seat)] : [])),
      ...status.holding.filter(here).map((seat) => `${who(seat)} holding up the turn.`),
      ...status.behind.filter(here).map((seat) => `${who(seat)} behind, and catching up.`),
    ];
  }

  function show() {
    const [banner, texts] = [byId('banner'), lines()];
    if (banner.textContent !== texts.join('')) banner.replaceChildren(...texts.map((text) => make('p', {}, text)));
  }

  /** @type {Match['on']} */
  const on = (type, change) => match.on(type, (detail) => (change(detail), show()));
  const ticking = setInterval(show, TICK_MILLIS);
  on('room', () => {});
  on('status', (news) => ([status, statusAt] = [news, performance.now()]));
  on('progress', ({ stage, done, total }) => (catchingUp = stage === 'catchUp' && done < total ? `Catching up: turn ${done} of ${total}.` : ''));
  on('reconnecting', () => ([connected, status, catchingUp] = [false, CALM, '']));
  for (const type of /** @type {const} */ (['reconnected', 'lobby', 'waiting'])) on(type, () => (connected = true));
  for (const type of /** @type {const} */ (['desync', 'error', 'left'])) on(type, () => ((ended = true), clearInterval(ticking)));
}
