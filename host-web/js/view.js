// The types of a game's view: the module `web/view.js`, which the play page and the replay viewer mount.

/** @import { AnyGame, Room, Start } from './api.js' */
/** @import { Match } from './match.js' */
/** @import { Source } from './source.js' */
/** @import { Description, World } from './world.js' */

/**
 * @template {AnyGame} [Game=AnyGame]
 * @typedef {object} View What a view's module exports.
 * @property {(play: Play<Game>, first: World<Game>) => Shown | void | Promise<Shown | void>} show Called once there is a world, and again with
 *   a new `Play` if the page joins anew. Later frames may skip turns, or go back.
 * @property {(world: World<Game>) => boolean} [fits] False for a world that it cannot draw, such as that of an old
 *   replay. The page then lists the world instead.
 * @property {URL} [style] A style sheet, which is loaded before `show`.
 */

/**
 * @typedef {object} Shown What `show` may return.
 * @property {() => Node} [summary] The game's own figures, for the card on which the page tells the result.
 */

/**
 * @template {AnyGame} [Game=AnyGame]
 * @typedef {object} Play What a view gets. All that it starts through this ends when the view is unmounted.
 * @property {HTMLElement} root The view's to fill. It is positioned, and a size container for `@container` rules. A
 *   canvas that is its child is stretched over it.
 * @property {Source<Game> & { world: World<Game>, previous: World<Game>, game: Description, start: Start, room: Room }} match
 *   A match or a replay, which has begun.
 * @property {Match<Game> | undefined} live The same, if it is a match and no replay: for `pause`, `speed` and `signal`.
 * @property {number | null} seat Null for an observer and in a replay.
 * @property {Source<Game>['on']} on
 * @property {(command: Game['command']) => Promise<number | undefined>} send Does nothing without a seat. It tells the
 *   player of a failure, and never rejects.
 * @property {(draw: (blend: number, now: number) => void) => void} animate Draws at the display's rate. `blend` runs
 *   from 0 at `match.previous` to 1 at `match.world`.
 * @property {(listener: (event: KeyboardEvent) => void) => void} keys Gets every `keyup`, and each `keydown` that is
 *   not meant for a field, a dialog or a focused button.
 * @property {(seat: number) => string} nameOf Other people's text: show it with `textContent`.
 * @property {(seat: number) => string} colourOf The colour that the page gives a seat, as `#rrggbb`.
 * @property {(text: string) => void} toast Shows a passing line.
 * @property {(seat: number, score: string, health?: number) => void} setScore For the page's list of seats. Health
 *   runs from 0, which is out of the match, to 1.
 * @property {AbortSignal} signal Aborts when the view is unmounted, for its own listeners and timers.
 */

export {};
