// What the page says of desyncs: who differed, what became of them, and where the report is.

import { button, byId, make, size } from '../dom.js';
import { nameOf, seatItem } from '../seats.js';
import { frontPage, link, showNotice } from './notice.js';

/** @import { Desync, Report } from '../phalanx/api.js' */
/** @import { Match } from '../phalanx/phalanx.js' */

/** How long the news of a desync stays on the stage. The network panel keeps it. */
const NEWS_MILLIS = 15_000;
/** Desyncs that the network panel lists. */
const MAX_LISTED = 20;

/** The desyncs so far, the latest first. */
export const incidents = make('ul', { id: 'incidents' });

/** A viewer's address. With the room's name it finds the password that this tab has. @param {string} page @param {Record<string, string>} keys */
export const viewerAddress = (page, keys) => `${page}?${new URLSearchParams({ ...keys, room: new URLSearchParams(location.search).get('room') ?? '' })}`;

/** @param {Report | undefined} report */
export function reportLinks(report, className = 'button primary') {
  if (!report) return [];
  // Only a tab that knows its opener starts with a copy of its storage.
  return [Object.assign(link('See the report', viewerAddress('desync.html', { report: report.name }), className), { target: '_blank', rel: 'opener' })];
}

/** @param {Match} match @param {Desync} desync @param {Report} [report] */
function showHalt({ room }, { turn, prints, ruling }, report) {
  const items = prints.map(({ seat, print, odd }) => seatItem(seat, make('bdi', {}, nameOf(room, seat)), odd ? ' (differs)' : '', make('code', { className: odd ? 'bad' : '' }, print)));
  showNotice({
    title: `Desync on turn ${turn}`,
    text: `The players${ruling === 'referee' ? ' and the referee' : ''} computed different worlds from the same orders, and this room stops when that happens.${report?.fields[0] ? `\nThe first difference: ${report.fields[0].text}` : ''}`,
    tone: 'bad',
    body: [make('ul', { className: 'list' }, ...items)],
    actions: [...reportLinks(report), frontPage()],
  });
}

/** @param {Report} report @param {boolean} own */
function outcomeOf({ odd, desync, fields: [first], remedy, patchBytes }, own) {
  const found = `${own ? 'Your' : `${odd.name}'s`} world differed on turn ${desync.turn}${first ? `, in ${first.part}.${first.column}` : ''}`;
  const remedies = {
    patched: `and was repaired with ${size(patchBytes)}`,
    snapshot: 'and was replaced with a good copy',
    halted: 'and the match has stopped',
    removed: `once too often, so ${own ? 'you were' : 'they were'} removed`,
    gone: 'and its player went before the repair',
  };
  return `${found}, ${remedies[remedy]}.`;
}

/** Follows desyncs, and returns what is known of them so far. @param {Match} match */
export function followDesyncs(match) {
  /** @type {{ halted: boolean, report?: Report }} `report` is the latest about this client. */
  const known = { halted: false };
  /** @type {{ turn: number, line: Element, item: Element } | undefined} */
  let last;

  /** Later news of the same turn takes the place of the earlier. @param {number} turn @param {string} text @param {string} tone @param {Report} [report] */
  function tell(turn, text, tone, report) {
    last?.line.remove();
    if (last?.turn === turn) last.item.remove();
    const dismiss = Object.assign(button('×', () => line.remove(), 'ghost small'), { ariaLabel: 'Dismiss' });
    const line = make('p', { className: tone }, make('span', {}, text, ' ', ...reportLinks(report, '')), dismiss);
    last = { turn, line, item: make('li', {}, text, ' ', ...reportLinks(report, '')) };
    incidents.prepend(last.item);
    incidents.children[MAX_LISTED]?.remove();
    if (!known.halted) byId('banner').append(line);
    setTimeout(() => line.remove(), NEWS_MILLIS);
  }

  match.on('desync', (desync) => {
    known.halted = desync.halted;
    const odd = desync.prints.filter(({ odd }) => odd).map(({ seat }) => seat);
    if (desync.halted) showHalt(match, desync);
    else if (odd.length && !odd.some((seat) => seat === match.seat)) {
      tell(desync.turn, `The world of ${odd.map((seat) => nameOf(match.room, seat)).join(' and ')} differed on turn ${desync.turn}. The match goes on while it is repaired.`, 'warn');
    }
  });
  match.on('report', (report) => {
    // An observer is no donor, so each report that it gets is its own.
    const own = report.odd.seat === match.seat;
    if (own) known.report = report;
    if (report.desync.halted) showHalt(match, report.desync, report);
    tell(report.desync.turn, outcomeOf(report, own), ['patched', 'snapshot'].includes(report.remedy) ? 'good' : 'bad', report);
  });
  return known;
}
