// The facts of a replay: its seats, setup and desyncs, and what can be done with its file.

import { button, download, fill, make, write } from '../dom.js';
import { nameOf, seatItem } from '../seats.js';
import { attempt, toast } from '../toast.js';

/** @import { Replay } from '../phalanx/phalanx.js' */

const HOLDERS = { Player: 'takes the seat', Ai: 'gives way to the computer', Empty: 'leaves the seat empty' };
/** The seat changes that are listed. */
const MAX_CHANGES = 50;

/** @param {string} title @param {Node[]} children */
const block = (title, ...children) => make('section', {}, make('h2', { className: 'caption' }, title), ...children);

/** @param {Replay} replay @param {boolean} stored Whether the page's address names the file. */
export function aboutPanel(replay, stored) {
  const { game, header, start } = replay;
  const rows = (replay.room?.seats ?? []).map((_, seat) => {
    const [name, score, bar] = [make('bdi', { className: 'name' }), make('span', { className: 'quiet number' }), make('div', { className: 'bar', hidden: true })];
    return { element: seatItem(seat, name, score, bar), name, score, bar };
  });
  const rename = () => rows.forEach(({ name }, seat) => write(name, nameOf(replay.room, seat)));
  replay.on('room', rename);
  rename();

  const jump = (/** @type {number} */ turn) => button(String(turn), () => attempt(replay.seek(turn)), 'ghost small mono');
  const changes = make('ol', { className: 'turns' });
  const notes = block('Seat changes and desyncs', changes);
  function listChanges() {
    const seats = replay.timeline.seats.slice(0, MAX_CHANGES).map(({ turn, seat, holder, name }) => ({ turn, words: [make('bdi', {}, name || `Seat ${seat + 1}`), ` ${HOLDERS[holder]}`] }));
    const desyncs = replay.reports.map(({ turns, url, name, odd }) => {
      const link = url ? [' ', make('a', { href: `desync.html?${new URLSearchParams({ report: name, room: header?.room ?? '' })}` }, 'See the report')] : [];
      return { turn: turns[0], words: [make('bdi', { className: 'bad' }, odd.name), ' diverges.', ...link] };
    });
    const all = [...seats, ...desyncs].sort((a, b) => a.turn - b.turn);
    if (all.length !== changes.childElementCount) changes.replaceChildren(...all.map(({ turn, words }) => make('li', {}, jump(turn), make('p', {}, ...words))));
    notes.hidden = all.length === 0;
  }
  replay.on('timeline', listChanges);
  listChanges();

  const facts = { Game: `${game?.name} ${game?.version}`, Room: header?.room, Turns: `${replay.first} to ${replay.last}`, Seed: start?.seed, ...start?.rules, Match: replay.id, Module: header?.module };
  const setup = make('dl', { className: 'facts' }, ...Object.entries(facts).flatMap(([name, value]) => (value === undefined || value === '' ? [] : [make('dt', {}, name), make('dd', { className: 'name', title: String(value) }, String(value))])));

  const stem = header?.room || game?.name;
  async function copyLink() {
    const link = new URL(location.href);
    link.searchParams.set('turn', String(replay.world?.turn));
    history.replaceState(null, '', link);
    // A page without TLS has no clipboard.
    toast(await Promise.resolve().then(() => navigator.clipboard.writeText(link.href)).then(() => 'The link to this turn is copied.', () => 'The address bar now leads to this turn.'));
  }
  const actions = [
    button('Download', () => attempt(replay.recording().then((bytes) => download(`${stem}.phx`, bytes))), 'small'),
    button('Save this turn', () => attempt(replay.save().then((bytes) => download(`${stem}-${replay.world?.turn}.phx`, bytes))), 'small'),
    ...(stored ? [button('Copy a link', copyLink, 'small')] : []),
  ];

  return {
    element: make('div', { id: 'about' }, block('Seats', make('ul', { id: 'seats' }, ...rows.map((row) => row.element))), notes, block('Match', setup, make('div', { className: 'row' }, ...actions))),
    /** @type {import('../phalanx/view.js').Play['setScore']} */
    setScore(seat, score, health) {
      write(rows[seat].score, score);
      rows[seat].bar.hidden = health === undefined;
      fill(rows[seat].bar, health ?? 0);
    },
  };
}
