// The play page: joins the room in its address, and puts what happens there into words. A view draws the game.

import { followBanner } from './banner.js';
import { byId, make, sentence, write } from './dom.js';
import { askPassword, offerToObserve, showDownload, showLobby, showWaiting } from './entrance.js';
import { attempt, button, frontPage, hideNotice, showNotice, toast } from './notices.js';
import { findRoom, join } from './phalanx/phalanx.js';
import { Seats } from './roster.js';
import { seatItem } from './seats.js';
import { mount } from './stage.js';
import { followChat, followToolbar } from './toolbar.js';

/** @import { JoinOptions } from './phalanx/api.js' */
/** @import { Match } from './phalanx/phalanx.js' */

/**
 * What a view gets, along with the first frame. It listens to the match for the rest.
 * @typedef {object} Play
 * @property {Match} match
 * @property {Seats} seats
 * @property {(command: unknown) => void} send Gives a command, and tells the player if that fails.
 */

/** How long Play again looks for the room's next match, before it makes do with the room as it is. */
const NEXT_MATCH_TRIES = 20;
const NEXT_MATCH_PAUSE_MILLIS = 150;

/** @param {URLSearchParams} query @returns {JoinOptions} */
function optionsFrom(query) {
  const [room, game] = [query.get('room'), query.get('game')];
  if (!room) throw new Error('the address names no room');
  const number = (/** @type {string} */ key) => {
    const text = query.get(key);
    if (text && !Number.isFinite(Number(text))) throw new Error(`"${key}" in the address must be a number, not "${text}"`);
    return text ? Number(text) : undefined;
  };
  const ruleKeys = [...query.keys()].filter((key) => key.startsWith('rule.'));
  const rules = Object.fromEntries(ruleKeys.map((key) => [key.slice('rule.'.length), number(key) ?? 0]));
  const seed = query.get('seed') || undefined;
  const settings = { seats: number('seats'), rate: number('rate'), dropTime: number('dropTime'), seed, rules };
  return { room, name: query.get('name') || 'Player', observe: query.has('observe'), create: game ? { game, ...settings } : undefined };
}

const reload = () => location.reload();

/** Joins as a newcomer, once the others have had a moment to leave too. @param {Match} match @param {JoinOptions} options */
async function playAgain(match, { room, create }) {
  showNotice({ title: 'Joining the room' });
  match.forget();
  for (let tries = 0; tries < NEXT_MATCH_TRIES; tries++) {
    const found = await findRoom(room).catch(() => undefined);
    if (found?.started === false || (create && !found?.taken)) break;
    await new Promise((resolve) => setTimeout(resolve, NEXT_MATCH_PAUSE_MILLIS));
  }
  reload();
}

/** @param {string} text @param {'' | 'good' | 'bad'} tone */
function showAgreement(text, tone) {
  write(byId('agreement'), text);
  byId('agreement').className = tone;
}

/** @param {string} title @param {string} message */
function showError(title, message) {
  showNotice({ title, text: sentence(message), tone: 'bad', actions: [button('Try again', reload, 'primary'), frontPage()] });
  showAgreement('not connected', 'bad');
}

/** @param {number[]} winners @param {Seats} seats @param {number} turn @param {() => void} again */
function showOutcome(winners, seats, turn, again) {
  const [playing, won] = [seats.own !== null, winners.some((seat) => seat === seats.own)];
  const who = won ? 'You' : winners.map((seat) => seats.names[seat]).join(' and ') || 'Nobody';
  showNotice({
    title: won ? 'Victory' : !winners.length ? 'A draw' : playing ? 'Defeat' : 'The match is decided',
    text: `${who} won the match on turn ${turn}.`,
    tone: won ? 'good' : playing ? 'bad' : undefined,
    actions: [...(playing ? [button('Play again', again, 'primary')] : []), button('Look at the field', hideNotice), frontPage()],
  });
}

/** Follows the way in, and the way back in after a lost connection. @param {Match} match @param {JoinOptions} options */
function followEntrance(match, { room, observe = false }) {
  let waiting = false;
  match.on('game', ({ game }) => write(byId('room'), `${game.name} · ${room}`));
  match.on('lobby', (lobby) => showLobby(match, room, lobby));
  match.on('waiting', (news) => {
    waiting = true;
    showWaiting(match, news, observe);
  });
  match.on('progress', ({ stage, done, total }) => stage === 'snapshot' && showDownload(done, total));
  match.on('reconnecting', () => showAgreement('reconnecting', 'bad'));
  match.on('reconnected', () => {
    if (waiting && match.world) hideNotice();
    waiting = false;
    showAgreement('not compared yet', '');
  });
  match.on('diverged', () => toast('The match went on from an earlier turn, so your latest orders may be lost.'));
  match.on('start', () => {
    hideNotice();
    document.querySelector('aside')?.removeAttribute('hidden');
  });
}

/** @param {Match} match @param {Seats} seats @param {JoinOptions} options */
function followPlay(match, seats, options) {
  let [decided, again] = [false, false];

  attempt(mount(byId('stage'), match, { seats, setScore: (...score) => seats.setScore(...score) }).shown);
  match.on('frame', ({ turn, print }) => {
    write(byId('turn'), turn);
    write(byId('print'), print);
    byId('status').hidden = false;
  });
  for (const type of /** @type {const} */ (['turn', 'status'])) {
    match.on(type, ({ agreed }) => agreed !== null && showAgreement(`agrees to turn ${agreed}`, 'good'));
  }
  match.on('turn', ({ turn, winners }) => {
    if (winners && !decided) showOutcome(winners, seats, turn, () => ((again = true), match.leave()));
    decided ||= winners !== null;
  });
  match.on('room', (room) => seats.update(room, match.seat).forEach(toast));
  match.on('refused', ({ reason }) => toast(sentence(reason)));
  match.on('notice', ({ text }) => toast(sentence(text)));
  match.on('left', () => {
    showAgreement('not connected', '');
    if (again) return playAgain(match, options);
    const back = [button('Play again', () => playAgain(match, options), 'primary'), button('Back to the seat', reload)];
    showNotice({ title: 'You have left the match', actions: [...(match.seat === null ? [] : back), frontPage()] });
  });
}

/** @param {JoinOptions} options */
function enter(options) {
  match = join(options);
  const seats = new Seats();
  let desynced = false;

  document.title = `${options.room} · Phalanx`;
  write(byId('room'), options.room);
  showNotice({ title: 'Joining the room' });
  showAgreement('not compared yet', '');
  followEntrance(match, options);
  followPlay(match, seats, options);
  followBanner(match, seats);
  followToolbar(match, options.room);
  followChat(match);
  match.on('desync', ({ turn, prints }) => {
    desynced = true;
    showAgreement(`differs on turn ${turn}`, 'bad');
    showNotice({
      title: `Desync on turn ${turn}`,
      text: 'The players computed different worlds from the same orders, so the match has stopped. These are their prints.',
      tone: 'bad',
      list: prints.map(({ seat, print, odd }) =>
        seatItem(seat, make('bdi', {}, seats.names[seat] ?? ''), odd ? ' (differs)' : '', make('code', {}, print)),
      ),
      actions: [frontPage()],
    });
  });
  match.on('error', ({ message, denied }) => {
    // The room closes after a desync, which is the news that matters.
    if (desynced) return;
    const reason = denied && !match?.room ? message.replace('the relay refused: ', '') : '';
    if (/^the room('s password is wrong| needs a password)/.test(reason)) askPassword(reason, (password) => enter({ ...options, password }));
    else if (/^every seat is taken/.test(reason)) offerToObserve();
    else showError(match?.room ? 'The match has stopped' : 'Cannot join the room', message);
  });
}

/** This page's client, for the console: `const { match } = await import('./play.js')`. @type {Match | undefined} */
export let match;
try {
  enter(optionsFrom(new URLSearchParams(location.search)));
} catch (error) {
  showError('Cannot join the room', error instanceof Error ? error.message : String(error));
}
