// What is seen and heard when a coin is taken: once for each coin, however often its turn is played.

import { colourOf } from '../../seats.js';

/** @import { GameEvent } from '../../phalanx/api.js' */
/** @import { Point } from './steering.js' */

/** A rollback may move a coin's taking by a few turns, which makes it a new event. Within these it is the same coin. */
const SAME_COIN_TURNS = 20;
const BURST_MILLIS = 900;
const SPARKS = 12;

/** @typedef {{ id: number, seat: number, turn: number, at: Point, since: number, cancelled: boolean }} Burst */

export class Coins {
  /** The latest, which may be over. @type {Burst[]} */
  #bursts = [];

  /** Follows an event, and returns whether it tells of a new coin. @param {GameEvent} news @param {Point} at */
  hear({ id, turn, state, first, event: seat }, at) {
    const known = this.#bursts.find((burst) => burst.id === id);
    if (known) known.cancelled = state === 'cancelled';
    if (!first) return false;
    const moved = this.#bursts.find((burst) => burst.cancelled && burst.seat === seat && Math.abs(burst.turn - turn) <= SAME_COIN_TURNS);
    if (moved) Object.assign(moved, { id, turn, cancelled: false });
    else this.#bursts = [...this.#bursts.slice(-31), { id, seat, turn, at, since: performance.now(), cancelled: false }];
    return !moved;
  }

  /** @param {CanvasRenderingContext2D} pen In the field's units. @param {number} now */
  draw(pen, now) {
    for (const { id, seat, at, since, cancelled } of this.#bursts) {
      const age = Math.max(0, now - since) / BURST_MILLIS;
      if (age >= 1) continue;
      const spread = 1 - (1 - age) ** 3;
      pen.save();
      pen.translate(at.x, at.y);
      pen.globalAlpha = 1 - age * age;
      pen.fillStyle = '#ffd76a';
      pen.beginPath();
      for (let spark = 0; spark < SPARKS && !cancelled; spark++) {
        const [angle, reach] = [id + (spark * 2 * Math.PI) / SPARKS, 0.8 + spread * (spark % 2 ? 2.6 : 1.7)];
        pen.moveTo(Math.cos(angle) * reach, Math.sin(angle) * reach);
        pen.arc(Math.cos(angle) * reach, Math.sin(angle) * reach, 0.18 * (1 - age), 0, 2 * Math.PI);
      }
      pen.fill();
      // Browsers round a font's size, so text is drawn large and scaled down.
      pen.translate(0, -1.4 - 1.4 * spread);
      pen.scale(0.05, 0.05);
      Object.assign(pen, { font: `700 ${cancelled ? 16 : 24}px system-ui, sans-serif`, textAlign: 'center' });
      pen.fillStyle = cancelled ? '#9dabbb' : colourOf(seat);
      pen.fillText(cancelled ? 'too late' : '+1', 0, 0);
      pen.restore();
    }
  }
}

/** The sound of a coin. */
export class Chime {
  muted = false;
  /** @type {AudioContext | undefined} */
  #audio;

  /** @param {AbortSignal} signal Ends it. */
  constructor(signal) {
    // A page may make sound only after a gesture.
    const wake = () => void (globalThis.AudioContext && (this.#audio ??= new AudioContext()).resume());
    addEventListener('keydown', wake, { signal });
    addEventListener('pointerup', wake, { signal });
    signal.addEventListener('abort', () => this.#audio?.close());
  }

  /** Two rising notes: high for the player's coin, and low and soft for another's. @param {boolean} own */
  play(own) {
    const audio = this.#audio;
    if (this.muted || audio?.state !== 'running') return;
    const [now, pitch] = [audio.currentTime, own ? 988 : 494];
    const [tone, level] = [new OscillatorNode(audio, { type: 'triangle', frequency: pitch }), new GainNode(audio)];
    tone.frequency.setValueAtTime((pitch * 4) / 3, now + 0.07);
    level.gain.setValueAtTime(own ? 0.2 : 0.07, now).exponentialRampToValueAtTime(0.001, now + 0.4);
    tone.connect(level).connect(audio.destination);
    tone.start();
    tone.stop(now + 0.4);
  }
}
