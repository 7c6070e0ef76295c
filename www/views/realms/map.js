// The map: its camera, the armies on it, and what a tap there picks or orders.

import { button, make } from '../../dom.js';
import { Camera } from '../camera.js';
import { Gestures } from '../gestures.js';
import { Surface } from '../surface.js';
import { CELL } from './atlas.js';
import { addLine } from './borders.js';
import { paintLand } from './land.js';
import { countryColour } from './names.js';
import { short } from './realm.js';

/** @import { Point } from './atlas.js' */
/** @import { Army, Realm } from './realm.js' */

/** The width of a location, in pixels, from which other countries' armies show their strength. */
const BANNER_PIXELS = 16;
/** The same in the closest view. */
const CLOSEST_PIXELS = 90;
/** How many locations a player sees across the map at first, at most. */
const FIRST_SIGHT = 36;
/** The time in which an army's mark goes two thirds of the way to its new location. */
const GLIDE_MILLIS = 120;
/** While the camera rests, conquests repaint the land no more often than this. */
const REPAINT_MILLIS = 200;
const [ZOOM_STEP, PAN_PIXELS] = [1.5, 80];

export class WorldMap {
  element = make('div', { className: 'map' });
  #land = new Surface('The map, coloured by country', () => this.#resize());
  #marks = new Surface('');
  #camera;
  #realm;
  /** What each canvas shows now. */
  #painted = { sight: '', state: '', at: 0, marks: '', world: {} };
  /** Where each army is drawn, on the map. @type {Map<number, Point>} */
  #places = new Map();
  /** Where each army of the player's is drawn, in pixels. @type {[Army, Point][]} */
  #handles = [];
  #gliding = false;
  #drawn = 0;

  /** @param {Realm} realm */
  constructor(realm) {
    const [{ play, atlas }, camera] = [(this.#realm = realm), (this.#camera = new Camera(realm.atlas.size, CLOSEST_PIXELS / CELL))];
    const tool = (/** @type {string} */ sign, /** @type {string} */ title, /** @type {() => void} */ act) => Object.assign(button(sign, act, 'small'), { title, ariaLabel: title });
    const whole = () => camera.look({ x: atlas.size.x / 2, y: atlas.size.y / 2 }, 0);
    const tools = [tool('+', 'Zoom in', () => camera.zoom(ZOOM_STEP)), tool('−', 'Zoom out', () => camera.zoom(1 / ZOOM_STEP)), tool('All', 'Whole map', whole)];
    this.element.append(this.#land.canvas, this.#marks.canvas, make('div', { className: 'zoom' }, ...tools));

    new Gestures(this.#marks.canvas, camera, { tap: (pixel) => this.#tap(pixel), order: (pixel) => this.#march(pixel) });
    play.root.addEventListener('visit', (event) => camera.look(/** @type {CustomEvent} */ (event).detail ?? camera));
    play.keys(({ type, key, ctrlKey, metaKey }) => {
      if (type !== 'keydown' || ctrlKey || metaKey) return;
      if (key === 'Escape') realm.pick({ marching: undefined, location: undefined });
      if (key === '+' || key === '=' || key === '-') camera.zoom(key === '-' ? 1 / ZOOM_STEP : ZOOM_STEP);
      const along = (/** @type {string} */ less, /** @type {string} */ more) => PAN_PIXELS * (Number(key === more) - Number(key === less));
      if (play.live) camera.pan(along('ArrowLeft', 'ArrowRight'), along('ArrowUp', 'ArrowDown'));
    });
    play.animate((_, now) => this.#draw(now));
  }

  #resize() {
    const [camera, { width, height }, { own, borders, atlas }] = [this.#camera, this.#land, this.#realm];
    const [first, whole] = [camera.width === 1, camera.scale <= camera.widest];
    Object.assign(camera, { width, height });
    const home = own === undefined ? undefined : borders.shapes.get(own)?.middle;
    if (first && home) camera.look(home, Math.max(BANNER_PIXELS, Math.min(width, height) / FIRST_SIGHT) / CELL);
    else camera.look(first ? { x: atlas.size.x / 2, y: atlas.size.y / 2 } : camera, first || whole ? 0 : camera.scale);
  }

  /** @param {Point} pixel */
  #tap(pixel) {
    const realm = this.#realm;
    const [army] = this.#handles.findLast(([, { x, y }]) => Math.abs(x - pixel.x) < 22 && Math.abs(y - pixel.y) < 12) ?? [];
    if (army && (realm.marching === undefined || realm.marching === army.id)) {
      return realm.pick({ chosen: army.owner, location: army.at, marching: realm.marching === army.id ? undefined : army.id });
    }
    if (realm.marching !== undefined) return this.#march(pixel);
    const location = realm.atlas.at(this.#camera.toMap(pixel));
    realm.pick(location === undefined ? { location } : { location, chosen: realm.ownerOf(location) });
  }

  /** @param {Point} pixel */
  #march(pixel) {
    const realm = this.#realm;
    const to = realm.atlas.at(this.#camera.toMap(pixel));
    if (realm.marching === undefined || to === undefined) return;
    realm.play.send({ March: { army: realm.marching, to } });
    realm.pick({ marching: undefined, location: to });
  }

  /** @param {number} now */
  #draw(now) {
    const [camera, realm, painted] = [this.#camera, this.#realm, this.#painted];
    const sight = [camera.x, camera.y, camera.scale, camera.width, camera.height, devicePixelRatio, realm.chosen].join();
    const state = [realm.revision, ...realm.world.values.wars.flatMap((/** @type {any} */ [{ low, high }]) => [low, high])].join();
    if (sight !== painted.sight || (state !== painted.state && now - painted.at > REPAINT_MILLIS)) {
      paintLand(this.#land.begin(), realm, camera);
      Object.assign(painted, { sight, state, at: now });
    }
    const marks = [sight, realm.location, realm.marching].join();
    if (marks !== painted.marks || realm.world !== painted.world || this.#gliding) this.#drawMarks(Math.exp((this.#drawn - now) / GLIDE_MILLIS));
    Object.assign(painted, { marks, world: realm.world });
    this.#drawn = now;
  }

  /** @param {number} left The share of its way that an army's mark has still to go after this picture. */
  #drawMarks(left) {
    const [camera, realm, pen, before] = [this.#camera, this.#realm, this.#marks.begin(), this.#places];
    const { atlas } = realm;
    this.element.classList.toggle('aiming', realm.marching !== undefined);
    Object.assign(pen, { lineJoin: 'round', lineWidth: 2, strokeStyle: '#fff', fillStyle: '#ffffff38', textAlign: 'center', textBaseline: 'middle', font: '700 11px system-ui, sans-serif' });
    if (realm.location !== undefined) {
      const outline = new Path2D();
      addLine(outline, atlas.outline(realm.location).map((point) => camera.toStage(point)));
      outline.closePath();
      pen.fill(outline);
      pen.stroke(outline);
    }

    [this.#places, this.#handles, this.#gliding] = [new Map(), [], false];
    /** How many armies each location shows so far. @type {Map<number, number>} */
    const stacks = new Map();
    for (const army of [...realm.armies].sort((a, b) => Number(a.owner === realm.own) - Number(b.owner === realm.own))) {
      const to = atlas.centre(army.at);
      const from = before.get(army.id) ?? to;
      const glides = Math.hypot(from.x - to.x, from.y - to.y) * camera.scale > 0.5;
      const place = glides ? { x: to.x + (from.x - to.x) * left, y: to.y + (from.y - to.y) * left } : to;
      this.#places.set(army.id, place);
      this.#gliding ||= glides;
      const [{ x, y }, below] = [camera.toStage(place), stacks.get(army.at) ?? 0];
      if (army.owner === realm.chosen || army.owner === realm.own) this.#drawRoute(pen, army, { x, y });
      if (!camera.sees(place, 4 * CELL)) continue;
      const banner = army.owner === realm.own || camera.scale * CELL >= BANNER_PIXELS;
      const at = { x, y: y - below * (banner ? 17 : 3) };
      stacks.set(army.at, below + 1);
      this.#drawArmy(pen, army, at, banner);
      if (army.owner === realm.own) this.#handles.push([army, at]);
    }
  }

  /** @param {CanvasRenderingContext2D} pen @param {Army} army @param {Point} from */
  #drawRoute(pen, { at, goal }, from) {
    if (at === goal) return;
    const to = this.#camera.toStage(this.#realm.atlas.centre(goal));
    const [line, end] = [new Path2D(), new Path2D()];
    addLine(line, [from, to]);
    end.arc(to.x, to.y, 4, 0, 2 * Math.PI);
    Object.assign(pen, { strokeStyle: '#fff', fillStyle: '#fff', lineWidth: 2 });
    pen.setLineDash([5, 5]);
    pen.stroke(line);
    pen.setLineDash([]);
    pen.fill(end);
  }

  /** @param {CanvasRenderingContext2D} pen @param {Army} army @param {Point} at @param {boolean} banner */
  #drawArmy(pen, army, { x, y }, banner) {
    const { own, marching } = this.#realm;
    const [width, height, picked] = [banner ? 42 : 6, banner ? 16 : 6, army.id === marching];
    pen.beginPath();
    pen.roundRect(x - width / 2, y - height / 2, width, height, 4);
    pen.fillStyle = picked ? '#ffd76a' : countryColour(army.owner, banner ? -24 : 28);
    pen.strokeStyle = army.owner === own ? '#ffd76a' : banner ? countryColour(army.owner, 24) : '#10161e';
    pen.lineWidth = 1.25;
    pen.fill();
    pen.stroke();
    pen.fillStyle = picked ? '#1c1503' : '#fff';
    if (banner) pen.fillText(short(army.soldiers), x, y + 0.5);
  }
}
