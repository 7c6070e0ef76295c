// Keys and fingers as held state: a command goes out only when the direction changes.

/** @import { Play } from '../../phalanx/view.js' */
/** @typedef {{ x: number, y: number }} Point */

/** By position on the keyboard, so that WASD lies alike in every layout. @type {Record<string, [number, number]>} */
const KEYS = {
  ...{ ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] },
  ...{ KeyA: [-1, 0], KeyD: [1, 0], KeyW: [0, -1], KeyS: [0, 1] },
};
/** Pixels that a pointer moves before its press is a stick and no tap. */
const DEAD_ZONE = 12;
/** A stick has this many directions, so that a trembling finger sends no stream of commands. */
const STICK_DIRECTIONS = 16;
const STILL = { x: 0, y: 0 };

/** @param {Point} from @param {Point} to @returns {Point} */
function stickDirection(from, to) {
  if (Math.hypot(to.x - from.x, to.y - from.y) < DEAD_ZONE) return STILL;
  const step = (2 * Math.PI) / STICK_DIRECTIONS;
  const angle = Math.round(Math.atan2(to.y - from.y, to.x - from.x) / step) * step;
  return { x: Math.round(12 * Math.cos(angle)), y: Math.round(12 * Math.sin(angle)) };
}

export class Steering {
  /** The press that is under way, in pixels. @type {{ id: number, from: Point, to: Point, stick: boolean } | undefined} */
  press;
  /** @type {Set<string>} */
  #down = new Set();
  #sent = STILL;
  #ordered = false;
  #play;

  /** @param {Play} play @param {HTMLElement} field @param {(pixel: Point) => Point} toField */
  constructor(play, field, toField) {
    this.#play = play;
    play.keys((event) => {
      if (!Object.hasOwn(KEYS, event.code) || play.seat === null) return;
      if (event.type === 'keyup') this.#down.delete(event.code);
      else if (event.ctrlKey || event.metaKey || event.altKey) return;
      else (event.preventDefault(), this.#down.add(event.code));
      this.#steer();
    });
    // A window that has lost the focus never hears that its keys came up.
    addEventListener('blur', () => (this.#down.clear(), this.#steer()), { signal: play.signal });

    field.onpointerdown = ({ pointerId: id, offsetX: x, offsetY: y, button }) => {
      if (this.press || button || play.seat === null) return;
      field.setPointerCapture(id);
      this.press = { id, from: { x, y }, to: { x, y }, stick: false };
    };
    field.onpointermove = ({ pointerId, offsetX: x, offsetY: y }) => {
      if (this.press?.id !== pointerId) return;
      this.press.to = { x, y };
      this.press.stick ||= stickDirection(this.press.from, this.press.to) !== STILL;
      this.#steer();
    };
    field.onpointerup = field.onpointercancel = ({ pointerId, type }) => {
      const { press } = this;
      if (press?.id !== pointerId) return;
      this.press = undefined;
      if (press.stick || type === 'pointercancel') return this.#steer();
      // The game lets go of the keys for a tap.
      this.#down.clear();
      this.#sent = STILL;
      this.#order({ MoveTo: toField(press.from) });
    };

    // The world may hold keys that this page does not: those of the page before a reload, or of the computer. That may
    // show only once the client has caught up.
    const letGo = () => {
      const held = play.seat === null ? STILL : play.match.world?.tables.dots.columns.held.get(play.seat);
      if (!this.#ordered && (held?.x || held?.y)) this.#order({ Hold: STILL });
    };
    play.on('frame', letGo);
    letGo();
    play.on('start', () => play.send({ Hold: this.#sent }));
  }

  /** @param {unknown} command */
  #order(command) {
    this.#ordered = true;
    this.#play.send(command);
  }

  #steer() {
    const sum = (/** @type {0 | 1} */ axis) => Math.sign([...this.#down].reduce((total, code) => total + KEYS[code][axis], 0));
    const way = this.press?.stick ? stickDirection(this.press.from, this.press.to) : { x: sum(0), y: sum(1) };
    if (way.x === this.#sent.x && way.y === this.#sent.y) return;
    this.#order({ Hold: (this.#sent = way) });
  }
}
