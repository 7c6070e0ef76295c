// The few strokes that all artwork is made of. Paths are in SVG's notation, and light comes from the top left.

/** @import { Pen } from '../gfx/atlas.js' */

export const [INK, STEEL, WOOD, BARK, SKIN, GOLD, SHADE, SHINE, SHADOW] = ['#1d1b22', '#d5dde4', '#b98348', '#6f4728', '#f3c79b', '#ffd23f', '#1a123044', '#ffffff38', '#0d1f1248'];

/** @param {number} x @param {number} y @param {number} across A radius. */
export const oval = (x, y, across, down = across) => `M${x - across} ${y}a${across} ${down} 0 1 0 ${2 * across} 0a${across} ${down} 0 1 0 ${-2 * across} 0`;

/** @param {number} x @param {number} y @param {number} width @param {number} height */
export const rect = (x, y, width, height) => `M${x} ${y}h${width}v${height}h${-width}z`;

/** @param {Pen} pen @param {string} path @param {string | CanvasGradient} colour */
export function wash(pen, path, colour) {
  pen.fillStyle = colour;
  pen.fill(new Path2D(path));
}

/** @param {Pen} pen @param {string} path @param {string} colour @param {number} width */
export function line(pen, path, colour, width) {
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.stroke(new Path2D(path));
}

/** A filled shape with an outline. @param {Pen} pen @param {string} path @param {string} colour */
export function solid(pen, path, colour, ink = INK) {
  line(pen, path, ink, 1.7);
  wash(pen, path, colour);
}

/** A line with an outline. @param {Pen} pen @param {string} path @param {string} colour @param {number} width */
export function rod(pen, path, colour, width) {
  line(pen, path, INK, width + 1.5);
  line(pen, path, colour, width);
}

/** Draws from another origin, turned by an angle. @param {Pen} pen @param {number} x @param {number} y @param {number} angle @param {() => void} draw */
export function from(pen, x, y, angle, draw) {
  pen.save();
  pen.translate(x, y);
  pen.rotate(angle);
  draw();
  pen.restore();
}

/** Draws within a path. @param {Pen} pen @param {string} path @param {() => void} draw */
export function within(pen, path, draw) {
  from(pen, 0, 0, 0, () => (pen.clip(new Path2D(path)), draw()));
}

/** A number from 0 to 1 that depends on these alone, so that the land looks the same each time. @param {number} x @param {number} y */
export function roll(x, y, salt = 0) {
  let bits = Math.imul(x, 374761393) + Math.imul(y, 668265263) + Math.imul(salt, 1442695041);
  bits = Math.imul(bits ^ (bits >>> 13), 1274126177);
  return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
}
