// Turns a click on the field or the minimap into a selection or a command.

import { sentence } from '../../dom.js';
import { STRUCTURES, TILE, WORKER } from './field.js';
import { distance } from '../gestures.js';

/** @import { Point } from '../camera.js' */
/** @import { Building } from './field.js' */
/** @import { View } from './view.js' */

/**
 * What the next click means, or a command that waits to be confirmed. `prompt` says so to the player.
 * @typedef {{ prompt: string, aim?: 'Move' | 'AttackMove' | 'Rally', place?: number, confirm?: unknown }} Mode
 * @typedef {{ kind: number, size: number, corner: Point, refusal?: string | null }} Ghost `refusal` is undefined until the game answers.
 */

/** The most ids in one command, which keeps it well within what the relay takes. */
const MAX_IDS = 1000;
/** How near to a unit a mouse and a finger pick it, in pixels. */
const REACH = { mouse: 10, touch: 20 };

export class Orders {
  /** @type {Mode | undefined} */
  mode;
  /** @type {Ghost | undefined} */
  ghost;
  /** The names of the commands given so far. @type {Set<string>} */
  given = new Set();
  #asking = false;
  #view;

  /** @param {View} view */
  constructor(view) {
    this.#view = view;
  }

  /** @param {Mode} [mode] */
  setMode(mode) {
    [this.mode, this.ghost] = [mode, undefined];
    this.#view.stale = true;
  }

  /** @param {any} command */
  send(command) {
    this.given.add(Object.keys(command)[0]);
    this.#view.play.send(command);
    this.#view.sounds.play('order');
  }

  /** @param {string} verb @param {number[]} rows @param {object} [fields] */
  tell(verb, rows, fields) {
    for (const who of this.#groups(rows)) this.send({ [verb]: { who, ...fields } });
  }

  /** Names units in as few bytes as the game allows: many fighters as the army, or as the box round them. @param {number[]} rows */
  #groups(rows) {
    const { field, play } = this.#view;
    const groups = [];
    const fighters = rows.filter((row) => field.kind[row] !== WORKER);
    if (fighters.length > MAX_IDS) {
      const [low, high] = [Math.min, Math.max].map((most) => fighters.map((row) => field.at(row)).reduce((a, b) => ({ x: most(a.x, b.x), y: most(a.y, b.y) })));
      const army = field.fighters(play.seat).map((row) => field.at(row));
      const boxed = army.filter(({ x, y }) => x >= low.x && x <= high.x && y >= low.y && y <= high.y).length;
      if (army.length === fighters.length) groups.push('Army');
      else if (boxed === fighters.length) groups.push({ Area: [low, high] });
    }
    const ids = (groups.length ? rows.filter((row) => field.kind[row] === WORKER) : rows).map((row) => field.idOf(row));
    while (ids.length) groups.push({ Units: ids.splice(0, MAX_IDS) });
    return groups;
  }

  /** @param {Point} at @returns {{ row?: number, building?: Building, owner?: number }} */
  thingAt(at, touch = false) {
    const { field, camera } = this.#view;
    const building = field.buildingAt(at);
    const row = field.unitAt(at, building ? 0.5 : Math.max(0.7, REACH[touch ? 'touch' : 'mouse'] / camera.scale));
    return row === undefined ? { building, owner: building?.owner } : { row, owner: field.owner[row] };
  }

  /** A left click or a tap. A finger has no second button, so its tap on what is not the player's gives an order. @param {Point} at @param {{ touch: boolean, shift: boolean, double: boolean }} how */
  tap(at, { touch, shift, double }) {
    const { selection, play, field } = this.#view;
    if (this.mode?.place !== undefined) {
      const { corner, size = 0 } = this.ghost ?? {};
      const onGhost = corner && Math.max(Math.abs(at.x / field.tile - corner.x - size / 2), Math.abs(at.y / field.tile - corner.y - size / 2)) < size / 2;
      if (!touch || !onGhost) this.hover(at);
      return void ((!touch || onGhost) && this.place(shift));
    }
    if (this.mode?.aim) return this.order(at, this.thingAt(at, touch));
    const thing = this.thingAt(at, touch);
    const helping = this.#needsWork(thing.building) && selection.own.some((row) => field.kind[row] === WORKER);
    if (touch && selection.own.length && (thing.owner !== play.seat || helping)) this.order(at, thing);
    else if (thing.row !== undefined) selection.pick(thing.row, shift, double);
    else if (!shift) selection.set({ units: [], building: thing.building?.id });
  }

  /** @param {Building} [building] */
  #needsWork(building) {
    return building?.owner === this.#view.play.seat && (building.built < 1 || building.hp < building.stats.hp);
  }

  /** Does what suits the selection and the place. @param {Point} to @param {ReturnType<Orders['thingAt']>} thing What is there. */
  order(to, { row, building, owner } = {}) {
    const { field, play, effects, selection: { own, ownBuilding } } = this.#view;
    const [aim, resource] = [this.mode?.aim, field.resourceAt(to)];
    this.setMode();
    if (ownBuilding) return this.send({ Rally: { building: ownBuilding.id, to: building === ownBuilding ? { x: building.x, y: building.y } : (resource ?? to) } });
    if (!own.length) return;
    const workers = aim ? [] : own.filter((row) => field.kind[row] === WORKER);
    if (aim !== 'Move' && building?.remembered) {
      // It may be gone by now.
      this.tell('AttackMove', own, { to });
      effects.mark(to, 'bad');
    } else if (aim !== 'Move' && owner !== undefined && owner !== play.seat) {
      if (row === undefined) this.tell('Raze', own, { building: building?.id });
      else this.tell('Attack', own, { target: field.idOf(row) });
      effects.mark(row === undefined ? to : field.at(row), 'bad');
    } else if (workers.length && (building ? this.#needsWork(building) : resource)) {
      if (building) this.tell('Repair', workers, { building: building.id });
      else this.tell('Gather', workers, { at: resource });
      this.tell('Move', own.filter((row) => field.kind[row] !== WORKER), { to });
      effects.mark(to, 'warn');
    } else {
      this.tell(aim ?? 'Move', own, { to });
      effects.mark(to, aim === 'AttackMove' ? 'bad' : 'good');
    }
  }

  /** Puts the ghost of the building that is being placed at a point. @param {Point} at */
  hover({ x, y }) {
    const [{ balance, tile }, kind] = [this.#view.field, this.mode?.place];
    if (kind === undefined) return;
    const { size } = balance.buildings[kind];
    const corner = { x: Math.round(x / tile - size / 2), y: Math.round(y / tile - size / 2) };
    if (this.ghost && !distance(corner, this.ghost.corner)) return;
    [this.ghost, this.#view.stale] = [{ kind, size, corner }, true];
    this.check();
  }

  /** @param {Ghost} ghost @returns {Promise<string | null | undefined>} */
  async #ask({ kind, size, corner }) {
    const { field, fog, play } = this.#view;
    // The game does not count what is in the fog, so the page goes by what it remembers there.
    const middles = Array.from({ length: size * size }, (_, n) => ({ x: (corner.x + (n % size) + 0.5) * field.tile, y: (corner.y + Math.floor(n / size) + 0.5) * field.tile }));
    const worst = Math.max(...middles.map((at) => (fog?.sees(at) === false && field.tiles[field.cell(at)]) || 0));
    if (worst >= TILE.Rock) return worst === TILE.Unseen ? 'that ground has not been scouted' : 'something is in the way';
    return play.match.query('can_build', { kind: STRUCTURES[kind], corner }).catch(() => undefined);
  }

  /** Asks the game whether the ghost may stand where it is, one question at a time. */
  async check() {
    const { ghost } = this;
    if (!ghost || this.#asking) return;
    this.#asking = true;
    ghost.refusal = await this.#ask(ghost);
    [this.#asking, this.#view.stale] = [false, true];
    if (ghost !== this.ghost) this.check();
  }

  /** Has the ghost built by the selected workers, or else by the nearest, who is an idle one if there is any. */
  async place(again = false) {
    const { ghost } = this;
    if (!ghost) return;
    const refusal = await this.#ask(ghost);
    const { field, selection, play, sounds } = this.#view;
    const middle = { x: (ghost.corner.x + ghost.size / 2) * field.tile, y: (ghost.corner.y + ghost.size / 2) * field.tile };
    const nearest = (/** @type {boolean} */ idle) => field.workers(play.seat, idle).sort((a, b) => distance(field.at(a), middle) - distance(field.at(b), middle)).slice(0, 1);
    const workers = [selection.own.filter((row) => field.kind[row] === WORKER), nearest(true), nearest(false)].find((rows) => rows.length);
    if (refusal || !workers) {
      sounds.play('refuse');
      return play.toast(sentence(refusal ?? 'you have no worker to build it'));
    }
    this.tell('Build', workers.slice(0, MAX_IDS), { plan: { kind: STRUCTURES[ghost.kind], corner: ghost.corner } });
    if (!again && this.mode?.place === ghost.kind) this.setMode();
  }
}
