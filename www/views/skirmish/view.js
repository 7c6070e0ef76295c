// The view of skirmish.

import { toast } from '../../notices.js';
import { colourOf } from '../../seats.js';
import { Stage } from '../../stage.js';
import { Army } from './army.js';
import { Controls } from './controls.js';
import { drawArmy, drawBaseShots, drawBases, drawFlag } from './draw.js';
import { Marks } from './effects.js';
import { paintIsland } from './island.js';
import { buildPanel, showStrength } from './panel.js';

/** @import { World } from '../../phalanx/world.js' */
/** @import { Play } from '../../play.js' */

/** @param {World} world */
export const fits = ({ tables, grids, values }) => 'units' in tables && 'bases' in tables && 'tiles' in grids && 'balance' in values;

/** @param {Play} play @param {World} first */
export function show(play, first) {
  const { match, seats } = play;
  const { balance } = first.values;
  const stage = new Stage(first.grids.tiles.width * balance.tile, balance.tile / 2);
  const fallen = new Marks(9000, (age) => ({ radius: age < 0.03 ? 0.4 + age * 25 : 0.45, opacity: (1 - age) * 0.4 }));
  const pings = new Marks(450, (age) => ({ radius: (1 - age) * balance.tile, opacity: 0.6 }));
  let [world, army] = [first, new Army(first)];
  const controls = new Controls(stage, play, army, (at, colour) => pings.add(at, colour));
  const updatePanel = seats.own === null ? undefined : buildPanel(play, seats.own, balance);
  let island = paintIsland(stage, first.grids.tiles, balance.tile);

  match.on('frame', (next) => {
    [world, army] = [next, new Army(next, army)];
    controls.update(army);
    stage.advance(next.turn, match.room?.turnMillis);
  });
  match.on('turn', ({ events }) => {
    for (const { Died, BaseDestroyed } of events) {
      if (Died) fallen.add(Died.at, colourOf(Died.owner));
      if (BaseDestroyed?.owner === seats.own) toast('Your base is destroyed, and you are out of the match.');
      else if (BaseDestroyed) toast(`The base of ${seats.names[BaseDestroyed.owner]} is destroyed.`);
    }
  });

  stage.animate((blend) => {
    const { canvas, context } = stage;
    if (island.width !== canvas.width || island.height !== canvas.height) island = paintIsland(stage, world.grids.tiles, balance.tile);
    context.resetTransform();
    context.drawImage(island, 0, 0);
    stage.place();
    fallen.draw(context);
    drawBases(stage, world);
    drawArmy(stage, army, balance, controls.selected, blend);
    drawBaseShots(stage, world, blend);
    const { hp, rally } = world.tables.bases.columns;
    if (seats.own !== null && hp.get(seats.own)) drawFlag(stage, rally.get(seats.own), balance.tile, seats.own);
    pings.draw(context);
    if (controls.box) {
      const { from, to } = controls.box;
      Object.assign(context, { fillStyle: '#ffffff1c', strokeStyle: '#fff', lineWidth: devicePixelRatio / stage.scale });
      context.fillRect(from.x, from.y, to.x - from.x, to.y - from.y);
      context.strokeRect(from.x, from.y, to.x - from.x, to.y - from.y);
    }
    updatePanel?.(world, controls.selected.size);
    showStrength(seats, world);
  });
}
