// What the site knows of each game before it loads the game's view.

import { listGames } from './phalanx/phalanx.js';
import { countryName } from './views/realms/names.js';

/** @import { GameListing, Settings } from './phalanx/api.js' */
/** @import { View } from './phalanx/view.js' */

/**
 * @typedef {object} About
 * @property {string} title
 * @property {string} blurb One sentence.
 * @property {() => Promise<View>} view
 * @property {string} [page] Where a game is played that has a page of its own in place of a view.
 * @property {Settings} settings Those of a new room.
 * @property {number} predict The window of prediction, in turns; 0 for none.
 * @property {string[]} [watch] The parts of the world that the view reads; all by default.
 * @property {boolean} [unready] Whether a new lobby waits until everybody is ready, as it should for choosing options.
 * @property {Preset[]} presets Ways to start a match. The first is the default.
 * @property {Record<string, string> | [string, string][]} help What each input does, with a mouse and keys.
 * @property {Record<string, string>} [touchHelp] The same on a touch screen.
 * @property {Record<string, Record<number, string>>} [labels] Names for the values of a rule or a seat option.
 *
 * @typedef {object} Preset
 * @property {string} name For `?preset=`.
 * @property {string} title
 * @property {number} [seats]
 * @property {Record<string, number>} [rules]
 * @property {Settings} [settings] Changes to the game's.
 * @property {number} [predict] In place of the game's.
 */

/** The countries of realms that the lobby knows by name. A larger world's are chosen by number. */
const NAMED_COUNTRIES = 300;

/** @type {Record<string, About>} */
export const GAMES = {
  skirmish: {
    title: 'Skirmish',
    blurb: 'Gather, build and send an army across the map, in real time.',
    view: () => /** @type {any} */ (import('./views/skirmish/view.js')),
    settings: { rate: 20, patience: 4 },
    predict: 8,
    presets: [
      { name: 'duel', title: 'Duel', seats: 2 },
      { name: 'four', title: 'Four players', seats: 4 },
      { name: 'mass', title: 'Mass battle', seats: 2, rules: { units: 20000 }, predict: 0 },
    ],
    watch: ['balance', 'tiles', 'players', 'buildings', ...'id owner kind pos hp activity aim reload load cargo task'.split(' ').map((column) => `units.${column}`)],
    labels: { difficulty: { 0: 'Easy', 1: 'Normal' }, quick: { 0: 'No', 1: 'A drill of some seconds' } },
    help: {
      'Click, drag': 'Select. Shift adds; a double click takes all of a kind',
      'Right-click': 'Move, attack, gather, repair, or set a rally point',
      'A, M, S': 'Attack towards a place, move, stop',
      'Q W E R T Y': 'Build, or train',
      'F, H, I': 'Your army, your hall, an idle worker',
      '1 to 9': 'Select a group. With Shift or Ctrl, make one',
      'Arrows, wheel': 'Pan and zoom. The edges and the middle button pan too',
      Space: 'Go to the last attack',
    },
    touchHelp: {
      Tap: 'Select what is yours; elsewhere, send the selection there',
      'Double tap': 'Select all of a kind',
      'Hold, then drag': 'Select with a box',
      'Drag, pinch': 'Pan and zoom',
    },
  },

  minimal: {
    title: 'Minimal',
    blurb: 'Race for the coin at 60 turns a second. Prediction hides the network.',
    view: () => import('./views/minimal/view.js'),
    settings: { rate: 60, patience: 6 },
    predict: 20,
    presets: [{ name: 'race', title: 'Race', seats: 3 }],
    help: { Goal: 'Reach the coin first', 'Arrows, WASD': 'Hold to steer', Click: 'Send your dot there' },
    touchHelp: { Goal: 'Reach the coin first', Drag: 'Steer', Tap: 'Send your dot there' },
  },

  realms: {
    title: 'Realms',
    blurb: 'Rule one country in a world of millions, a day at a time.',
    view: () => import('./views/realms/view.js'),
    settings: { rate: 5 },
    unready: true,
    predict: 0,
    presets: [
      { name: 'small', title: 'Small world', seats: 2, rules: { locations: 3000, countries: 40, pops: 100000 } },
      { name: 'full', title: 'Two million pops', seats: 2 },
    ],
    watch: ['locations.owner', 'locations.roughness', 'countries', 'armies', 'wars', 'truces', 'seats', 'numbers'],
    labels: { country: Object.fromEntries(Array.from({ length: NAMED_COUNTRIES }, (_, country) => [country, countryName(country)])) },
    help: {
      Click: 'Look at a place and its country',
      'Click your army': 'Then click where it should march. In enemy land it lays siege',
      'Drag, wheel': 'Pan and zoom',
      Space: 'Pause. Orders given in a pause take effect at once',
      '1 to 5': 'Speed, for the host',
    },
    touchHelp: { Tap: 'Look at a place and its country', 'Tap your army': 'Then tap where it should march', 'Drag, pinch': 'Pan and zoom' },
  },
};

/** The site's listing, once a page has asked for it. @type {GameListing[]} */
let listed = [];
/** @type {Promise<GameListing[]> | undefined} */
let asked;

/** Fetches the listing, and again only after a failure. */
export const learnGames = () => (asked ??= listGames().then((games) => (listed = games), (error) => ((asked = undefined), Promise.reject(error))));

/** As `aboutGame`, with the listing if the game needs it. A site that is down is for the match to report. @param {string} name */
export async function learnGame(name) {
  if (name && !Object.hasOwn(GAMES, name)) await learnGames().catch(() => {});
  return aboutGame(name);
}

/** Any other game is as its listing says, and gets the plain view if it has none. @param {string} name @returns {About} */
export function aboutGame(name) {
  if (Object.hasOwn(GAMES, name)) return GAMES[name];
  const { title, blurb, view, page, help = [], settings = {}, predict, watch, seats, rules } = listed.find((game) => game.name === name) ?? {};
  const folder = `./games/${encodeURIComponent(name)}/`;
  return {
    title: title || name,
    blurb: blurb ?? (view || page ? '' : 'A game with no view of its own: the page lists its world.'),
    view: () => import(view ? `${folder}view.js` : './views/plain/view.js'),
    page: page && !view ? folder : undefined,
    settings,
    predict: predict ?? 0,
    watch: watch ?? undefined,
    presets: seats || rules ? [{ name: 'standard', title: 'Standard', seats: seats ?? undefined, rules }] : [],
    help,
  };
}
