// The view of the minimal game: dots and a coin.

import { byId, help } from '../dom.js';
import { colourOf } from '../seats.js';
import { Stage, between, disc } from '../stage.js';

/** @import { World } from '../phalanx/world.js' */
/** @import { Play } from '../play.js' */

const SIDE = 32;

/** @param {World} world */
export const fits = ({ tables, values }) => 'dots' in tables && 'coin' in values;

/** @param {Play} play @param {World} first */
export function show({ match, seats, send }, first) {
  const stage = new Stage(SIDE, 2);
  let [before, world] = [first, first];

  if (seats.own !== null) {
    byId('panel').append(help({ Click: 'Send your dot there', Goal: 'Reach the coin first' }));
    stage.canvas.addEventListener('pointerdown', (event) => send({ MoveTo: stage.pointAt(event) }));
  }
  match.on('frame', (next) => {
    [before, world] = [world, next];
    stage.advance(next.turn, match.room?.turnMillis);
    seats.names.forEach((_, seat) => seats.setScore(seat, `score ${next.tables.dots.columns.score.get(seat)}`));
  });

  stage.animate((blend) => {
    const { context } = stage;
    const { pos, goal } = world.tables.dots.columns;
    for (let y = 0; y < SIDE; y += 4) {
      for (let x = 0; x < SIDE; x += 4) {
        context.fillStyle = (x + y) % 8 ? '#1b3d55' : '#18374d';
        context.fillRect(x, y, 4, 4);
      }
    }
    if (seats.own !== null) disc(context, goal.get(seats.own), 0.2, colourOf(seats.own));
    disc(context, world.values.coin, 0.6, '#b9852a');
    disc(context, world.values.coin, 0.45, '#ffd76a');
    for (let seat = 0; seat < pos.length; seat++) {
      const at = between(before.tables.dots.columns.pos.get(seat), pos.get(seat), blend);
      disc(context, at, 0.8, seat === seats.own ? '#fff' : '#0d1a24');
      disc(context, at, 0.68, colourOf(seat));
    }
  });
}
