// The lobby: who has which seat, with which options, and on what terms the match will be played.

import { amendAddress } from '../address.js';
import { button, make, replace } from '../dom.js';
import { aboutGame } from '../games.js';
import { keepName } from '../memory.js';
import { seatItem } from '../seats.js';
import { attempt } from '../toast.js';
import { invitation } from './invite.js';
import { field, frontPage, inlineForm, keepFocus, showNotice } from './notice.js';
import { pace } from './roster.js';

/** @import { Lobby } from '../phalanx/api.js' */
/** @import { Session } from '../play.js' */

/** An option with more values than this is typed, not picked from a list. */
const MAX_LISTED = 300;

/** @param {string} text */
const badge = (text, tone = 'quiet') => make('span', { className: `badge ${tone}` }, text);

/** @param {Session} session @param {string} name @param {number} value */
const labelOf = ({ game }, name, value) => aboutGame(game).labels?.[name]?.[value] ?? value.toLocaleString();

/** @param {Session} session @param {Lobby} lobby @param {Lobby['options'][0]} option */
function chooser(session, { seat: own, seats }, { name, min, max, exclusive }) {
  const chosen = seats[own ?? 0].options;
  const taken = (/** @type {number} */ value) => exclusive && seats.some(({ options }, seat) => seat !== own && options[name] === value);
  const item = (/** @type {number} */ value) => make('option', { value: String(value), disabled: taken(value) }, labelOf(session, name, value));
  const control =
    max - min < MAX_LISTED
      ? make('select', {}, make('option', { value: '' }, 'Any'), ...Array.from({ length: max - min + 1 }, (_, step) => item(min + step)))
      : make('input', { type: 'number', min: String(min), max: String(max), placeholder: 'Any' });
  Object.assign(control, { id: `option-${name}`, className: 'small', value: String(chosen[name] ?? '') });
  control.onchange = () => {
    const others = Object.fromEntries(Object.entries(chosen).filter(([other]) => other !== name));
    attempt(session.match.choose(control.value ? { ...others, [name]: Number(control.value) } : others));
  };
  return make('label', {}, name, control);
}

/** @param {Session} session @param {Lobby} lobby @param {number} seat */
function seatRow(session, lobby, seat) {
  const { match } = session;
  const { holder, name, ready, options } = lobby.seats[seat];
  const [own, hosting, ai] = [seat === lobby.seat, lobby.seat !== null && lobby.seat === lobby.host, holder === 'Ai'];
  const act = (/** @type {string} */ label, /** @type {() => Promise<void>} */ action, tone = '') => [
    Object.assign(button(label, () => attempt(action()), `small ${tone}`), { id: `seat-${seat}` }),
  ];
  if (name === null) {
    const label = make('span', { className: `name ${ai ? '' : 'quiet'}` }, ai ? 'Computer' : 'Open seat');
    return seatItem(seat, label, ...(hosting ? act(ai ? 'Open the seat' : 'Add computer', () => match.setAi(seat, !ai)) : []));
  }
  return seatItem(
    seat,
    make('span', { className: 'name', title: name }, make('bdi', {}, name), make('span', { className: 'quiet' }, own ? ' (you)' : '')),
    ...(own ? lobby.options.map((option) => chooser(session, lobby, option)) : Object.entries(options).map(([key, value]) => badge(`${key}: ${labelOf(session, key, value)}`))),
    seat === lobby.host ? badge('Host') : '',
    ready ? badge('Ready', 'good') : badge('Not ready', 'warn'),
    ...(hosting && !own ? act('Kick', () => match.kick(seat), 'danger') : []),
  );
}

/** @param {Session} session @param {Lobby} lobby */
function terms(session, { rules, settings, refereed }) {
  const { turnBased, rate, patience, onDesync, thinOnly } = settings;
  return [
    ...Object.entries(rules).map(([name, value]) => `${name}: ${labelOf(session, name, Number(value))}`),
    turnBased ? 'turn-based' : pace(rate),
    patience === 'unlimited' ? 'waits for the slowest' : `waits ${patience} turns for a late player`,
    ...(onDesync === 'halt' ? ['stops at a desync'] : []),
    ...(thinOnly ? ['thin only: keeps secrets'] : refereed ? ['with a referee'] : []),
  ].map((term) => badge(term));
}

/** @param {Session} session */
function thinChoice({ match, wish }) {
  const box = make('input', { id: 'thin', type: 'checkbox', checked: match.thin });
  box.onchange = () => {
    const switched = match.setThin(box.checked).then(() => amendAddress('thin', (wish.thin = box.checked || undefined) && ''));
    attempt(switched.catch((error) => ((box.checked = match.thin), Promise.reject(error))));
  };
  const hint = make('small', {}, 'For a weak device: the relay runs the game, and sends what you can see. Orders take a little longer to show.');
  return make('label', { className: 'check' }, box, make('span', {}, 'Play thin', hint));
}

/** Returns the function that shows the lobby as it now is. @param {Session} session */
export function makeLobby(session) {
  const { match } = session;
  const [list, summary] = [make('ul', { id: 'lobby-seats', className: 'list' }), make('p', { className: 'terms' })];
  const [invite, nameInput] = [invitation(session.invitation), make('input', { required: true, maxLength: 64 })];
  const rename = inlineForm('Rename', () => (keepName(nameInput.value), session.rejoin({ name: undefined })), field('Your name', nameInput));
  const thin = thinChoice(session);
  /** A row is made again only if it changed, so that an open list of options stays open. @type {Map<string, Node>} */
  let rows = new Map();

  return (/** @type {Lobby} */ lobby) => {
    const { seat: own, host, seats } = lobby;
    const missing = seats.filter(({ holder, name }) => holder === 'Player' && name === null).length;
    const [mine, hosting] = [own === null ? undefined : seats[own], own !== null && own === host];
    const keyOf = (/** @type {number} */ seat) => JSON.stringify([seat, own, host, seats[seat], seat === own && seats.map(({ options }) => options)]);
    rows = new Map(seats.map((_, seat) => [keyOf(seat), rows.get(keyOf(seat)) ?? seatRow(session, lobby, seat)]));
    keepFocus(() => replace(list, [...rows.values()]));
    summary.replaceChildren(...terms(session, lobby));
    nameInput.value ||= mine?.name ?? '';

    const ready = button(mine?.ready ? 'Not ready' : 'Ready', () => attempt(match.ready(!mine?.ready)), mine?.ready ? '' : 'primary');
    const begin = button(missing ? 'Start with the computer' : 'Start now', () => attempt(match.begin()), mine?.ready ? 'primary' : '');
    showNotice({
      title: missing ? `Waiting for ${missing} more ${missing === 1 ? 'player' : 'players'}` : 'Waiting until all are ready',
      text: `${mine ? '' : 'You are observing. '}The match starts when every seat is taken and ready, or when the host says so.`,
      // A new name means joining again, which would cost the host the room.
      body: [invite, list, summary, ...(lobby.refereed && !lobby.settings.thinOnly ? [thin] : []), ...(mine && !hosting ? [rename] : [])],
      actions: [...(hosting ? [Object.assign(begin, { id: 'begin' })] : []), ...(mine ? [Object.assign(ready, { id: 'ready' })] : []), frontPage()],
    });
  };
}
