// How a page shows a game: it mounts the game's view on a stage, and the view fills that with its canvas and HUD.

import { make, sentence } from './dom.js';
import { learnGame } from './games.js';
import { colourOf, nameOf } from './seats.js';
import { toast } from './toast.js';

/** @import { Play, Shown } from './phalanx/view.js' */
/** @import { World } from './phalanx/world.js' */
/** @import { Match, Source } from './phalanx/phalanx.js' */

/** @type {Map<string, Promise<unknown>>} */
const sheets = new Map();

/** @param {URL} url */
function loadStyle({ href }) {
  if (!sheets.has(href)) sheets.set(href, new Promise((done) => document.head.append(make('link', { rel: 'stylesheet', href, onload: done, onerror: done }))));
  return sheets.get(href);
}

/** Loads a game's view, which a page may do early to save time. @param {string} game */
export async function loadView(game) {
  const view = await (await learnGame(game)).view();
  if (view.style) await loadStyle(view.style);
  return view;
}

/** @param {KeyboardEvent} event */
function isForPage({ target, key }) {
  const pressing = key === 'Enter' || key === ' ';
  return target instanceof Element && target.closest(`input, select, textarea, dialog, [role=tab]${pressing ? ', button, a, summary' : ''}`) !== null;
}

/**
 * Shows a match or a replay on a `.stage`, from its first frame on.
 * @param {HTMLElement} stage
 * @param {Source} match
 * @param {Partial<Pick<Play, 'setScore'>>} [page]
 * @returns {{ shown: Promise<Shown>, unmount: () => void }} `shown` fails if the view cannot be loaded, or throws.
 */
export function mount(stage, match, { setScore = () => {} } = {}) {
  const ending = new AbortController();
  const { signal } = ending;
  const root = make('div', { className: 'view' });
  const live = 'send' in match ? /** @type {Match} */ (match) : undefined;
  /** @type {Match['on']} */
  const on = (type, listener) => {
    const stop = match.on(type, listener);
    signal.addEventListener('abort', stop);
    return stop;
  };

  /** @type {Play} */
  const play = {
    root,
    match: /** @type {Play['match']} */ (match),
    live,
    on,
    toast,
    colourOf,
    setScore,
    signal,
    get seat() {
      return match.seat;
    },
    send: async (command) => (match.seat === null ? undefined : live?.send(command).catch((error) => void toast(sentence(error.message)))),
    animate(draw) {
      requestAnimationFrame(function paint() {
        if (signal.aborted) return;
        requestAnimationFrame(paint);
        const now = performance.now();
        draw(match.blend(now), now);
      });
    },
    nameOf: (seat) => nameOf(match.room, seat),
    keys(listener) {
      addEventListener('keydown', (event) => isForPage(event) || listener(event), { signal });
      addEventListener('keyup', listener, { signal });
    },
  };

  async function show() {
    /** @type {World} */
    const first = match.world ?? (await new Promise((resolve) => on('frame', resolve)));
    let view = await loadView(match.game?.name ?? '');
    if (view.fits?.(first) === false) view = await loadView('');
    if (signal.aborted) return {};
    stage.prepend(root);
    return /** @type {Shown | undefined} */ (await view.show(play, match.world ?? first)) ?? {};
  }

  return { shown: show(), unmount: () => (ending.abort(), root.remove()) };
}
