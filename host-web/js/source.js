// The page's end of a Worker that runs a game: all that a match and a replay have in common.

import { HOME } from './relay.js';
import { Worlds } from './world.js';

/** @import { AnyGame, CommonOptions, Events, Room, Start } from './api.js' */
/** @import { Description, World } from './world.js' */

/** A frame that is further than this from the last one is a jump, which is not smoothed. */
const MAX_BLENDED_TURNS = 30;

/** The whole address of the relay or site, ending in a slash. @param {CommonOptions} options */
export const relayOf = ({ relay = HOME }) => new URL(relay, location.href).href.replace(/\/?$/, '/');

/**
 * Makes a module's address whole, as the Worker would go by its own folder and not by the page's.
 * @template {{ module?: string | URL | Uint8Array }} Options
 * @param {Options} options
 */
export function withAddress(options) {
  const { module } = options;
  return typeof module === 'string' || module instanceof URL ? { ...options, module: new URL(module, location.href).href } : options;
}

/**
 * Where a renderer gets its worlds from.
 * @template {AnyGame} [Game=AnyGame]
 */
export class Source {
  /** The latest frame. @type {World<Game> | undefined} */
  world;
  /** The last frame of an earlier turn, to interpolate from. After a jump it is `world`. @type {World<Game> | undefined} */
  previous;
  /** What the game says about itself. @type {Description | undefined} */
  game;
  /** The game's data, as the match's packs leave it. It is set when `game` comes. @type {Game['data']} */
  data = undefined;
  /** The match's id, once there is a world. @type {string | undefined} */
  id;
  /** The latest `start` event, for a renderer that comes after it. @type {Start | undefined} */
  start;
  /** Seats, host, pause and speed, once there is a world. @type {Room | undefined} */
  room;
  /** This client's seat; null for an observer, in a replay, and until it has one. @type {number | null} */
  seat = null;
  /** Whether the referee plays the game for this client, and sends what its seat may see. It is settled when `game` comes. */
  thin = false;

  /** @type {Worker | undefined} */
  #worker;
  /** One that holds the seat until its successor has it. @type {Worker | undefined} */
  #retired;
  /** None until the Worker's game runs. @type {Worlds | undefined} */
  #worlds;
  /** When the first frame of the latest turn came. */
  #arrived = 0;
  /** @type {Map<string, Set<(detail: any) => void>>} */
  #listeners = new Map();
  /** @type {Map<number, { resolve: (value: any) => void, reject: (error: Error) => void }>} */
  #calls = new Map();
  #lastCall = 0;
  #unansweredPings = 0;
  /** @type {ReturnType<typeof setInterval> | undefined} */
  #watchdog;
  #ended = false;

  /** Whether `left` or `error` has come. */
  get ended() {
    return this.#ended;
  }

  /**
   * Listens for an event, and returns a function that stops listening.
   * @template {keyof Events} Type
   * @param {Type} type
   * @param {(detail: Events<Game>[Type]) => void} listener
   * @returns {() => void}
   */
  on(type, listener) {
    const [listeners, own] = [this.#listeners.get(type) ?? new Set(), (/** @type {any} */ detail) => listener(detail)];
    this.#listeners.set(type, listeners.add(own));
    if (type === 'network') this.#askForGauges();
    return () => {
      listeners.delete(own);
      if (type === 'network') this.#askForGauges();
    };
  }

  /** How far to draw from `previous`, at 0, towards `world`, at 1. @param {number} [now] As `performance.now()`. */
  blend(now = performance.now()) {
    const millis = this.world && this.previous && this.room ? (this.world.turn - this.previous.turn) * this.room.turnMillis : 0;
    return millis > 0 ? Math.max(0, Math.min(1, (now - this.#arrived) / millis)) : 1;
  }

  /**
   * Asks one of the game's queries about the latest world, which a frame may not have shown yet. A thin client's
   * goes to the referee, and is only for its own seat.
   * @template {keyof Game['queries'] & string} Name
   * @param {Name} name
   * @param {Game['queries'][Name]['question']} [question]
   * @param {number} [seat] Who asks; by default this client's seat, or else seat 0.
   * @returns {Promise<Game['queries'][Name]['answer']>}
   */
  query(name, question, seat) {
    return this.call('query', { name, question, seat });
  }

  /**
   * The bytes of one of the match's assets, by its file's name, if it has that one.
   * @param {string} name
   * @returns {Promise<Uint8Array<ArrayBuffer> | undefined>}
   */
  asset(name) {
    return this.call('asset', { name });
  }

  /** Changes what frames carry, as the option `watch` does. @param {string[]} [parts] @returns {Promise<void>} */
  watch(parts) {
    return this.call('watch', { watch: parts });
  }

  /** A save at the last sealed turn that was played, for `resume`. @returns {Promise<Uint8Array<ArrayBuffer>>} */
  save() {
    return this.call('save');
  }

  /** Stops the Worker at once, as closing the page would. A `left` event follows. */
  close() {
    this.receive({ type: 'left', agreed: null });
  }

  /**
   * Starts a Worker, in place of any other, once the request is ready. Every failure becomes an `error` event.
   * @protected
   * @param {() => Promise<{ mode: string, options: CommonOptions } & Record<string, unknown>>} prepare
   */
  async open(prepare) {
    this.#retired?.terminate();
    [this.#retired, this.#worker, this.#worlds] = [this.#worker, undefined, undefined];
    this.#stopWaiting();
    try {
      const request = await prepare();
      if (this.#ended) return;
      const { timeLimit = 10 } = request.options;
      const worker = (this.#worker = new Worker(new URL('./worker.js', import.meta.url), { type: 'module' }));
      worker.addEventListener('message', ({ data }) => data.forEach((/** @type {any} */ message) => worker === this.#worker && this.receive(message)));
      worker.addEventListener('error', ({ message }) => {
        this.receive({ type: 'error', message: `the game's Worker failed: ${message ?? 'it could not be loaded'}` });
      });
      // Counting pings, not time, means that a frozen tab wakes up without a false alarm.
      this.#watchdog = setInterval(() => {
        worker.postMessage({ type: 'ping' });
        if (++this.#unansweredPings <= timeLimit) return;
        const message = `the game ran for more than ${timeLimit}s in one call, and was stopped; does it loop for ever?`;
        this.receive({ type: 'error', message });
      }, 1000);
      worker.postMessage({ type: 'open', ...request, relay: relayOf(request.options) });
    } catch (error) {
      this.receive({ type: 'error', message: /** @type {Error} */ (error).message });
    }
  }

  /** @protected @param {string} name @param {object} [args] @returns {Promise<any>} */
  call(name, args = {}) {
    return new Promise((resolve, reject) => {
      if (!this.#worlds || this.#ended) throw new Error('the match is not running');
      this.#worker?.postMessage({ type: 'call', id: ++this.#lastCall, name, args });
      this.#calls.set(this.#lastCall, { resolve, reject });
    });
  }

  /** Takes note of a message, and returns what its listeners get. @protected @param {any} message */
  follow(message) {
    if (message.type === 'game') {
      this.game = message.game;
      this.#worlds = new Worlds(message.game);
      if (this.#listeners.get('network')?.size) this.#askForGauges();
    } else if (message.type === 'lobby' || message.type === 'start') {
      [this.id, this.seat, this.room] = [message.id, message.seat, message.room];
      if (message.type === 'start') this.start = message;
      this.#retired?.terminate();
    } else if (message.type === 'data') {
      this.data = message.data;
    } else if (message.type === 'plan') {
      this.thin = message.thin;
    } else if (message.type === 'room') {
      this.room = message;
    } else if (message.type === 'frame') {
      return this.#show(message);
    } else if (message.type === 'reply') {
      const call = this.#calls.get(message.id);
      this.#calls.delete(message.id);
      if ('error' in message) call?.reject(new Error(message.error));
      else call?.resolve(message.value);
    } else if (message.type === 'error' || message.type === 'left') {
      this.#ended = true;
      for (const worker of [this.#worker, this.#retired]) worker?.terminate();
      this.#stopWaiting();
      if (message.type === 'error') return { kind: null, ...message };
    }
    return message;
  }

  /** @protected @param {any} message */
  receive(message) {
    if (this.#ended) return;
    this.#unansweredPings = 0;
    const detail = this.follow(message);
    for (const listener of [...(this.#listeners.get(message.type) ?? [])]) {
      // One listener's failure must not cost the others, or the messages behind this one, their turn.
      try {
        listener(detail);
      } catch (error) {
        reportError(error);
      }
    }
    if (message.type === 'start') this.receive(message.room);
  }

  /** @param {import('./world.js').Frame & { jumped: boolean }} frame */
  #show(frame) {
    const [last, world] = [this.world, /** @type {World<Game>} */ (this.#worlds?.next(frame))];
    const turns = last && !frame.jumped ? world.turn - last.turn : -1;
    if (turns !== 0) [this.previous, this.#arrived] = [turns > 0 && turns <= MAX_BLENDED_TURNS ? last : world, performance.now()];
    requestAnimationFrame(() => this.#worker?.postMessage({ type: 'frame' }));
    return (this.world = world);
  }

  #stopWaiting() {
    clearInterval(this.#watchdog);
    this.#calls.forEach((call) => call.reject(new Error('the match is not running')));
    this.#calls.clear();
  }

  #askForGauges() {
    // Before the game runs this fails, and the `game` event asks again.
    this.call('gauges', { on: Boolean(this.#listeners.get('network')?.size) }).catch(() => {});
  }
}
