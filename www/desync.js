// The desync viewer: opens a report, and explains it.

import { reportPage } from './desync/report.js';
import { button, byId, download, make } from './dom.js';
import { supported } from './features.js';
import { listReports, openReplay } from './phalanx/phalanx.js';
import { listStored, openFiles, started } from './replay/opener.js';
import { keepSave } from './saves.js';
import { nameOf } from './seats.js';
import { attempt } from './toast.js';

/** @import { Report } from './phalanx/api.js' */

const DOWNLOAD = 'Download the report';

/** @param {string} name The match's id, the turn and a hash. */
function reportRow(name) {
  const [id, turn] = name.split('-');
  const about = make('div', {}, make('span', {}, `Desync on turn ${turn}`), make('small', { className: 'name quiet' }, `Match ${id}`));
  return make('li', {}, make('a', { href: `desync.html?${new URLSearchParams({ report: name })}` }, about));
}

/** @type {import('./replay/opener.js').Viewer} */
async function show({ title, options }, { signal, reveal }) {
  const replay = openReplay({ ...options, watch: [] });
  signal.addEventListener('abort', () => replay.close());
  // A report is all words and prints, so it can be read even if its game cannot be run.
  await started(replay).catch((error) => replay.reports.length || Promise.reject(error));
  const { reports, room, warnings } = replay;
  const bytes = /** @type {Uint8Array<ArrayBuffer> | undefined} */ (replay.ended ? options.bytes : await replay.recording());
  replay.close();
  if (!reports.length) throw new Error([...warnings, 'it is a match file with no desync report in it; the replay viewer plays it'].join('; '));

  /** A link to a turn in the replay viewer, which then looks at the first field. @param {Report} report @param {number} turn @param {string} label */
  function replayLink({ fields: [field] }, turn, label, className = 'mono') {
    const query = new URLSearchParams(options.bytes ? '' : location.search);
    for (const [key, value] of Object.entries({ turn, part: field?.part, row: field?.row })) if (value !== undefined && value !== null) query.set(key, String(value));
    const link = make('a', { className, href: `replay.html?${query}` }, label);
    const { bytes: save, module, packs } = options;
    if (!save) return link;
    link.onclick = (event) => {
      event.preventDefault();
      attempt(keepSave({ save, name: title, module, packs }).then((key) => location.assign(`${link.href}&file=${key}`)));
    };
    return link;
  }

  /** @param {Report} report */
  function page(report) {
    const turn = report.compared ?? report.turns[0];
    const file = bytes ? button(DOWNLOAD, () => download(`${report.name}.phx`, bytes)) : make('a', { className: 'button', href: report.url ?? '', download: '' }, DOWNLOAD);
    const named = (/** @type {number} */ seat) => [report.odd, report.donor].find((side) => side?.seat === seat)?.name || nameOf(room, seat);
    const actions = [replayLink(report, turn, `Open turn ${turn} in the replay viewer`, 'button primary'), file];
    return reportPage(report, { actions, nameOf: named, linkTo: (turn) => replayLink(report, turn, String(turn)) });
  }

  document.title = `Desync on turn ${reports[0].turns[0]} · Phalanx`;
  byId('viewer').replaceChildren(...warnings.map((text) => make('p', { className: 'problem' }, text)), ...reports.flatMap(page));
  reveal();
}

if (supported()) {
  openFiles(show);
  listStored(listReports(), reportRow, 'There has been no desync here. To see one, play a match and corrupt your client in its network panel.');
}
