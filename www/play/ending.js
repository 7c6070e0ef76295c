// How a match ends for this page: it is decided, the player leaves or is removed, or something fails.

import { amendAddress, playAddress, ruleKeys } from '../address.js';
import { button, byId, sentence } from '../dom.js';
import { keepSecret, recallSecret } from '../memory.js';
import { findRoom } from '../phalanx/phalanx.js';
import { nameOf } from '../seats.js';
import { followDesyncs, reportLinks, viewerAddress } from './desyncs.js';
import { offerWayIn } from './entrance.js';
import { frontPage, hideNotice, link, showNotice } from './notice.js';

/** @import { Start } from '../phalanx/api.js' */
/** @import { Session } from '../play.js' */
/** @import { Shown } from '../phalanx/view.js' */

/** How long Play again looks for a standing room's next match, before it makes do with the room as it is. */
const NEXT_MATCH_TRIES = 100;
const NEXT_MATCH_PAUSE_MILLIS = 150;
/** The characters of a room's name that its rematch keeps. With the mark, that is under the relay's 64 bytes. */
const KEPT_CHARACTERS = 14;

const reload = () => location.reload();

/** @param {string} title @param {string} message @param {Node[]} [actions] */
export function showError(title, message, actions = [button('Try again', reload, 'primary')]) {
  showNotice({ title, text: sentence(message), tone: 'bad', actions: [...actions, frontPage()] });
}

/** Goes to the next match. Every player works out the same room for it, and the first to come creates it. @param {Session} session @param {Start} start */
async function playAgain({ match, wish, game }, { id, settings, rules, room: { seats } }) {
  showNotice({ title: 'Setting up the next match', busy: true });
  if (match.solo) return reload();
  if (!match.ended) await new Promise((resolve) => (match.on('left', resolve), match.on('error', resolve), match.leave()));
  match.forget();
  if (wish.standing) {
    for (let tries = 0; tries < NEXT_MATCH_TRIES && (await findRoom(wish.room).catch(() => undefined))?.started !== false; tries++) {
      await new Promise((resolve) => setTimeout(resolve, NEXT_MATCH_PAUSE_MILLIS));
    }
    return reload();
  }
  const room = `${[...wish.room.replace(/~\w+$/, '')].slice(0, KEPT_CHARACTERS).join('')}~${id.slice(0, 6)}`;
  const password = recallSecret(wish.room, 'password');
  keepSecret(room, 'password', password ?? '');
  const { name, preset, predict, unready, thin, ai } = wish;
  location.assign(playAddress({ room, game, name, preset, predict, unready, thin, ai, locked: password && true, seats: seats.length, ...settings, ...ruleKeys(rules) }));
}

/** @param {Session} session @param {number[]} winners @param {number} turn @param {Node[]} body @param {Node[]} actions */
function showOutcome({ match }, winners, turn, body, actions) {
  const [playing, won] = [match.seat !== null, winners.some((seat) => seat === match.seat)];
  const who = winners.map((seat) => (seat === match.seat ? 'You' : nameOf(match.room, seat))).join(' and ') || 'Nobody';
  showNotice({
    title: won ? 'Victory' : !winners.length ? 'A draw' : playing ? 'Defeat' : 'The match is decided',
    text: `${who} won the match on turn ${turn}.`,
    tone: won ? 'good' : playing ? 'bad' : undefined,
    body,
    actions: [...actions, button('Look at the game', hideNotice), frontPage()],
  });
}

/** @param {Session} session @param {Promise<Shown>} view */
export function followEnding(session, view) {
  const { match } = session;
  const desyncs = followDesyncs(match);
  /** @type {Start | undefined} */
  let start;
  let [decided, again] = [false, false];

  // A ticket is for one room.
  const next = () => (match.seat === null || recallSecret(session.wish.room, 'ticket') ? [] : [button('Play again', () => start && ((again = true), playAgain(session, start)), 'primary')]);
  const replay = () => (match.solo || !match.id || (start?.settings.thinOnly && !decided) ? [] : [link('Watch the replay', viewerAddress('replay.html', { match: match.id }))]);

  byId('result').hidden = true;
  match.on('start', (news) => (start = news));
  match.on('turn', ({ turn, winners }) => {
    if (!winners || decided) return;
    decided = true;
    // The summary reads the world that the view has, so it waits for a frame of this turn.
    const show = async () => {
      const { summary } = await view;
      showOutcome(session, winners, turn, summary ? [summary()] : [], [...next(), ...replay()]);
    };
    Object.assign(byId('result'), { hidden: false, onclick: show });
    if ((match.world?.turn ?? 0) >= turn) return void show();
    const stop = match.on('frame', (world) => world.turn >= turn && (stop(), show()));
  });
  match.on('left', () => {
    if (again || session.signal.aborted) return;
    showNotice({ title: 'You have left the match', actions: [...next(), button(match.seat === null ? 'Watch again' : 'Back to the seat', reload), ...replay(), frontPage()] });
  });
  match.on('error', ({ message, kind }) => {
    // The room closes after a halt, which is the news that matters.
    if (desyncs.halted || again) return;
    const reason = message.replace(/^the relay refused: /, '');
    if (!start && offerWayIn(session, kind, reason)) return;
    if (kind === 'removed') showError('You were removed', reason, []);
    else if (kind === 'diverging') showError('You were removed', reason, reportLinks(desyncs.report));
    else if (kind === 'closed') showError('The room is closed', reason, []);
    else if (kind === 'no-referee' && session.wish.thin) showError('Cannot play thin', reason, [button('Run the game here', () => (amendAddress('thin'), reload()), 'primary')]);
    else showError(start ? 'The match has stopped' : match.solo ? 'Cannot start the match' : 'Cannot join the room', reason);
  });
}
