// The view of skirmish: it joins the parts, and feeds them the match's frames and events.

import { make } from '../../dom.js';
import { Ground, SEA } from './art/ground.js';
import { Mist } from './art/mist.js';
import { makeSprites } from './art/sprites.js';
import { Camera, clamp } from '../camera.js';
import { followControls } from './controls.js';
import { Effects } from './effects.js';
import { Field, HALL } from './field.js';
import { Fog } from './fog.js';
import { Batch } from './gfx/batch.js';
import { Screen } from './gfx/screen.js';
import { makeHud } from './hud.js';
import { makeMinimap } from './minimap.js';
import { Orders } from './orders.js';
import { compose } from './scene.js';
import { Selection } from './selection.js';
import { Sounds } from './sounds.js';
import { showScores, summary } from './summary.js';

/** @import { World } from '../../phalanx/world.js' */
/** @import { Play } from '../../phalanx/view.js' */
/** @import { Point } from '../camera.js' */

export const style = new URL('style.css', import.meta.url);

/** A frame that is further than this from the one before is a jump, such as a seek: effects are dropped. */
const MAX_STEP_TURNS = 40;
/** The closest view, in pixels to a pace. The sprites have no more detail than this. */
const MAX_SCALE = 36;
const SCORE_MILLIS = 250;
/** The share of the page's time that touching up the ground may take, as more of it comes out of the fog. */
const GROUND_SHARE = 0.06;

/** @param {World} world */
export const fits = ({ tables, grids, values }) => ['units', 'buildings', 'players'].every((name) => name in tables) && 'tiles' in grids && 'balance' in values;

/** @param {World} world */
const isOver = ({ tables, predicted }) => !predicted && !tables.players.columns.place.array.includes(0);

/** What the parts share. */
export class View {
  /** Whether the screen shows something old. */
  stale = true;
  /** Whether a finger's next drag draws a box. */
  boxing = false;
  /** Where and when the player was last attacked. @type {Point & { time: number } | undefined} */
  alarm;
  batch = new Batch();
  /** None where all is shown. @type {Fog | undefined} */
  fog;
  /** @type {Mist | undefined} */
  mist;

  /** @param {Play} play @param {World} world */
  constructor(play, world) {
    this.play = play;
    this.field = new Field(world);
    if (play.live && (play.seat !== null || play.match.start?.settings.thinOnly) && !isOver(world)) {
      const [fog, key] = [(this.fog = new Fog(this.field, play.seat)), `${play.match.id} ${play.seat}`];
      fog.recall(key);
      fog.cover(this.field);
      this.mist = new Mist(fog, this.field.tile);
      addEventListener('pagehide', () => fog.keep(key), { signal: play.signal });
      play.signal.addEventListener('abort', () => fog.keep(key));
    }
    this.sprites = makeSprites(world.tables.players.length);
    this.camera = new Camera({ x: this.field.size, y: this.field.size }, MAX_SCALE);
    this.sounds = new Sounds(play.signal);
    this.orders = new Orders(this);
    this.selection = new Selection(this);
    this.effects = new Effects(this);
  }
}

/** The view on the page, for the console and for tests. @type {View | undefined} */
export let shown;

/** A player starts at home, an observer above the island, and both at the front of a pitched battle. @param {View} view */
function aimCamera({ camera, field, play }) {
  const middle = { x: field.size / 2, y: field.size / 2 };
  const hall = field.buildings.find(({ owner, kind }) => owner === play.seat && kind === HALL);
  if (field.balance.squad > 9) return camera.look(middle, 11);
  if (!hall) return camera.look(middle, 0);
  const scale = clamp(Math.min(camera.width, camera.height) / (17 * field.tile), 15 / field.tile + 7, 26);
  // The first army stands towards the middle, and panels cover the bottom.
  camera.look({ x: hall.x + (middle.x - hall.x) * 0.1, y: hall.y + (middle.y - hall.y) * 0.1 + 40 / scale }, scale);
}

/** @param {View} view */
function followEvents(view) {
  const { play, effects, sounds, camera } = view;
  play.on('event', ({ id, state, first, event }) => {
    if (state === 'cancelled') return effects.cancel(id);
    if (first && !view.fog?.hides(event)) effects.show(id, event);
    const { UnderAttack, Defeated } = event;
    if (first && UnderAttack?.owner === play.seat) {
      view.alarm = { ...UnderAttack.at, time: performance.now() };
      if (!camera.sees(UnderAttack.at)) (sounds.play('alarm'), play.toast('You are under attack.'));
    }
    // Words cannot be taken back, so these wait until they are sure. The page tells of the last defeat itself.
    const rivals = Defeated && view.field.world.tables.players.columns.place.array.filter((place, seat) => !place && seat !== Defeated.owner).length;
    if (rivals > 1 && state === 'confirmed') play.toast(Defeated.owner === play.seat ? 'You are out of the match.' : `${play.nameOf(Defeated.owner)} is out of the match.`);
  });
  play.on('refused', () => sounds.play('refuse'));
  const stop = play.on('turn', ({ winners }) => {
    if (!winners || play.seat === null) return;
    sounds.play(winners.includes(play.seat) ? 'victory' : 'defeat');
    stop();
  });
}

/** @param {Play} play @param {World} first */
export function show(play, first) {
  const view = (shown = new View(play, first));
  const [{ camera, batch, field: { size } }, ground] = [view, new Ground(view.field)];
  ground.follow(view.field, Infinity);
  ground.patches = [];
  const screen = new Screen({ atlas: view.sprites.atlas, ground, size: { x: size, y: size }, sea: SEA }, new URLSearchParams(location.search).get('painter'));
  const [surface, box] = [make('div', { className: 'surface' }, screen.canvas), make('div', { className: 'box', hidden: true })];
  const [hud, minimap] = [makeHud(view), makeMinimap(view, ground)];
  play.root.classList.add('skirmish');
  play.root.append(surface, box, ...hud.elements, make('div', { className: 'dock' }, minimap.element, hud.panel));

  const measure = () => Object.assign(camera, { width: surface.clientWidth || 1, height: surface.clientHeight || 1 });
  const observer = new ResizeObserver(measure);
  observer.observe(surface);
  play.signal.addEventListener('abort', () => (observer.disconnect(), screen.close()));
  measure();
  aimCamera(view);
  followEvents(view);
  const steer = followControls(view, surface, box);

  let [drawn, scored, seen, painted] = [{ blend: 1, at: 0 }, -Infinity, '', 0];
  play.on('frame', (world) => {
    const turns = world.turn - view.field.world.turn;
    // Units go on from where they are shown, however early the frame is. A corrected turn keeps its start.
    const blend = turns ? Math.min(1, drawn.blend + (performance.now() - drawn.at) / (play.match.room?.turnMillis || 1e-3)) : 0;
    if (turns) drawn = { blend: 0, at: performance.now() };
    if (Math.abs(turns) > MAX_STEP_TURNS || (turns < 0 && !play.live)) view.effects.cancel();
    view.field = new Field(world, view.field, blend);
    if (view.fog && isOver(world)) {
      view.mist?.canvas.remove();
      view.fog = view.mist = undefined;
    }
    view.fog?.cover(view.field);
    view.selection.update();
    view.orders.check();
    if (turns > 0) view.effects.linger();
    view.stale = true;
  });
  play.animate((blend, now) => {
    drawn = { blend, at: now };
    steer(now);
    ground.follow(view.field, view.fog ? (now - painted) * GROUND_SHARE : Infinity);
    painted = now;
    const drifted = view.mist?.drift(now);
    // A still picture, as in a pause, is not drawn again.
    const sight = [...Object.values(camera), blend, devicePixelRatio].join();
    if (sight !== seen || view.stale || view.effects.busy || screen.blank || drifted || ground.patches.length) {
      compose(view, batch, blend, now);
      screen.draw(batch, camera, view.mist);
    }
    seen = sight;
    minimap.draw(now);
    ground.patches.length = 0;
    if (view.stale) hud.update();
    view.stale = false;
    if (now - scored > SCORE_MILLIS) (scored = now), showScores(view);
  });
  return { summary: () => summary(view) };
}
