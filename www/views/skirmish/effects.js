// What is seen and heard of the game's events. It lives in the page alone, and rolls its own dice.

import { figureOf } from './art/sprites.js';
import { FIGHTING, KINDS, MINING, STRUCTURES } from './field.js';
import { FIGURE_SCALE, STATURE } from './scene.js';
import { distance } from '../gestures.js';

/** @import { Paint } from './art/sprites.js' */
/** @import { Point } from '../camera.js' */
/** @import { Batch } from './gfx/batch.js' */
/** @import { Sound } from './sounds.js' */
/** @import { View } from './view.js' */
/** @typedef {(batch: Batch, age: number) => void} Look `age` runs from 0 to 1. */

/** A mass battle makes more effects than are worth drawing, and a hidden tab draws none away. For each layer. */
const MAX_EFFECTS = 160;
const SHAKE_MILLIS = 450;
/** Units looked at in a frame for the sounds of blows. */
const LISTENED = 40;

const spread = (/** @type {number} */ reach) => (Math.random() * 2 - 1) * reach;

export class Effects {
  /** @type {Record<'ground' | 'air', { cause?: number, born: number, millis: number, look: Look }[]>} */
  #layers = { ground: [], air: [] };
  /** When each tile's tree was last struck. @type {Float64Array} */
  #struck;
  /** The event whose effects are being added. @type {number | undefined} */
  #cause;
  #view;

  /** @param {View} view */
  constructor(view) {
    this.#view = view;
    this.#struck = new Float64Array(view.field.tiles.length).fill(-Infinity);
  }

  get busy() {
    return this.#layers.ground.length + this.#layers.air.length > 0;
  }

  /** The angle of a tile's tree. @param {number} cell @param {number} now */
  sway(cell, now) {
    const age = (now - this.#struck[cell]) / SHAKE_MILLIS;
    return age < 1 ? Math.sin(age * 16) * (1 - age) * 0.14 : 0;
  }

  /** @param {Batch} batch @param {number} now @param {'ground' | 'air'} layer */
  draw(batch, now, layer) {
    this.#layers[layer] = this.#layers[layer].filter(({ born, millis }) => now < born + millis);
    for (const { born, millis, look } of this.#layers[layer]) if (now >= born) look(batch, (now - born) / millis);
  }

  /** Takes back the effects of one event, or else all. @param {number} [id] */
  cancel(id) {
    for (const layer of /** @type {const} */ (['ground', 'air'])) this.#layers[layer] = this.#layers[layer].filter(({ cause }) => id !== undefined && cause !== id);
  }

  /** Shows where an order went. @param {Point} at @param {Paint} paint */
  mark({ x, y }, paint, pixels = 46) {
    const { sprites, camera } = this.#view;
    for (const delay of [0, 130]) this.#add('air', 380, (batch, age) => batch.add(sprites.rings[paint], x, y, ((1 - age * age) * pixels) / camera.scale), delay);
  }

  /** @param {number} id @param {any} event */
  show(id, { TreeCut, Shot, Died, Trained, Built, Destroyed }) {
    const { field, sprites, camera, play, sounds } = this.#view;
    const { at = Shot?.to, owner, kind } = TreeCut ?? Died ?? Trained ?? Built ?? Destroyed ?? {};
    if ((Trained || Built) && owner === play.seat) sounds.play('ready', Built ? 1 : 0.5);
    // From afar an arrow or a fallen unit is less than a pixel.
    if (!at || !camera.sees(at, 12) || ((Shot || Died) && camera.scale < FIGURE_SCALE)) return;
    const side = field.balance.buildings[STRUCTURES.indexOf(kind)]?.size * field.tile;
    this.#cause = id;
    if (TreeCut) {
      this.#struck[field.cell(at)] = performance.now();
      this.#burst({ x: at.x, y: at.y - field.tile / 3 }, 'leaf', TreeCut.felled ? 12 : 3, field.tile * 0.7, 0.28);
      this.#hear('chop');
    } else if (Shot) {
      this.#shoot(Shot);
    } else if (Died) {
      const [sprite, way] = [figureOf(sprites, owner, KINDS.indexOf(kind)), Math.random() < 0.5 ? -1 : 1];
      this.#add('ground', 3000, (batch, age) => batch.add(sprite, at.x, at.y, way * STATURE, STATURE, Math.min(1, 1.4 * (1 - age)), -way * Math.min(1.5, 150 * age * age)));
      if (camera.scale > 14) this.#burst(at, 'dust', 3, 0.8, 0.5);
      this.#hear('death');
    } else if (Destroyed) {
      const sprite = sprites.buildings[owner][STRUCTURES.indexOf(kind)];
      this.#add('ground', 900, (batch, age) => batch.add(sprite, at.x + spread(side / 60), at.y + (age * side) / 3, side / 4, (side / 4) * (1 - age * 0.8), 1 - age * age));
      for (const paint of /** @type {const} */ (['smoke', 'dust', 'fire'])) this.#burst(at, paint, 8, side * 0.7, side / 3, 1300);
      this.#hear('crash');
    } else {
      this.#burst(at, 'dust', Built ? 14 : 4, Built ? side * 0.7 : 1, Built ? side / 5 : 0.6);
    }
    this.#cause = undefined;
  }

  /** What has no event, as it goes on for many turns: the smoke of damaged buildings, and the sound of blows. */
  linger() {
    const { field, camera } = this.#view;
    for (const { x, y, side, hp, stats, built, remembered } of field.buildings) {
      if (remembered || hp > (stats.hp * built) / 2 || built < 1 || Math.random() > 0.4 || !camera.sees({ x, y }, side)) continue;
      const at = { x: x + spread(side / 4), y: y - side / 5 + spread(side / 5) };
      this.#burst(at, 'smoke', 1, side / 2, side / 4, 1500);
      this.#burst(at, 'fire', 1, side / 6, side / 6);
    }
    const [reload, first] = [field.units.columns.reload.array, Math.floor(Math.random() * field.units.length)];
    for (let n = 0; n < Math.min(LISTENED, field.units.length); n++) {
      const row = (first + n) % field.units.length;
      const [doing, { weapon }] = [field.activity[row], field.balance.units[field.kind[row]]];
      if (reload[row] !== 1 || field.hidden[row] || !camera.sees(field.at(row))) continue;
      if (doing >= MINING) this.#hear(doing === MINING ? 'mine' : 'chop');
      else if (doing === FIGHTING && weapon.range < 3) this.#hear('clash');
    }
  }

  /** @param {{ from: Point, to: Point, blast: number }} shot */
  #shoot({ from, to, blast }) {
    const [{ sprites }, length] = [this.#view, distance(from, to)];
    const [dx, dy, rise, millis] = [to.x - from.x, to.y - from.y, length * (blast ? 1.1 : 0.5), 120 + length * (blast ? 30 : 20)];
    this.#add('air', millis, (batch, age) => {
      const y = from.y - 0.8 + dy * age - rise * age * (1 - age);
      batch.add(blast ? sprites.stone : sprites.arrow, from.x + dx * age, y, 1, 1, 1, Math.atan2(dy - rise * (1 - 2 * age), dx));
    });
    if (blast) this.#burst(to, 'dust', 7, blast, blast * 0.7, 600, millis);
    this.#hear('arrow');
  }

  /** Puffs that fly apart and rise. @param {Point} at @param {Paint} paint @param {number} count @param {number} reach @param {number} size */
  #burst({ x, y }, paint, count, reach, size, millis = 600, delay = 0) {
    const sprite = this.#view.sprites.puffs[paint];
    for (let n = 0; n < count; n++) {
      const [dx, dy, angle] = [spread(reach), spread(reach * 0.6), spread(3)];
      this.#add('air', millis + spread(millis / 4), (batch, age) => {
        const [out, scale] = [age * (2 - age), size * (0.5 + age)];
        batch.add(sprite, x + dx * out, y + dy * out - age * reach * 0.7, scale, scale, 0.85 * (1 - age), angle + age);
      }, delay);
    }
  }

  /** Things are quieter from afar. @param {Sound} sound */
  #hear(sound) {
    this.#view.sounds.play(sound, Math.min(0.8, 0.15 + this.#view.camera.scale / 50));
  }

  /** @param {'ground' | 'air'} layer @param {number} millis @param {Look} look */
  #add(layer, millis, look, delay = 0) {
    if (this.#layers[layer].push({ cause: this.#cause, born: performance.now() + delay, millis, look }) > MAX_EFFECTS) this.#layers[layer].shift();
  }
}
