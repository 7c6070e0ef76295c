// Paints the land: countries, borders, fronts and names. It is painted again only when it or the camera has changed.

import { CELL } from './atlas.js';
import { addLine } from './borders.js';
import { countryColour, countryName } from './names.js';

/** @import { Camera } from '../camera.js' */
/** @import { Realm } from './realm.js' */

/** The width of a location, in pixels, from which its outline shows, and from which its hills do. */
const [OUTLINE_PIXELS, HILL_PIXELS] = [15, 24];
/** The roughness from which a location has hills. */
const HILLY = 5;
/** The range of a name's size, in pixels. A country too small for the least has none. */
const [MIN_NAME, MAX_NAME] = [8.5, 20];

/** @param {CanvasRenderingContext2D} pen @param {Realm} realm @param {Camera} camera */
export function paintLand(pen, realm, camera) {
  const { shapes } = realm.borders;
  const [seen, cell] = [[...shapes].filter(([, { middle, radius }]) => camera.sees(middle, radius + 3 * CELL)), camera.scale * CELL];
  /** @param {Path2D | undefined} path @param {string} strokeStyle @param {number} pixels */
  const stroke = (path, strokeStyle, pixels) => path && Object.assign(pen, { strokeStyle, lineWidth: pixels / camera.scale }).stroke(path);

  pen.save();
  const origin = camera.toStage({ x: 0, y: 0 });
  pen.transform(camera.scale, 0, 0, camera.scale, origin.x, origin.y);
  Object.assign(pen, { lineJoin: 'round', lineCap: 'round' });
  for (const [colour, pixels] of /** @type {const} */ ([['#132a3d', 26], ['#1a384e', 11]])) {
    for (const [, { fronts }] of seen) stroke(fronts.get(-1), colour, pixels);
  }
  for (const [country, { path }] of seen) Object.assign(pen, { fillStyle: countryColour(country, country === realm.chosen ? 7 : 0) }).fill(path);

  if (cell >= OUTLINE_PIXELS) {
    const [outlines, hills] = detail(realm, camera, cell >= HILL_PIXELS);
    stroke(outlines, '#0000001c', 1);
    stroke(hills, '#00000038', 1.2);
  }
  const border = Math.min(2, 0.5 + cell / 16);
  for (const [, { path }] of seen) stroke(path, '#10161e', border);
  stroke(shapes.get(realm.chosen)?.path, '#fff', border + 0.8);
  if (realm.own !== undefined) stroke(shapes.get(realm.own)?.path, '#ffd76a', border + 1.2);
  for (const [{ low, high }] of realm.world.values.wars) stroke(shapes.get(low)?.fronts.get(high), '#ff4638', border + 1.4);
  pen.restore();

  Object.assign(pen, { textAlign: 'center', textBaseline: 'middle', lineJoin: 'round', lineWidth: 2.5, strokeStyle: '#10161e70', fillStyle: '#fffffff0' });
  for (const [country, { middle, area }] of seen) {
    const [name, capital] = [countryName(country), camera.toStage(realm.atlas.centre(realm.country(country).capital))];
    if (cell >= OUTLINE_PIXELS) star(pen, capital, Math.min(9, cell / 3.5));
    const size = Math.min(MAX_NAME, (1.25 * Math.sqrt(area) * cell) / Math.max(8, name.length));
    if (size < MIN_NAME) continue;
    const { x, y: level } = camera.toStage(middle);
    // The name makes way for the capital's star.
    const y = cell >= OUTLINE_PIXELS && Math.abs(level - capital.y) < size ? capital.y + (level < capital.y ? -size : size) : level;
    pen.font = `600 ${Math.round(size)}px Georgia, 'Times New Roman', serif`;
    pen.strokeText(name, x, y);
    pen.fillText(name, x, y);
  }
}

/** The outlines and hills of the locations in sight. @param {Realm} realm @param {Camera} camera @param {boolean} hilly */
function detail({ atlas, world }, camera, hilly) {
  const [outlines, hills, { roughness }] = [new Path2D(), new Path2D(), world.tables.locations.columns];
  for (const location of atlas.within(camera.toMap({ x: 0, y: 0 }), camera.toMap({ x: camera.width, y: camera.height }))) {
    // The other two sides are the neighbours'.
    addLine(outlines, [...atlas.edge(location, 0), ...atlas.edge(location, 1).slice(1)]);
    if (!hilly || roughness.get(location) < HILLY) continue;
    const { x, y } = atlas.centre(location);
    addLine(hills, [[-4, 1], [-1.5, -2], [0.5, 0.5], [2, -1], [4, 1]].map(([dx, dy]) => ({ x: x + (dx * CELL) / 18, y: y + (dy * CELL) / 18 })));
  }
  return [outlines, hills];
}

/** A capital's mark. @param {CanvasRenderingContext2D} pen @param {{ x: number, y: number }} at @param {number} radius */
function star(pen, { x, y }, radius) {
  pen.beginPath();
  for (let point = 0; point < 10; point++) {
    const [angle, reach] = [(point * Math.PI) / 5, point % 2 ? radius * 0.45 : radius];
    pen.lineTo(x + Math.sin(angle) * reach, y - Math.cos(angle) * reach);
  }
  pen.closePath();
  pen.stroke();
  pen.fill();
}
