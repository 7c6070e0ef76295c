// The greatest countries, by people, land or money.

import { button, fill, make, write } from '../../dom.js';
import { KeyedList } from '../keyed.js';
import { countryColour } from './names.js';
import { short } from './realm.js';

/** @import { Realm } from './realm.js' */

const MEASURES = { people: 'People', locations: 'Land', treasury: 'Crowns' };
/** The places that are listed, besides those of the chosen country and of the seats'. */
const PLACES = 25;

/** @param {Realm} realm */
export function rankingPanel(realm) {
  let measure = 'people';
  const choices = Object.entries(MEASURES).map(([column, label]) => Object.assign(button(label, () => ((measure = column), update()), 'small'), { value: column }));
  /** @type {KeyedList<{ country: number, place: number, value: number, share: number }>} */
  const list = new KeyedList(make('ol', { className: 'ranking' }), ({ country }) => country, ({ country }) => {
    const [rank, figure, bar] = [make('span', { className: 'quiet number' }), make('b', { className: 'number' }), make('div', { className: 'bar' })];
    const { seat } = realm.country(country);
    const ruler = make('bdi', { className: 'quiet name' });
    const element = make('li', {}, rank, realm.link(country), ruler, figure, bar);
    element.style.setProperty('--seat', countryColour(country, 8));
    return {
      element,
      update({ place, value, share }) {
        write(rank, place);
        write(ruler, seat === null ? '' : seat === realm.play.seat ? 'you' : realm.play.nameOf(seat));
        write(figure, short(value));
        fill(bar, share);
      },
    };
  });

  function update() {
    const { columns } = realm.world.tables.countries;
    const all = [...realm.borders.shapes.keys()].map((country) => ({ country, value: columns[measure].get(country) }));
    all.sort((a, b) => b.value - a.value || a.country - b.country);
    const placed = all.map((entry, index) => ({ ...entry, place: index + 1, share: entry.value / (all[0].value || 1) }));
    list.show(placed.filter(({ country, place }) => place <= PLACES || country === realm.chosen || columns.seat.get(country) !== null));
    for (const choice of choices) choice.ariaPressed = String(choice.value === measure);
  }
  return { element: make('div', {}, make('section', {}, make('div', { className: 'choices' }, ...choices), list.element)), update };
}
