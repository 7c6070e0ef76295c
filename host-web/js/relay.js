// What a relay serves over HTTP. A static site has the games and their modules.

/** @import { ErrorKind, GameListing, MatchListing, RelayInfo, RoomListing, Secrets } from './api.js' */

/** The package for bundlers has the page's site here. */
export const HOME = new URL('..', import.meta.url).href;

/** A room's creator may still be handing its module and packs to the relay, so a 404 is tried again for a while. */
const UPLOAD_TRIES = 20;
const UPLOAD_PAUSE_MILLIS = 250;

/** An error that says its kind, as an `error` event does. @param {ErrorKind} kind @param {string} message */
export const denial = (kind, message) => Object.assign(new Error(message), { kind });

/** Secrets go in headers, as addresses are logged. @param {Secrets} secrets @returns {Record<string, string>} */
function headersOf({ password, token, ticket }) {
  const given = Object.entries({ Password: password, Token: token, Ticket: ticket }).filter(([, text]) => typeof text === 'string');
  return Object.fromEntries(given.map(([name, text]) => [`Phalanx-${name}`, encodeURIComponent(String(text))]));
}

/** Why a private room stays shut. @param {string} relay @param {Secrets} secrets */
async function shutOut(relay, { password, ticket }) {
  if (ticket) return denial('ticket', 'the ticket has expired, or is not for this room');
  if ((await describeRelay(relay)).tickets === 'required') return denial('ticket', 'the relay admits only those with a ticket');
  return password ? denial('wrong-password', "the room's password is wrong") : denial('password-needed', 'the room needs a password');
}

/** None for a 404. @param {string} path @param {string} relay @param {Secrets} [secrets] */
async function get(path, relay, secrets = {}) {
  const response = await fetch(new URL(path, relay), { headers: headersOf(secrets) }).catch(() => undefined);
  // A single-page app's host answers any path with its page.
  if (response?.status === 404 || (response?.ok && response.headers.get('content-type')?.startsWith('text/html'))) return undefined;
  if (response?.status === 401) throw await shutOut(relay, secrets);
  if (response?.status === 429) throw denial('limit', (await response.text()).trim());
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

/** What a relay offers. @returns {Promise<RelayInfo>} */
export const describeRelay = (relay = HOME) => list('relay.json', relay);

/** The games that a relay serves. @returns {Promise<GameListing[]>} */
export const listGames = (relay = HOME) => list('games.json', relay);

/** The public rooms that clients are in. @returns {Promise<RoomListing[]>} */
export const listRooms = (relay = HOME) => list('rooms.json', relay);

/** The public matches that a relay has stored. @returns {Promise<MatchListing[]>} */
export const listMatches = (relay = HOME) => list('matches.json', relay);

/** The names of the desync reports that a relay has stored. @returns {Promise<string[]>} */
export const listReports = (relay = HOME) => list('reports.json', relay);

/** @param {string} room @param {string} relay @param {Secrets} secrets @returns {Promise<RoomListing | undefined>} */
export const lookUp = async (room, relay, secrets) => (await get(`rooms/${encodeURIComponent(room)}`, relay, secrets))?.json();

/** @param {string} game @param {string} relay */
export async function findGame(game, relay) {
  const games = await listGames(relay);
  const found = games.find(({ name }) => name === game);
  if (!found) throw new Error(`the relay has no game "${game}"; it has ${games.map(({ name }) => name).join(', ')}`);
  return found;
}

/**
 * A module, pack or match file.
 * @param {string} what Its name in an error.
 * @param {string} path
 * @param {string} relay
 * @param {Secrets & { patient?: boolean, room?: string }} [how] `patient` waits for an upload.
 */
export async function fetchBytes(what, path, relay, { patient = false, room, ...secrets } = {}) {
  for (let tries = 1; ; tries++) {
    // The room leads a load balancer to its relay. Most modules are on all of them, and are cached once without it.
    const placed = room && (!patient || tries > 1) ? `${path}?room=${encodeURIComponent(room)}` : path;
    const response = await get(placed, relay, secrets);
    if (response) return new Uint8Array(await response.arrayBuffer());
    if (!patient || tries === UPLOAD_TRIES) throw new Error(`the relay does not have ${what} (HTTP 404)`);
    await new Promise((resolve) => setTimeout(resolve, UPLOAD_PAUSE_MILLIS));
  }
}
