// One frame's sprites in the order of drawing. The scene fills a batch, and either painter draws it.

/** A sprite's numbers: x, y, width's scale, height's scale, angle, opacity, sprite, and the share shown from its foot up. */
export const STRIDE = 8;
/** Standing sprites are sorted into this many bands from the map's top to its bottom. */
const BANDS = 4096;

export class Batch {
  data = new Float32Array(4096 * STRIDE);
  count = 0;
  /** The range of sprites that `stand` has sorted. */
  standing = { from: 0, to: 0 };

  #unsorted = new Float32Array();
  #starts = new Uint32Array(BANDS + 1);

  /** @param {number} sprite @param {number} x @param {number} y */
  add(sprite, x, y, scaleX = 1, scaleY = scaleX, opacity = 1, angle = 0, shown = 1) {
    const at = this.count++ * STRIDE;
    if (at === this.data.length) {
      const old = this.data;
      (this.data = new Float32Array(2 * at)).set(old);
    }
    const { data } = this;
    data[at] = x;
    data[at + 1] = y;
    data[at + 2] = scaleX;
    data[at + 3] = scaleY;
    data[at + 4] = angle;
    data[at + 5] = opacity;
    data[at + 6] = sprite;
    data[at + 7] = shown;
  }

  /** Sorts the sprites from number `from` on, so that the nearer hide the farther. @param {number} from @param {number} height The map's. */
  stand(from, height) {
    const { data } = this;
    const [first, end, starts, perBand] = [from * STRIDE, this.count * STRIDE, this.#starts.fill(0), BANDS / height];
    if (this.#unsorted.length < data.length) this.#unsorted = new Float32Array(data.length);
    const old = this.#unsorted;
    const band = (/** @type {number} */ at) => Math.max(0, Math.min(BANDS - 1, (old[at + 1] * perBand) | 0));
    old.set(data.subarray(first, end), first);
    for (let at = first; at < end; at += STRIDE) starts[band(at) + 1]++;
    for (let n = 0; n < BANDS; n++) starts[n + 1] += starts[n];
    for (let at = first; at < end; at += STRIDE) {
      const to = first + starts[band(at)]++ * STRIDE;
      for (let n = 0; n < STRIDE; n++) data[to + n] = old[at + n];
    }
    this.standing = { from, to: this.count };
  }
}
