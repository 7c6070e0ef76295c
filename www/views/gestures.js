// Turns a mouse or fingers on a map into camera moves, taps, boxes and orders.

/** @import { Camera, Point } from './camera.js' */

/**
 * Points are in pixels.
 * @typedef {object} Handlers
 * @property {(at: Point, how: { touch: boolean, shift: boolean, double: boolean }) => void} tap
 * @property {(from: Point, to: Point, shift: boolean) => void} [box] Without it, every drag pans.
 * @property {(at: Point) => void} [order] A right click.
 * @property {() => boolean} [boxing] Whether a finger that moves at once draws a box, and does not pan.
 */

/** How far a mouse and a finger may move in a press that is still a tap, in pixels. */
const SLOP = { mouse: 5, touch: 12 };
/** The longest wait between the taps of a double one, and the time that a finger rests to begin a box. */
const [DOUBLE_MILLIS, HOLD_MILLIS] = [350, 400];

/** @param {Point} a @param {Point} b */
export const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

/** @param {Element} element @param {MouseEvent} event @returns {Point} */
export function pixelIn(element, { clientX, clientY }) {
  const { left, top } = element.getBoundingClientRect();
  return { x: clientX - left, y: clientY - top };
}

export class Gestures {
  /** Where the mouse is, if it is over the field. @type {Point | undefined} */
  hover;
  /** @type {Map<number, Point>} */
  #pointers = new Map();
  /** @type {{ from: Point, to: Point, button: number, touch: boolean, since: number, drag?: 'pan' | 'box' } | undefined} */
  #press;
  #lastTap = { x: 0, y: 0, time: -Infinity };

  /** @param {HTMLElement} field @param {Camera} camera @param {Handlers} handlers */
  constructor(field, camera, handlers) {
    const pointers = this.#pointers;
    field.addEventListener('contextmenu', (event) => event.preventDefault());
    field.addEventListener('wheel', (event) => {
      event.preventDefault();
      // A pinch on a touchpad comes as small steps with the Control key.
      camera.zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : event.ctrlKey ? 0.01 : 0.0015)), pixelIn(field, event));
    }, { passive: false });

    field.addEventListener('pointerdown', (event) => {
      const at = pixelIn(field, event);
      field.setPointerCapture(event.pointerId);
      pointers.set(event.pointerId, at);
      if (event.button === 1) event.preventDefault();
      // Control-click is the right click of a one-button mouse.
      const press = { from: at, to: at, button: event.ctrlKey ? 2 : event.button, touch: event.pointerType !== 'mouse', since: event.timeStamp };
      this.#press = pointers.size > 1 ? { ...press, drag: 'pan' } : press;
      if (press.button === 2) handlers.order?.(at);
    });

    field.addEventListener('pointermove', (event) => {
      const [at, was, press] = [pixelIn(field, event), pointers.get(event.pointerId), this.#press];
      this.hover = event.pointerType === 'mouse' ? at : undefined;
      if (!was || !press || press.button === 2) return;
      if (!press.drag) {
        if (distance(press.from, at) < SLOP[press.touch ? 'touch' : 'mouse']) return;
        const boxes = press.touch ? handlers.boxing?.() || event.timeStamp - press.since > HOLD_MILLIS : !press.button && !event.altKey;
        press.drag = boxes && handlers.box ? 'box' : 'pan';
      }
      pointers.set(event.pointerId, (press.to = at));
      if (press.drag === 'box') return;
      camera.pan((was.x - at.x) / pointers.size, (was.y - at.y) / pointers.size);
      const other = [...pointers.values()].find((point) => point !== at);
      if (other) camera.zoom((distance(at, other) + 1) / (distance(was, other) + 1), { x: (at.x + other.x) / 2, y: (at.y + other.y) / 2 });
    });

    const release = (/** @type {PointerEvent} */ { type, pointerId, shiftKey: shift, timeStamp: time }) => {
      const press = this.#press;
      if (!pointers.delete(pointerId) || pointers.size) return;
      this.#press = undefined;
      if (!press || press.button || type === 'pointercancel') return;
      if (press.drag === 'box') handlers.box?.(press.from, press.to, shift);
      if (press.drag) return;
      const double = time - this.#lastTap.time < DOUBLE_MILLIS && distance(this.#lastTap, press.from) < 2 * SLOP.touch;
      this.#lastTap = { ...press.from, time };
      handlers.tap(press.from, { touch: press.touch, shift, double });
    };
    field.addEventListener('pointerup', release);
    field.addEventListener('pointercancel', release);
    field.addEventListener('pointerleave', () => (this.hover = undefined));
  }

  /** Whether a button or a finger is down. */
  get pressed() {
    return this.#pointers.size > 0;
  }

  /** The box that is being drawn. A finger that has rested shows a small one, as a sign that it may begin. @param {number} now */
  box(now) {
    const press = this.#press;
    if (press?.drag === 'box') return press;
    if (!press?.touch || press.drag || now - press.since < HOLD_MILLIS) return;
    const { x, y } = press.from;
    return { from: { x: x - 32, y: y - 32 }, to: { x: x + 32, y: y + 32 } };
  }
}
