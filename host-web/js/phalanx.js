// What a page needs to play a Phalanx game. The match itself runs in a Worker, and `api.js` has the types.

import { HOME } from './relay.js';
import { Ticket, randomToken } from './tokens.js';
import { nextWorld } from './world.js';

export { findRoom, listGames, listRooms } from './relay.js';

/** @import { Events, JoinOptions, Room } from './api.js' */
/** @import { Description, World } from './world.js' */

/**
 * Takes a seat in a room, or observes it. Add listeners right away; every failure arrives as an `error` event.
 * @param {JoinOptions} options
 */
export const join = (options) => new Match(options);

/**
 * A client in a room. Its methods fail if their arguments are wrong or the client is not connected. If the room does
 * not allow a control, a `notice` event says why.
 */
export class Match {
  /** The latest frame. @type {World | undefined} */
  world;
  /** What the game says about itself. @type {Description | undefined} */
  game;
  /** Seats, host, pause and speed, once the match has started. @type {Room | undefined} */
  room;
  /** This client's seat; null for an observer, and until it has one. @type {number | null} */
  seat = null;
  /** The secret that gives the seat back, in another browser or in a room that resumes from a save. @type {string | undefined} */
  token;

  /** @type {Ticket | undefined} */
  #ticket;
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

  /** In the lobby: sets this seat's ready mark. */
  ready(on = true) {
    return this.#control('ready', { on });
  }

  /** In the lobby: chooses among the game's seat options. @param {Record<string, number>} options */
  choose(options) {
    return this.#control('choose', { options });
  }

  /** For the host in the lobby: gives a free seat to the AI, or opens it again. @param {number} seat */
  setAi(seat, on = true) {
    return this.#control('setAi', { seat, on });
  }

  /** For the host in the lobby: starts with the AI in the free seats. While `waiting`: goes on without the missing. */
  begin() {
    return this.#control('begin', {});
  }

  /** For the host: removes a seat's player. @param {number} seat */
  kick(seat) {
    return this.#control('kick', { seat });
  }

  /** Pauses the match, or lifts the pause. Commands that are given in a pause take effect at once. */
  pause(on = true) {
    return this.#control('pause', { on });
  }

  /** For the host: sets the turns a second. @param {number} rate */
  speed(rate) {
    return this.#control('speed', { rate });
  }

  /** For the host: sets the highest rate while the game's speed condition holds; 0 is no cap. @param {number} rate */
  cap(rate) {
    return this.#control('cap', { rate });
  }

  /** Says a line to these seats, or else to everybody. @param {string} text @param {number[]} [to] @returns {Promise<void>} */
  chat(text, to) {
    return this.#call('chat', text, to);
  }

  /** Sends bytes of the page's own, such as a map ping, as `chat` does. @param {Uint8Array} bytes @param {number[]} [to] @returns {Promise<void>} */
  signal(bytes, to) {
    return this.#call('signal', bytes, to);
  }

  /** A save of the match as it stands, which any relay can resume. @returns {Promise<Uint8Array<ArrayBuffer>>} */
  save() {
    return this.#call('save');
  }

  /** Drops the token that the browser keeps for this seat, so that the next join is a newcomer's. */
  forget() {
    this.#ticket?.forget();
  }

  /** Gives up the seat, which closing the page does not. A `left` event follows. The token holds until another comes. */
  leave() {
    this.#call('leave').catch(() => this.#receive({ type: 'left', agreed: null }));
  }

  /** @param {JoinOptions} options */
  async #open(options) {
    const { room, observe, timeLimit = 10 } = options;
    const relay = new URL(options.relay ?? HOME, location.href).href;
    if (!observe && options.token === undefined) this.#ticket = await Ticket.take(`${relay} ${room}`);
    if (this.#ended) return this.#ticket?.release();
    this.#ticket?.keep('sessionStorage');
    this.token = options.token ?? this.#ticket?.token ?? randomToken();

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
    const returning = this.#ticket?.known ?? options.token !== undefined;
    worker.postMessage({ type: 'open', options: { ...options, token: this.token }, relay, returning });
  }

  /** @param {string} name @param {object} args @returns {Promise<void>} */
  #control(name, args) {
    return this.#call('control', name, args);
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
    } else if (message.type === 'lobby' || message.type === 'start') {
      [this.seat, this.room] = [message.seat, message.room];
      // Only a token that got a seat is worth finding days later.
      this.#ticket?.keep('localStorage');
    } else if (message.type === 'room') {
      this.room = message;
    } else if (message.type === 'said') {
      message.bytes &&= Uint8Array.from(message.bytes);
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
      this.#ticket?.release();
      this.#calls.forEach((call) => call.reject(new Error('the match is not running')));
    }
    this.#listeners.dispatchEvent(new CustomEvent(message.type, { detail }));
    if (message.type === 'start') this.#receive(message.room);
  }
}
