// Fills a batch with what the camera sees. Nothing here knows which painter draws it.

import { roll } from './art/brush.js';
import { POSES, STRIKE, WALK, WIND_UP } from './art/figures.js';
import { BAR_STEPS, healthPaint } from './art/sprites.js';
import { FIGHTING, KINDS, TILE, WALKING, WORKER } from './field.js';

/** @import { Building } from './field.js' */
/** @import { Batch } from './gfx/batch.js' */
/** @import { Paint } from './art/sprites.js' */
/** @import { View } from './view.js' */

/** The pixels to a pace from which figures take the place of pawns, and from which health bars can be read. */
export const [FIGURE_SCALE, BAR_SCALE] = [5, 11];
/** A figure's scale. At 1, those in a crowd would hide each other. */
export const STATURE = 0.85;
/** A larger selection shows health bars only on the hurt. */
const FEW = 8;
/** The pixels to a tile from which grass has tufts. */
const TUFT_PIXELS = 26;
/** From this many paces on, a tile holds four trees or rocks, which would dwarf the units if they filled it. */
const LARGE_TILE = 5;
/** The turns for which a walk shows each of its frames. */
const STEP_TURNS = 2.5;

/** @param {View} view @param {Batch} batch @param {number} now @param {boolean} standing Which of the two layers. */
function addTiles({ field, camera, sprites, effects }, batch, now, standing) {
  const { tile, side, tiles } = field;
  const [from, to] = [camera.toMap({ x: 0, y: 0 }), camera.toMap({ x: camera.width, y: camera.height })];
  const split = tile >= LARGE_TILE ? 2 : 1;
  const [span, tufted] = [tile / split, (tile / split) * camera.scale > TUFT_PIXELS];
  const [first, last] = [Math.max(0, Math.floor(from.x / span) - 1), Math.min(side * split, to.x / span + 1)];
  for (let row = Math.max(0, Math.floor(from.y / span) - 1); row < Math.min(side * split, to.y / span + 2); row++) {
    for (let column = first; column < last; column++) {
      const cell = ((row / split) | 0) * side + ((column / split) | 0);
      const kind = tiles[cell];
      if (standing !== kind >= TILE.Rock || kind === TILE.Water || kind >= TILE.Building || (kind <= TILE.Road && !tufted)) continue;
      const luck = roll(column, row);
      const x = (column + 0.38 + roll(column, row, 1) * 0.24) * span;
      const y = (row + 0.38 + roll(column, row, 2) * 0.24) * span;
      const scale = span * (0.46 + Math.floor(roll(column, row, 3) * 2) * 0.08);
      if (kind === TILE.Tree) batch.add(sprites.trees[(luck * 6) | 0], x, y, scale, scale, 1, effects.sway(cell, now));
      else if (kind === TILE.Rock) batch.add(sprites.rocks[(luck * 4) | 0], x, y, scale);
      else if (kind === TILE.Gold) batch.add(sprites.ores[(luck * 2) | 0], x, y, scale);
      else if (kind === TILE.Stump) batch.add(sprites.stump, x, y, scale);
      else if (kind === TILE.Rubble) batch.add(sprites.rubble, x, y, luck < 0.5 ? -scale : scale, scale);
      else if (luck < 0.4 && tiles[cell - 1] !== TILE.Water && tiles[cell + 1] !== TILE.Water) batch.add(sprites.tufts[kind === TILE.Road ? 5 : (luck * 12) | 0], x, y, 1);
    }
  }
}

/** The one loop that a mass battle runs 20,000 times a frame, so it makes no objects. @param {View} view @param {Batch} batch @param {number} blend */
function addUnits({ field, camera, sprites, selection, play }, batch, blend) {
  const { from, to, owner, kind, hp, activity, facing, hidden, balance, units } = field;
  const [{ figures, pawns, bars, rings, loads }, { marks }, { scale }, { seat }] = [sprites, selection, camera, play];
  const [ids, reload, load, cargo] = ['id', 'reload', 'load', 'cargo'].map((name) => units.columns[name].array);
  const [full, waits] = [Int32Array.from(balance.units, (/** @type {any} */ it) => it.hp), Uint8Array.from(balance.units, (/** @type {any} */ it) => it.weapon.reload)];
  const [middleX, middleY, across, down] = [camera.x, camera.y, camera.width / 2 / scale + 2, camera.height / 2 / scale + 3];
  const [pawn, stride, stroke] = [Math.max(1.1, 2.5 / scale), Math.floor((field.world.turn + blend) / STEP_TURNS) & 3, balance.stroke_turns];
  const few = selection.rows.length <= FEW;
  for (let row = 0; row < units.length; row++) {
    if (hidden[row]) continue;
    const x = from[2 * row] + (to[2 * row] - from[2 * row]) * blend;
    const y = from[2 * row + 1] + (to[2 * row + 1] - from[2 * row + 1]) * blend;
    if (Math.abs(x - middleX) > across || Math.abs(y - middleY) > down) continue;
    const what = kind[row];
    const doing = activity[row];
    if (scale < FIGURE_SCALE) {
      batch.add(pawns[marks[row] || (reload[row] === 1 && doing === FIGHTING) ? pawns.length - 1 : owner[row]], x, y, pawn);
      continue;
    }
    let pose = 0;
    if (doing === WALKING) pose = from[2 * row] === to[2 * row] && from[2 * row + 1] === to[2 * row + 1] ? 0 : WALK + ((stride + ids[2 * row]) & 3);
    else if (doing > WALKING) pose = (doing === FIGHTING ? waits[what] : stroke) - reload[row] < 3 ? STRIKE : reload[row] < 6 ? WIND_UP : 0;
    const large = what > 2;
    if (marks[row]) batch.add(owner[row] === seat ? rings.good : rings.white, x, y, large ? 1.6 : 1.1);
    if (what === WORKER && load[row] && doing <= WALKING) batch.add(loads[cargo[row]], x, y, facing[row] * STATURE, STATURE);
    batch.add(figures[(owner[row] * KINDS.length + what) * POSES.length + pose], x, y, facing[row] * STATURE, STATURE);
    if (scale >= BAR_SCALE && ((few && marks[row]) || hp[row] < full[what])) {
      batch.add(bars[Math.max(0, Math.min(BAR_STEPS, Math.ceil((hp[row] / full[what]) * BAR_STEPS)) - 1)], x, y, large ? 1.05 : 0.85);
    }
  }
}

/** @param {View} view @param {Batch} batch @param {Building} building */
function addBars({ sprites: { blocks }, camera, selection, field, play }, batch, building) {
  const { x, y, side, hp, stats, built, queue, progress, owner } = building;
  const pixel = 1 / camera.scale;
  let top = y - side * 0.8;
  const bar = (/** @type {number} */ share, /** @type {Paint} */ paint) => {
    batch.add(blocks.ink, x - side * 0.4 - pixel, top - pixel, side * 0.8 + 2 * pixel, 6 * pixel);
    batch.add(blocks[paint], x - side * 0.4, top, side * 0.8 * Math.min(1, share), 4 * pixel);
    top += 5 * pixel;
  };
  if (hp < stats.hp || building === selection.building) bar(hp / stats.hp, healthPaint(hp / stats.hp / (built || 0.01)));
  if (built < 1) bar(built, 'white');
  else if (queue.length && (play.seat ?? owner) === owner) bar(progress / field.balance.units[KINDS.indexOf(queue[0])].training, 'warn');
}

/** The selected building's rally point, and the building that is being placed. @param {View} view @param {Batch} batch */
function addPlans({ sprites, selection: { building }, orders: { ghost }, field: { tile }, camera, play: { seat } }, batch) {
  if (building && (seat ?? building.owner) === building.owner && (building.rally.x !== building.x || building.rally.y !== building.y)) {
    const [dx, dy] = [building.rally.x - building.x, building.rally.y - building.y];
    const [length, gap] = [Math.hypot(dx, dy), 16 / camera.scale];
    for (let along = building.side / 2; along < length; along += gap) {
      batch.add(sprites.puffs.white, building.x + (dx * along) / length, building.y + (dy * along) / length, gap / 4, gap / 4, 0.8);
    }
    batch.add(sprites.flags[building.owner], building.rally.x, building.rally.y, Math.max(1.4, 1.5 * gap));
  }
  if (ghost && seat !== null) {
    const [{ corner, size, kind, refusal }, paint] = [ghost, ghost.refusal === undefined ? 'white' : ghost.refusal ? 'bad' : 'good'];
    const side = size * tile;
    batch.add(sprites.buildings[seat][kind], corner.x * tile + side / 2, corner.y * tile + side / 2, side / 4, side / 4, refusal ? 0.5 : 0.8);
    for (let n = 0; n < size * size; n++) {
      batch.add(sprites.blocks[/** @type {Paint} */ (paint)], (corner.x + (n % size) + 0.03) * tile, (corner.y + Math.floor(n / size) + 0.03) * tile, tile * 0.94, tile * 0.94, 0.35);
    }
  }
}

/** @param {View} view @param {Batch} batch @param {number} blend @param {number} now */
export function compose(view, batch, blend, now) {
  const { field, camera, sprites, effects, selection } = view;
  const buildings = field.buildings.filter((building) => camera.sees(building, building.side));
  batch.count = 0;
  addTiles(view, batch, now, false);
  for (const { x, y, side, built } of buildings) if (built < 1) batch.add(sprites.site, x, y, side / 4);
  if (selection.building) batch.add(sprites.frame, selection.building.x, selection.building.y, selection.building.side / 4);
  effects.draw(batch, now, 'ground');

  const standing = batch.count;
  addTiles(view, batch, now, true);
  for (const { x, y, side, built, owner, kind } of buildings) {
    batch.add(sprites.buildings[owner][kind], x, y, side / 4, side / 4, 1, 0, built < 1 ? 0.08 + built * 0.8 : 1);
    if (built < 1) batch.add(sprites.scaffold, x, y, side / 4);
  }
  // Pawns are too small for their order to show.
  if (camera.scale < FIGURE_SCALE) batch.stand(standing, field.size);
  addUnits(view, batch, blend);
  if (camera.scale >= FIGURE_SCALE) batch.stand(standing, field.size);
  batch.standing = { from: standing, to: batch.count };

  effects.draw(batch, now, 'air');
  for (const building of buildings) if (!building.remembered) addBars(view, batch, building);
  addPlans(view, batch);
}
