// The replay viewer: opens a match file, and shows it in the game's own view, with a timeline and an inspector.

import { button, byId, make, sentence, size } from './dom.js';
import { supported } from './features.js';
import { aboutGame, learnGames } from './games.js';
import { listMatches, openReplay } from './phalanx/phalanx.js';
import { aboutPanel } from './replay/about.js';
import { historyPanel } from './replay/history.js';
import { listStored, openFiles, started } from './replay/opener.js';
import { offerTakeover } from './replay/takeover.js';
import { Timeline } from './replay/timeline.js';
import { transport } from './replay/transport.js';
import { nameOf } from './seats.js';
import { loadView, mount } from './stage.js';
import { toast } from './toast.js';
import { Inspector } from './views/plain/inspector.js';
import { tabs } from './views/tabs.js';

/** @import { MatchListing } from './phalanx/api.js' */
/** @import { Replay } from './phalanx/phalanx.js' */

const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

/** The open replay, for the console: `const { replay } = await import('./replay.js')`. @type {Replay | undefined} */
export let replay;

/** @param {MatchListing} match */
function matchRow({ id, room, game, players, bytes, played }) {
  const who = players.filter(Boolean).flatMap((name) => [', ', make('bdi', {}, name)]).slice(1);
  const about = make('div', {}, make('bdi', { className: 'name' }, room), make('small', { className: 'name quiet' }, aboutGame(game).title, who.length ? ' · ' : '', ...who));
  const when = make('small', { className: 'quiet number' }, WHEN.format(played * 1000), make('br'), size(bytes));
  return make('li', {}, make('a', { href: `replay.html?${new URLSearchParams({ match: id })}` }, about, when));
}

/** @param {string} text */
function warn(text) {
  const line = make('p', {}, make('span', {}, sentence(text)), Object.assign(button('×', () => line.remove(), 'ghost small'), { ariaLabel: 'Close' }));
  byId('warnings').append(line);
}

/** @type {import('./replay/opener.js').Viewer} */
async function show({ options }, { signal, reveal, fail }) {
  const query = new URLSearchParams(location.search);
  // Which parts are worth carrying depends on the game, which the file has yet to name.
  const opened = (replay = openReplay({ ...options, watch: [] }));
  signal.addEventListener('abort', () => opened.close());
  byId('warnings').replaceChildren();
  opened.on('warning', ({ text }) => warn(text));
  await started(opened);
  opened.on('error', ({ message }) => fail(new Error(message)));

  const name = opened.game?.name ?? '';
  const [view, plain] = await Promise.all([loadView(name), loadView('')]);
  const watch = view === plain ? [] : aboutGame(name).watch;
  await opened.watch(watch);
  const asked = /^\d+$/.test(query.get('turn') ?? '') ? Number(query.get('turn')) : undefined;
  await opened.seek(asked ?? opened.first);

  const [past, about] = [historyPanel(opened), aboutPanel(opened, !options.bytes)];
  // Without a view of its own the game is shown by an inspector, and a second would be of no use.
  const inspector = view === plain || (opened.world && view.fits?.(opened.world) === false) ? undefined : new Inspector(opened, opened.on.bind(opened), watch);
  /** @type {Record<string, { element: HTMLElement }>} */
  const panels = { Turns: past, ...(inspector && { World: inspector }), Match: about };
  const side = tabs('About the replay', panels, () => {
    byId('viewer').classList.toggle('inspecting', side.current === 'World');
    inspector?.open(side.current === 'World');
    past.refresh();
  });
  const { shown, unmount } = mount(byId('stage'), opened, { setScore: about.setScore });
  signal.addEventListener('abort', unmount);
  await shown;
  const stop = opened.on('turn', ({ turn, winners }) => {
    if (winners) (stop(), toast(`${winners.map((seat) => nameOf(opened.room, seat)).join(' and ') || 'Nobody'} has won by turn ${turn}.`));
  });

  document.title = `${opened.header?.room || name} · Replay · Phalanx`;
  byId('side').replaceChildren(...side.elements);
  byId('scrub').replaceChildren(new Timeline(opened).element);
  byId('controls').replaceChildren(...transport(opened, signal));
  offerTakeover(opened, options);
  // The panels go by their size, so they must be in sight.
  reveal();
  side.open(inspector && query.has('part') ? 'World' : 'Turns');
}

if (supported()) {
  openFiles(show);
  // Without the games' titles, their names will do.
  listStored(Promise.all([listMatches(), learnGames().catch(() => {})]).then(([matches]) => matches), matchRow, 'No match has been played here yet.');
  byId('fold').onclick = () => (byId('fold').ariaPressed = String(!(byId('side').hidden = !byId('side').hidden)));
}
