// Draws the table from the world, and turns clicks into orders. All text goes into the page as text nodes.

/** @import { Card, Game } from '../dist/types/game.js' */
/** @import { Play } from '../dist/types/view.js' */

import { MAX_TEXT } from './constants.js';

export const style = new URL('view.css', import.meta.url);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Partial<HTMLElementTagNameMap[Tag]>} properties @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** @param {string} className @param {(Node | string)[]} children */
const box = (className, ...children) => make('div', { className }, ...children);

/** @param {string} label */
const field = (label) => make('input', { placeholder: label, ariaLabel: label, maxLength: MAX_TEXT });

/** @param {Card} a @param {Card} b */
const same = (a, b) => a.suit === b.suit && a.rank === b.rank;

/** @param {Play<Game>} play */
export function show(play) {
  const deck = play.match.data;
  const [seats, middle, hand] = [box('seats'), box('middle'), box('hand')];
  const [title, line] = [field('Name your hand'), field('Say with your card')];
  const prompt = make('div', { className: 'prompt', role: 'status' });
  const fields = box('fields', title, line);
  play.root.append(box('cards', seats, middle, prompt, hand, fields));
  title.onchange = () => play.send({ Name: title.value });

  /** @type {Card[]} */
  let playable = [];
  /** The wild card that waits for its suit. @type {Card | null} */
  let calling = null;

  /** @param {Card} card */
  const nameOf = ({ suit, rank }) => `${deck.ranks[rank].name} of ${deck.suits[suit].name}`;

  /** @param {Card} card @param {(() => void) | null} onclick */
  function face(card, onclick) {
    const [suit, rank] = [deck.suits[card.suit], deck.ranks[card.rank]];
    const className = suit.red ? 'card red' : 'card';
    const marks = [box('corner', rank.symbol), box('pip', suit.symbol), box('wording', rank.wording ?? '')];
    return make('button', { className, ariaLabel: nameOf(card), disabled: !onclick, onclick }, ...marks);
  }

  /** @param {Card} card @param {number | null} call */
  function lay(card, call) {
    if (deck.ranks[card.rank].effect === 'Wild' && call === null) calling = card;
    else {
      play.send({ Play: { card, call, line: line.value } });
      [line.value, calling, playable] = ['', null, []];
    }
    draw();
  }

  function draw() {
    const { values: { round, pile, discards }, maps } = play.match.world;
    // Of the pile and of other seats' hands, only the length is true.
    const hands = new Map(maps.hands);
    const over = maps.hands.some(([, cards]) => cards.length === 0);
    const mine = !over && round.mover === play.seat;

    seats.replaceChildren(...maps.players.map(([seat, { title, line }]) => {
      const held = hands.get(seat)?.length ?? 0;
      const count = `${held} ${held === 1 ? 'card' : 'cards'}`;
      const fan = box('fan', ...Array.from({ length: Math.min(held, 12) }, () => box('back')));
      const plate = box('plate', box('name', play.nameOf(seat)), box('motto', title), fan, count, box('line', line));
      plate.classList.toggle('moving', !over && seat === round.mover);
      plate.style.setProperty('--colour', play.colourOf(seat));
      play.setScore(seat, count);
      return plate;
    }));

    const stack = make('button', { className: 'card back', disabled: !mine || round.has_drawn }, `${pile.length}`);
    stack.ariaLabel = `Draw from ${pile.length} cards`;
    stack.onclick = () => play.send('Draw');
    const { symbol, name } = deck.suits[round.suit];
    const follow = box('follow', box('pip', symbol), name, box('way', round.reversed ? '←' : '→'));
    middle.replaceChildren(stack, face(discards[discards.length - 1], null), follow);

    const wild = mine && calling;
    if (wild) {
      prompt.replaceChildren(...deck.suits.map(({ symbol, name }, suit) =>
        make('button', { onclick: () => lay(wild, suit) }, `${symbol} ${name}`)));
    } else if (mine && round.has_drawn) {
      prompt.replaceChildren('Play a card, or', make('button', { onclick: () => play.send('Pass') }, 'Pass'));
    } else {
      prompt.textContent = over ? '' : mine ? 'Your move: play a card, or draw' : `${play.nameOf(round.mover)} to move`;
    }

    const held = hands.get(play.seat ?? -1) ?? [];
    const fits = (/** @type {Card} */ card) => mine && playable.some((other) => same(card, other));
    hand.replaceChildren(...held.map((card) => face(card, fits(card) ? () => lay(card, null) : null)));
    fields.hidden = play.seat === null;
  }

  async function update() {
    const { world } = play.match;
    draw();
    if (world.values.round.mover !== play.seat) return void ([playable, calling] = [[], null]);
    // A query fails while the connection is lost, and a later frame makes its answer stale.
    const answer = await play.match.query('playable', null, play.seat).catch(() => []);
    if (world !== play.match.world) return;
    playable = answer;
    draw();
  }

  play.on('frame', update);
  play.on('room', update);
  play.on('reconnected', update);
  play.on('refused', update);
  play.on('event', ({ event }) => {
    if (event === 'Reshuffled') play.toast('The discards are shuffled into a new pile');
    // Solo play and replays hide nothing, so other seats' draws come too.
    else if (event.Drew[0] === play.seat) play.toast(`You drew the ${nameOf(event.Drew[1])}`);
  });
  update();
}
