// The dialog that sets up a new match: the game, its rules, and the room's settings.

import { playAddress } from '../address.js';
import { make } from '../dom.js';
import { aboutGame } from '../games.js';
import { newRoomName } from '../memory.js';
import { describeGame, describeRelay } from '../phalanx/phalanx.js';
import { dialog, readForm } from './dialog.js';
import { USUAL, check, folded, grid, input, number, password, refereeFields, roomField, ruleField, select, settingFields } from './fields.js';

/** @import { Description } from '../phalanx/world.js' */

/** What the fields held when they were made. The address leaves out what the play page would choose by itself. @type {ReturnType<typeof readForm>} */
let usual = {};
let [online, refereed, loading] = [false, false, 0];

const { form, open, attempt } = dialog('create', (keys) => {
  const changed = Object.entries(keys).filter(([key, value]) => ['room', 'game', 'preset', 'seats'].includes(key) || value !== usual[key] || (key === 'unready' && value));
  location.assign(playAddress(Object.fromEntries(changed)));
});
const [choice, rest] = [grid(), make('div', { className: 'stack' })];

/** @type {Map<string, Description>} */
const described = new Map();

/** @param {Description} description @param {string} presetName */
function gameFields({ name: game, seats: [min, max], rules }, presetName) {
  const about = aboutGame(game);
  const preset = about.presets.find(({ name }) => name === presetName);
  const own = [
    input('seed', 'Seed', { placeholder: 'Random', pattern: '\\d{1,19}', inputMode: 'numeric' }, 'The same seed gives the same map.'),
    number('firstTurn', 'First turn', 1, { min: 1 }),
  ];
  const client = [
    number('predict', 'Prediction', preset?.predict ?? about.predict, { max: 240 }, 'Turns by which you may run ahead of the room. 0 is none.'),
    input('inputDelay', 'Input delay', { type: 'number', min: '0', max: '240', placeholder: 'Automatic' }, 'Turns from giving an order to its running.'),
    password('seatPassword', 'Seat password', 'Claims your seat from another browser.'),
  ];
  const settings = { ...USUAL, ...about.settings, ...preset?.settings };
  const [pace, ...network] = settingFields(settings);
  return [
    grid(
      number('seats', 'Seats', Math.min(max, Math.max(min, preset?.seats ?? 2)), { min, max }, `${min} to ${max}. The computer plays those that stay free.`),
      ...rules.map((rule) => ruleField(rule, preset?.rules?.[rule.name], about.labels?.[rule.name])),
      ...(online ? [check('unready', 'Wait until everybody presses Ready', about.unready, 'Else the match starts as soon as its seats are taken.')] : []),
    ),
    pace,
    ...(online ? network : []),
    ...(refereed ? [refereeFields(settings)] : []),
    folded('Start', 'Seed and first turn', ...own),
    ...(online ? [folded('Your client', 'Prediction and input delay', ...client)] : []),
  ];
}

/** @param {string} game @param {string} preset */
async function showGame(game, preset) {
  const turn = ++loading;
  if (!described.has(game)) {
    rest.replaceChildren(make('p', { className: 'row quiet', role: 'status' }, make('span', { className: 'spinner' }), 'Reading the rules…'));
    const relay = online ? describeRelay().catch(() => undefined) : undefined;
    const description = await describeGame(game).catch((error) => (rest.replaceChildren(), Promise.reject(error)));
    refereed = Boolean((await relay)?.referee);
    described.set(game, description);
  }
  if (turn !== loading) return;
  rest.replaceChildren(...gameFields(/** @type {Description} */ (described.get(game)), preset));
  usual = { ...readForm(form), password: '', room: '' };
}

/** @param {string} game */
function presetField(game) {
  const { presets } = aboutGame(game);
  const field = select('preset', 'Preset', presets[0]?.name, presets.length ? presets.map(({ name, title }) => [name, title]) : [['', 'Standard']]);
  field.onchange = () => attempt(() => showGame(game, form.preset.value));
  return field;
}

/** @param {string[]} games @param {string} game The one to offer first. @param {boolean} hasRelay */
export function openCreate(games, game, hasRelay) {
  online = hasRelay;
  const chooser = select('game', 'Game', game, games.map((name) => [name, aboutGame(name).title]));
  chooser.onchange = () => {
    choice.children[1].replaceWith(presetField(form.game.value));
    attempt(() => showGame(form.game.value, form.preset.value));
  };
  choice.replaceChildren(chooser, presetField(game), ...(online ? [roomField(newRoomName()), password('password', 'Password', 'A room that has one is not listed.')] : []));
  form.querySelector('.scroll')?.replaceChildren(choice, rest);
  open(hasRelay);
  attempt(() => showGame(game, form.preset.value));
}
