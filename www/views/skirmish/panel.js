// The side panel: gold, training, and each seat's strength.

import { byId, fill, help, make, section, write } from '../../dom.js';
import { KINDS } from './army.js';
import { HELP } from './controls.js';
import { drawUnit } from './draw.js';

/** @import { World } from '../../phalanx/world.js' */
/** @import { Play } from '../../play.js' */

/** @param {number} kind @param {number} seat */
function portrait(kind, seat) {
  const canvas = make('canvas', { width: 60, height: 60 });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  context.setTransform(27, 0, 0, 27, 25, 30);
  drawUnit(context, kind, seat);
  return canvas;
}

/** Builds the panel, and returns what keeps it up to date. @param {Play} play @param {number} own @param {any} balance */
export function buildPanel({ send }, own, balance) {
  const [gold, army, selection] = ['gold', 'army', 'selected'].map((id) => make('b', { id }));
  const figures = Object.entries({ Gold: gold, Army: army, Selected: selection }).map(([name, figure]) => make('div', {}, name, figure));
  const buttons = KINDS.map((name, kind) => {
    const { cost, beats } = balance.kinds[kind];
    const label = make('span', {}, `${balance.squad} ${name.toLowerCase()}s`, make('small', {}, `Beat ${beats.toLowerCase()}s`));
    const onclick = () => send({ Train: name });
    return make('button', { className: 'train', onclick }, portrait(kind, own), label, make('span', {}, `${cost} gold`));
  });
  const [queueText, progressBar] = [make('small', { id: 'queue', className: 'quiet' }), make('div', { className: 'bar' })];
  byId('panel').append(
    make('section', {}, make('div', { className: 'figures' }, ...figures)),
    section('Train', ...buttons, progressBar, queueText),
    help(HELP),
  );

  return (/** @type {World} */ world, /** @type {number} */ selected) => {
    const bases = world.tables.bases.columns;
    /** @type {string[]} */
    const queue = world.maps.queues.find(([seat]) => seat === own)?.[1] ?? [];
    write(gold, bases.gold.get(own));
    write(army, `${bases.army.get(own)}/${balance.army_limit}`);
    write(selection, selected);
    buttons.forEach((button, kind) => button.classList.toggle('unaffordable', bases.gold.get(own) < balance.kinds[kind].cost));
    write(queueText, queue.length ? `Training ${queue[0].toLowerCase()}s${queue.length > 1 ? `, then ${queue.length - 1} more` : ''}` : 'Nothing in training');
    fill(progressBar, queue.length ? bases.progress.get(own) / balance.kinds[KINDS.indexOf(queue[0])].training : 0);
  };
}

/** @param {Play['seats']} seats @param {World} world */
export function showStrength(seats, { tables, values }) {
  const { hp, army } = tables.bases.columns;
  seats.names.forEach((_, seat) => {
    const health = hp.get(seat) / values.balance.base_hp;
    seats.setScore(seat, health ? `${army.get(seat)} units` : 'destroyed', health);
  });
}
