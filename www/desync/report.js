// A report as a page: what happened, the two sides, the values, the path down the print tree, and the turns before.

import { make, size } from '../dom.js';
import { turnLines } from '../replay/turns.js';
import { swatch } from '../seats.js';
import { idText } from '../views/plain/format.js';

/** @import { Difference, Fork, Report, Side } from '../phalanx/api.js' */

const LEVELS = { world: 'World', part: 'Part', chunk: 'Chunk', piece: 'Piece', rows: 'Rows', row: 'Row' };
/** Each remedy's badge. */
const REMEDIES = { patched: ['Repaired', 'good'], snapshot: ['Joined again', 'good'], halted: ['Match stopped', 'bad'], removed: ['Removed', 'bad'], gone: ['Left', 'warn'] };
/** The most siblings of a node that are drawn, each as a tick. */
const MAX_TICKS = 48;

/** @param {Side} side */
const who = ({ name, seat }) => make('bdi', {}, name || (seat === null ? 'An observer' : `Seat ${seat + 1}`));
/** @param {string} title @param {string} lead @param {(Node | string)[]} children */
const card = (title, lead, ...children) => make('section', { className: 'card' }, make('h2', {}, title), make('p', { className: 'quiet lead' }, lead), ...children);

/** A field's name, and where it is. @param {Difference} difference */
function fieldOf({ part, column, path, entity, row }) {
  if (column === '$rows') return [part, 'its number of rows'];
  if (column === '$slots') return [part, `its id allocator${row === null ? '' : `, slot ${row}`}`];
  if (entity === null && ['value', 'entries', 'cells'].includes(column)) return [part + path, ''];
  return [`${part}.${column}${path}`, [entity === null ? '' : `entity ${idText(entity)}`, row === null ? '' : `row ${row}`].filter(Boolean).join(', ')];
}

/** A value, with the stretch in which it differs from the other marked. @param {string | null} text @param {string | null} other */
function marked(text, other) {
  if (text === null) return make('span', { className: 'quiet' }, 'missing');
  const [ours, theirs] = [[...text], [...(other ?? '')]];
  let [head, tail] = [0, 0];
  while (head < ours.length && ours[head] === theirs[head]) head++;
  while (tail < Math.min(ours.length, theirs.length) - head && ours.at(-1 - tail) === theirs.at(-1 - tail)) tail++;
  const end = ours.length - tail;
  return make('code', {}, ours.slice(0, head).join(''), make('mark', {}, ours.slice(head, end).join('')), ours.slice(end).join(''));
}

/** A table with a column for each side. @param {Report} report @param {string} id @param {string} first @param {(Node | string)[][]} rows */
function comparison({ odd, donor }, id, first, rows) {
  const heads = [[first], [who(odd), ', the odd one'], [donor ? who(donor) : 'The room']].map((words) => make('th', { scope: 'col' }, ...words));
  const line = (/** @type {(Node | string)[]} */ [label, ours, theirs]) => make('tr', {}, make('th', { scope: 'row' }, label), make('td', { className: 'ours' }, ours), make('td', { className: 'theirs' }, theirs));
  return make('table', { id, className: 'table sides' }, make('thead', {}, make('tr', {}, ...heads)), make('tbody', {}, ...rows.map(line)));
}

/** @param {Report} report @param {Node[]} actions */
function summary({ odd, turns: [first, last], fields, remedy, remedyText, desync }, actions) {
  const [name, place] = fields.length ? fieldOf(fields[0]) : [];
  const when = first === last ? `on turn ${first}` : `between turns ${first} and ${last}`;
  const where = name ? ['The first difference is in ', make('code', {}, name), place ? ` (${place}). ` : '. '] : [];
  return make(
    'header',
    {},
    make('p', { className: 'row' }, make('span', { className: 'caption' }, 'Desync report'), make('span', { className: `badge ${REMEDIES[remedy][1]}` }, REMEDIES[remedy][0])),
    make('h1', {}, who(odd), ` diverged ${when}`),
    make('p', { id: 'summary' }, ...where, `The room ruled against this client ${desync.rulingText}, and ${remedyText}.`),
    make('div', { className: 'row' }, ...actions),
  );
}

/** @param {Side} side @param {boolean} odd */
function sideCard(side, odd) {
  const again = side.repeats === null ? 'Not tried' : side.repeats ? 'Gave the same print' : 'Gave another print';
  const facts = { Seat: side.seat === null ? 'Observer' : String(side.seat + 1), Platform: side.platform || 'Not given', Print: make('code', {}, side.print), 'Fresh run': again };
  return make(
    'section',
    { className: `card side ${odd ? 'ours' : 'theirs'}` },
    make('header', {}, side.seat === null ? '' : swatch(side.seat), make('h2', { className: 'name' }, who(side)), make('span', { className: `badge ${odd ? 'bad' : 'good'}` }, odd ? 'The odd one' : 'Agrees with the room')),
    make('dl', { className: 'facts' }, ...Object.entries(facts).flatMap(([name, value]) => [make('dt', {}, name), make('dd', {}, value)])),
  );
}

/** @param {Report} report */
function values(report) {
  const rows = report.fields.map((field) => {
    const [name, place] = fieldOf(field);
    return [make('div', {}, make('code', {}, name), make('small', { className: 'quiet' }, place)), marked(field.ours, field.theirs), marked(field.theirs, field.ours)];
  });
  const later = report.compared !== null && report.compared > report.turns[0] ? ' That is the earliest bad turn that both sides still held, so the fault may have spread.' : '';
  return card('Both values', `The first fields that differ after turn ${report.compared}.${later}`, comparison(report, 'fields', 'Field', rows));
}

/** A node, and its place among its siblings. @param {Fork} fork */
function node({ level, label, among: [index, count], differing }) {
  const ticks = Array.from({ length: Math.min(count, MAX_TICKS) }, () => make('i'));
  ticks[Math.floor((index * ticks.length) / count)]?.classList.add('odd');
  // A label may begin with the word that its caption has.
  const rest = label.replace(new RegExp(`^(the )?${level} `), '');
  const siblings = count > 1 ? [make('span', { className: 'ticks' }, ...ticks), `${differing.toLocaleString('en')} of ${count.toLocaleString('en')} ${differing === 1 ? 'differs' : 'differ'}`] : [];
  return make('div', { className: 'node' }, make('p', {}, make('span', { className: 'caption' }, LEVELS[level]), ' ', rest), make('small', { className: 'quiet' }, ...siblings));
}

/** @param {Report} report */
function path(report) {
  const print = (/** @type {string | null} */ text) => (text === null ? make('span', { className: 'quiet' }, 'missing') : make('code', {}, text));
  const repair = report.patchBytes ? ` The repair took ${size(report.patchBytes)}, for ${report.pieces} ${report.pieces === 1 ? 'piece' : 'pieces'}.` : '';
  const lead = `Each print covers all below it, so the two sides compared prints and went down where they differ. That took ${size(report.walkBytes)} of network.${repair}`;
  return card('The path down the print tree', lead, comparison(report, 'path', 'Node', report.path.map((fork) => [node(fork), print(fork.ours), print(fork.theirs)])));
}

/** @param {Report} report @param {(seat: number) => string} nameOf @param {(turn: number) => HTMLElement} linkTo */
function leadUp({ leadUp, turns }, nameOf, linkTo) {
  const verdict = () => make('span', { className: 'badge bad' }, turns[0] === turns[1] ? 'First bad turn' : 'Suspect');
  const items = leadUp.map((past) => {
    const suspect = past.turn >= turns[0];
    return make('li', { className: suspect ? 'suspect' : '' }, linkTo(past.turn), turnLines(past, nameOf), suspect ? verdict() : '');
  });
  return card('The turns that led there', 'As the odd client played them. A number opens that turn in the replay viewer.', make('ol', { id: 'lead-up', className: 'turns' }, ...items));
}

/**
 * @param {Report} report
 * @param {{ actions: Node[], nameOf: (seat: number) => string, linkTo: (turn: number) => HTMLElement }} page
 */
export function reportPage(report, { actions, nameOf, linkTo }) {
  const cause = report.cause.split('`').map((text, index) => (index % 2 ? make('code', {}, text) : text));
  const unexplained = card('Both values', 'The two worlds were not compared, so the report names no field.');
  return [
    summary(report, actions),
    make('div', { className: 'pair' }, sideCard(report.odd, true), ...(report.donor ? [sideCard(report.donor, false)] : [])),
    report.fields.length ? values(report) : unexplained,
    make('section', { id: 'cause', className: 'card' }, make('h2', {}, 'The likely cause'), make('p', {}, ...cause)),
    ...(report.path.length ? [path(report)] : []),
    ...(report.leadUp.length ? [leadUp(report, nameOf, linkTo)] : []),
  ];
}
