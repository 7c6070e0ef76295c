// What a seat sees, and what it remembers. The rule is that of `games/skirmish/src/fog.rs`, so a client that has the
// whole world shows the same as a thin one, which is sent no more than this.

import { keepMap, recallMap } from '../../memory.js';
import { TILE } from './field.js';

/** @import { Point } from '../camera.js' */
/** @import { Building, Field } from './field.js' */

/** A seat sees this many paces further than anything looks or shoots. */
const WARNING = 2;
/** The states of a tile. */
export const [UNSEEN, REMEMBERED, IN_SIGHT] = [0, 1, 2];

export class Fog {
  /** Tiles of sea round the map, into which sight reaches, and the side of the square that they make. */
  margin;
  width;
  /** Each tile of that square's state. */
  states;
  /** Each tile of the map as it was last seen. It is replaced when it changes. */
  #tiles;
  /** Enemy buildings as they were last seen, by their middle tile. @type {Map<number, Building>} */
  #buildings = new Map();
  /** Half of the width of each row of the disc that one tile sees. */
  #disc;
  /** The row or column of `states` for each whole pace, which spares every unit two divisions. */
  #along;
  #seat;
  #side;
  #tile;

  /** @param {Field} field @param {number | null} seat */
  constructor({ balance, side, tile }, seat) {
    const reach = Math.ceil(Math.max(balance.sight, ...[...balance.units, ...balance.buildings].map(({ weapon }) => weapon.range))) + WARNING;
    const radius = Math.ceil(reach / tile) + 1;
    this.#disc = Int32Array.from({ length: 2 * radius + 1 }, (_, row) => Math.sqrt(radius * (radius + 1) - (row - radius) ** 2));
    this.#seat = seat;
    this.#side = side;
    this.#tile = tile;
    this.margin = radius + 3;
    this.width = side + 2 * this.margin;
    this.#along = Int32Array.from({ length: side * tile }, (_, pace) => Math.floor(pace / tile) + this.margin);
    this.states = new Uint8Array(this.width ** 2);
    this.#tiles = new Uint8Array(side * side).fill(TILE.Unseen);
  }

  /** @param {number} x @param {number} y In paces. */
  #index(x, y) {
    return this.#along[y | 0] * this.width + this.#along[x | 0];
  }

  /** @param {Point} point */
  sees({ x, y }) {
    return this.states[this.#index(x, y)] === IN_SIGHT;
  }

  /** The middles of a building's tiles. @param {Building} building */
  #footprint({ x, y, side, stats: { size } }) {
    const along = (/** @type {number} */ middle, /** @type {number} */ step) => middle - side / 2 + (step + 0.5) * this.#tile;
    return Array.from({ length: size * size }, (_, n) => ({ x: along(x, n % size), y: along(y, Math.floor(n / size)) }));
  }

  /** Takes in a frame, and leaves in its field only what the seat sees or remembers. @param {Field} field */
  cover(field) {
    const [{ to, owner, hidden }, { states, width }, seat, disc] = [field, this, this.#seat, this.#disc];
    const eyes = new Uint8Array(states.length);
    for (let row = 0; row < owner.length; row++) if (owner[row] === seat) eyes[this.#index(to[2 * row], to[2 * row + 1])] = 1;
    for (const building of field.standing) {
      if (building.owner === seat && building.built === 1) for (const { x, y } of this.#footprint(building)) eyes[this.#index(x, y)] = 1;
    }
    for (let at = 0; at < states.length; at++) if (states[at]) states[at] = REMEMBERED;
    for (let eye = eyes.indexOf(1); eye >= 0; eye = eyes.indexOf(1, eye + 1)) {
      for (let row = 0, middle = eye - (disc.length >> 1) * width; row < disc.length; row++, middle += width) {
        for (let at = middle - disc[row]; at <= middle + disc[row]; at++) states[at] = IN_SIGHT;
      }
    }
    for (let row = 0; row < owner.length; row++) if (owner[row] !== seat && states[this.#index(to[2 * row], to[2 * row + 1])] !== IN_SIGHT) hidden[row] = 1;
    field.tiles = this.#seeTiles(field.tiles);
    field.buildings = this.#seeBuildings(field);
  }

  /** @param {Field['tiles']} tiles */
  #seeTiles(tiles) {
    const [{ states, width, margin }, side, before] = [this, this.#side, this.#tiles];
    for (let y = 0, cell = 0; y < side; y++) {
      for (let x = 0, at = (y + margin) * width + margin; x < side; x++, cell++, at++) {
        if (states[at] !== IN_SIGHT || before[cell] === tiles[cell]) continue;
        if (this.#tiles === before) this.#tiles = before.slice();
        this.#tiles[cell] = tiles[cell];
      }
    }
    return this.#tiles;
  }

  /** @param {Field} field */
  #seeBuildings(field) {
    const [known, { place }] = [this.#buildings, field.world.tables.players.columns];
    const seen = field.standing.filter((it) => it.owner === this.#seat || this.#footprint(it).some((at) => this.sees(at)));
    const overlap = (/** @type {Building} */ a, /** @type {Building} */ b) => Math.max(Math.abs(a.x - b.x), Math.abs(a.y - b.y)) < (a.side + b.side) / 2;
    for (const [key, old] of known) {
      const gone = place.get(old.owner) || this.#footprint(old).some((at) => field.tiles[field.cell(at)] < TILE.Building && this.sees(at));
      if (gone || seen.some((it) => overlap(it, old))) known.delete(key);
    }
    const all = [...seen, ...known.values()];
    for (const it of seen) if (it.owner !== this.#seat) known.set(field.cell(it), { ...it, id: -1, queue: [], remembered: true });
    return all;
  }

  /** Whether the seat would not be told of one of the game's events. @param {any} event */
  hides({ TreeCut, Shot, Died, Built, Destroyed, Trained }) {
    const { owner, at, from = at, to = at } = TreeCut ?? Shot ?? Died ?? Built ?? Destroyed ?? Trained ?? {};
    return to !== undefined && owner !== this.#seat && (Trained !== undefined || !this.sees(from) || !this.sees(to));
  }

  /** Leaves what the seat has seen to this tab, for a reload to find. @param {string} key Names the match and the seat. */
  keep(key) {
    keepMap(JSON.stringify([key, [...this.states], [...this.#tiles], [...this.#buildings]]));
  }

  /** @param {string} key */
  recall(key) {
    const [kept, states, tiles, buildings] = JSON.parse(recallMap() ?? '[]');
    if (kept === key) [this.states, this.#tiles, this.#buildings] = [Uint8Array.from(states), Uint8Array.from(tiles), new Map(buildings)];
  }
}
