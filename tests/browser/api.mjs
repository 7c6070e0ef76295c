// A page with nothing but the JS API on it.

import { newPage } from './rig.mjs';

/** In the page: `enter`, `alone` and `replay` open what they say, and `next` gives the first event not yet taken that fits. */
export async function provide() {
  const api = await import(new URL('phalanx/phalanx.js', location.href).href);
  const TYPES = ['lobby', 'waiting', 'progress', 'start', 'room', 'turn', 'frame', 'event', 'refused', 'said', 'notice', 'reconnecting', 'reconnected'];
  const MORE = ['desync', 'repair', 'report', 'network', 'playback', 'timeline', 'warning', 'left', 'error'];
  const followed = (open) => (options) => {
    const [source, waiting] = [open(options), []];
    let wakes = [];
    source.seen = {};
    for (const type of [...TYPES, ...MORE]) {
      source.seen[type] = [];
      source.on(type, (detail) => {
        waiting.push({ type, detail });
        source.seen[type].push(detail);
        wakes.forEach((wake) => wake());
        wakes = [];
      });
    }
    source.next = async (type, fits = () => true) => {
      for (;;) {
        const index = waiting.findIndex((event) => event.type === type && fits(event.detail));
        if (index >= 0) return waiting.splice(index, 1)[0].detail;
        if (source.seen.error.length) throw new Error(`${options.name} waited for ${type}: ${source.seen.error[0].message}`);
        await new Promise((resolve) => wakes.push(resolve));
      }
    };
    /** Waits until this turn has been played, and gives its event. */
    source.reaches = (turn) => source.next('turn', (played) => played.turn === turn);
    return source;
  };
  /** A hash of all that a world holds. */
  const contents = ({ tables, grids, values, maps }) => {
    const columns = [...Object.values(tables).flatMap((table) => Object.values(table.columns)), ...Object.values(grids).map((grid) => grid.cells)];
    const hash = (bytes) => bytes.reduce((sum, byte) => (Math.imul(sum, 31) + byte) | 0, bytes.length);
    const text = new TextEncoder().encode(JSON.stringify([Object.entries(values).sort(), Object.entries(maps).sort()]));
    return `${columns.map((column) => hash(new Uint8Array(column.buffer))).sort()} ${hash(text)}`;
  };
  Object.assign(window, { api, contents, enter: followed(api.join), alone: followed(api.solo), replay: followed(api.openReplay) });
}

/** @param {string} site The address of a relay, with any folder. */
export async function apiPage(t, site) {
  const page = await newPage(t);
  await page.goto(`http://${site}/games.json`);
  await page.evaluate(provide);
  return page;
}
