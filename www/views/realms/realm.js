// What the parts of the realms page share: the world in the game's own terms, and what the player has picked.

import { make } from '../../dom.js';
import { Atlas } from './atlas.js';
import { Borders } from './borders.js';
import { countryColour, countryName } from './names.js';

/** @import { World } from '../../phalanx/world.js' */
/** @import { Play } from '../../phalanx/view.js' */

/**
 * @typedef {{ id: number, owner: number, at: number, goal: number, soldiers: number, days: number }} Army
 * @typedef {{ low: number, high: number }} Pair
 * @typedef {{ began: { days: number }, conquests: number, offered_by: number | null }} War
 */

const DAY_MILLIS = 86_400_000;
const DATES = new Intl.DateTimeFormat('en-GB', { day: 'numeric', month: 'short', year: 'numeric', timeZone: 'UTC' });
const SHORT = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

/** @param {number} days Since 1970. */
export const dateOf = (days) => (Math.abs(days) < 1e8 ? DATES.format(days * DAY_MILLIS) : 'the end of days');
/** Such as "1.25M". @param {number} count */
export const short = (count) => SHORT.format(Math.floor(count));

/** @template T @param {[Pair, T][]} pairs @param {number} country @returns {Map<number, T>} */
function partners(pairs, country) {
  return new Map(pairs.flatMap(([{ low, high }, value]) => (low === country ? [[high, value]] : high === country ? [[low, value]] : [])));
}

export class Realm {
  /** The location that was picked last. @type {number | undefined} */
  location;
  /** The id of the player's army that waits for a goal. @type {number | undefined} */
  marching;
  /** Those that still have soldiers. @type {Army[]} */
  armies = [];
  /** Counts the changes that the map's land shows. */
  revision = 0;
  #changed;

  /** @param {Play} play @param {World} world @param {() => void} changed Called after each choice. */
  constructor(play, world, changed) {
    this.play = play;
    this.world = world;
    this.atlas = new Atlas(world.tables.locations.length);
    this.borders = new Borders(this.atlas);
    this.#changed = changed;
    /** The country that the panel shows. @type {number} */
    this.chosen = this.own ?? world.values.seats[0];
    this.follow(world);
  }

  /** The player's country; none for an observer. @returns {number | undefined} */
  get own() {
    return this.play.seat === null ? undefined : this.world.values.seats[this.play.seat];
  }

  /** The day on which an order given now is carried out. */
  get today() {
    return this.dayOf(this.world.turn + 1);
  }

  /** @param {number} turn */
  dayOf(turn) {
    return (this.play.match.game?.calendar.first_day.days ?? 0) + turn - 1;
  }

  /** @param {World} world */
  follow(world) {
    const { armies, locations } = world.tables;
    if (this.borders.update(locations.columns.owner)) this.revision++;
    this.world = world;
    this.armies = Array.from({ length: armies.length }, (_, row) => /** @type {Army} */ (armies.get(row))).filter((army) => army.soldiers > 0);
    if (!this.armies.some((army) => army.id === this.marching)) this.marching = undefined;
  }

  /** @param {Partial<Pick<Realm, 'chosen' | 'location' | 'marching'>>} choice */
  pick(choice) {
    Object.assign(this, choice);
    this.#changed();
  }

  /** @param {number} country */
  country(country) {
    return this.world.tables.countries.get(country);
  }

  /** @param {number} location @returns {number} */
  ownerOf(location) {
    return this.world.tables.locations.columns.owner.get(location);
  }

  /** By enemy. @param {number} country @returns {Map<number, War>} */
  warsOf(country) {
    return partners(this.world.values.wars, country);
  }

  /** The day on which each truce ends. @param {number} country */
  trucesOf(country) {
    return new Map([...partners(this.world.values.truces, country)].flatMap(([other, { days }]) => (days > this.today ? [[other, days]] : [])));
  }

  /** A country's colour and name, which shows the country when it is pressed. @param {number} country */
  link(country) {
    const link = make('button', { type: 'button', className: 'country', onclick: () => this.visit(country) }, countryName(country));
    link.style.setProperty('--seat', countryColour(country, 8));
    return link;
  }

  /** Shows a country on the map and in the panel. @param {number} country */
  visit(country) {
    this.pick({ chosen: country, location: undefined });
    this.play.root.dispatchEvent(new CustomEvent('visit', { detail: this.borders.shapes.get(country)?.middle }));
  }
}
