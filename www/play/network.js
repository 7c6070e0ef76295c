// The network panel: what the connection does, and controls that make trouble for this client alone.

import { amendAddress, playAddress } from '../address.js';
import { button, byId, make, size, write } from '../dom.js';
import { aboutGame } from '../games.js';
import { newRoomName } from '../memory.js';
import { describeRelay, listRooms } from '../phalanx/phalanx.js';
import { nameOf, swatch } from '../seats.js';
import { attempt, toast } from '../toast.js';
import { incidents } from './desyncs.js';
import { link } from './notice.js';
import { predictionOf } from './options.js';
import { seatPartner } from './partner.js';
import { isShown } from './side.js';

/** @import { Network } from '../phalanx/api.js' */
/** @import { Session } from '../play.js' */

const MAX_DELAY_MILLIS = 1000;
/** Long enough to read what the page says, and short of any usual drop time. */
const CUT_MILLIS = 5000;
/** The window for a game that does not predict by itself. */
const SPARE_WINDOW = 8;
/** Round trips that the chart shows: half a minute of them. */
const CHARTED = 60;
/** The chart's least height in milliseconds, so that a quiet link looks flat. */
const CHART_MILLIS = 100;

const FIGURES = {
  turn: 'Turn',
  print: 'Print',
  ahead: 'Predicted',
  rollbacks: 'Rollbacks',
  inputDelay: 'Input delay',
  sent: 'Sent',
  received: 'Received',
  repairs: 'Repairs',
};

/** Those that mean nothing to a thin client. */
const SIMULATED = ['print', 'ahead', 'rollbacks', 'repairs'];

/** The delay outlasts a match that is joined again, as it is to switch prediction. */
let delay = 0;

/** @param {string} title @param {(Node | string)[]} children */
const section = (title, ...children) => make('section', {}, make('h2', { className: 'caption' }, title), ...children);
const turns = (/** @type {number} */ count) => `${count} ${count === 1 ? 'turn' : 'turns'}`;

/** @param {Session} session */
function figures({ match }) {
  const cells = Object.keys(FIGURES).map((key) => make('dd', { id: `net-${key}`, className: key === 'print' ? 'mono' : '' }, '–'));
  const items = Object.values(FIGURES).map((label, index) => make('div', { className: label === 'Print' ? 'long' : '' }, make('dt', {}, label), cells[index]));
  const shown = items.filter((_, index) => !match.thin || !SIMULATED.includes(Object.keys(FIGURES)[index]));
  const thin = match.thin ? make('p', { className: 'quiet' }, 'This client is thin: the referee runs the game, and sends what you can see.') : '';
  /** @param {Network} news */
  function update({ turn, print, ahead, rollbacks, inputDelay, sent, received, repairs }) {
    const texts = [turn, print ?? '–', turns(ahead), rollbacks, turns(inputDelay), `${size(sent)}/s`, `${size(received)}/s`, repairs];
    texts.forEach((text, index) => write(cells[index], text));
  }
  return { node: make('section', {}, make('dl', { className: 'figures' }, ...shown), thin), update };
}

/** @param {Session} session */
function gauges({ match }) {
  const [body, holder] = [make('tbody'), make('p', { id: 'net-holding', className: 'quiet' })];
  const head = make('tr', {}, ...['Seat', 'Round trip', 'Lag'].map((title, index) => make('th', { scope: 'col', className: index ? 'number' : '' }, title)));
  const [chart, line] = ['svg', 'polyline'].map((tag) => document.createElementNS('http://www.w3.org/2000/svg', tag));
  const attributes = { id: 'chart', viewBox: `0 -0.05 ${CHARTED - 1} 1.1`, preserveAspectRatio: 'none', role: 'img', 'aria-label': 'Your round trip over the last half minute' };
  for (const [name, value] of Object.entries(attributes)) chart.setAttribute(name, value);
  chart.append(line);
  const own = make('output', { id: 'net-roundTrip', ariaLive: 'off' });
  /** @type {number[]} */
  let trips = [];

  /** @param {Network} news */
  function update({ seats, holding, roundTrip }) {
    const cell = (/** @type {string} */ text, tone = '') => make('td', { className: `number ${tone}` }, text);
    const rows = seats.map(({ seat, roundTrip, lag }) => {
      const name = make('th', { scope: 'row', className: 'name' }, swatch(seat), make('bdi', {}, seat === match.seat ? 'You' : nameOf(match.room, seat)));
      return make('tr', {}, name, cell(`${Math.round(roundTrip)} ms`), cell(turns(lag), holding.includes(seat) ? 'warn' : ''));
    });
    body.replaceChildren(...rows);
    const names = holding.map((seat) => (seat === match.seat ? 'you' : nameOf(match.room, seat)));
    write(holder, names.length ? `The turn is held up by ${names.join(', ')}.` : 'Nobody is holding up the turn.');
    holder.className = names.length ? 'warn' : 'quiet';
    trips = [...trips, roundTrip].slice(-CHARTED);
    const top = Math.max(CHART_MILLIS, ...trips);
    line.setAttribute('points', trips.map((trip, index) => `${CHARTED - trips.length + index},${1 - trip / top}`).join(' '));
    write(own, `${Math.round(roundTrip)} ms`);
  }
  const history = make('div', {}, make('p', { className: 'quiet' }, 'Your round trip', own), chart);
  return { node: make('section', {}, make('table', { id: 'net-seats', className: 'table' }, make('thead', {}, head), body), holder, history), update };
}

/** @param {Session} session */
function delayControl({ match }) {
  const slider = make('input', { id: 'delay', type: 'range', min: '0', max: String(MAX_DELAY_MILLIS), step: '25', value: String(delay) });
  const amount = make('output', { ariaHidden: 'true' }, `${delay} ms`);
  slider.oninput = () => write(amount, `${slider.value} ms`);
  slider.onchange = () => attempt(match.faults.delay((delay = Number(slider.value))));
  // The arrow keys steer the game again once the mouse lets go.
  slider.onpointerup = () => setTimeout(() => slider.blur());
  if (delay) attempt(match.faults.delay(delay));
  return make('label', { className: 'field', htmlFor: 'delay' }, make('span', {}, 'Added delay', amount), slider);
}

/** @param {Session} session */
function predictionControl({ wish, game, rejoin }) {
  const window = predictionOf(wish, game);
  const box = make('input', { id: 'predict', type: 'checkbox', checked: window > 0 });
  box.onchange = () => rejoin({ predict: window ? 0 : aboutGame(game).predict || SPARE_WINDOW });
  const hint = make('small', {}, 'Add delay, and feel your orders with and without. Switching joins the room again.');
  return make('label', { className: 'check' }, box, make('span', {}, 'Predict', hint));
}

/** It shows once the room is known to have a referee. @param {Session} session */
function thinControl({ match, rejoin }) {
  const box = make('input', { id: 'net-thin', type: 'checkbox', checked: match.thin, onchange: () => rejoin({ thin: match.thin ? undefined : '' }) });
  const control = make('label', { className: 'check', hidden: true }, box, make('span', {}, 'Play thin', make('small', {}, 'The referee runs the game for you. Switching joins the room again.')));
  if (!match.start?.settings.thinOnly) attempt(hasReferee(match).then((has) => (control.hidden = !has)));
  return control;
}

/** @param {Session['match']} match */
const hasReferee = async (match) => match.refereed ?? (match.refereed = (await describeRelay()).referee);

/** @param {Session} session */
function faults(session) {
  const { match, wish } = session;
  const cut = button(`Cut the link for ${CUT_MILLIS / 1000} s`, () => attempt(match.faults.cut(CUT_MILLIS)), 'small');
  const flip = async () => {
    const { part, column, row } = await match.faults.corrupt();
    toast(`One bit of ${part}.${column}, in row ${row}, is flipped in this client alone.`);
  };
  const corrupt = button('Corrupt this client', () => attempt(flip()), 'small');
  const partner = button('Seat a second client', () => (amendAddress('partner', ''), seatPartner(session)), 'small');
  const alone = make('div', { className: 'field' }, make('p', { className: 'quiet' }, 'A desync takes two worlds, and nobody else is computing this one.'), partner);
  function update() {
    const others = match.refereed || match.room?.seats.some(({ holder }, seat) => holder === 'Player' && seat !== match.seat);
    [cut.disabled, corrupt.disabled, alone.hidden] = [match.ended, match.ended || !others, match.ended || Boolean(others)];
  }
  for (const type of /** @type {const} */ (['room', 'left', 'error'])) match.on(type, update);
  update();
  attempt(hasReferee(match).then(update));
  const predict = wish.observe || match.thin ? '' : predictionControl(session);
  return section('Make trouble', delayControl(session), predict, thinControl(session), make('div', { className: 'row' }, cut, match.thin ? '' : corrupt), alone, incidents);
}

/** @param {Session} session */
async function showSolo({ game }) {
  const hasRelay = await listRooms().then(Boolean, () => false);
  const text = 'This match runs in your browser alone, so nothing crosses the network.';
  const offer = hasRelay
    ? link('Try it in a room', playAddress({ room: newRoomName(), game, partner: true, network: true }), 'button small')
    : make('p', { className: 'quiet' }, 'This site has no relay. To watch delay, a cut link and repair, run ', make('code', {}, 'phalanx demo'), '.');
  byId('network').replaceChildren(make('section', {}, make('p', {}, text), offer));
}

/** Fills the panel. It asks the room for its measurements only while it is shown. @param {Session} session */
export function showNetwork(session) {
  const { match } = session;
  if (match.solo) return void showSolo(session);
  const parts = [figures(session), gauges(session)];
  byId('network').replaceChildren(parts[0].node, faults(session), parts[1].node);
  /** @type {(() => void) | undefined} */
  let stop;
  function listen() {
    stop?.();
    stop = isShown('network') && !match.ended ? match.on('network', (news) => parts.forEach((part) => part.update(news))) : undefined;
  }
  byId('side').addEventListener('arranged', listen, { signal: session.signal });
  listen();
}
