// A page on the JS API, as it could be written against the first release. It tells what it finds, as JSON.

import { describeGame, join, listGames, listRooms, missingFeatures, openReplay, solo } from '../../phalanx/phalanx.js';

/** @param {any} source @param {string} type @param {(event: any) => unknown} [wanted] @returns {Promise<any>} */
function next(source, type, wanted = () => true) {
  return new Promise((resolve, reject) => {
    source.on(type, (/** @type {unknown} */ event) => wanted(event) && resolve(event));
    source.on('error', reject);
  });
}

/** Hatches an ant, and reads it back in each way. @param {any} match */
async function play(match) {
  await next(match, 'start');
  const [news, refused] = [next(match, 'event', ({ event }) => 'Hatched' in event), next(match, 'refused')];
  const shown = next(match, 'frame', (world) => world.tables.ants.length > 0);
  await match.send('Hatch');
  await match.send({ Motto: 'x'.repeat(41) });
  const { tables, grids, values, maps } = await shown;
  return {
    seat: match.seat,
    game: match.game.name,
    event: Object.keys((await news).event),
    refused: (await refused).reason,
    owner: tables.ants.get(0).owner,
    pos: [tables.ants.columns.pos.array.constructor.name, tables.ants.columns.pos.stride, tables.ants.columns.pos.scale],
    ground: [grids.ground.width, grids.ground.height, grids.ground.cells.get(0)],
    goal: values.goal,
    motto: maps.stores[0][1].motto,
    steps: await match.query('steps', { x: 0.5, y: 0.5 }),
  };
}

async function main() {
  const create = { game: 'heirloom', seats: 1, seed: 3, rate: 2 };
  const online = join({ room: 'attic', name: 'Ann', create, predict: true, record: true });
  const told = {
    online: await play(online),
    rooms: (await listRooms()).map(({ name }) => name),
    thin: await play(join({ room: 'cellar', create: { ...create, thinOnly: true } })),
    solo: await play(solo(create)),
    missing: missingFeatures(),
    title: (await listGames()).find(({ name }) => name === 'heirloom')?.title,
    rules: (await describeGame('heirloom')).rules.map(({ name }) => name),
  };
  const { turn, print } = await next(online, 'turn');
  const replay = openReplay({ bytes: await online.recording() });
  await next(replay, 'start');
  await replay.seek(turn);
  const resumed = solo({ resume: await replay.save() });
  const goesOn = (await next(resumed, 'turn')).turn === turn + 1;
  await online.leave();
  return { ...told, replays: replay.world?.print === print, goesOn };
}

const told = /** @type {HTMLElement} */ (document.querySelector('#told'));
told.textContent = JSON.stringify(await main().catch((error) => ({ error: error.message })));
