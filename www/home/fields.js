// The fields of the two dialogs. Each is named after its key in the play page's address.

import { make, sentence } from '../dom.js';

/** @import { Settings } from '../phalanx/api.js' */
/** @import { Description } from '../phalanx/world.js' */

/** @typedef {HTMLInputElement | HTMLSelectElement} Control */

/** The engine's limit on the name of a room or player. */
const MAX_NAME_BYTES = 64;

/** @param {string} label @param {Control} control */
function labelled(label, control, hint = '') {
  const id = `hint-${crypto.getRandomValues(new Uint32Array(1))}`;
  control.setAttribute('aria-label', label);
  if (hint) control.setAttribute('aria-describedby', id);
  const small = hint && make('small', { id }, hint);
  if (control.type === 'checkbox') return make('label', { className: 'check' }, control, make('span', {}, label, small));
  return make('label', { className: 'field' }, label, control, small);
}

/** @param {string} name @param {string} label @param {Partial<HTMLInputElement>} properties */
export const input = (name, label, properties, hint = '') => labelled(label, make('input', { name, autocomplete: 'off', ...properties }), hint);

/** @param {string} name @param {string} label @param {unknown} value @param {{ min?: unknown, max?: unknown, step?: string }} range */
export function number(name, label, value, { min = 0, max = '', step = '1' }, hint = '') {
  return input(name, label, { type: 'number', value: String(value ?? ''), min: String(min), max: String(max), step, required: true }, hint);
}

/** @param {string} name @param {string} label @param {unknown} chosen @param {[unknown, string][]} choices */
export function select(name, label, chosen, choices, hint = '') {
  const options = choices.map(([value, text]) => make('option', { value: String(value), selected: String(value) === String(chosen) }, text));
  return labelled(label, make('select', { name }, ...options), hint);
}

/** @param {string} name @param {string} label @param {boolean | undefined} checked */
export const check = (name, label, checked, hint = '') => input(name, label, { type: 'checkbox', checked: Boolean(checked) }, hint);

/** @param {string} name @param {string} label */
export const password = (name, label, hint = '') => input(name, label, { type: 'password', placeholder: 'None', autocomplete: 'new-password' }, hint);

/** @param {Node[]} fields */
export const grid = (...fields) => make('div', { className: 'fields' }, ...fields);

/** Fields that few need. @param {string} title @param {string} about @param {Node[]} fields */
export const folded = (title, about, ...fields) => make('details', {}, make('summary', {}, title, make('span', { className: 'quiet' }, about)), grid(...fields));

/** Has the browser refuse a name that the relay would. @param {HTMLInputElement} control */
export function checkName(control) {
  control.setCustomValidity(new TextEncoder().encode(control.value).length > MAX_NAME_BYTES ? `A name has at most ${MAX_NAME_BYTES} bytes.` : '');
}

/** @param {string} value */
export const roomField = (value) => input('room', 'Room name', { value, required: true, oninput: ({ target }) => checkName(/** @type {HTMLInputElement} */ (target)) });

/** @param {Description['rules'][0]} rule @param {number | undefined} value @param {Record<number, string>} [labels] */
export function ruleField({ name, about, min, max, default: usual }, value, labels) {
  const label = sentence(name.replaceAll('_', ' ')).slice(0, -1);
  return labels ? select(`rule.${name}`, label, value ?? usual, Object.entries(labels)) : number(`rule.${name}`, label, value ?? usual, { min, max }, sentence(about));
}

/** The engine's defaults. @type {Required<Settings>} */
export const USUAL = {
  ...{ rate: 20, cap: 0, turnBased: false, patience: 'unlimited', pause: 'anyone', dropTime: 30, timeout: 10, dropIn: false },
  ...{ printEvery: 1, snapshotEvery: 1000, onDesync: 'repair', relays: [], thinOnly: false, syncEvery: 600 },
};

/** What a referee makes possible. @param {Required<Settings>} settings */
export const refereeFields = ({ thinOnly, syncEvery }) =>
  folded(
    'Referee',
    'Thin clients and secrets',
    check('thinOnly', 'Thin clients only', thinOnly, 'Each player is sent only what their seat may see, so the fog hides for real. The relay picks the seed.'),
    check('thin', 'Play thin', false, 'For a weak device: the relay runs the game for you.'),
    number('syncEvery', 'Full sync every', syncEvery, { min: 1, max: 2 ** 32 - 1 }, 'Turns between the times that a thin client is sent all that it sees.'),
  );

/** Every other setting of a room. @param {Required<Settings>} settings */
export function settingFields({ rate, cap, turnBased, patience, pause, dropTime, timeout, dropIn, printEvery, snapshotEvery, onDesync, relays }) {
  const rounded = (/** @type {number} */ rate) => Number(rate.toFixed(2));
  return [
    folded(
      'Pace',
      'Speed, patience and pauses',
      number('rate', 'Turns a second', rounded(rate), { max: 1000, step: 'any' }, '0 goes as fast as the players can.'),
      number('cap', 'Speed cap', rounded(cap), { max: 1000, step: 'any' }, 'The highest rate while the game asks for care, as in a war. 0 is none.'),
      input('patience', 'Patience', { type: 'number', min: '0', max: '240', placeholder: 'Unlimited', value: patience === 'unlimited' ? '' : String(patience) }, 'Turns that a late player is waited for. Empty is strict lockstep.'),
      select('pause', 'Who may pause', pause, [['anyone', 'Anyone'], ['host', 'Only the host'], ['host-holds', "Anyone; the host's pause holds"]]),
      check('turnBased', 'Turn-based', turnBased, 'No clock: a turn passes when somebody gives an order.'),
    ),
    folded(
      'Connections',
      'Drops, late joins and spare relays',
      number('dropTime', 'Drop time', dropTime, { max: 86_400, step: 'any' }, 'Seconds for which the match waits for a player who dropped.'),
      number('timeout', 'Timeout', timeout, { min: 0.25, max: 120, step: 'any' }, 'Seconds of silence that count as a drop.'),
      number('snapshotEvery', 'Snapshot every', snapshotEvery, { min: 1, max: 2 ** 32 - 1 }, 'Turns between the snapshots that replays seek from.'),
      input('relays', 'Spare relays', { value: relays.join(' '), placeholder: 'None', pattern: '\\s*(wss?://\\S+\\s*)*' }, 'Where the match moves if this relay goes, each as ws://ADDR.'),
      check('dropIn', 'Drop in', dropIn, 'Start at once, with seats that stand empty until players come.'),
    ),
    folded(
      'Desyncs',
      'How often worlds are compared, and what follows',
      number('printEvery', 'Compare every', printEvery, { min: 1, max: 65_535 }, 'Turns between the prints that are compared.'),
      select('onDesync', 'If they differ', onDesync, [['repair', 'Repair and play on'], ['halt', 'Stop the match']]),
    ),
  ];
}
