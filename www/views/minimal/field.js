// Draws the field, the coin and the dots, and glides over the jumps that a rollback makes.

import { colourOf } from '../../seats.js';
import { Surface } from '../surface.js';

/** @import { World } from '../../phalanx/world.js' */
/** @import { Play } from '../../phalanx/view.js' */
/** @import { Point, Steering } from './steering.js' */

/** These two are the game's. */
const [SIDE, SPEED] = [32, 1 / 4];
/** Room round the field, in its units, for a dot on the edge. */
const MARGIN = 1.4;
/** The time in which a correction falls to a third. */
const GLIDE_MILLIS = 70;
const TRAIL_MILLIS = 280;
const STICK_PIXELS = 44;

/** @param {CanvasRenderingContext2D} pen @param {Point} at @param {number} radius @param {string} colour */
function disc(pen, { x, y }, radius, colour, width = radius) {
  pen.beginPath();
  pen.ellipse(x, y, width, radius, 0, 0, 2 * Math.PI);
  pen.fillStyle = colour;
  pen.fill();
}

/** @param {CanvasRenderingContext2D} pen */
function drawFloor(pen) {
  const light = pen.createRadialGradient(SIDE / 2, SIDE / 2, 0, SIDE / 2, SIDE / 2, SIDE * 0.8);
  light.addColorStop(0, '#1a2e44');
  light.addColorStop(1, '#101b29');
  pen.beginPath();
  pen.roundRect(-1.1, -1.1, SIDE + 2.2, SIDE + 2.2, 1.1);
  Object.assign(pen, { fillStyle: light, strokeStyle: '#35516f', lineWidth: 0.1 });
  pen.fill();
  pen.stroke();
  pen.beginPath();
  for (let at = 0; at <= SIDE; at += 4) (pen.rect(at - 0.025, 0, 0.05, SIDE), pen.rect(0, at - 0.025, SIDE, 0.05));
  pen.fillStyle = '#ffffff0f';
  pen.fill();
}

/** @param {CanvasRenderingContext2D} pen @param {Point} at @param {number} now */
function drawCoin(pen, at, now) {
  const turned = 0.45 + 0.55 * Math.abs(Math.cos(now / 420));
  disc(pen, at, 1.5 + 0.15 * Math.sin(now / 260), '#ffd76a14');
  disc(pen, at, 1, '#ffd76a22');
  disc(pen, at, 0.66, '#c8922c', 0.66 * turned);
  disc(pen, at, 0.52, '#ffd76a', 0.52 * turned);
  disc(pen, at, 0.28, '#c8922c', 0.07 * turned);
}

export class Field {
  surface = new Surface('The field, with a dot for each seat and a coin');
  /** For each seat: the point that was to be drawn, how far the dot still is from it, and where it has been. */
  #dots = /** @type {{ target: Point, off: Point, trail: (Point & { at: number })[] }[]} */ ([]);
  #drawn = 0;

  /** Pixels to a unit of the field. */
  get #scale() {
    return Math.min(this.surface.width, this.surface.height) / (SIDE + 2 * MARGIN);
  }

  /** The point of the field that is nearest to a pixel. @param {Point} pixel @returns {Point} */
  pointAt({ x, y }) {
    const place = (/** @type {number} */ fromMiddle) => Math.max(0, Math.min(SIDE, SIDE / 2 + fromMiddle / this.#scale));
    return { x: place(x - this.surface.width / 2), y: place(y - this.surface.height / 2) };
  }

  /** Where a seat's dot was last drawn. @param {number} seat @returns {Point | undefined} */
  placeOf(seat) {
    return this.#dots[seat]?.trail.at(-1);
  }

  /** Returns the pen, in the field's units. @param {Play} play @param {World} world @param {number} blend @param {number} now */
  draw(play, world, blend, now) {
    const [pen, scale] = [this.surface.begin(), this.#scale];
    pen.translate((this.surface.width - SIDE * scale) / 2, (this.surface.height - SIDE * scale) / 2);
    pen.scale(scale, scale);
    drawFloor(pen);
    drawCoin(pen, world.values.coin, now);
    this.#move(play, world, blend, now);

    const { goal, held } = world.tables.dots.columns;
    if (play.seat !== null && !held.get(play.seat).x && !held.get(play.seat).y) disc(pen, goal.get(play.seat), 0.22, colourOf(play.seat));
    this.#dots.forEach(({ trail }, seat) => {
      // One shape of ever smaller discs, so that they do not darken where they overlap.
      pen.beginPath();
      trail.forEach(({ x, y }, index) => {
        const next = trail[index + 1] ?? { x, y };
        for (let part = 0; part < 1; part += 1 / 4) {
          const [cx, cy] = [x + (next.x - x) * part, y + (next.y - y) * part];
          pen.moveTo(cx, cy);
          pen.arc(cx, cy, (0.7 * (index + part)) / trail.length, 0, 2 * Math.PI);
        }
      });
      pen.fillStyle = `${colourOf(seat)}38`;
      pen.fill();
    });
    this.#dots.forEach(({ trail }, seat) => {
      const at = trail[trail.length - 1];
      disc(pen, at, 0.84, seat === play.seat ? '#fff' : '#0b131d');
      disc(pen, at, 0.7, colourOf(seat));
      disc(pen, { x: at.x - 0.2, y: at.y - 0.22 }, 0.2, '#ffffff55');
    });
    return pen;
  }

  /** @param {NonNullable<Steering['press']>} press */
  drawStick({ from, to }) {
    const pen = this.surface.begin({ clear: false });
    const share = Math.min(1, STICK_PIXELS / Math.hypot(to.x - from.x, to.y - from.y));
    disc(pen, from, STICK_PIXELS, '#ffffff18');
    disc(pen, { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share }, STICK_PIXELS / 2, '#ffffff55');
  }

  /** @param {Play} play @param {World} world @param {number} blend @param {number} now */
  #move({ match }, world, blend, now) {
    const [before, { pos }] = [(match.previous ?? world).tables.dots.columns.pos, world.tables.dots.columns];
    const millis = now - this.#drawn;
    this.#drawn = now;
    // No dot goes further than this by itself, so the rest of a move is a correction.
    const most = SPEED * (1 + millis / (match.room?.turnMillis || millis));
    for (let seat = 0; seat < pos.length; seat++) {
      const [from, to] = [before.get(seat), pos.get(seat)];
      const target = { x: from.x + (to.x - from.x) * blend, y: from.y + (to.y - from.y) * blend };
      const dot = (this.#dots[seat] ??= { target, off: { x: 0, y: 0 }, trail: [] });
      const [dx, dy] = [target.x - dot.target.x, target.y - dot.target.y];
      const [jumped, fade] = [Math.hypot(dx, dy) > most, Math.exp(-millis / GLIDE_MILLIS)];
      const hidden = jumped && world.predicted ? 1 : 0;
      dot.off = { x: (dot.off.x - dx * hidden) * fade, y: (dot.off.y - dy * hidden) * fade };
      dot.target = target;
      dot.trail = jumped && !hidden ? [] : dot.trail.filter(({ at }) => now - at < TRAIL_MILLIS);
      dot.trail.push({ x: target.x + dot.off.x, y: target.y + dot.off.y, at: now });
    }
  }
}
