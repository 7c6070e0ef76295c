// Draws the game, and turns keys and clicks into commands. The rules are in `src/lib.rs`: a view only reads the world.
// The play page and the replay viewer both call `show`.

// `phalanx build` writes these types. With them, an editor knows your tables and commands.
/** @import { Game } from '../dist/types/game.js' */
/** @import { Play } from '../dist/types/view.js' */

// And it writes this script, from `Game::constants`.
import { SIDE } from './constants.js';

/** What is drawn round the field. */
const MARGIN = 2;

/** Keys go by their place, so WASD lies alike on every keyboard. @type {Record<string, [number, number]>} */
const KEYS = {
  ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1],
  KeyA: [-1, 0], KeyD: [1, 0], KeyW: [0, -1], KeyS: [0, 1],
};

/** @param {Play<Game>} play */
export function show(play) {
  const canvas = play.root.appendChild(document.createElement('canvas'));
  play.animate((blend) => draw(play, canvas, blend));
  steerByKeys(play);

  canvas.onpointerdown = ({ offsetX, offsetY }) => {
    const { scale, left, top } = placeField(canvas);
    const inField = (/** @type {number} */ pixels) => Math.max(0, Math.min(SIDE, pixels / scale));
    // A command is a variant of `Order`, as JSON.
    play.send({ MoveTo: { x: inField(offsetX - left), y: inField(offsetY - top) } });
  };

  const showScores = () => {
    const { dots } = play.match.world.tables;
    for (let seat = 0; seat < dots.length; seat++) play.setScore(seat, `Score ${dots.get(seat).score}`);
  };
  play.on('frame', showScores);
  showScores();
}

/** Sends a command when the held keys change. The game keeps the dot going in between. @param {Play<Game>} play */
function steerByKeys(play) {
  /** @type {Set<string>} */
  const held = new Set();
  const steer = () => {
    const way = { x: 0, y: 0 };
    for (const code of held) [way.x, way.y] = [way.x + KEYS[code][0], way.y + KEYS[code][1]];
    play.send({ Hold: way });
  };
  play.keys((event) => {
    if (play.seat === null || !(event.code in KEYS)) return;
    if (event.type === 'keyup') {
      if (held.delete(event.code)) steer();
    } else if (!event.repeat && !event.ctrlKey && !event.metaKey) {
      held.add(event.code);
      steer();
    }
  });
  // A window that has lost the focus never hears that its keys came up.
  const letGo = () => {
    if (held.size === 0) return;
    held.clear();
    steer();
  };
  addEventListener('blur', letGo, { signal: play.signal });
}

/** Where the field lies on the canvas: the pixels for each unit, and its corner. @param {HTMLCanvasElement} canvas */
function placeField({ clientWidth: width, clientHeight: height }) {
  const scale = Math.min(width, height) / (SIDE + 2 * MARGIN);
  return { scale, left: (width - SIDE * scale) / 2, top: (height - SIDE * scale) / 2 };
}

/** @param {Play<Game>} play @param {HTMLCanvasElement} canvas @param {number} blend From 0 at the turn before to 1 at the latest. */
function draw(play, canvas, blend) {
  const { world, previous } = play.match;
  const { scale, left, top } = placeField(canvas);
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  // Setting the size also clears the canvas.
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.translate(left, top);

  /** @param {{ x: number, y: number }} at @param {number} radius @param {string} colour */
  const disc = ({ x, y }, radius, colour) => {
    pen.fillStyle = colour;
    pen.beginPath();
    pen.arc(x * scale, y * scale, radius * scale, 0, 2 * Math.PI);
    pen.fill();
  };

  pen.fillStyle = '#1b2633';
  pen.fillRect(0, 0, SIDE * scale, SIDE * scale);
  disc(world.values.coin, 0.45, '#7dff8a');

  pen.font = '14px system-ui, sans-serif';
  pen.textAlign = 'center';
  for (let seat = 0; seat < world.tables.dots.length; seat++) {
    const { pos, score } = world.tables.dots.get(seat);
    // The screen is drawn more often than turns pass, so a dot is shown part of the way from where it was.
    const was = previous.tables.dots.get(seat).pos;
    const at = { x: was.x + (pos.x - was.x) * blend, y: was.y + (pos.y - was.y) * blend };
    if (seat === play.seat) disc(at, 0.9, 'white');
    disc(at, 0.7, play.colourOf(seat));
    pen.fillText(`${play.nameOf(seat)}: ${score}`, at.x * scale, (at.y - 1) * scale - 4);
  }
}
