// The card of the location that was picked. Its figures come by a query, so frames need not carry every location's.

import { button, make, write } from '../../dom.js';
import { figures } from './country.js';
import { countryName, placeName } from './names.js';
import { short } from './realm.js';

/** @import { Realm } from './realm.js' */

/** @param {number} mood Above 0 if the people are content. */
const moodOf = (mood) => (mood < -0.15 ? 'Angry' : mood < 0 ? 'Uneasy' : mood < 0.15 ? 'Content' : 'Happy');

/** @param {Realm} realm */
export function siteCard(realm) {
  const [name, about, sums] = [make('b'), make('small', { className: 'quiet name' }), figures('People', 'Mood', 'Harvest', 'Garrison')];
  const close = Object.assign(button('×', () => realm.pick({ location: undefined }), 'ghost small'), { ariaLabel: 'Close' });
  const card = make('div', { className: 'site-card hud', hidden: true }, make('header', {}, name, about, close), sums.element);
  const cancel = button('Cancel', () => realm.pick({ marching: undefined }), 'small');
  const prompt = make('div', { className: 'prompt hud', role: 'status' }, 'Pick the place to march to', cancel);

  async function update() {
    const { location, marching } = realm;
    prompt.hidden = marching === undefined;
    if (location === undefined || marching !== undefined) return void (card.hidden = true);
    const site = await realm.play.match.query('site', location).catch(() => null);
    if (!site || location !== realm.location || realm.marching !== undefined) return;
    const owner = realm.ownerOf(location);
    write(name, placeName(location));
    const standing = realm.country(owner).capital === location ? 'Capital of' : site.homeland === owner ? 'In' : `Lost by ${countryName(site.homeland)} to`;
    write(about, `${standing} ${countryName(owner)}`);
    sums.show(short(Number(site.people)), moodOf(site.mood), `${Math.round(site.harvest * 100)}%`, short(Number(site.garrison)));
    card.hidden = false;
  }
  return { elements: [card, prompt], update };
}
