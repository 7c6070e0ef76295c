// The play page: joins the room in its address, and puts what happens there into words. A view draws the game.

import { byId, make, sentence, write } from './dom.js';
import { hideNotice, showNotice, toast } from './notices.js';
import { join } from './phalanx/phalanx.js';
import { Seats, seatItem } from './seats.js';
import * as minimal from './views/minimal.js';
import * as plain from './views/plain.js';
import * as skirmish from './views/skirmish/view.js';

/** @import { JoinOptions, Match } from './phalanx/phalanx.js' */

/**
 * What a view gets, along with the first frame. It listens to the match for the rest.
 * @typedef {object} Play
 * @property {Match} match
 * @property {Seats} seats
 * @property {number} turnMillis
 * @property {(command: unknown) => void} send Gives a command, and tells the player if that fails.
 */

/** A turn is late once it has taken this long, and at least three times as long as it should. */
const LATE_MILLIS = 1500;

/** The relay's limit. It refuses a longer name before the websocket opens, where a page cannot read why. */
const MAX_ROOM_BYTES = 64;

const VIEWS = new Map([
  ['minimal', minimal],
  ['skirmish', skirmish],
]);

/** @param {URLSearchParams} query @returns {JoinOptions} */
function optionsFrom(query) {
  const [room, game] = [query.get('room'), query.get('game')];
  if (!room) throw new Error('the address names no room');
  if (new Blob([room]).size > MAX_ROOM_BYTES) throw new Error(`a room's name must have 1 to ${MAX_ROOM_BYTES} bytes`);
  const number = (/** @type {string} */ key) => {
    const text = query.get(key);
    if (text && !Number.isFinite(Number(text))) throw new Error(`"${key}" in the address must be a number, not "${text}"`);
    return text ? Number(text) : undefined;
  };
  const ruleKeys = [...query.keys()].filter((key) => key.startsWith('rule.'));
  const rules = Object.fromEntries(ruleKeys.map((key) => [key.slice('rule.'.length), number(key) ?? 0]));
  const settings = { seats: number('seats'), rate: number('rate'), seed: query.get('seed') || undefined, rules };
  return { room, name: query.get('name') || 'Player', create: game ? { game, ...settings } : undefined };
}

const frontPage = () => make('a', { className: 'button', href: './' }, 'Front page');
const reload = (/** @type {string} */ label) => make('button', { className: 'primary', onclick: () => location.reload() }, label);

/** @param {string} text @param {'' | 'good' | 'bad'} tone */
function showAgreement(text, tone) {
  write(byId('agreement'), text);
  byId('agreement').className = tone;
}

/** @param {string} title @param {string} message */
function showError(title, message) {
  showNotice({ title, text: sentence(message), tone: 'bad', actions: [reload('Try again'), frontPage()] });
  showAgreement('not connected', 'bad');
}

/** @param {string} room @param {number} own @param {(string | null)[]} names */
function showLobby(room, own, names) {
  const missing = names.filter((name) => name === null).length;
  const invitation = new URL(`?${new URLSearchParams({ room })}`, location.href);
  const label = (/** @type {string | null} */ name) => (name === null ? make('i', { className: 'quiet' }, 'Open seat') : make('bdi', {}, name));
  showNotice({
    title: missing ? `Waiting for ${missing} more ${missing === 1 ? 'player' : 'players'}` : 'Starting the match',
    text: `The match starts when every seat is taken. Others can join at\n${invitation}`,
    list: names.map((name, seat) => seatItem(seat, label(name), seat === own ? ' (you)' : '')),
    actions: [frontPage()],
  });
}

/** @param {number[]} winners @param {Seats} seats @param {number} turn */
function showOutcome(winners, seats, turn) {
  const won = winners.includes(seats.own);
  const who = won ? 'You' : winners.map((seat) => seats.names[seat]).join(' and ') || 'Nobody';
  showNotice({
    title: won ? 'Victory' : winners.length ? 'Defeat' : 'A draw',
    text: `${who} won the match on turn ${turn}.`,
    tone: won ? 'good' : 'bad',
    actions: [reload('Play again'), make('button', { onclick: hideNotice }, 'Look at the field'), frontPage()],
  });
}

/** @param {Match} match @param {Seats} seats @param {number} turnMillis */
function follow(match, seats, turnMillis) {
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let late;
  let decided = false;

  const send = (/** @type {unknown} */ command) => void match.send(command).catch((error) => toast(sentence(error.message)));
  const stopWaiting = match.on('frame', (world) => {
    stopWaiting();
    const view = VIEWS.get(match.game?.name ?? '');
    // A module may bear a known name and yet be another game.
    (view?.fits(world) ? view : plain).show({ match, seats, turnMillis, send }, world);
  });
  match.on('frame', ({ turn, print }) => {
    write(byId('turn'), turn);
    write(byId('print'), print);
    byId('status').hidden = false;
  });
  match.on('turn', ({ turn, agreed, winners }) => {
    if (agreed !== null) showAgreement(`agrees to turn ${agreed}`, 'good');
    clearTimeout(late);
    late = setTimeout(() => showAgreement('waiting for a player', ''), Math.max(LATE_MILLIS, 3 * turnMillis));
    if (winners && !decided) showOutcome(winners, seats, turn);
    decided ||= winners !== null;
  });
  match.on('refused', ({ reason }) => toast(sentence(reason)));
  match.on('seat', ({ seat, holder }) => {
    seats.setHolder(seat, holder);
    if (holder !== 'Player') toast(`${seats.names[seat]} has left${holder === 'Ai' ? ', and the computer plays on' : ''}.`);
  });
  for (const end of /** @type {const} */ (['desync', 'error', 'left'])) match.on(end, () => clearTimeout(late));
}

/** @param {JoinOptions} options */
function enter(options) {
  const match = join(options);
  /** @type {Seats | undefined} */
  let seats;
  let desynced = false;

  document.title = `${options.room} · Phalanx`;
  write(byId('room'), options.room);
  showNotice({ title: 'Joining the room' });
  showAgreement('not compared yet', '');
  match.on('game', ({ game }) => write(byId('room'), `${game.name} · ${options.room}`));
  match.on('lobby', ({ seat, names }) => showLobby(options.room, seat, names));
  match.on('start', ({ seat, names, turnMillis }) => {
    hideNotice();
    document.querySelector('aside')?.removeAttribute('hidden');
    seats = new Seats(names, seat);
    follow(match, seats, turnMillis);
  });
  match.on('desync', ({ turn, prints }) => {
    desynced = true;
    showAgreement(`differs on turn ${turn}`, 'bad');
    showNotice({
      title: `Desync on turn ${turn}`,
      text: 'The players computed different worlds from the same orders, so the match has stopped. These are their prints.',
      tone: 'bad',
      list: prints.map(({ seat, print, odd }) =>
        seatItem(seat, make('bdi', {}, seats?.names[seat] ?? ''), odd ? ' (differs)' : '', make('code', {}, print)),
      ),
      actions: [frontPage()],
    });
  });
  match.on('error', ({ message }) => {
    // The room closes after a desync, which is the news that matters.
    if (!desynced) showError(seats ? 'The match has stopped' : 'Cannot join the room', message);
  });
  return match;
}

/** This page's seat, for the console: `const { match } = await import('./play.js')`. @type {Match | undefined} */
export let match;
try {
  match = enter(optionsFrom(new URLSearchParams(location.search)));
} catch (error) {
  showError('Cannot join the room', error instanceof Error ? error.message : String(error));
}
