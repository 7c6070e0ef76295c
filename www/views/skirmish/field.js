// One frame's world as the view reads it: units as typed arrays, each matched by its id with where it stood before.

/** @import { World } from '../../phalanx/world.js' */
/** @import { Point } from '../camera.js' */

/**
 * @typedef {Point & { id: number, owner: number, kind: number, stats: any, side: number, hp: number, built: number, queue: string[], progress: number, rally: Point, remembered?: boolean }} Building
 * `side` is in paces, and `built` runs from 0 to 1. One that is `remembered` is in the fog, as it was last seen.
 */

/** The game's enums, in the order of their stored numbers. A tile that is `Unseen` is the page's own. */
export const KINDS = ['Worker', 'Soldier', 'Archer', 'Rider', 'Catapult'];
export const STRUCTURES = ['Hall', 'House', 'Barracks', 'Stable', 'Workshop', 'Tower'];
export const TILE = { Grass: 0, Road: 1, Stump: 2, Rubble: 3, Rock: 4, Water: 5, Tree: 6, Gold: 7, Building: 8, Unseen: 9 };
export const [WORKER, HALL, GUARD, WALKING, FIGHTING, MINING] = [0, 0, 0, 1, 2, 4];

const FIX32 = 2 ** 16;
/** A unit that moves less than this sideways in a frame is being jostled, and keeps its facing. */
const TURNING = 0.04;
/** A unit that is found further than this from where it was shown is put there, and does not glide. */
const MAX_GLIDE = 8;

export class Field {
  /** @type {World} */
  world;
  /** Pairs of x and y: where each unit is, and where it glides from. @type {Float32Array} */
  to;
  /** @type {Float32Array} */
  from;
  /** 1 for a unit that faces right, and -1 for left. @type {Int8Array} */
  facing;
  /** 1 for a unit that is in the fog. @type {Uint8Array} */
  hidden;
  /** The world's buildings, and those to show. @type {Building[]} */
  standing;
  /** @type {Building[]} */
  buildings;

  /** @param {World} world @param {Field} [before] @param {number} blend How far `before` had come on the screen. */
  constructor(world, before, blend = 1) {
    const { units, buildings } = world.tables;
    this.world = world;
    this.units = units;
    this.balance = world.values.balance;
    /** A tile's side in paces, the map's in tiles, and the map's in paces. @type {number} */
    this.tile = this.balance.tile;
    this.side = world.grids.tiles.width;
    this.size = this.side * this.tile;
    this.tiles = world.grids.tiles.cells.array;
    this.owner = units.columns.owner.array;
    this.kind = units.columns.kind.array;
    this.hp = units.columns.hp.array;
    this.activity = units.columns.activity.array;
    this.to = new Float32Array(2 * units.length);
    this.from = new Float32Array(2 * units.length);
    this.facing = new Int8Array(units.length);
    this.hidden = new Uint8Array(units.length);
    this.#follow(before ?? this, units.rowsIn(before?.units), blend);

    this.buildings = this.standing = before && before.world.tables.buildings === buildings ? before.standing : Array.from({ length: buildings.length }, (_, row) => {
      const building = buildings.get(row);
      const kind = STRUCTURES.indexOf(building.kind);
      const stats = this.balance.buildings[kind];
      return { ...building, ...building.pos, kind, stats, side: stats.size * this.tile, built: 1 - building.work_left / (stats.work || 1), queue: building.queue.filter(Boolean) };
    });
  }

  /** @param {Field} before @param {Int32Array} rows Each unit's in `before`. @param {number} blend */
  #follow(before, rows, blend) {
    const { to, from, facing, activity, size } = this;
    const [pos, aim] = [this.units.columns.pos.array, this.units.columns.aim.array];
    for (let row = 0; row < rows.length; row++) {
      const was = 2 * rows[row];
      const x = (from[2 * row] = to[2 * row] = pos[2 * row] / FIX32);
      const y = (from[2 * row + 1] = to[2 * row + 1] = pos[2 * row + 1] / FIX32);
      let heading = size / 2 - x;
      if (was >= 0) {
        const shownX = before.from[was] + (before.to[was] - before.from[was]) * blend;
        const shownY = before.from[was + 1] + (before.to[was + 1] - before.from[was + 1]) * blend;
        if (Math.abs(x - shownX) + Math.abs(y - shownY) < MAX_GLIDE) {
          from[2 * row] = shownX;
          from[2 * row + 1] = shownY;
        }
        heading = activity[row] === WALKING && Math.abs(x - before.to[was]) > TURNING ? x - before.to[was] : before.facing[was / 2];
      }
      facing[row] = (activity[row] > WALKING ? aim[2 * row] - pos[2 * row] : heading) < 0 ? -1 : 1;
    }
  }

  /** @param {number} row @returns {Point} */
  at(row) {
    return { x: this.to[2 * row], y: this.to[2 * row + 1] };
  }

  /** @param {number} row @returns {number} */
  idOf(row) {
    return this.units.columns.id.get(row);
  }

  /** Among the units in sight. @param {(row: number) => boolean} such */
  rows(such) {
    const rows = [];
    for (let row = 0; row < this.units.length; row++) if (!this.hidden[row] && such(row)) rows.push(row);
    return rows;
  }

  /** @param {number | null} seat */
  fighters(seat) {
    return this.rows((row) => this.owner[row] === seat && this.kind[row] !== WORKER);
  }

  /** @param {number | null} seat */
  workers(seat, onlyIdle = false) {
    const task = this.units.columns.task.array;
    const rows = [];
    for (let row = this.kind.indexOf(WORKER); row >= 0; row = this.kind.indexOf(WORKER, row + 1)) {
      if (this.owner[row] === seat && (!onlyIdle || task[row] === GUARD)) rows.push(row);
    }
    return rows;
  }

  /** The index of the tile at a point, or -1 off the map. @param {Point} point */
  cell({ x, y }) {
    return x < 0 || y < 0 || x >= this.size || y >= this.size ? -1 : Math.floor(y / this.tile) * this.side + Math.floor(x / this.tile);
  }

  /** The unit whose body is nearest to a point, within a reach. @param {Point} point @param {number} reach */
  unitAt({ x, y }, reach) {
    let found;
    for (let row = 0; row < this.units.length; row++) {
      if (Math.abs(this.to[2 * row] - x) > reach || this.hidden[row]) continue;
      const away = Math.hypot(this.to[2 * row] - x, (this.to[2 * row + 1] - 0.7 - y) * 0.7);
      if (away < reach) [found, reach] = [row, away];
    }
    return found;
  }

  /** The building that is seen at a point, its roof included. @param {Point} point */
  buildingAt({ x, y }) {
    const hit = (/** @type {number} */ roof) => this.buildings.find((it) => Math.abs(x - it.x) < it.side / 2 && y < it.y + it.side / 2 && y > it.y - it.side * roof);
    return hit(0.5) ?? hit(0.65);
  }

  /** A point on the tree or gold that is seen at a point, which may be a tree's top. @param {Point} point */
  resourceAt({ x, y }) {
    return [{ x, y }, { x, y: y + this.tile / 2 }].find((at, lower) => [TILE.Tree, lower ? TILE.Tree : TILE.Gold].includes(this.tiles[this.cell(at)]));
  }
}
