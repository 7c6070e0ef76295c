// The country panel: a country's figures, armies and relations, and for the player's own every command.

import { button, make, write } from '../../dom.js';
import { playAddress } from '../../address.js';
import { KeyedList } from '../keyed.js';
import { countryColour, countryName, placeName } from './names.js';
import { dateOf, short } from './realm.js';

/** @import { Army, Realm } from './realm.js' */

/** @param {string} title @param {Node[]} children */
const block = (title, ...children) => make('section', {}, make('h3', { className: 'caption' }, title), ...children);

/** Labelled figures, and a function that fills them in that order. @param {string[]} labels */
export function figures(...labels) {
  const cells = labels.map(() => make('dd'));
  const element = make('dl', { className: 'figures' }, ...labels.map((label, index) => make('div', {}, make('dt', {}, label), cells[index])));
  return { element, show: (/** @type {(string | number)[]} */ ...values) => values.forEach((value, index) => write(cells[index], value)) };
}

/** What the player can do about another country: make war, or peace. @param {Realm} realm @param {() => number} other */
function diplomacy(realm, other) {
  const war = () => realm.warsOf(realm.own ?? -1).get(other());
  const element = button('', () => realm.play.send(war() ? { MakePeace: { with: other() } } : { DeclareWar: { on: other() } }), 'small');
  const update = (/** @type {boolean} */ wanted) => {
    const [offerer, { own }] = [war()?.offered_by, realm];
    element.hidden = !wanted || own === undefined || own === other() || !realm.borders.shapes.has(other()) || realm.trucesOf(own).has(other());
    element.disabled = offerer === own;
    element.className = `small ${offerer === undefined ? 'danger' : offerer === other() ? 'primary' : ''}`;
    write(element, offerer === undefined ? 'Declare war' : offerer === null ? 'Offer peace' : offerer === own ? 'Peace offered' : 'Accept peace');
  };
  return { element, update };
}

/** @param {Realm} realm */
function taxes(realm) {
  const [slider, share] = [make('input', { type: 'range', min: '0', ariaLabel: 'Tax' }), make('output', { className: 'number' })];
  /** What the world said last. The slider follows only a change of that, so it stays where the player has put it. */
  let known = -1;
  slider.oninput = () => write(share, `${slider.value}%`);
  slider.onchange = () => realm.play.send({ SetTax: { percent: slider.valueAsNumber } });
  const update = () => {
    const percent = Math.round(realm.country(realm.chosen).tax * 100);
    slider.max = realm.world.values.numbers.max_tax;
    if (known !== (known = percent)) ((slider.valueAsNumber = percent), write(share, `${percent}%`));
  };
  const note = make('small', { className: 'quiet' }, 'Tax fills the treasury, and sours the people.');
  return { element: block('Tax', make('div', { className: 'slide' }, slider, share), note), update };
}

/** @param {Realm} realm */
function levying(realm) {
  const [slider, note] = [make('input', { type: 'range', min: '1', max: '100', value: '50', ariaLabel: 'Share of the levy' }), make('small', { className: 'quiet' })];
  let [levy, asking] = [0, false];
  const soldiers = () => Math.ceil((levy * slider.valueAsNumber) / 100);
  const place = () => (realm.location !== undefined && realm.ownerOf(realm.location) === realm.own ? realm.location : realm.country(realm.chosen).capital);
  const raise = button('Raise', () => realm.play.send({ RaiseArmy: { at: place(), soldiers: soldiers() } }), 'small primary');
  const show = () => {
    const { soldier_cost: cost, max_armies: most } = realm.world.values.numbers;
    slider.disabled = raise.disabled = levy === 0;
    write(raise, levy ? `Raise ${short(soldiers())}` : 'Raise');
    const lack = realm.country(realm.chosen).armies >= most ? `A country has at most ${most} armies.` : 'There are no men or no crowns for another army.';
    write(note, levy ? `In ${placeName(place())}, for ${short(soldiers() * cost)} crowns.` : lack);
  };
  slider.oninput = show;
  const update = async () => {
    if (asking) return;
    const { world } = realm;
    asking = true;
    // It fails only when the match has ended, which the page tells.
    levy = await realm.play.match.query('levy').catch(() => 0);
    asking = false;
    show();
    if (realm.world !== world) update();
  };
  return { element: make('div', { className: 'levy' }, make('div', { className: 'slide' }, slider, raise), note), update };
}

/** @param {Realm} realm @param {Army} army */
function taskOf(realm, { id, owner, at, goal, days }) {
  const enemies = realm.warsOf(owner);
  if (realm.armies.some((other) => other.id !== id && other.at === at && enemies.has(other.owner))) return `Fighting in ${placeName(at)}`;
  if (at !== goal) return `Marching to ${placeName(goal)}`;
  return days > 0 ? `Besieging ${placeName(at)}, day ${days}` : `In ${placeName(at)}`;
}

/** @param {Realm} realm */
function armies(realm) {
  /** @type {KeyedList<Army>} */
  const list = new KeyedList(make('ul', { className: 'list armies' }), (army) => army.id, ({ id, owner }) => {
    const [strength, task] = [make('b'), make('small', { className: 'quiet name' })];
    const march = button('March', () => realm.pick({ marching: realm.marching === id ? undefined : id }), 'small');
    const disband = button('Disband', () => realm.play.send({ Disband: { army: id } }), 'small');
    const update = (/** @type {Army} */ army) => {
      write(strength, `${short(army.soldiers)} men`);
      write(task, (task.title = taskOf(realm, army)));
      march.ariaPressed = String(realm.marching === id);
      disband.disabled = realm.ownerOf(army.at) !== owner;
    };
    return { element: make('li', {}, make('div', {}, strength, task), ...(owner === realm.own ? [march, disband] : [])), update };
  });
  const note = make('p', { className: 'quiet' });
  const update = () => {
    const own = realm.armies.filter((army) => army.owner === realm.chosen);
    // An army that is raised in a pause is counted and paid for at once, but has a row only when the day ends.
    const mustering = realm.country(realm.chosen).armies - [...realm.world.tables.armies.columns.owner.array].filter((owner) => owner === realm.chosen).length;
    list.show(own);
    write(note, mustering > 0 ? `${mustering === 1 ? 'One army musters' : `${mustering} armies muster`} today.` : own.length ? '' : 'None in the field.');
    return own.reduce((sum, army) => sum + army.soldiers, 0);
  };
  return { elements: [list.element, note], update };
}

/** Enemies, then neighbours. @param {Realm} realm */
function relations(realm) {
  /** @type {KeyedList<{ other: number, state: string, war: boolean }>} */
  const list = new KeyedList(make('ul', { className: 'list relations' }), ({ other }) => other, ({ other }) => {
    const [line, act] = [make('small'), diplomacy(realm, () => other)];
    return {
      element: make('li', {}, make('div', {}, realm.link(other), line), act.element),
      update: ({ state, war }) => (write(line, state), (line.className = war ? 'bad' : 'quiet'), act.update(realm.chosen === realm.own)),
    };
  });
  const update = () => {
    const [wars, truces] = [realm.warsOf(realm.chosen), realm.trucesOf(realm.chosen)];
    const neighbours = [...(realm.borders.shapes.get(realm.chosen)?.fronts.keys() ?? [])].filter((other) => other >= 0).sort((a, b) => a - b);
    list.show([...new Set([...wars.keys(), ...neighbours, ...truces.keys()])].map((other) => {
      const [war, truce] = [wars.get(other), truces.get(other)];
      const peace = truce === undefined ? `${short(realm.country(other).people)} people` : `Truce until ${dateOf(truce)}`;
      return { other, war: Boolean(war), state: war ? `At war since ${dateOf(war.began.days)}` : peace };
    }));
  };
  return { element: block('Wars and neighbours', list.element), update };
}

/** A solo match like this one, in which the player has another country. @param {Realm} realm */
function startAs({ play, chosen }) {
  const { seed, rules, room } = play.match.start ?? {};
  const ruled = Object.entries(rules ?? {}).map(([name, value]) => [`rule.${name}`, value]);
  return playAddress({ solo: true, game: 'realms', seats: room?.seats.length, seed, ...Object.fromEntries(ruled), 'option.country': chosen });
}

/** @param {Realm} realm */
export function countryPanel(realm) {
  const [name, ruler, anew] = [make('h2'), make('bdi', { className: 'quiet name' }), make('a', { className: 'button small', title: 'Begin this world again, alone, as this country' }, 'Start as this country')];
  const home = button('My country', () => realm.visit(realm.own ?? realm.chosen), 'small');
  const sums = figures('People', 'Locations', 'Crowns', 'Manpower', 'Soldiers', 'Tax');
  const [act, tax, levy, troops, others] = [diplomacy(realm, () => realm.chosen), taxes(realm), levying(realm), armies(realm), relations(realm)];
  const [heading, actions] = [make('header', {}, name, ruler), make('div', { className: 'row' }, act.element, home, anew)];
  const element = make('div', {}, make('section', {}, heading, sums.element, actions), tax.element, block('Armies', ...troops.elements, levy.element), others.element);

  function update() {
    const [country, own] = [realm.country(realm.chosen), realm.chosen === realm.own];
    write(name, countryName(realm.chosen));
    heading.style.setProperty('--seat', countryColour(realm.chosen, 8));
    write(ruler, !country.locations ? 'Fallen: only a revolt can restore it' : own ? 'Your country' : `Ruled by ${country.seat === null ? 'the computer' : realm.play.nameOf(country.seat)}`);
    sums.show(short(country.people), country.locations.toLocaleString('en'), short(country.treasury), short(country.manpower), short(troops.update()), `${Math.round(country.tax * 100)}%`);
    [actions.hidden, home.hidden, anew.href] = [own, realm.own === undefined, startAs(realm)];
    // A thin client is not told the seed.
    anew.hidden = realm.play.match.thin;
    tax.element.hidden = levy.element.hidden = !own || !country.locations;
    if (own) (tax.update(), levy.update());
    act.update(true);
    others.update();
  }
  return { element, update };
}
