// What a relay serves over HTTP.

/** @import { GameListing, MatchListing, RoomListing } from './api.js' */

export const HOME = new URL('..', import.meta.url).href;

/** A room's creator may still be handing its module and packs to the relay, so a 404 is tried again for a while. */
const UPLOAD_TRIES = 20;
const UPLOAD_PAUSE_MILLIS = 250;

/** None for a 404. @param {string} path @param {string} relay */
async function get(path, relay) {
  const response = await fetch(new URL(path, relay)).catch(() => undefined);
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

/** A module or pack. @param {string} what Its name in an error. @param {string} path @param {string} relay */
export async function fetchAsset(what, path, relay) {
  for (let tries = 0; tries < UPLOAD_TRIES; tries++) {
    const response = await get(path, relay);
    if (response) return new Uint8Array(await response.arrayBuffer());
    await new Promise((resolve) => setTimeout(resolve, UPLOAD_PAUSE_MILLIS));
  }
  throw new Error(`the relay does not have ${what} (HTTP 404)`);
}
