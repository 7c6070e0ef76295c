// A match file, played again.

import { requireFeatures } from './features.js';
import { Source, withAddress } from './source.js';

/** @import { AnyGame, PastTurn, Playback, ReplayOptions, Report, Timeline } from './api.js' */

/**
 * A replay. It starts paused at its first turn, and its fields are set when `start` comes.
 * @template {AnyGame} [Game=AnyGame]
 * @extends {Source<Game>}
 */
export class Replay extends Source {
  /** The turn of the earliest world in the file: for a whole match, the one before its first turn. */
  first = 0;
  /** The last turn in the file. If a turn cannot be played again, a `warning` says so, and this is the one before. */
  last = 0;
  /** Where the match was played, and the digest of its module. @type {{ room: string, module: string } | undefined} */
  header;
  /** @type {Playback} */
  playback = { playing: false, speed: 1 };
  /** @type {Timeline} */
  timeline = { commands: [], events: [], seats: [], scanned: 0 };
  /** The desyncs that the file explains. They are set before an `error` about its module. @type {Report[]} */
  reports = [];
  /** The text of each `warning` so far. @type {string[]} */
  warnings = [];

  /** @param {ReplayOptions} options */
  constructor(options) {
    super();
    this.open(async () => {
      requireFeatures({ network: false });
      return { mode: 'replay', options: withAddress(options) };
    });
  }

  /**
   * Goes to the world after a turn, or to the nearer end of the file. Call it as often as a slider moves: a seek that is
   * under way gives way to the next.
   * @param {number} turn
   * @returns {Promise<number>} The turn that was reached, once `world` shows it. Seeks that gave way get the same.
   */
  seek(turn) {
    return this.call('seek', { turn: Math.max(0, Math.round(turn)) });
  }

  /** Pauses, and goes some turns on, or back if negative. One turn on brings its events. @returns {Promise<number>} */
  step(turns = 1) {
    return this.call('step', { turns });
  }

  /** Plays on, up to the last turn. From there it starts again. @returns {Promise<void>} */
  play() {
    return this.call('play', { on: true });
  }

  /** @returns {Promise<void>} */
  pause(on = true) {
    return this.call('play', { on: !on });
  }

  /** Plays at a multiple of the recorded rate. @param {number} times @returns {Promise<void>} */
  speed(times) {
    return this.call('speed', { times });
  }

  /**
   * The commands and events of the turns that have any, from one turn to another, both included. Events are known up to
   * `timeline.scanned`, and one answer has at most 1,000 turns.
   * @param {number} from
   * @param {number} to
   * @returns {Promise<PastTurn<Game>[]>}
   */
  history(from, to = from) {
    return this.call('history', { from: Math.max(0, from), to: Math.max(0, to) });
  }

  /** The file itself. @returns {Promise<Uint8Array<ArrayBuffer>>} */
  recording() {
    return this.call('recording');
  }

  /** @protected @param {any} message */
  follow(message) {
    if (message.type === 'file') {
      const { first = this.first, last = this.last, header = this.header, reports = this.reports } = message;
      Object.assign(this, { first, last, header, reports });
    } else if (message.type === 'warning') {
      this.warnings.push(message.text);
    } else if (message.type === 'playback') {
      return (this.playback = { playing: message.playing, speed: message.speed });
    } else if (message.type === 'timeline') {
      for (const list of /** @type {const} */ (['commands', 'events', 'seats'])) {
        for (const mark of message[list] ?? []) this.timeline[list].push(mark);
      }
      return Object.assign(this.timeline, { scanned: message.scanned });
    }
    return super.follow(message);
  }
}
