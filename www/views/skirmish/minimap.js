// The whole map in a corner. A press moves the camera there, and a right click or an aimed order goes there.

import { make } from '../../dom.js';
import { colourOf } from '../../seats.js';
import { TILE } from './field.js';
import { pixelIn } from '../gestures.js';
import { newPen } from './gfx/atlas.js';

/** @import { Ground } from './art/ground.js' */
/** @import { View } from './view.js' */

/** The side of the picture of units, which is shown enlarged. */
const DOTS = 192;
/** Above this many units, each is a single dot. */
const CROWD = 2000;
/** Pixels along a tile in the picture of the ground. */
const GRAIN = 6;
const REDRAW_MILLIS = 200;
const ALARM_MILLIS = 4000;

/** A colour as `ImageData` stores it. @param {string} hex */
const pixelOf = (hex) => new Uint32Array(Uint8Array.from([1, 3, 5, 7], (at) => parseInt(hex.slice(at, at + 2) || 'ff', 16)).buffer)[0];

/** @param {View} view @param {Ground} ground */
export function makeMinimap(view, ground) {
  const { camera, orders, mist, field: { size, side, world } } = view;
  const [land, pen, image] = [newPen(GRAIN * side, GRAIN * side), newPen(DOTS, DOTS), new ImageData(DOTS, DOTS)];
  land.imageSmoothingQuality = 'high';
  land.drawImage(ground.canvas, 0, 0, GRAIN * side, GRAIN * side);
  const percent = (/** @type {number} */ paces) => `${((100 * paces) / size).toFixed(1)}%`;
  if (mist) mist.canvas.style.cssText = `inset:${percent(mist.from)};width:${percent(mist.span)};height:${percent(mist.span)}`;
  const [sight, ping] = [make('i', { className: 'sight' }), make('i', { className: 'ping', hidden: true })];
  const element = make('div', { className: 'hud minimap', role: 'img', ariaLabel: 'Minimap' }, land.canvas, pen.canvas, mist?.canvas ?? '', sight, ping);
  const pixels = new Uint32Array(image.data.buffer);
  const seats = Uint32Array.from({ length: world.tables.players.length }, (_, seat) => pixelOf(colourOf(seat)));
  const [white, ink] = ['#ffffff', '#1d1b22'].map(pixelOf);
  const scenery = { [TILE.Tree]: pixelOf('#245231'), [TILE.Rock]: pixelOf('#7d828a'), [TILE.Gold]: pixelOf('#ffe9a0') };

  const pointOf = (/** @type {MouseEvent} */ event) => {
    const { x, y } = pixelIn(pen.canvas, event);
    return { x: (x / element.clientWidth) * size, y: (y / element.clientHeight) * size };
  };
  element.oncontextmenu = (event) => event.preventDefault();
  element.onpointerdown = (event) => {
    if (event.button === 2 || event.ctrlKey || orders.mode?.aim) return orders.order(pointOf(event));
    element.setPointerCapture(event.pointerId);
    element.onpointermove = (move) => camera.look(pointOf(move));
    camera.look(pointOf(event));
  };
  element.onlostpointercapture = () => (element.onpointermove = null);

  /** @param {number} x @param {number} y Its middle, in paces. @param {number} dots Its side. @param {number} colour */
  function square(x, y, dots, colour) {
    const left = Math.max(0, Math.min(DOTS - dots, ((x / size) * DOTS - dots / 2 + 0.5) | 0));
    const top = Math.max(0, Math.min(DOTS - dots, ((y / size) * DOTS - dots / 2 + 0.5) | 0));
    for (let row = top; row < top + dots; row++) for (let column = left; column < left + dots; column++) pixels[row * DOTS + column] = colour;
  }

  /** The scenery, which seldom changes. */
  let backdrop = { tiles: {}, pixels };
  function paint() {
    const [{ tiles, tile, buildings, to, owner, hidden }, { marks }] = [view.field, view.selection];
    const [dots, crowded] = [(/** @type {number} */ paces) => Math.ceil((paces / size) * DOTS), owner.length > CROWD];
    if (backdrop.tiles === tiles) {
      pixels.set(backdrop.pixels);
    } else {
      pixels.fill(0);
      tiles.forEach((kind, cell) => scenery[kind] && square(((cell % side) + 0.5) * tile, (Math.floor(cell / side) + 0.5) * tile, dots(tile), scenery[kind]));
      backdrop = { tiles, pixels: pixels.slice() };
    }
    for (const it of buildings) (square(it.x, it.y, dots(it.side) + 2, ink), square(it.x, it.y, dots(it.side), seats[it.owner]));
    for (let row = 0, ratio = DOTS / size; row < owner.length; row++) {
      if (hidden[row]) continue;
      const colour = marks[row] ? white : seats[owner[row]];
      if (crowded) pixels[((to[2 * row + 1] * ratio) | 0) * DOTS + ((to[2 * row] * ratio) | 0)] = colour;
      else square(to[2 * row], to[2 * row + 1], 3, colour);
    }
    pen.putImageData(image, 0, 0);
  }

  let [painted, shown] = [{ at: -Infinity, marks: new Uint8Array() }, ''];
  /** @param {number} now */
  function draw(now) {
    const shrink = GRAIN / ground.grain;
    for (const { x, y, image: { width, height } } of ground.patches) land.drawImage(ground.canvas, x, y, width, height, x * shrink, y * shrink, width * shrink, height * shrink);
    // The marks are new with each frame of the game, and with each selection.
    if (now - painted.at > REDRAW_MILLIS && painted.marks !== view.selection.marks) {
      painted = { at: now, marks: view.selection.marks };
      paint();
    }
    const place = `left:${percent(camera.x)};top:${percent(camera.y)};width:${percent(camera.width / camera.scale)};height:${percent(camera.height / camera.scale)}`;
    if (place !== shown) sight.style.cssText = shown = place;
    const { alarm } = view;
    if (alarm && now - alarm.time < ALARM_MILLIS) Object.assign(ping, { hidden: false }).style.cssText = `left:${percent(alarm.x)};top:${percent(alarm.y)}`;
    else if (!ping.hidden) ping.hidden = true;
  }
  return { element, draw };
}
