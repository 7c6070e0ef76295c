// Draws units, bases and shots, in paces.

import { colourOf } from '../../seats.js';
import { between, circle, disc } from '../../stage.js';

/** @import { World } from '../../phalanx/world.js' */
/** @import { Point, Stage } from '../../stage.js' */
/** @import { Army } from './army.js' */

const INK = '#10161d';
/** Below this many pixels to a pace, or above this many units, shapes give way to plain squares. */
const DETAIL = { scale: 3.5, units: 2500 };
/** The turns for which a shot is seen flying. The damage is done at once. */
const FLIGHT = 6;
const ARCHER = 1;

/** Each kind's body and weapon, facing east. */
const SHAPES = [
  ['M.46 0A.46 .46 0 1 0-.46 0A.46 .46 0 1 0 .46 0', 'M.4-.46Q.8 0 .4 .46'],
  ['M.62 0L-.46 .52L-.24 0L-.46-.52Z', ''],
  ['M.8 0Q.3 .5-.4 .4Q-.9 0-.4-.4Q.3-.5 .8 0Z', 'M-.15 0H1.3'],
].map((paths) => paths.map((path) => new Path2D(path)));

/** Draws a unit at the context's origin. @param {CanvasRenderingContext2D} context @param {number} kind @param {number} seat */
export function drawUnit(context, kind, seat) {
  const [body, weapon] = SHAPES[kind];
  context.lineCap = context.lineJoin = 'round';
  context.lineWidth = 0.22;
  context.strokeStyle = INK;
  context.stroke(body);
  context.fillStyle = colourOf(seat);
  context.fill(body);
  context.lineWidth = 0.15;
  context.strokeStyle = '#f2f5f8';
  context.stroke(weapon);
}

/** @param {CanvasRenderingContext2D} context @param {Point} at @param {number} width @param {number} height @param {number} share */
function healthBar(context, { x, y }, width, height, share) {
  context.fillStyle = INK;
  context.fillRect(x - width / 2, y, width, height);
  context.fillStyle = share > 0.5 ? '#7be39f' : share > 0.25 ? '#ffd04d' : '#ff6f61';
  context.fillRect(x - width / 2, y, width * share, height);
}

/** @param {Stage} stage @param {Army} army @param {any} balance @param {Set<number>} selected @param {number} blend */
export function drawArmy(stage, army, balance, selected, blend) {
  const { context } = stage;
  if (stage.scale < DETAIL.scale || army.length > DETAIL.units) {
    let colour = '';
    for (let row = 0; row < army.length; row++) {
      const striking = balance.kinds[army.kind[row]].reload - army.reload[row] < 2;
      const wanted = striking || selected.has(army.ids[row]) ? '#fff' : colourOf(army.owner[row]);
      if (wanted !== colour) context.fillStyle = colour = wanted;
      context.fillRect(army.x(row, blend) - 0.45, army.y(row, blend) - 0.45, 0.9, 0.9);
    }
    return;
  }

  const [shadows, rings, arrows] = [new Path2D(), new Path2D(), new Path2D()];
  const places = Array.from(army.ids, (_, row) => ({ x: army.x(row, blend), y: army.y(row, blend) }));
  places.forEach(({ x, y }, row) => {
    circle(shadows, x + 0.15, y + 0.22, 0.58);
    if (selected.has(army.ids[row])) circle(rings, x, y, 0.8);
  });
  context.fillStyle = '#0004';
  context.fill(shadows);
  context.fillStyle = '#ffffffb0';
  context.fill(rings);

  places.forEach((at, row) => {
    const [kind, facing] = [army.kind[row], army.facing[row]];
    const since = army.reload[row] ? (balance.kinds[kind].reload - army.reload[row] + blend) / FLIGHT : 1;
    const lunge = since < 1 && kind !== ARCHER ? Math.sin(since * Math.PI) * 0.3 : 0;
    if (since < 1 && kind === ARCHER) {
      const aim = { x: army.aim[2 * row], y: army.aim[2 * row + 1] };
      const [tail, tip] = [between(at, aim, Math.max(0, since - 0.25)), between(at, aim, since)];
      arrows.moveTo(tail.x, tail.y);
      arrows.lineTo(tip.x, tip.y);
    }
    stage.place(at.x + Math.cos(facing) * lunge, at.y + Math.sin(facing) * lunge, facing);
    drawUnit(context, kind, army.owner[row]);
  });

  stage.place();
  places.forEach(({ x, y }, row) => {
    const share = army.hp[row] / balance.kinds[army.kind[row]].hp;
    if (share < 1) healthBar(context, { x, y: y - 0.9 }, 1, 0.2, share);
  });
  context.lineWidth = 0.14;
  context.strokeStyle = '#fff3c9';
  context.stroke(arrows);
}

/** @param {Stage} stage @param {World} world */
export function drawBases({ context }, { tables, values: { balance } }) {
  const { pos, hp } = tables.bases.columns;
  for (let seat = 0; seat < pos.length; seat++) {
    const { x, y } = pos.get(seat);
    const share = hp.get(seat) / balance.base_hp;
    const [stone, shade, roof] = share ? ['#c9ccc9', '#6d7478', colourOf(seat)] : ['#55595a', '#33383a', '#24282a'];
    const square = (/** @type {number} */ half, /** @type {string} */ colour, shift = 0) => {
      context.fillStyle = colour;
      context.fillRect(shift - half, shift - half, 2 * half, 2 * half);
    };
    context.save();
    context.translate(x, y);
    context.scale(balance.tile, balance.tile);
    if (share) disc(context, { x: 0, y: 0 }, balance.base_range / balance.tile, `${roof}16`);
    square(1.05, '#0005', 0.22);
    square(0.98, INK);
    square(0.92, stone);
    square(0.68, shade);
    square(0.5, roof);
    context.fillStyle = '#0003';
    context.fill(new Path2D('M.5-.5V.5H-.5Z'));
    for (const corner of [-0.85, 0.85].flatMap((x) => [-0.85, 0.85].map((y) => ({ x, y })))) {
      disc(context, corner, 0.42, INK);
      disc(context, corner, 0.36, stone);
      disc(context, corner, 0.22, roof);
    }
    if (share) healthBar(context, { x: 0, y: -1.7 }, 2.5, 0.22, share);
    context.restore();
  }
}

/** @param {Stage} stage @param {World} world @param {number} blend */
export function drawBaseShots({ context }, { tables, values: { balance } }, blend) {
  const { pos, hp, aim, reload } = tables.bases.columns;
  for (let seat = 0; seat < pos.length; seat++) {
    const since = (balance.base_reload - reload.get(seat) + blend) / FLIGHT;
    if (!hp.get(seat) || !reload.get(seat) || since >= 2) continue;
    if (since < 1) disc(context, between(pos.get(seat), aim.get(seat), since), balance.tile / 5, '#ffd98a');
    else disc(context, aim.get(seat), (balance.base_blast * since) / 2, `rgb(255 170 70 / ${(2 - since) * 0.7})`);
  }
}

/** The flag on a rally point. @param {Stage} stage @param {Point} at @param {number} size @param {number} seat */
export function drawFlag({ context }, { x, y }, size, seat) {
  context.save();
  context.translate(x, y);
  context.scale(size, size);
  context.fillStyle = colourOf(seat);
  context.fill(new Path2D('M0-1.2L.8-.92L0-.64Z'));
  context.fillStyle = '#f2f5f8';
  context.fillRect(-0.04, -1.25, 0.08, 1.25);
  context.restore();
}
