// One frame's sprites in the order of drawing. The scene fills a batch, and either painter draws it.

/** A sprite's numbers: x, y, width's scale, height's scale, angle, opacity, sprite, and the share shown from its foot up. */
export const STRIDE = 8;
/** Standing sprites are sorted into this many bands from the map's top to its bottom. */
const BANDS = 4096;

export class Batch {
  data = new Float32Array(4096 * STRIDE);
  count = 0;
  /** The range of sprites that stand upright on the ground. */
  standing = { from: 0, to: 0 };

  #spare = new Float32Array();
  #bands = new Uint16Array();
  #starts = new Int32Array(BANDS + 1);

  /** @param {number} sprite @param {number} x @param {number} y */
  add(sprite, x, y, scaleX = 1, scaleY = scaleX, opacity = 1, angle = 0, shown = 1) {
    const at = this.count++ * STRIDE;
    if (at === this.data.length) this.#grow();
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

  #grow() {
    const old = this.data;
    (this.data = new Float32Array(2 * old.length)).set(old);
  }

  /** Sorts the sprites from number `from` on, so that the nearer hide the farther. @param {number} from @param {number} height The map's. */
  stand(from, height) {
    const { data, count } = this;
    if (this.#spare.length !== data.length) [this.#spare, this.#bands] = [new Float32Array(data.length), new Uint16Array(data.length / STRIDE)];
    const [bands, starts, perBand] = [this.#bands, this.#starts.fill(0), BANDS / height];
    starts[0] = from;
    for (let n = from; n < count; n++) starts[(bands[n] = (data[n * STRIDE + 1] * perBand) & (BANDS - 1)) + 1]++;
    for (let band = 0; band < BANDS; band++) starts[band + 1] += starts[band];
    // A sprite moves as four pairs of numbers.
    const [old, sorted] = [new Float64Array(data.buffer), new Float64Array(this.#spare.buffer)];
    sorted.set(old.subarray(0, 4 * from));
    for (let n = from; n < count; n++) {
      const to = 4 * starts[bands[n]]++;
      sorted[to] = old[4 * n];
      sorted[to + 1] = old[4 * n + 1];
      sorted[to + 2] = old[4 * n + 2];
      sorted[to + 3] = old[4 * n + 3];
    }
    [this.data, this.#spare] = [this.#spare, data];
  }
}
