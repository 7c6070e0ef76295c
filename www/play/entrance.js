// The way into a match: the lobby, a room that resumes, a snapshot, and what stands in the way.

import { amendAddress, playAddress } from '../address.js';
import { button, fill, make, sentence, size } from '../dom.js';
import { keepSecret } from '../memory.js';
import { seatItem } from '../seats.js';
import { attempt } from '../toast.js';
import { invitation } from './invite.js';
import { field, frontPage, hideNotice, inlineForm, link, showNotice } from './notice.js';
import { arrange } from './side.js';

/** @import { ErrorKind, Waiting } from '../phalanx/api.js' */
/** @import { Session } from '../play.js' */

/** @typedef {Pick<Session, 'listing' | 'rejoin'> & { wish: Partial<Session['wish']> }} Visit */

/** @param {Session} session @param {Waiting} waiting */
function showWaiting({ match, wish, invitation: address }, { missing, needsConfirmation }) {
  const wait = needsConfirmation
    ? 'Most players have not come to this relay. If they play on elsewhere, going on here splits the match in two.'
    : 'It waits a while for these players to come back.';
  const list = make('ul', { className: 'list' }, ...missing.map(({ seat, name }) => seatItem(seat, make('bdi', {}, name || `Seat ${seat + 1}`))));
  showNotice({
    title: 'The match is resuming',
    text: missing.length ? wait : 'The room is gathering the latest turns.',
    busy: true,
    body: missing.length ? [list, invitation(address)] : [],
    actions: [...(missing.length && !wish.observe ? [button('Go on without them', () => attempt(match.begin()), 'primary')] : []), frontPage()],
  });
}

/** @param {number} done @param {number} total In bytes. */
function showDownload(done, total) {
  const bar = make('div', { className: 'bar' });
  fill(bar, total ? done / total : 0);
  showNotice({ title: 'Fetching the world', text: `${size(done)} of ${size(total)}`, busy: true, body: [bar] });
}

/** @param {string} room @param {string} title @param {string} text @param {() => void} retry */
export function askPassword(room, title, text, retry) {
  const input = make('input', { type: 'password', required: true });
  const form = inlineForm('Join', () => (keepSecret(room, 'password', input.value), retry()), field('Password', input));
  form.lastElementChild?.classList.add('primary');
  showNotice({ title, text, body: [form], actions: [frontPage()] });
  input.focus();
}

/** @param {Visit} visit @param {string} title @param {string} text */
function offerToObserve({ wish, rejoin }, title, text) {
  const [seat, password] = [make('input', { type: 'number', min: '1', required: true }), make('input', { type: 'password', required: true })];
  const claim = () => (keepSecret(wish.room, 'seatPassword', password.value), rejoin({ seat: Number(seat.value) - 1 }));
  const form = inlineForm('Claim', claim, field('Seat', seat, 'narrow'), field('Its password', password));
  showNotice({
    title,
    text,
    body: [make('details', { open: wish.seat !== undefined }, make('summary', { className: 'quiet' }, 'I have the password of a seat'), form)],
    actions: [link('Observe', playAddress({ room: wish.room, name: wish.name, thin: wish.thin, observe: true }), 'button primary'), frontPage()],
  });
}

/** Offers a way round a refusal at the door, and returns whether there is one. @param {Visit} visit @param {ErrorKind | null} kind @param {string} reason */
export function offerWayIn(visit, kind, reason) {
  // A room that could be looked up has had its own password.
  if (kind === 'wrong-password' && visit.listing && visit.wish.seat !== undefined) offerToObserve(visit, 'That is not the password', 'The seat has another password.');
  else if (kind === 'password-needed' || kind === 'wrong-password') askPassword(visit.wish.room, 'This room has a password', sentence(reason), visit.rejoin);
  else if (kind === 'full' && !visit.wish.observe) offerToObserve(visit, 'The room is full', 'Every seat is taken, or kept for a player who may come back. You can watch the match instead.');
  else if (kind === 'ticket') showNotice({ title: 'This room takes a ticket', text: `${sentence(reason)} Ask whoever sent you here for a new link.`, tone: 'bad', actions: [frontPage()] });
  else return false;
  return true;
}

/** Follows the way in, and the way back in after a lost connection. @param {Session} session */
export function followEntrance(session) {
  const { match } = session;
  /** @type {Promise<ReturnType<typeof import('./lobby.js').makeLobby>> | undefined} */
  let lobby;
  /** The latest news of the way in; none in play. @type {object | undefined} */
  let latest;

  match.on('lobby', async (news) => {
    latest = news;
    const show = await (lobby ??= import('./lobby.js').then(({ makeLobby }) => makeLobby(session)));
    if (latest !== news || match.ended) return;
    arrange('lobby');
    show(news);
  });
  match.on('waiting', (news) => showWaiting(session, (latest = news)));
  match.on('progress', ({ stage, done, total }) => stage === 'snapshot' && !match.world && showDownload(done, total));
  match.on('reconnecting', () => {
    if (match.world) return;
    latest = undefined;
    showNotice({ title: 'Reconnecting', text: 'The connection to the relay is lost. The page keeps trying.', busy: true, actions: [frontPage()] });
  });
  match.on('reconnected', () => {
    if (latest && match.world) hideNotice();
    latest = undefined;
  });
  match.on('start', () => {
    // The room is open now, and a reload must join it and not load the save again.
    if (!match.solo && session.wish.save !== undefined) ['save', 'game'].forEach((key) => amendAddress(key));
    if (!match.world) showNotice({ title: 'Starting the match', busy: true });
    else if (latest) hideNotice();
    latest = undefined;
    arrange('play');
  });
}
