// How a page shows a game: it mounts the game's view on a stage, and the view fills that with its canvas and HUD.

import { make, sentence } from './dom.js';
import { aboutGame } from './games.js';
import { nameOf } from './seats.js';
import { toast } from './toast.js';

/** @import { World } from './phalanx/world.js' */
/** @import { Match, Source } from './phalanx/phalanx.js' */

/**
 * @typedef {object} View A module under `views/`, which its game's entry in `games.js` names.
 * @property {(play: Play, first: World) => Shown | void} show Called once. Later frames may skip turns, or go back.
 * @property {(world: World) => boolean} [fits] False for another game that bears the same name.
 * @property {URL} [style] A style sheet, which is loaded before `show`.
 *
 * @typedef {object} Shown
 * @property {() => Node} [summary] The game's own figures, for the card on which the page tells the result.
 *
 * @typedef {object} Play What a view gets. All that it starts through this ends when the view is unmounted.
 * @property {HTMLElement} root The view's to fill. It is positioned, and a size container for `@container` rules.
 * @property {Source} match A Match or a Replay.
 * @property {Match | undefined} live The same, if it is a match and no replay: for `pause`, `speed` and `signal`.
 * @property {number | null} seat Null for an observer and in a replay, where the view gives no orders.
 * @property {Match['on']} on
 * @property {(command: unknown) => Promise<number | undefined>} send Tells the player of a failure, and never rejects.
 * @property {(draw: (blend: number, now: number) => void) => void} animate Draws at the display's rate. `blend` runs
 *   from 0 at `match.previous` to 1 at `match.world`.
 * @property {(listener: (event: KeyboardEvent) => void) => void} keys Gets every `keyup`, and each `keydown` that is
 *   not meant for a field, a dialog or a focused button.
 * @property {(seat: number) => string} nameOf Other people's text: show it with `textContent`.
 * @property {(text: string) => void} toast Shows a passing line.
 * @property {(seat: number, score: string, health?: number) => void} setScore For the page's list of seats. Health
 *   runs from 0, which is out of the match, to 1.
 * @property {AbortSignal} signal For the view's own listeners and timers.
 */

/** @type {Map<string, Promise<unknown>>} */
const sheets = new Map();

/** @param {URL} url */
function loadStyle({ href }) {
  if (!sheets.has(href)) sheets.set(href, new Promise((done) => document.head.append(make('link', { rel: 'stylesheet', href, onload: done, onerror: done }))));
  return sheets.get(href);
}

/** Loads a game's view, which a page may do early to save time. @param {string} game */
export async function loadView(game) {
  const view = await aboutGame(game).view();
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
    match,
    live,
    on,
    toast,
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
    return view.show(play, match.world ?? first) ?? {};
  }

  return { shown: show(), unmount: () => (ending.abort(), root.remove()) };
}
