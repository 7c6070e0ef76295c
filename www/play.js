// The play page: enters the match in its address, and puts what happens there into words. A view draws the game.

import { amendAddress, playAddress, readAddress, takeTicket } from './address.js';
import { byId, messageOf, sentence, write } from './dom.js';
import { supported } from './features.js';
import { aboutGame, learnGame } from './games.js';
import { keepSecret, recallSecret } from './memory.js';
import { followBanner } from './play/banner.js';
import { announce, followChat } from './play/chat.js';
import { followEnding, showError } from './play/ending.js';
import { askPassword, followEntrance, offerWayIn } from './play/entrance.js';
import { hideNotice, showNotice } from './play/notice.js';
import { lookAhead, predictionOf, prepareMatch } from './play/options.js';
import { followRoster } from './play/roster.js';
import { isShown, showTab } from './play/side.js';
import { followToolbar, showHelp } from './play/toolbar.js';
import { loadView, mount } from './stage.js';
import { attempt, toast } from './toast.js';

/** @import { Wish } from './address.js' */
/** @import { Match } from './phalanx/phalanx.js' */

/**
 * One visit to a match.
 * @typedef {object} Session
 * @property {Match} match
 * @property {Wish} wish
 * @property {string} game The game's name.
 * @property {import('./phalanx/api.js').RoomListing} [listing] The room as it was before joining.
 * @property {string} invitation The address that leads others here.
 * @property {(keys?: Record<string, unknown>) => void} rejoin Enters again, with these keys of the address changed.
 * @property {AbortSignal} signal Ends when another visit takes this one's place.
 */

/** This page's client, for the console: `const { match } = await import('./play.js')`. @type {Match | undefined} */
export let match;

/** @param {Session} session */
function showTitle({ match, wish, game }) {
  const parts = [aboutGame(game).title, wish.solo ? 'against the computer' : wish.room, match.thin && 'thin', wish.observe && 'observing'].filter(Boolean);
  write(byId('room'), parts.join(' · '));
  document.title = `${wish.room ?? parts[0]} · Phalanx`;
  showHelp(game);
}

/** The network panel is loaded when it is first opened. @param {Session} session */
function offerNetwork(session) {
  let started = false;
  const open = () => {
    if (started || !session.match.room || !isShown('network')) return;
    started = true;
    attempt(import('./play/network.js').then(({ showNetwork }) => showNetwork(session)));
  };
  byId('side').addEventListener('arranged', open, { signal: session.signal });
  const stop = session.match.on('start', () => (stop(), session.wish.network ? showTab('network') : open()));
}

/** A room's rules show which preset it plays, and that may be one that is too heavy to predict. @param {Session} session @param {Record<string, number>} rules */
function followPreset({ match, wish, game, rejoin }, rules) {
  const fits = (/** @type {Record<string, number>} */ own = {}) => Object.entries(own).every(([name, value]) => Number(rules[name]) === value);
  const preset = aboutGame(game).presets.find((preset) => preset.predict !== undefined && preset.rules && fits(preset.rules));
  const free = !wish.solo && !match.thin && !wish.observe && !wish.game && wish.predict === undefined;
  if (free && preset && preset.predict !== predictionOf(wish, game)) rejoin({ preset: preset.name });
}

/** @param {Session} session */
function follow(session) {
  const { match, wish, signal } = session;
  const { shown, unmount } = mount(byId('stage'), match, { setScore: followRoster(match) });
  signal.addEventListener('abort', unmount);
  shown.then(
    () => byId('notice-title').textContent === 'Starting the match' && hideNotice(),
    (error) => showError('Cannot show the game', messageOf(error)),
  );

  showTitle(session);
  match.on('game', ({ game }) => learnGame((session.game = game.name)).then(() => showTitle(session)));
  followEntrance(session);
  followEnding(session, shown);
  followBanner(match);
  followToolbar(session);
  followChat(match);
  offerNetwork(session);
  match.on('refused', ({ reason }) => toast(sentence(reason)));
  match.on('notice', ({ text }) => toast(sentence(text)));
  match.on('reconnected', () => announce('The connection is back.'));
  match.on('diverged', () => announce('The match went on from an earlier turn, so your latest orders may be lost.'));
  for (const type of /** @type {const} */ (['lobby', 'start', 'waiting'])) {
    const stop = match.on(type, (news) => {
      stop();
      if ('rules' in news) followPreset(session, news.rules);
      if (wish.partner) attempt(import('./play/partner.js').then(({ seatPartner }) => seatPartner(session)));
    });
  }
}

async function enter() {
  const wish = readAddress(location.search);
  document.body.classList.toggle('solo', Boolean(wish.solo));
  if (wish.game && !wish.room && !wish.solo) amendAddress('room', (wish.room = await (await import('./rooms.js')).freeRoomName()));
  const ticket = takeTicket();
  if (ticket !== null) keepSecret(wish.room, 'ticket', ticket);
  // Without its password, the room would be created open to all.
  if (wish.locked && !recallSecret(wish.room, 'password') && !recallSecret(wish.room, 'ticket')) return askPassword(wish.room, 'This room has a password', 'Type it to go in.', begin);
  showNotice({ title: wish.solo ? 'Loading the game' : 'Joining the room', busy: true });

  const { game, listing } = await lookAhead(wish);
  // The view comes while the module does. If it fails to, mounting it says so.
  if (game) loadView(game).catch(() => {});
  const start = await prepareMatch(wish, game, Boolean(wish.thin || (listing?.thinOnly && (listing.taken || !wish.game))));
  const ending = new AbortController();
  const own = (match = start());
  /** @type {Session['rejoin']} */
  function rejoin(keys = {}) {
    for (const [key, value] of Object.entries(keys)) amendAddress(key, value?.toString());
    ending.abort();
    own.close();
    begin();
  }
  follow({ match, wish, game, listing, rejoin, signal: ending.signal, invitation: playAddress({ room: wish.room, preset: wish.preset, unready: wish.unready }) });
}

function begin() {
  enter().catch((error) => {
    const query = new URLSearchParams(location.search);
    if (!offerWayIn({ wish: { room: query.get('room') }, rejoin: () => begin() }, error.kind, messageOf(error))) {
      showError(query.has('solo') ? 'Cannot start the match' : 'Cannot join the room', messageOf(error));
    }
  });
}

// A link that differs only in its ticket loads nothing by itself.
addEventListener('hashchange', () => location.hash.includes('ticket=') && location.reload());
if (supported()) begin();
