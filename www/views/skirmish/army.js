// One frame's units as typed arrays, each matched with where it stood in the frame before.

/** @import { World } from '../../phalanx/world.js' */

/** The kinds, in the order of their stored numbers. */
export const KINDS = ['Soldier', 'Archer', 'Rider'];

const FIX32 = 2 ** 16;
/** A unit that moves less than this from frame to frame is being jostled, and keeps its facing. */
const WALKING = 0.07;

export class Army {
  /** @type {Float64Array} */
  ids;
  /** Pairs of x and y, like `aim` and `from`. @type {Float32Array} */
  pos;
  /** @type {Uint8Array} */
  reload;
  /** In radians. @type {Float32Array} */
  facing;

  /** @param {World} world @param {Army} [before] */
  constructor(world, before) {
    const { length, columns } = world.tables.units;
    const paces = (/** @type {ArrayBuffer} */ buffer) => new Float32Array(new Int32Array(buffer)).map((bits) => bits / FIX32);
    this.length = length;
    this.ids = new Float64Array(length).map((_, row) => columns.id.get(row));
    this.owner = new Uint16Array(columns.owner.buffer);
    this.kind = new Uint8Array(columns.kind.buffer);
    this.hp = new Int32Array(columns.hp.buffer);
    this.reload = new Uint8Array(columns.reload.buffer);
    this.pos = paces(columns.pos.buffer);
    this.aim = paces(columns.aim.buffer);
    this.from = this.pos.slice();
    this.facing = new Float32Array(length);

    // Only the few rows that deaths have moved need looking up.
    /** @type {Map<number, number>} */
    const moved = new Map();
    before?.ids.forEach((id, row) => this.ids[row] === id || moved.set(id, row));
    const middle = (world.grids.tiles.width * world.values.balance.tile) / 2;
    for (let row = 0; row < length; row++) {
      const [x, y] = [this.pos[2 * row], this.pos[2 * row + 1]];
      const was = before?.ids[row] === this.ids[row] ? row : moved.get(this.ids[row]);
      if (!before || was === undefined) {
        this.facing[row] = Math.atan2(middle - y, middle - x);
        continue;
      }
      const dx = x - (this.from[2 * row] = before.pos[2 * was]);
      const dy = y - (this.from[2 * row + 1] = before.pos[2 * was + 1]);
      let facing = before.facing[was];
      if (this.reload[row] > before.reload[was]) {
        facing = Math.atan2(this.aim[2 * row + 1] - y, this.aim[2 * row] - x);
      } else if (this.reload[row] === 0 && dx * dx + dy * dy > WALKING * WALKING) {
        const turn = Math.atan2(dy, dx) - facing;
        facing += (turn - 2 * Math.PI * Math.round(turn / (2 * Math.PI))) / 3;
      }
      this.facing[row] = facing;
    }
  }

  /** @param {number} row @param {number} blend */
  x(row, blend = 1) {
    return this.from[2 * row] + (this.pos[2 * row] - this.from[2 * row]) * blend;
  }

  /** @param {number} row @param {number} blend */
  y(row, blend = 1) {
    return this.from[2 * row + 1] + (this.pos[2 * row + 1] - this.from[2 * row + 1]) * blend;
  }

  /** @param {number | null} seat */
  rowsOf(seat) {
    const rows = [];
    for (let row = 0; row < this.length; row++) if (this.owner[row] === seat) rows.push(row);
    return rows;
  }
}
