// For views of a map: pans and zooms a canvas by mouse and touch, and tells taps from drags.

/** @typedef {{ x: number, y: number }} Point */

/** The most pixels for each tile, unless a view sets its own. */
const MAX_ZOOM = 24;
/** The pixels that a pointer may stray and still tap. */
const SLOP = 8;

/** Which part of a map a canvas shows. It takes over that canvas's pointer and wheel events. */
export class Camera {
  /** The tile in the middle of the canvas. */
  centre;
  /** Pixels for each tile. */
  zoom = 0;
  /** The most pixels for each tile. */
  maxZoom = MAX_ZOOM;
  #canvas;
  #map;

  /** @param {HTMLCanvasElement} canvas @param {{ width: number, height: number }} map @param {(tile: Point) => void} tap */
  constructor(canvas, { width, height }, tap) {
    this.#canvas = canvas;
    canvas.style.touchAction = 'none';
    this.#map = { width, height };
    this.centre = { x: width / 2, y: height / 2 };
    this.look(this.centre, canvas.clientHeight / height);

    /** @type {Map<number, Point>} */
    const pointers = new Map();
    let strayed = 0;
    const place = (/** @type {MouseEvent} */ event) => ({ x: event.offsetX, y: event.offsetY });
    const grip = () => {
      const [a, b = a] = pointers.values();
      return { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2, span: Math.hypot(a.x - b.x, a.y - b.y) || 1 };
    };
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      pointers.set(event.pointerId, place(event));
      strayed = pointers.size === 1 && event.button === 0 ? 0 : Infinity;
    };
    canvas.onpointermove = (event) => {
      if (!pointers.has(event.pointerId)) return;
      const from = grip();
      pointers.set(event.pointerId, place(event));
      const to = grip();
      strayed += Math.hypot(to.x - from.x, to.y - from.y);
      if (strayed > SLOP) this.#drag(from, to, to.span / from.span);
    };
    canvas.onpointerup = (event) => {
      if (!pointers.delete(event.pointerId) || strayed > SLOP) return;
      const { x, y } = this.toMap(place(event));
      tap({ x: Math.floor(x), y: Math.floor(y) });
    };
    canvas.onpointercancel = (event) => pointers.delete(event.pointerId);
    canvas.onwheel = (event) => {
      event.preventDefault();
      this.#drag(place(event), place(event), 2 ** (-event.deltaY / 400));
    };
  }

  /** Centres the view, within the map. @param {Point} centre @param {number} zoom */
  look({ x, y }, zoom) {
    const { width, height } = this.#map;
    const whole = Math.min(this.#canvas.clientWidth / width, this.#canvas.clientHeight / height);
    this.zoom = Math.max(whole, Math.min(this.maxZoom, zoom));
    this.centre = { x: Math.max(0, Math.min(width, x)), y: Math.max(0, Math.min(height, y)) };
  }

  /** Clears the canvas, fits it to the screen's pixels, and gives a pen that draws in tiles. */
  pen() {
    const canvas = this.#canvas;
    // The canvas may have changed its size.
    this.look(this.centre, this.zoom);
    [canvas.width, canvas.height] = [canvas.clientWidth * devicePixelRatio, canvas.clientHeight * devicePixelRatio];
    const [pen, { x, y }] = [/** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d')), this.toCanvas({ x: 0, y: 0 })];
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.transform(this.zoom, 0, 0, this.zoom, x, y);
    return pen;
  }

  /** Where a point of the map lies on the canvas. @param {Point} point @returns {Point} */
  toCanvas({ x, y }) {
    const { clientWidth, clientHeight } = this.#canvas;
    return { x: (x - this.centre.x) * this.zoom + clientWidth / 2, y: (y - this.centre.y) * this.zoom + clientHeight / 2 };
  }

  /** The point of the map under a pixel of the canvas. @param {Point} pixel @returns {Point} */
  toMap({ x, y }) {
    const corner = this.toCanvas({ x: 0, y: 0 });
    return { x: (x - corner.x) / this.zoom, y: (y - corner.y) / this.zoom };
  }

  /** Zooms, and brings what lay under one pixel under another. @param {Point} from @param {Point} to @param {number} factor */
  #drag(from, to, factor) {
    const held = this.toMap(from);
    this.look(this.centre, this.zoom * factor);
    const now = this.toMap(to);
    this.look({ x: this.centre.x + held.x - now.x, y: this.centre.y + held.y - now.y }, this.zoom);
  }
}
