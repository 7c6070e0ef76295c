// What a page needs to play a Phalanx game. The game itself runs in a Worker, and `api.js` has the types.
//
// Add listeners right after `join`, `solo` or `openReplay`: every failure arrives as an `error` event.

import { Match } from './match.js';
import { lookUp } from './relay.js';
import { Replay } from './replay.js';
import { Source, relayOf } from './source.js';
import { keptToken } from './tokens.js';

export { missingFeatures, platform } from './features.js';
export { describeRelay, listGames, listMatches, listReports, listRooms } from './relay.js';
export { Match, Replay, Source };

/** @import { AnyGame, JoinOptions, ReplayOptions, Secrets, SoloOptions } from './api.js' */

/**
 * Takes a seat in a room, or observes it.
 * @template {AnyGame} [Game=AnyGame]
 * @param {JoinOptions} options
 * @returns {Match<Game>}
 */
export const join = (options) => new Match({ mode: 'join', options });

/**
 * Plays against the AI, with no relay.
 * @template {AnyGame} [Game=AnyGame]
 * @param {SoloOptions} options
 * @returns {Match<Game>}
 */
export const solo = (options) => new Match({ mode: 'solo', options });

/**
 * Opens a replay, save, journal or report.
 * @template {AnyGame} [Game=AnyGame]
 * @param {ReplayOptions} options
 * @returns {Replay<Game>}
 */
export const openReplay = (options) => new Replay({ ...options, token: options.token ?? keptToken(`${relayOf(options)} ${options.room}`) });

/**
 * A live room, or a stored match that can resume. Without its secret, a private one fails with an error that has a `kind`.
 * @param {string} room
 * @param {Secrets & { relay?: string }} [options] The token is by default one that the browser keeps for the room.
 */
export function findRoom(room, options = {}) {
  const relay = relayOf(options);
  return lookUp(room, relay, { ...options, token: options.token ?? keptToken(`${relay} ${room}`) });
}

/**
 * What one of a relay's or a static site's games says about itself, such as its seats and rules.
 * @param {string} game
 * @param {string} [relay]
 * @returns {Promise<import('./world.js').Description>}
 */
export function describeGame(game, relay) {
  const match = new Match({ mode: 'describe', options: { game, relay } });
  return new Promise((resolve, reject) => {
    match.on('game', ({ game }) => resolve(game));
    match.on('error', ({ message }) => reject(new Error(message)));
  }).finally(() => match.close());
}
