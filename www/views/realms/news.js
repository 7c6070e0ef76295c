// The news: the game's events in words. Wars are world news; sieges and battles are news only of the chosen country.

import { button, make } from '../../dom.js';
import { KeyedList } from '../keyed.js';
import { countryName, placeName } from './names.js';
import { dateOf } from './realm.js';

/** @import { Replay } from '../../phalanx/phalanx.js' */
/** @import { Realm } from './realm.js' */

/** @typedef {{ turn: number, kind: string, country: number, other: number }} Item `other` is a country or a location. */

/** The items that are kept, and those that are listed. The full world makes a few thousand in a year. */
const [KEPT, LISTED] = [4000, 60];
/** How far back a replay's news reaches after a jump, in days. */
const RECALLED_DAYS = 365;

/** What stands between and after the two names, and the tone. @type {Record<string, [string, string, string]>} */
const WORDS = {
  WarDeclared: [' declares war on ', '', 'bad'],
  PeaceOffered: [' offers peace to ', '', 'quiet'],
  WarEnded: [' and ', ' are at peace', 'good'],
  ArmyDestroyed: [' loses an army in ', '', 'bad'],
  Conquered: [' takes ', '', 'warn'],
  Revolted: [' regains ', ' by revolt', 'warn'],
  CountryFell: [' has fallen', '', 'bad'],
};
const BETWEEN_COUNTRIES = new Set(['WarDeclared', 'PeaceOffered', 'WarEnded']);
const WORLD_NEWS = new Set(['WarDeclared', 'WarEnded', 'CountryFell']);

/** @param {number} turn @param {Record<string, any>} event @returns {Item} */
function itemOf(turn, event) {
  const [[kind, fields]] = Object.entries(event);
  const [country, other] = [fields].flat();
  return { turn, kind, country, other };
}

/** @param {Item} item @param {number | undefined} whom */
const concerns = ({ kind, country, other }, whom) => country === whom || (BETWEEN_COUNTRIES.has(kind) && other === whom);

/** @template T @param {Item} item @param {(country: number) => T} named */
function inWords({ kind, country, other }, named) {
  return [named(country), WORDS[kind][0], other === undefined ? '' : BETWEEN_COUNTRIES.has(kind) ? named(other) : placeName(other), WORDS[kind][1]];
}

/** @param {Realm} realm */
export function newsPanel(realm) {
  const { play } = realm;
  /** Oldest first. @type {Item[]} */
  let items = [];
  let narrow = false;
  const choices = [button('The world', () => ((narrow = false), update()), 'small'), button('', () => ((narrow = true), update()), 'small')];
  const nothing = make('p', { className: 'empty' }, 'Nothing has happened yet.');
  /** @type {KeyedList<Item>} */
  const list = new KeyedList(make('ol', { className: 'news' }), (item) => item, (item) => {
    const date = make('time', { className: 'quiet' }, dateOf(realm.dayOf(item.turn)));
    return { element: make('li', { className: WORDS[item.kind][2] }, date, make('p', {}, ...inWords(item, (country) => realm.link(country)))) };
  });

  function update() {
    const told = items.filter((item) => concerns(item, realm.chosen) || (!narrow && WORLD_NEWS.has(item.kind)));
    list.show(told.slice(-LISTED).reverse());
    nothing.hidden = told.length > 0;
    choices[1].textContent = countryName(realm.chosen);
    choices.forEach((choice, index) => (choice.ariaPressed = String(narrow === Boolean(index))));
  }

  /** A replay passes over events when it seeks, but can be asked for them. @param {Replay} replay @param {number} turn */
  async function recall(replay, turn) {
    const known = Math.min(turn, replay.timeline.scanned);
    const past = await replay.history(turn - RECALLED_DAYS, known).catch(() => []);
    const recalled = past.flatMap(({ turn, events }) => events.map((event) => itemOf(turn, event)));
    items = [...recalled, ...items.filter((item) => item.turn > known)].filter((item) => item.turn <= realm.world.turn);
    update();
  }

  play.on('event', ({ turn, event, state }) => {
    if (state !== 'confirmed') return;
    const item = itemOf(turn, event);
    if (items.push(item) > 2 * KEPT) items = items.slice(-KEPT);
    if (BETWEEN_COUNTRIES.has(item.kind) && item.other === realm.own) play.toast(`${inWords(item, countryName).join('')}.`);
    realm.pick({});
  });
  const jumped = (/** @type {number} */ turn) => {
    items = items.filter((item) => item.turn <= turn);
    if (!play.live) recall(/** @type {Replay} */ (play.match), turn);
  };
  play.on('frame', (world) => play.match.previous === world && jumped(world.turn));
  jumped(realm.world.turn);
  return { element: make('div', {}, make('section', {}, make('div', { className: 'choices' }, ...choices), list.element, nothing)), update };
}
