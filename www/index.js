// The front page: play at once, or create, join or resume a room.

import { playAddress } from './address.js';
import { button, byId, make, messageOf, replace, sentence, write } from './dom.js';
import { supported } from './features.js';
import { GAMES, aboutGame, learnGames } from './games.js';
import { openCreate } from './home/create.js';
import { checkName } from './home/fields.js';
import { openResume } from './home/resume.js';
import { keepName, newRoomName, ownName } from './memory.js';
import { listRooms } from './phalanx/phalanx.js';

/** @import { RoomListing } from './phalanx/api.js' */

const REFRESH_MILLIS = 2000;

/** The names of the games that this site serves. @type {string[]} */
let games = Object.keys(GAMES);
/** Whether a relay has ever answered. A static host has none; until the first answer, one is assumed. @type {boolean | undefined} */
let hasRelay;
/** Each room's line, by what it shows. An unchanged one is kept, with the focus that it may have. @type {Map<string, HTMLElement>} */
let lines = new Map();

const create = (game = games[0]) => openCreate(games, game, hasRelay !== false);

/** @param {string} game */
const soloAddress = (game) => aboutGame(game).page ?? playAddress({ solo: true, game });

/** @param {string} name */
function gameTile(name) {
  const { title, blurb, page } = aboutGame(name);
  const cover = Object.hasOwn(GAMES, name) ? make('img', { src: `covers/${name}.webp`, alt: '', loading: 'lazy' }) : '';
  const play = make('a', { className: 'button', href: soloAddress(name), ariaLabel: `Play ${title}` }, 'Play');
  const setUp = page ? '' : Object.assign(button('Set up a match', () => create(name)), { ariaLabel: `Set up a match of ${title}` });
  return make('li', { className: 'card game' }, cover, make('h3', {}, title), make('p', { className: 'quiet' }, blurb), make('div', { className: 'row' }, play, setUp));
}

/** @param {RoomListing} room */
function roomLine({ name, game, taken, seats, started, thinOnly, refereed }) {
  const facts = [aboutGame(game).title, started ? 'playing' : 'in the lobby', `${taken} of ${seats} seats taken`, ...(thinOnly ? ['thin only'] : refereed ? ['with a referee'] : [])];
  const about = make('div', {}, make('b', { className: 'name' }, name), make('small', { className: 'quiet' }, facts.join(', ')));
  const enter = (/** @type {string} */ label, observe = false) =>
    make('a', { className: `button small ${observe ? '' : 'primary'}`, href: playAddress({ room: name, observe: observe || undefined }), ariaLabel: `${label} ${name}` }, label);
  return make('li', {}, about, enter('Observe', true), taken < seats ? enter('Join') : '');
}

/** @param {RoomListing[]} rooms */
function showRooms(rooms) {
  const keyed = rooms.map((room) => /** @type {const} */ ([JSON.stringify([room, aboutGame(room.game).title]), room]));
  lines = new Map(keyed.map(([key, room]) => [key, lines.get(key) ?? roomLine(room)]));
  replace(byId('rooms'), [...lines.values()]);
  byId('no-rooms').hidden = rooms.length > 0;
}

function linkLab() {
  const game = games.includes('minimal') ? 'minimal' : games[0];
  byId('lab').setAttribute('href', playAddress({ ...(hasRelay ? { room: newRoomName(), game, partner: true } : { solo: true, game }), network: true }));
}

async function refresh() {
  try {
    // A hidden tab costs the relay nothing.
    if (!document.hidden || hasRelay === undefined) showRooms(await listRooms());
    const first = !hasRelay;
    hasRelay = byId('problem').hidden = true;
    if (first) linkLab();
    write(byId('no-rooms'), 'Nobody is playing in an open room. Create a room, and send its link to a friend.');
  } catch (error) {
    showRooms([]);
    if (!hasRelay && /no relay/.test(messageOf(error))) {
      hasRelay = false;
      write(byId('open-create'), 'Set up a match');
      return write(byId('no-rooms'), 'This site has no relay, so it has no rooms. Every game can be played against the computer.');
    }
    byId('no-rooms').hidden = true;
    Object.assign(byId('problem'), { hidden: false, textContent: `${sentence(messageOf(error))} The page keeps trying.` });
  }
  setTimeout(refresh, REFRESH_MILLIS);
}

/** The site's own games come first, in their order. @param {string[]} served */
function showGames(served) {
  const all = [...new Set([...Object.keys(GAMES), ...served])].filter((name) => served.includes(name));
  if (byId('games').hasChildNodes() && all.join() === games.join()) return;
  byId('games').replaceChildren(...(games = all).map(gameTile));
  linkLab();
  // A site need not have the demos.
  if (!games.includes('skirmish')) {
    byId('battle').hidden = true;
    byId('now').setAttribute('href', soloAddress(games[0] ?? ''));
  }
}

if (supported()) {
  const name = /** @type {HTMLInputElement} */ (byId('name'));
  name.value = ownName();
  name.oninput = () => {
    checkName(name);
    if (!name.value.trim() || name.reportValidity()) keepName(name.value.trim() && name.value);
  };
  byId('open-create').onclick = () => create();
  byId('open-resume').onclick = () => openResume(hasRelay !== false);
  showGames(games);
  // If the relay is down, the list of rooms says so.
  learnGames().then((served) => showGames(served.map(({ name }) => name)), () => {});
  refresh();
}
