// What a page needs to play a Phalanx game. The match itself runs in a Worker.

import { nextWorld } from './world.js';

/** @import { Description, World } from './world.js' */

/**
 * @typedef {{ name: string, module: string }} GameListing
 * @typedef {{ name: string, game: string, module: string, taken: number, seats: number, started: boolean }} RoomListing
 *
 * @typedef {object} NewRoom
 * @property {string} game The name of one of the relay's games.
 * @property {number} [seats] 2 by default. The match starts when they are filled.
 * @property {number} [rate] Turns a second, 20 by default; 0 is as fast as the clients go.
 * @property {number | 'unlimited'} [patience] Turns that a late seat is waited for; unlimited by default.
 * @property {number | string} [seed] Random by default.
 * @property {Record<string, number>} [rules]
 *
 * @typedef {object} JoinOptions
 * @property {string} room
 * @property {string} [name] The player's name.
 * @property {NewRoom} [create] The room to create, if it does not exist.
 * @property {string} [relay] The relay's HTTP address; by default where this script came from.
 * @property {number} [inputDelay] Turns from giving a command to its running; 2 by default.
 * @property {number} [lastTurn] The turn after which to leave.
 * @property {string[]} [watch] The parts of the world that frames carry; all by default.
 * @property {number} [timeLimit] Seconds for which the game may run without a pause; 10 by default.
 *
 * @typedef {object} Events What {@link Match.on} can listen for.
 * @property {{ game: Description }} game The module is running; this comes first.
 * @property {{ seat: number, names: (string | null)[] }} lobby The name in each seat that is taken.
 * @property {{ seat: number, names: string[], turnMillis: number, rules: Record<string, number> }} start
 * @property {Turn} turn Comes for every turn.
 * @property {World} frame Comes for the latest turn, at most once for each animation frame.
 * @property {{ sequence: number, reason: string }} refused The game refused one of this client's commands.
 * @property {{ seat: number, holder: 'Player' | 'Ai' | 'Empty' }} seat A seat changed hands.
 * @property {{ turn: number, prints: { seat: number, print: string, odd: boolean }[] }} desync The match has stopped.
 * @property {{ agreed: number | null }} left Nothing follows.
 * @property {{ message: string }} error Nothing follows.
 *
 * @typedef {object} Turn
 * @property {number} turn
 * @property {string | null} print Null on a turn whose prints are not compared.
 * @property {number | null} agreed The last turn on which the whole room is known to agree.
 * @property {any[]} events The game's events.
 * @property {number[]} senders The seat of each command in the turn.
 * @property {number[] | null} winners Null until the match is decided.
 */

const HOME = new URL('..', import.meta.url).href;

/** @param {string} path @param {string} relay @returns {Promise<any>} */
async function getJson(path, relay) {
  const response = await fetch(new URL(path, relay)).catch(() => undefined);
  if (!response?.ok) throw new Error(`cannot reach the relay at ${relay}`);
  return response.json();
}

/** The games that a relay serves. @returns {Promise<GameListing[]>} */
export const listGames = (relay = HOME) => getJson('games.json', relay);

/** The rooms that exist on a relay. @returns {Promise<RoomListing[]>} */
export const listRooms = (relay = HOME) => getJson('rooms.json', relay);

/** The digest of the module to play a room with. @param {JoinOptions} options @returns {Promise<string>} */
async function findModule({ room, create, relay = HOME }) {
  const existing = (await listRooms(relay)).find(({ name }) => name === room);
  if (existing) return existing.module;
  if (!create) throw new Error(`there is no room "${room}"`);
  const games = await listGames(relay);
  const game = games.find(({ name }) => name === create.game);
  if (!game) throw new Error(`the relay has no game "${create.game}"; it has ${games.map(({ name }) => name).join(', ')}`);
  return game.module;
}

/**
 * Takes a seat in a room. Add listeners right away; every failure arrives as an `error` event.
 * @param {JoinOptions} options
 */
export const join = (options) => new Match(options);

/** A seat in a room. */
export class Match {
  /** The latest frame. @type {World | undefined} */
  world;
  /** What the game says about itself. @type {Description | undefined} */
  game;

  /** @type {Worker | undefined} */
  #worker;
  #listeners = new EventTarget();
  /** @type {Map<number, { resolve: (value: any) => void, reject: (error: Error) => void }>} */
  #calls = new Map();
  #lastCall = 0;
  #unansweredPings = 0;
  /** @type {ReturnType<typeof setInterval> | undefined} */
  #watchdog;
  #ended = false;

  /** @param {JoinOptions} options */
  constructor(options) {
    this.#open(options).catch((error) => this.#receive({ type: 'error', message: error.message }));
  }

  /**
   * Listens for an event, and returns a function that stops listening.
   * @template {keyof Events} Type
   * @param {Type} type
   * @param {(detail: Events[Type]) => void} listener
   */
  on(type, listener) {
    const relay = (/** @type {Event} */ event) => listener(/** @type {CustomEvent} */ (event).detail);
    this.#listeners.addEventListener(type, relay);
    return () => this.#listeners.removeEventListener(type, relay);
  }

  /**
   * Gives a command, such as `{ MoveTo: { x: 3, y: 4.5 } }`. It fails if that is not one of the game's commands.
   * @param {unknown} command
   * @returns {Promise<number>} Its sequence number, which a `refused` event would name.
   */
  send(command) {
    return this.#call('send', command);
  }

  /** Asks one of the game's queries. @param {string} name @param {unknown} [question] @returns {Promise<any>} */
  query(name, question) {
    return this.#call('query', name, question);
  }

  /** Gives up the seat. A `left` event follows. */
  leave() {
    this.#call('leave').catch(() => this.#receive({ type: 'left', agreed: null }));
  }

  /** @param {JoinOptions} options */
  async #open(options) {
    const { room, relay = HOME, timeLimit = 10 } = options;
    const module = await findModule(options);
    if (this.#ended) return;
    const create = options.create && { ...options.create };
    if (create) create.seed ??= String(crypto.getRandomValues(new BigUint64Array(1))[0]);
    const roomUrl = new URL(`rooms/${encodeURIComponent(room)}`, relay).href.replace(/^http/, 'ws');
    const moduleUrl = new URL(`modules/${module}.wasm`, relay).href;

    const worker = (this.#worker = new Worker(new URL('worker.js', import.meta.url), { type: 'module' }));
    worker.addEventListener('message', ({ data }) => this.#receive(data));
    worker.addEventListener('error', ({ message }) => {
      this.#receive({ type: 'error', message: `the game's Worker failed: ${message ?? 'it could not be loaded'}` });
    });
    // Counting pings, not time, means that a frozen tab wakes up without a false alarm.
    this.#watchdog = setInterval(() => {
      worker.postMessage({ type: 'ping' });
      if (++this.#unansweredPings <= timeLimit) return;
      const message = `the game ran for more than ${timeLimit}s in one call, and was stopped; does it loop for ever?`;
      this.#receive({ type: 'error', message });
    }, 1000);
    worker.postMessage({ type: 'open', moduleUrl, roomUrl, options: { ...options, create, module } });
  }

  /** @param {string} type @param {unknown[]} args @returns {Promise<any>} */
  #call(type, ...args) {
    return new Promise((resolve, reject) => {
      if (!this.game || this.#ended) throw new Error('the match is not running');
      this.#worker?.postMessage({ type, id: ++this.#lastCall, args });
      this.#calls.set(this.#lastCall, { resolve, reject });
    });
  }

  /** @param {any} message */
  #receive(message) {
    if (this.#ended) return;
    this.#unansweredPings = 0;
    let detail = message;
    if (message.type === 'game') {
      this.game = message.game;
    } else if (message.type === 'frame' && this.game) {
      detail = this.world = nextWorld(this.world, message, this.game);
      requestAnimationFrame(() => this.#worker?.postMessage({ type: 'frame' }));
    } else if (message.type === 'reply') {
      const call = this.#calls.get(message.id);
      this.#calls.delete(message.id);
      if ('error' in message) call?.reject(new Error(message.error));
      else call?.resolve(message.value);
    } else if (message.type === 'error' || message.type === 'left') {
      this.#ended = true;
      clearInterval(this.#watchdog);
      this.#worker?.terminate();
      this.#calls.forEach((call) => call.reject(new Error('the match is not running')));
    }
    this.#listeners.dispatchEvent(new CustomEvent(message.type, { detail }));
  }
}
