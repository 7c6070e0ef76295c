// The commands and events round the present turn. Pressing one goes there.

import { button, make, write } from '../dom.js';
import { nameOf } from '../seats.js';
import { attempt } from '../toast.js';
import { KeyedList } from '../views/keyed.js';
import { turnLines } from './turns.js';

/** @import { PastTurn } from '../phalanx/api.js' */
/** @import { Replay } from '../phalanx/phalanx.js' */

/** The marks of the timeline, on each side of the present, whose turns are listed. */
const REACH = 20;
const REFRESH_MILLIS = 150;

/** How many marks lie at or before a turn. @param {{ turn: number }[]} marks @param {number} turn */
function countUpTo(marks, turn) {
  let [low, high] = [0, marks.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (marks[middle].turn <= turn) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** @param {Replay} replay */
export function historyPanel(replay) {
  const wanted = { commands: true, events: true };
  const kinds = /** @type {const} */ (['commands', 'events']);
  const filters = kinds.map((kind) => {
    const box = make('input', { type: 'checkbox', checked: true, onchange: () => ((wanted[kind] = box.checked), refresh()) });
    return make('label', { className: 'check' }, box, kind === 'commands' ? 'Commands' : 'Events');
  });
  const nothing = make('p', { className: 'empty', hidden: true });
  /** @type {KeyedList<PastTurn>} */
  const list = new KeyedList(make('ol', { className: 'turns' }), ({ turn, commands, events }) => [turn, commands.length, events.length].join(), (past) => {
    const go = Object.assign(button(String(past.turn), () => attempt(replay.seek(past.turn)), 'ghost small mono'), { title: `Go to turn ${past.turn}` });
    const element = make('li', {}, go, turnLines(past, (seat) => nameOf(replay.room, seat)));
    return { element, update: () => (element.className = ['past', 'present', 'future'][1 + Math.sign(past.turn - (replay.world?.turn ?? 0))]) };
  });
  const scroller = make('div', { className: 'scroller' }, list.element, nothing);
  const element = make('div', { id: 'history' }, make('header', { className: 'row' }, ...filters), scroller);

  let [busy, stale, followed] = [false, false, -1];
  async function refresh() {
    if (element.hidden || replay.ended) return;
    if (busy) return void (stale = true);
    [busy, stale] = [true, false];
    const now = replay.world?.turn ?? replay.first;
    const lists = kinds.filter((kind) => wanted[kind]).map((kind) => replay.timeline[kind]);
    const turnAt = (/** @type {number} */ offset, /** @type {number} */ end) => lists.map((marks) => marks[countUpTo(marks, now) + offset]?.turn ?? end);
    const asked = lists.length ? replay.history(Math.max(...turnAt(-REACH, replay.first)), Math.min(...turnAt(REACH, replay.last))) : [];
    // It fails only when the replay has ended, which the page tells.
    const turns = (await Promise.resolve(asked).catch(() => [])).map(({ turn, commands, events }) => ({ turn, commands: wanted.commands ? commands : [], events: wanted.events ? events : [] }));
    list.show(turns.filter(({ commands, events }) => commands.length + events.length > 0));
    nothing.hidden = list.element.childElementCount > 0;
    write(nothing, replay.timeline.scanned < replay.last ? 'Reading the match' : 'There is nothing to list.');

    const coming = /** @type {HTMLElement | null} */ (list.element.querySelector('.present, .future'));
    if (followed !== now) scroller.scrollTop = coming ? coming.offsetTop - scroller.clientHeight / 2 : scroller.scrollHeight;
    followed = turns.length ? now : -1;
    setTimeout(() => ((busy = false), stale && refresh()), REFRESH_MILLIS);
  }
  replay.on('frame', refresh);
  replay.on('timeline', refresh);
  return { element, refresh };
}
