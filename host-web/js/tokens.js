// Keeps the tokens that give seats back. A tab's own token outlasts a reload in sessionStorage, and a closed tab's
// waits in localStorage. A live tab holds its token, so that two tabs are two players.

/** Tokens kept in one storage, over all rooms. The one that was used longest ago goes first. */
const MAX_KEPT = 256;
/** How long the page from before a reload gets to let go of its token. */
const RELOAD_MILLIS = 1000;
/** How long other tabs get to say that they hold a token. */
const ANSWER_MILLIS = 300;
const KEY = 'phalanx.tokens';

/** @typedef {'sessionStorage' | 'localStorage'} Store */
/** @typedef {{ room: string, token: string }} Kept */

/** Storage may be switched off, full or written by anybody, and a seat must not depend on it. @param {Store} store @returns {Kept[]} */
function read(store) {
  try {
    return JSON.parse(window[store].getItem(KEY) ?? '[]').filter((/** @type {Kept} */ kept) => /^[0-9a-f]{64}$/.test(kept.token));
  } catch {
    return [];
  }
}

/** @param {Store} store @param {Kept[]} list */
function write(store, list) {
  try {
    window[store].setItem(KEY, JSON.stringify(list.slice(0, MAX_KEPT)));
  } catch {
    // The token then lasts as long as the page.
  }
}

/** @param {string} token @param {number} patience In milliseconds. @returns {Promise<(() => void) | undefined>} */
function lock(token, patience) {
  return new Promise((resolve, reject) => {
    const options = patience ? { signal: AbortSignal.timeout(patience) } : { ifAvailable: true };
    const hold = (/** @type {Lock | null} */ held) => (held ? new Promise((release) => resolve(() => release(null))) : resolve(undefined));
    navigator.locks.request(`${KEY}.${token}`, options, hold).catch((error) => (options.signal?.aborted ? resolve(undefined) : reject(error)));
  });
}

/** For pages without Web Locks, as over plain HTTP: a tab that holds the token objects. @param {string} token */
async function ask(token) {
  const channel = new BroadcastChannel(`${KEY}.${token}`);
  const free = await new Promise((resolve) => {
    channel.onmessage = ({ data }) => (data === 'held' ? resolve(false) : channel.postMessage('held'));
    channel.postMessage('wanted');
    setTimeout(resolve, ANSWER_MILLIS, true);
  });
  if (free) return () => channel.close();
  channel.close();
  return undefined;
}

/** Holds a token unless another tab does, and returns the function that lets it go. @param {string} token @param {number} patience */
const hold = (token, patience) => lock(token, patience).catch(() => ask(token)).catch(() => undefined);

export const randomToken = () => Array.from(crypto.getRandomValues(new Uint8Array(32)), (byte) => byte.toString(16).padStart(2, '0')).join('');

/** A token that has had a seat in a room, if the browser keeps one. @param {string} room Its whole address. */
export const keptToken = (room) => read('localStorage').find((kept) => kept.room === room)?.token;

/** This tab's token for one room. */
export class Claim {
  #room;

  /** @param {string} room @param {string} token @param {boolean} known @param {(() => void) | undefined} release */
  constructor(room, token, known, release) {
    this.#room = room;
    this.token = token;
    /** Whether the token has been used in this room before. */
    this.known = known;
    /** Lets other tabs have the token. */
    this.release = release ?? (() => {});
  }

  /** The tab's own token, else one that no live tab holds, else a new one. @param {string} room Its whole address. */
  static async take(room) {
    for (const [store, patience] of /** @type {const} */ ([['sessionStorage', RELOAD_MILLIS], ['localStorage', 0]])) {
      for (const { token } of read(store).filter((kept) => kept.room === room)) {
        const release = await hold(token, patience);
        if (release) return new Claim(room, token, true, release);
      }
    }
    const token = randomToken();
    return new Claim(room, token, false, await hold(token, 0));
  }

  /** @param {Store} store */
  keep(store) {
    write(store, [{ room: this.#room, token: this.token }, ...this.#others(store)]);
  }

  forget() {
    write('sessionStorage', this.#others('sessionStorage'));
    write('localStorage', this.#others('localStorage'));
  }

  /** @param {Store} store */
  #others(store) {
    return read(store).filter(({ token }) => token !== this.token);
  }
}
