// What can be done now. Each action is a button and a key alike.

import { figureOf } from './art/sprites.js';
import { HALL, KINDS, STRUCTURES, WORKER } from './field.js';

/** @import { View } from './view.js' */

/**
 * @typedef {object} Action
 * @property {string} name
 * @property {string} key As `KeyboardEvent.key` in capitals; empty for none.
 * @property {number | string} icon A sprite, or the path of a line drawing in a square of 24.
 * @property {() => void} run
 * @property {string} [about]
 * @property {{ gold: number, wood: number }} [cost]
 */

const SLOT_KEYS = 'QWERTY';
const ABOUT = /** @type {Record<string, string>} */ ({
  Worker: 'Gathers, builds and repairs',
  Soldier: 'Sturdy. Beats riders',
  Archer: 'Strikes from afar. Beats soldiers',
  Rider: 'Fast. Beats archers',
  Catapult: 'Slow. Wrecks buildings',
  Hall: 'Trains workers and takes their loads. Lose your last, and you are out',
  House: 'Makes room for more units',
  Barracks: 'Trains soldiers and archers',
  Stable: 'Trains riders',
  Workshop: 'Builds catapults',
  Tower: 'Shoots at enemies',
});
const [SWORDS, CROSS, FLAG] = ['M4 4l15 15M20 4L5 19M14 19l5-5M5 14l5 5', 'M6 6l12 12M18 6L6 18', 'M6 21V4h13l-3 4 3 4H6'];

/** @param {string} name */
export const aboutKind = (name) => ABOUT[name];

/** The actions of the selection, or of the mode. @param {View} view @returns {Action[]} */
export function cardActions(view) {
  const { field, selection, orders, sprites, play: { seat } } = view;
  const [{ mode }, { own, ownBuilding: building }] = [orders, selection];
  if (seat === null || field.world.tables.players.columns.place.get(seat)) return [];
  if (mode) {
    const cancel = { name: 'Cancel', key: 'ESCAPE', icon: CROSS, run: () => orders.setMode() };
    const run = () => (mode.confirm ? (orders.send(mode.confirm), orders.setMode()) : orders.place());
    return mode.aim ? [cancel] : [{ name: mode.confirm ? 'Yes' : 'Build', key: 'Y', icon: 'M4 13l5 5L20 6', run }, cancel];
  }
  /** @type {Action[]} */
  const actions = [];
  if (building) {
    const { id, kind, built } = building;
    KINDS.forEach((name, unit) => {
      const { trained_at, cost } = field.balance.units[unit];
      if (trained_at !== STRUCTURES[kind] || built < 1) return;
      const about = ABOUT[name] + (unit !== WORKER && field.balance.squad > 1 ? `. ${field.balance.squad} at a time` : '');
      actions.push({ name, key: SLOT_KEYS[actions.length], icon: figureOf(sprites, seat, unit), cost, about, run: () => orders.send({ Train: { building: id, kind: name } }) });
    });
    if (actions.length) actions.push({ name: 'Rally', key: 'G', icon: FLAG, about: 'Sets where new units go', run: () => orders.setMode({ aim: 'Rally', prompt: 'Where should new units go?' }) });
    const demolish = () => orders.setMode({ confirm: { Demolish: { building: id } }, prompt: `Pull down this ${STRUCTURES[kind].toLowerCase()}?` });
    return [...actions, { name: 'Demolish', key: 'DELETE', icon: CROSS, run: demolish }];
  }
  if (own.every((row) => field.kind[row] === WORKER)) {
    // The hall is the dearest, so it comes last.
    for (const place of [...STRUCTURES.keys()].map((n) => (n + 1) % STRUCTURES.length)) {
      const name = STRUCTURES[place];
      const run = () => (orders.setMode({ place, prompt: `Where should the ${name.toLowerCase()} stand?` }), orders.hover(view.camera));
      actions.push({ name, key: SLOT_KEYS[actions.length], icon: sprites.buildings[seat][place], cost: field.balance.buildings[place].cost, about: ABOUT[name], run });
    }
  }
  if (!own.length) return [...actions, { name: 'Give up', key: '', icon: FLAG, run: () => orders.setMode({ confirm: 'Surrender', prompt: 'Give up the match?' }) }];
  return [
    ...actions,
    { name: 'Attack', key: 'A', icon: SWORDS, about: 'Marches to a place, and fights all on the way', run: () => orders.setMode({ aim: 'AttackMove', prompt: 'Attack where?' }) },
    ...(actions.length ? [] : [{ name: 'Move', key: 'M', icon: 'M4 12h15M13 6l6 6-6 6', about: 'Marches past enemies', run: () => orders.setMode({ aim: 'Move', prompt: 'Move where?' }) }]),
    { name: 'Stop', key: 'S', icon: 'M6 6h12v12H6z', run: () => orders.tell('Stop', selection.own) },
  ];
}

/** The actions that are always there. @param {View} view @returns {Action[]} */
export function toolActions(view) {
  const { selection, sounds, play: { seat } } = view;
  /** The one after the selected. @template T @param {T[]} list @param {T | undefined} selected */
  const next = (list, selected) => list[(list.indexOf(/** @type {T} */ (selected)) + 1) % list.length];
  const sound = { name: 'Mute', key: 'V', icon: 'M4 9h4l5-4v14l-5-4H4zM16 9q3 3 0 6M18.5 6q5.5 6 0 12', run: () => void (sounds.muted = !sounds.muted) };
  if (seat === null) return [sound];
  const hall = () => {
    selection.set({ units: [], building: next(view.field.buildings.filter((it) => it.owner === seat && it.kind === HALL), selection.building)?.id });
    selection.visit();
  };
  const idle = () => {
    const row = next(view.field.workers(seat, true), selection.rows[0]);
    if (row === undefined) return view.play.toast('No worker is idle.');
    selection.choose([row]);
    selection.visit();
  };
  const army = () => {
    const rows = view.field.fighters(seat);
    if (rows.every((row) => selection.marks[row])) selection.visit();
    selection.choose(rows);
  };
  return [
    { name: 'Go to hall', key: 'H', icon: 'M4 20V6h3v3h3V6h4v3h3V6h3v14h-5v-5H9v5z', run: hall },
    { name: 'Idle worker', key: 'I', icon: 'M5 20L16 7M8 5q9-2 12 8', run: idle },
    { name: 'Select army', key: 'F', icon: SWORDS, run: army },
    { name: 'Draw a box', key: '', icon: 'M4 8V4h4M16 4h4v4M20 16v4h-4M8 20H4v-4M11 4h2M11 20h2M4 11v2M20 11v2', run: () => void (view.boxing = !view.boxing) },
    sound,
  ];
}
