// The view of the minimal game: dots that race for a coin, and what prediction does for them.

import { button, make, write } from '../../dom.js';
import { seatItem } from '../../seats.js';
import { KeyedList } from '../keyed.js';
import { Chime, Coins } from './coins.js';
import { Field } from './field.js';
import { Steering } from './steering.js';

/** @import { Network } from '../../phalanx/api.js' */
/** @import { World } from '../../phalanx/world.js' */
/** @import { Play } from '../../phalanx/view.js' */

export const style = new URL('style.css', import.meta.url);

/** The scores that fit above the field. In a larger match they are the leaders'. */
const MAX_SCORES = 4;

/** @param {World} world */
export const fits = ({ tables, values }) => Boolean(tables.dots?.columns.held) && 'coin' in values;

/** @param {Play} play */
function scoreboard(play) {
  /** @type {KeyedList<{ seat: number, score: number }>} */
  const list = new KeyedList(make('ul', { className: 'scores', ariaLabel: 'Scores' }), ({ seat }) => seat, ({ seat }) => {
    const [name, figure] = [make('bdi', { className: 'name' }), make('b', { className: 'number' })];
    const element = seatItem(seat, name, figure);
    element.classList.toggle('own', seat === play.seat);
    return { element, update: ({ score }) => (write(name, play.nameOf(seat)), write(figure, score)) };
  });
  const update = () => {
    const scores = Array.from(play.match.world?.tables.dots.columns.score.array ?? [], (score, seat) => ({ seat, score }));
    for (const { seat, score } of scores) play.setScore(seat, `${score} ${score === 1 ? 'coin' : 'coins'}`);
    scores.sort((a, b) => Number(b.seat === play.seat) - Number(a.seat === play.seat) || b.score - a.score);
    list.show(scores.slice(0, MAX_SCORES).sort((a, b) => a.seat - b.seat));
  };
  /** @type {unknown} */
  let shown;
  play.on('frame', ({ tables }) => shown !== (shown = tables.dots.columns.score) && update());
  play.on('room', update);
  update();
  return list.element;
}

/** @param {Network} network */
function inWords({ ahead, roundTrip, rollbacks }) {
  const trip = `${Math.round(roundTrip)} ms round trip`;
  if (!ahead && !rollbacks) return trip;
  return `${trip} · ${ahead} ${ahead === 1 ? 'turn' : 'turns'} ahead · ${rollbacks.toLocaleString('en')} ${rollbacks === 1 ? 'rollback' : 'rollbacks'}`;
}

/** @param {Play} play @param {World} first */
export function show(play, first) {
  const [field, coins, chime] = [new Field(), new Coins(), new Chime(play.signal)];
  const steering = new Steering(play, field.surface.canvas, (pixel) => field.pointAt(pixel));
  const hint = matchMedia('(pointer: coarse)').matches ? 'Drag to steer, or tap a spot' : 'Hold the arrow keys or WASD';
  const gauge = make('span', { className: 'number' });
  const sound = button('Sound', () => (sound.ariaPressed = String(!(chime.muted = !chime.muted))), 'small');
  sound.ariaPressed = 'true';

  play.root.classList.add('minimal');
  play.root.append(
    scoreboard(play),
    make('div', { className: 'pitch' }, field.surface.canvas),
    make('footer', { className: 'quiet' }, make('p', {}, make('span', {}, play.seat === null ? '' : hint), gauge), sound),
  );

  play.on('network', (network) => write(gauge, inWords(network)));
  play.on('event', (news) => {
    const at = field.placeOf(news.event) ?? first.values.coin;
    if (coins.hear(news, at)) chime.play(news.event === play.seat);
  });
  play.animate((blend, now) => {
    coins.draw(field.draw(play, play.match.world ?? first, blend, now), now);
    if (steering.press?.stick) field.drawStick(steering.press);
  });
}
