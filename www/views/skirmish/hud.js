// The panels over the field: the purse, the tools, a hint, the selection with its queue, and the buttons.

import { button, fill, make, sentence, write } from '../../dom.js';
import { aboutKind, cardActions, toolActions } from './actions.js';
import { line } from './art/brush.js';
import { figureOf } from './art/sprites.js';
import { KINDS, STRUCTURES } from './field.js';
import { newPen } from './gfx/atlas.js';
import { clock } from './summary.js';

/** @import { Action } from './actions.js' */
/** @import { View } from './view.js' */

/** Gives what fills an element anew, but only when what it shows has changed. @param {HTMLElement} element */
function refiller(element) {
  let shown = '';
  return (/** @type {unknown} */ content, /** @type {() => (Node | string)[]} */ children) => {
    if (shown !== (shown = JSON.stringify(content))) element.replaceChildren(...children());
  };
}

/** The next thing for a newcomer to do, until they have attacked. @param {View} view */
function hintFor({ field, fog, orders: { given }, play: { seat } }) {
  const touch = matchMedia('(pointer: coarse)').matches;
  const attack = touch ? 'Tap the swords for your army, then Attack and a place.' : 'Press F for your army, then A, and click a place to attack it.';
  if (seat === null && fog) return 'This room keeps its secrets. Observers see the field when the match is over.';
  if (seat === null || ['AttackMove', 'Attack', 'Raze'].some((verb) => given.has(verb)) || field.world.tables.players.columns.place.get(seat)) return '';
  if (field.balance.squad > 1 || (given.has('Build') && given.has('Train'))) return `Find and destroy every enemy hall to win. ${attack}`;
  if (given.has('Build')) return 'Select the hall or a barracks to train units. Houses make room for more.';
  if (given.size) return 'Pick a barracks below and place it. A worker will build it.';
  return touch ? 'Tap a unit, then where it should go. Workers gather from trees and gold.' : 'Drag a box round units, then right-click where they should go. Workers gather from trees and gold.';
}

/** @param {View} view */
export function makeHud(view) {
  const { sprites, selection, orders, play } = view;
  const picture = (/** @type {number | string} */ icon) => {
    if (typeof icon === 'number') return sprites.atlas.portrait(icon);
    const pen = newPen(96, 96);
    pen.setTransform(3, 0, 0, 3, 12, 12);
    pen.lineCap = pen.lineJoin = 'round';
    line(pen, icon, '#e9eef4', 1.9);
    return pen.canvas;
  };
  /** A button that a click does not focus, so that the space bar stays the game's. @param {string} label @param {() => void} run @param {(Node | string)[]} children */
  const control = (label, run, ...children) =>
    make('button', { type: 'button', ariaLabel: label, title: label, onmousedown: (event) => event.preventDefault(), onclick: () => (run(), (view.stale = true)) }, ...children);
  const actionButton = (/** @type {Action} */ { name, key, icon, cost, about, run }) => {
    const price = Object.entries(cost ?? {}).filter(([, amount]) => amount);
    const letter = key.length > 1 ? key[0] + key.slice(1, 3).toLowerCase() : key;
    const prices = make('small', {}, ...price.map(([resource, amount]) => make('i', { className: resource }, `${amount}`)));
    const title = [name + (key && ` (${letter})`), about, price.map(([resource, amount]) => `${amount} ${resource}`).join(', ')].filter(Boolean).join('\n');
    return Object.assign(control(name, run, picture(icon), make('span', {}, name), prices, make('kbd', {}, letter)), { title });
  };

  const [gold, wood, people, time] = ['gold', 'wood', 'people', 'clock'].map((id) => make('b', { id }));
  const icons = [...sprites.loads, figureOf(sprites, play.seat ?? 0, 0)];
  const figures = ['Gold', 'Wood', 'Units, and the room for them'].map((title, n) => make('span', { title }, picture(icons[n]), [gold, wood, people][n]));
  const tools = Object.fromEntries(toolActions(view).map((action) => [action.name, actionButton(action)]));
  const hintText = make('span');
  const hint = make('p', { className: 'hud hint' }, hintText, Object.assign(button('×', () => hint.remove(), 'ghost'), { ariaLabel: 'Hide the hints' }));
  const [face, items, card] = ['face', 'items', 'actions'].map((className) => make('div', { className }));
  const [title, detail, health] = [make('b', { id: 'selected' }), make('small', { id: 'detail', className: 'quiet' }), make('div', { className: 'bar' })];
  const drop = Object.assign(control('Select nothing', () => selection.set(), '×'), { className: 'ghost drop' });
  const panel = make('div', { className: 'hud panel' }, make('div', { className: 'about' }, face, make('div', { className: 'words' }, title, detail, health), items, drop), card);
  const [showFace, showItems, showCard] = [face, items, card].map(refiller);

  /** @param {number} seat */
  function showUnits(seat) {
    const [{ kind, hp, balance }, { rows }] = [view.field, selection];
    const counts = KINDS.map(() => 0);
    let [left, full] = [0, 0];
    for (const row of rows) (counts[kind[row]]++, (left += hp[row]), (full += balance.units[kind[row]].hp));
    const [kinds, most] = [[...counts.keys()].filter((n) => counts[n]), counts.indexOf(Math.max(...counts))];
    showItems([seat, kinds], () => (kinds.length > 1 ? kinds : []).map((n) => {
      const only = () => selection.choose(selection.rows.filter((row) => view.field.kind[row] === n));
      return control(`Only the ${KINDS[n].toLowerCase()}s`, only, picture(figureOf(sprites, seat, n)), make('small'));
    }));
    items.querySelectorAll('small').forEach((count, n) => write(count, counts[kinds[n]]));
    const name = rows.length > 1 ? `${rows.length} ${kinds.length > 1 ? 'unit' : KINDS[most].toLowerCase()}s` : KINDS[most];
    return { icon: figureOf(sprites, seat, most), name, text: kinds.length > 1 ? '' : aboutKind(KINDS[most]), share: left / full };
  }

  /** @param {import('./field.js').Building} building */
  function showBuilding({ id, owner, kind, built, hp, stats, progress, queue: all }) {
    const queue = (play.seat ?? owner) === owner ? all : [];
    showItems([id, queue], () => queue.map((name, index) => {
      const cancel = control(`Cancel ${name.toLowerCase()}`, () => orders.send({ Cancel: { building: id, index } }), picture(figureOf(sprites, owner, KINDS.indexOf(name))), make('div', { className: 'bar' }));
      return Object.assign(cancel, { className: 'queued', disabled: play.seat === null });
    }));
    if (queue.length) fill(/** @type {HTMLElement} */ (items.firstElementChild), progress / view.field.balance.units[KINDS.indexOf(queue[0])].training);
    const text = built < 1 ? `${Math.floor(built * 100)}% built` : queue.length ? `Training ${queue.length}` : aboutKind(STRUCTURES[kind]);
    return { icon: sprites.buildings[owner][kind], name: STRUCTURES[kind], text, share: hp / stats.hp };
  }

  function update() {
    const [{ field }, { rows, building }, { mode, ghost }] = [view, selection, orders];
    const owner = building?.owner ?? field.owner[rows[0]];
    // An observer sees the purse of whoever is selected.
    const purse = (play.seat ?? owner) === undefined ? undefined : field.world.tables.players.get(play.seat ?? owner);
    figures.forEach((figure) => figure.toggleAttribute('hidden', !purse));
    if (purse) [purse.gold, purse.wood, `${purse.population}/${purse.housing}`].forEach((text, n) => write([gold, wood, people][n], text));
    people.classList.toggle('bad', purse?.population >= purse?.housing);
    write(time, clock(Math.max(...field.world.tables.players.columns.turns.array)));
    write(hintText, hintFor(view));
    hint.toggleAttribute('hidden', !hintText.textContent);
    tools.Mute.ariaPressed = `${view.sounds.muted}`;
    if (play.seat !== null) {
      tools['Draw a box'].ariaPressed = `${view.boxing}`;
      write(tools['Idle worker'].children[2], field.workers(play.seat, true).length || '');
    }

    const shown = building ? showBuilding(building) : rows.length ? showUnits(owner) : void showItems(0, () => []);
    showFace(shown?.icon ?? -1, () => (shown ? [picture(shown.icon)] : []));
    write(title, mode?.prompt ?? shown?.name ?? 'Build');
    const text = mode ? sentence(ghost?.refusal ?? '').replace(/^\.$/, '') : !shown ? 'The nearest worker does it' : owner === play.seat ? shown.text : play.nameOf(owner);
    write(detail, text);
    detail.classList.toggle('bad', !!mode);
    fill(health, shown?.share ?? 0);
    for (const element of [health, drop]) element.toggleAttribute('hidden', !shown);

    const actions = cardActions(view);
    showCard([actions.map(({ name }) => name), building?.id, mode], () => actions.map(actionButton));
    actions.forEach(({ cost }, n) => card.children[n].classList.toggle('dear', !!cost && (cost.gold > purse?.gold || cost.wood > purse?.wood)));
    panel.toggleAttribute('hidden', !shown && !actions.length);
    panel.classList.toggle('bare', !shown && !mode);
    play.root.classList.toggle('aiming', !!mode?.aim);
  }

  return { elements: [make('div', { className: 'hud purse' }, ...figures, time), make('div', { className: 'tools' }, ...Object.values(tools)), hint], panel, update };
}
