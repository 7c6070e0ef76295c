// A match that is being played: in a room, or solo.

import { platform, requireFeatures } from './features.js';
import { Source, relayOf, withAddress } from './source.js';
import { Claim, randomToken } from './tokens.js';

/** @import { AnyGame, JoinOptions, SoloOptions, Spot } from './api.js' */

/**
 * A match. Its methods fail if their arguments are wrong or the client is not connected. If the room does not allow a
 * control, a `notice` event says why. Solo, all that needs a room or other players fails.
 * @template {AnyGame} [Game=AnyGame]
 * @extends {Source<Game>}
 */
export class Match extends Source {
  /** The secret that gives the seat back, in another browser or in a room that resumes from a save. @type {string | undefined} */
  token;

  /** Whether a referee plays the room's match too. It is undefined until that is known. @type {boolean | undefined} */
  refereed;

  /** Trouble for this client alone, to watch how it recovers. */
  faults = {
    /** Adds to the round trip, half each way; 0 ends that. @param {number} millis @returns {Promise<void>} */
    delay: (millis) => this.call('delay', { millis: Math.round(millis) }),
    /** Closes the connection, and lets no new one open for a while. @returns {Promise<void>} */
    cut: (millis = 0) => this.call('cut', { millis: Math.round(millis) }),
    /** Flips a bit of the world at the end of the next turn, and says where. @param {Spot} [spot] @returns {Promise<Required<Spot>>} */
    corrupt: (spot = {}) => this.call('corrupt', spot),
  };

  /** @type {Claim | undefined} */
  #claim;
  /** What the room was last joined with. @type {JoinOptions | undefined} */
  #options;

  /** @param {{ mode: 'join', options: JoinOptions } | { mode: 'solo' | 'describe', options: SoloOptions }} request */
  constructor({ mode, options }) {
    super();
    /** Whether the match runs in this browser alone. */
    this.solo = mode === 'solo';
    this.open(async () => {
      requireFeatures({ network: mode === 'join' });
      if (mode === 'join') return this.#withToken(options);
      return { mode, options: { ...withAddress(options), token: (this.token = randomToken()) } };
    });
  }

  /**
   * Gives a command, such as `{ MoveTo: { x: 3, y: 4.5 } }`. It fails if that is not one of the game's commands.
   * @param {Game['command']} command
   * @returns {Promise<number>} Its sequence number, which a `refused` event would name.
   */
  send(command) {
    return this.call('send', { command });
  }

  /** In the lobby: sets this seat's ready mark. */
  ready(on = true) {
    return this.#control('ready', { on });
  }

  /** In the lobby: chooses among the game's seat options. @param {Record<string, number>} options */
  choose(options) {
    return this.#control('choose', { options });
  }

  /** In the lobby: becomes a thin client, or ceases to be one, and keeps the seat. `game` and `lobby` come again. */
  async setThin(on = true) {
    if (!this.#options || !this.id || this.start || this.ended) throw new Error('the match is not in its lobby');
    if (on && !this.refereed) throw new Error('the room has no referee');
    if (on !== this.thin) this.#rejoin(on);
  }

  /** For the host in the lobby: gives a free seat to the AI, or opens it again. @param {number} seat */
  setAi(seat, on = true) {
    return this.#control('setAi', { seat, on });
  }

  /** For the host in the lobby: starts with the AI in the free seats. While `waiting`: goes on without the missing. */
  begin() {
    return this.#control('begin');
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
    return this.call('chat', { text: String(text), to });
  }

  /** Sends bytes of the page's own, such as a map ping, as `chat` does. @param {Uint8Array} bytes @param {number[]} [to] @returns {Promise<void>} */
  signal(bytes, to) {
    return this.call('signal', { bytes, to });
  }

  /**
   * Changes the options `predict` and `inputDelay`, with the same defaults. A thin client cannot predict.
   * @param {JoinOptions['predict']} predict
   * @param {JoinOptions['inputDelay']} [inputDelay]
   * @returns {Promise<void>}
   */
  predict(predict, inputDelay) {
    return this.call('predict', { predict, inputDelay });
  }

  /** The match as a replay, from when this client got its world. It needs `record`. @returns {Promise<Uint8Array<ArrayBuffer>>} */
  recording() {
    return this.call('recording');
  }

  /** @param {string[]} [parts] */
  watch(parts) {
    if (this.#options) this.#options.watch = parts;
    return super.watch(parts);
  }

  /** Drops the token that the browser keeps for this seat, so that the next join is a newcomer's. */
  forget() {
    this.#claim?.forget();
  }

  /** Gives up the seat, which closing the page does not. A `left` event follows. The token holds until another comes. */
  leave() {
    this.call('leave').catch(() => this.close());
  }

  /** @protected @param {any} message */
  follow(message) {
    // Only a token that got a seat is worth finding days later.
    if (message.type === 'lobby' || message.type === 'start') this.#claim?.keep('localStorage');
    else if (message.type === 'error' || message.type === 'left') this.#claim?.release();
    if (message.type === 'plan' || message.type === 'lobby') this.refereed = message.refereed;
    if (message.type === 'plan' && message.thin) this.refereed = true;
    return super.follow(message);
  }

  /** @protected @param {any} message */
  receive(message) {
    // The room may have been created after it was looked up.
    if (message.type === 'error' && message.kind === 'thin-only' && !this.#options?.thin && !this.ended) this.#rejoin(true);
    else super.receive(message);
  }

  /** @param {boolean} thin */
  #rejoin(thin) {
    const options = (this.#options = { .../** @type {JoinOptions} */ (this.#options), thin });
    this.open(async () => ({ mode: 'join', options, returning: true }));
  }

  /** @param {JoinOptions} options */
  async #withToken(options) {
    if (!options.observe && options.token === undefined) this.#claim = await Claim.take(`${relayOf(options)} ${options.room}`);
    if (this.ended) this.#claim?.release();
    else this.#claim?.keep('sessionStorage');
    this.token = options.token ?? this.#claim?.token ?? randomToken();
    const returning = this.#claim?.known ?? options.token !== undefined;
    this.#options = Object.assign({}, options, { token: this.token, platform: platform() });
    return { mode: 'join', options: this.#options, returning };
  }

  /** @param {string} name @param {object} [args] @returns {Promise<void>} */
  #control(name, args) {
    return this.call('control', { name, ...args });
  }
}
