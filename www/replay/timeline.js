// The timeline: where the commands and events lie, and a handle that scrubs both ways.

import { make, write } from '../dom.js';
import { colourOf } from '../seats.js';
import { attempt } from '../toast.js';
import { Surface } from '../views/surface.js';

/** @import { Replay } from '../phalanx/phalanx.js' */

/** Marks are gathered into bars of this width, in pixels. */
const BAR_PIXELS = 3;

/** Sums of the marks in each bar, by what they are drawn in. */
class Bars {
  /** @type {Map<string, number>[]} */
  sums = [];
  /** @type {number[]} */
  totals = [];
  /** How many marks it has taken; the timeline only grows. */
  taken = 0;

  /** @template {{ turn: number, count: number }} Mark @param {Mark[]} marks @param {(turn: number) => number} barOf @param {(mark: Mark) => string} colour */
  take(marks, barOf, colour) {
    for (const mark of marks.slice(this.taken)) {
      const bar = barOf(mark.turn);
      (this.sums[bar] ??= new Map()).set(colour(mark), (this.sums[bar].get(colour(mark)) ?? 0) + mark.count);
      this.totals[bar] = (this.totals[bar] ?? 0) + mark.count;
    }
    this.taken = marks.length;
  }

  /** @param {CanvasRenderingContext2D} pen @param {number} base @param {number} height Negative to grow upwards. */
  draw(pen, base, height) {
    const most = this.totals.reduce((most, total) => Math.max(most, total), 1);
    this.sums.forEach((sums, bar) => {
      // By the square root, a lone command still shows beside a battle.
      const unit = (height * (0.15 + 0.85 * Math.sqrt(this.totals[bar] / most))) / this.totals[bar];
      let y = base;
      for (const [fillStyle, count] of [...sums].sort()) {
        Object.assign(pen, { fillStyle }).fillRect(bar * BAR_PIXELS, y, BAR_PIXELS - 1, count * unit);
        y += count * unit;
      }
    });
  }
}

export class Timeline {
  #surface = new Surface('', () => this.#draw(true));
  #tip = make('output', { className: 'tip number', hidden: true });
  element = make('div', { id: 'timeline', role: 'slider', tabIndex: 0, ariaLabel: 'Turn' }, this.#surface.canvas, make('div', { className: 'handle' }), this.#tip);
  #bars = { commands: new Bars(), events: new Bars() };
  /** The turn under the pointer, while it is down. @type {number | undefined} */
  #held;
  #replay;

  /** @param {Replay} replay */
  constructor(replay) {
    const { element } = this;
    this.#replay = replay;
    Object.assign(element, { ariaValueMin: String(replay.first), ariaValueMax: String(replay.last) });
    let resume = false;
    const scrub = (/** @type {number} */ turn) => turn !== this.#held && (attempt(replay.seek((this.#held = turn))), this.#place());
    element.onpointerdown = (event) => {
      if (event.button) return;
      element.setPointerCapture(event.pointerId);
      if ((resume = replay.playback.playing)) attempt(replay.pause());
      scrub(this.#point(event));
    };
    element.onpointermove = (event) => {
      const turn = this.#point(event);
      if (this.#held !== undefined) scrub(turn);
    };
    element.onlostpointercapture = async () => {
      const turn = this.#held ?? replay.last;
      this.#held = undefined;
      attempt(replay.seek(turn).then(() => (resume && turn < replay.last && this.#held === undefined ? replay.play() : undefined)));
    };
    element.onpointerleave = () => (this.#tip.hidden = true);
    replay.on('frame', () => this.#place());
    replay.on('timeline', () => this.#draw());
    this.#place();
  }

  /** How far along a turn lies, from 0 to 1. @param {number} turn */
  #share(turn) {
    return (turn - this.#replay.first) / (this.#replay.last - this.#replay.first || 1);
  }

  /** @param {number} turn */
  #barOf(turn) {
    return Math.round(this.#share(turn) * (Math.floor(this.#surface.width / BAR_PIXELS) - 1));
  }

  /** Tells what lies under the pointer, and returns its turn. @param {PointerEvent} event */
  #point({ clientX }) {
    const [{ first, last }, { left, width }] = [this.#replay, this.element.getBoundingClientRect()];
    const share = Math.max(0, Math.min(1, (clientX - left) / width));
    const turn = first + Math.round(share * (last - first));
    const counts = Object.entries(this.#bars).flatMap(([kind, { totals }]) => {
      const count = totals[this.#barOf(turn)];
      return count ? [`${count} ${count === 1 ? kind.slice(0, -1) : kind}`] : [];
    });
    write(this.#tip, [`Turn ${turn}`, ...counts].join(' · '));
    Object.assign(this.#tip.style, { left: `${100 * share}%`, translate: `${-100 * share}%` });
    this.#tip.hidden = false;
    return turn;
  }

  #place() {
    const turn = this.#replay.world?.turn ?? this.#replay.first;
    this.element.ariaValueNow = String(turn);
    this.element.style.setProperty('--at', `${100 * this.#share(this.#held ?? turn)}%`);
  }

  #draw(afresh = false) {
    if (afresh) this.#bars = { commands: new Bars(), events: new Bars() };
    const [pen, { width, height }, { timeline, reports }, { commands, events }] = [this.#surface.begin(), this.#surface, this.#replay, this.#bars];
    const axis = Math.round(height * 0.58);
    commands.take(timeline.commands, (turn) => this.#barOf(turn), ({ seat }) => colourOf(seat));
    events.take(timeline.events, (turn) => this.#barOf(turn), () => '#9dabbb');
    commands.draw(pen, axis - 1, 6 - axis);
    events.draw(pen, axis + 2, height - axis - 6);
    // The axis is whole as far as the events are known.
    Object.assign(pen, { fillStyle: '#5c6e84' }).fillRect(0, axis, this.#share(timeline.scanned) * width, 1);
    const flags = [...timeline.seats.map(({ turn, seat }) => ({ turn, colour: colourOf(seat) })), ...reports.map(({ turns }) => ({ turn: turns[0], colour: '#ff4638' }))];
    for (const { turn, colour } of flags) {
      const x = Math.min(width - 1, this.#share(turn) * width);
      Object.assign(pen, { fillStyle: colour }).fill(new Path2D(`M${x - 5} 0h10l-4.5 7V${height}h-1V7z`));
    }
  }
}
