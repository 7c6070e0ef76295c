// The view of realms: the map, the clock, and a panel of country, ranking and news. No frame carries a pop.

import { make } from '../../dom.js';
import { tabs } from '../tabs.js';
import { clock } from './clock.js';
import { countryPanel } from './country.js';
import { WorldMap } from './map.js';
import { countryName } from './names.js';
import { newsPanel } from './news.js';
import { rankingPanel } from './ranking.js';
import { Realm } from './realm.js';
import { siteCard } from './site.js';

/** @import { World } from '../../phalanx/world.js' */
/** @import { Play } from '../../phalanx/view.js' */

export const style = new URL('style.css', import.meta.url);

/** While days fly by, the panel is written no more often than this; nobody reads faster. */
const PANEL_MILLIS = 150;

/** @param {World} world */
export const fits = ({ tables, values }) => ['locations', 'countries', 'armies'].every((name) => name in tables) && 'wars' in values;

/** @param {Play} play @param {World} first */
export function show(play, first) {
  let [stale, written] = [true, 0];
  const realm = new Realm(play, first, () => (stale = true));
  const [map, time, site] = [new WorldMap(realm), clock(realm), siteCard(realm)];
  const panels = { Country: countryPanel(realm), Ranking: rankingPanel(realm), News: newsPanel(realm) };
  const side = tabs('Realm', panels, () => panels[side.current].update());

  map.element.append(time.element, ...site.elements);
  play.root.append(make('div', { className: 'realms' }, map.element, make('div', { className: 'ledger' }, ...side.elements)));
  play.root.addEventListener('visit', () => side.open('Country'));
  play.on('room', () => (stale = true));
  play.on('frame', (world) => (realm.follow(world), time.update(), (stale = true)));
  play.animate((_, now) => {
    if (!stale || now - written < PANEL_MILLIS) return;
    [stale, written] = [false, now];
    for (const part of [time, site, panels[side.current]]) part.update();
    realm.world.values.seats.forEach((/** @type {number} */ country, /** @type {number} */ seat) => play.setScore(seat, countryName(country)));
  });
}
