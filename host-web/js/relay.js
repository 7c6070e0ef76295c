// What a relay serves over HTTP. A static site has the games and their modules.

/** @import { GameListing, MatchListing, RoomListing } from './api.js' */

export const HOME = new URL('..', import.meta.url).href;

/** A room's creator may still be handing its module and packs to the relay, so a 404 is tried again for a while. */
const UPLOAD_TRIES = 20;
const UPLOAD_PAUSE_MILLIS = 250;

/** None for a 404. @param {string} path @param {string} relay @param {HeadersInit} [headers] */
async function get(path, relay, headers) {
  const response = await fetch(new URL(path, relay), { headers }).catch(() => undefined);
  if (response?.status === 404) return undefined;
  if (response?.status === 400) throw new Error((await response.text()).trim());
  if (!response?.ok) throw new Error(`cannot reach the relay at ${relay}${response ? ` (HTTP ${response.status})` : ''}`);
  return response;
}

/** @param {string} path @param {string} relay */
async function list(path, relay) {
  const response = await get(path, relay);
  if (!response) throw new Error(`there is no relay at ${relay}`);
  return response.json();
}

/** The games that a relay serves. @returns {Promise<GameListing[]>} */
export const listGames = (relay = HOME) => list('games.json', relay);

/** The rooms that clients are in. @returns {Promise<RoomListing[]>} */
export const listRooms = (relay = HOME) => list('rooms.json', relay);

/** The matches that a relay has stored. @returns {Promise<MatchListing[]>} */
export const listMatches = (relay = HOME) => list('matches.json', relay);

/** The names of the desync reports that a relay has stored. @returns {Promise<string[]>} */
export const listReports = (relay = HOME) => list('reports.json', relay);

/** A live room, or a stored match that can resume. @param {string} room @returns {Promise<RoomListing | undefined>} */
export const findRoom = async (room, relay = HOME) => (await get(`rooms/${encodeURIComponent(room)}`, relay))?.json();

/** The digest of a game's module. @param {string} game @param {string} relay */
export async function findGame(game, relay) {
  const games = await listGames(relay);
  const found = games.find(({ name }) => name === game);
  if (!found) throw new Error(`the relay has no game "${game}"; it has ${games.map(({ name }) => name).join(', ')}`);
  return found.module;
}

/**
 * A module, pack or match file.
 * @param {string} what Its name in an error.
 * @param {string} path
 * @param {string} relay
 * @param {{ patient?: boolean, headers?: HeadersInit }} [how] `patient` waits for an upload.
 */
export async function fetchBytes(what, path, relay, { patient = false, headers } = {}) {
  for (let tries = 1; ; tries++) {
    const response = await get(path, relay, headers);
    if (response) return new Uint8Array(await response.arrayBuffer());
    if (!patient || tries === UPLOAD_TRIES) throw new Error(`the relay does not have ${what} (HTTP 404)`);
    await new Promise((resolve) => setTimeout(resolve, UPLOAD_PAUSE_MILLIS));
  }
}
