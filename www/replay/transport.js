// Play, step and speed, by button and by key.

import { button, make, write } from '../dom.js';
import { attempt } from '../toast.js';

/** @import { Replay } from '../phalanx/phalanx.js' */

const SPEEDS = [0.25, 0.5, 1, 2, 4, 8, 16, 64];
/** The turns of a step with Shift. */
const STRIDE = 100;
/** Outlines in a square of 16. */
const ICONS = {
  start: 'M2 3h2v10H2zM9.5 3v10L4 8zM15 3v10L9.5 8z',
  back: 'M10 3v10L3 8zM11.5 3h2v10h-2z',
  play: 'M4 2v12l10-6z',
  pause: 'M3.5 2.5h3v11h-3zM9.5 2.5h3v11h-3z',
  on: 'M6 3v10l7-5zM2.5 3h2v10h-2z',
  end: 'M12 3h2v10h-2zM6.5 3v10L12 8zM1 3v10l5.5-5z',
};

/** @param {HTMLElement} control @param {keyof typeof ICONS} icon @param {string} label @param {string} key */
function dress(control, icon, label, key) {
  control.style.setProperty('--icon', `path('${ICONS[icon]}')`);
  return Object.assign(control, { ariaLabel: label, title: `${label} (${key})` });
}

/** Such as "1:05". @param {number} millis */
function clock(millis) {
  const seconds = Math.floor(millis / 1000);
  const parts = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60, seconds % 60].slice(seconds < 3600 ? 1 : 0);
  return parts.map((part, index) => String(part).padStart(index ? 2 : 1, '0')).join(':');
}

/** @param {Replay} replay @param {AbortSignal} signal */
export function transport(replay, signal) {
  /** @type {Record<string, (turns: number) => Promise<unknown>>} */
  const acts = {
    Home: () => replay.seek(replay.first),
    ArrowLeft: (turns) => replay.step(-turns),
    ' ': () => replay.pause(replay.playback.playing),
    ArrowRight: (turns) => replay.step(turns),
    End: () => replay.seek(replay.last),
  };
  const [start, back, play, on, end] = Object.values(acts).map((act, index) => button('', () => attempt(act(1)), `icon ${index === 2 ? 'primary' : 'ghost'}`));
  const buttons = [dress(start, 'start', 'To the start', 'Home'), dress(back, 'back', 'Step back', '←'), play, dress(on, 'on', 'Step on', '→'), dress(end, 'end', 'To the end', 'End')];
  addEventListener('keydown', (event) => {
    const { key, target, shiftKey, ctrlKey, metaKey, altKey } = event;
    const taken = /** @type {Element} */ (target).closest(`input, select, dialog, [role=tab], .sheet${key === ' ' ? ', button, a' : ''}`);
    if (!Object.hasOwn(acts, key) || taken || ctrlKey || metaKey || altKey) return;
    event.preventDefault();
    attempt(acts[key](shiftKey ? STRIDE : 1));
  }, { signal });

  const speed = make('select', { id: 'speed', className: 'small', ariaLabel: 'Speed' }, ...SPEEDS.map((times) => make('option', { value: String(times) }, `${times}×`)));
  speed.onchange = () => attempt(replay.speed(Number(speed.value)));
  const turn = make('input', { id: 'goto', className: 'small mono', inputMode: 'numeric', ariaLabel: 'Go to turn', autocomplete: 'off' });
  turn.style.width = `calc(${Math.max(3, String(replay.last).length)}ch + 24px)`;
  turn.onchange = () => {
    const typed = /^\d+$/.test(turn.value.trim()) ? Number(turn.value) : (replay.world?.turn ?? 0);
    turn.blur();
    attempt(replay.seek(Math.min(typed, replay.last)).then(update));
  };
  const [time, print, seeking] = [make('span', { className: 'time quiet number' }), make('code', { id: 'print' }), make('span', { className: 'spinner', hidden: true })];
  // The rate may change in the match, and a clock that jumps would puzzle more than one that is a little off.
  const turnMillis = replay.room?.turnMillis ?? 0;

  function update() {
    const [{ playing, speed: times }, now] = [replay.playback, replay.world?.turn ?? replay.first];
    dress(play, playing ? 'pause' : 'play', playing ? 'Pause' : 'Play', 'Space');
    if (document.activeElement !== speed) speed.value = String(times);
    if (document.activeElement !== turn) turn.value = String(now);
    write(time, turnMillis ? `${clock((now - replay.first) * turnMillis)} / ${clock((replay.last - replay.first) * turnMillis)}` : '');
    write(print, replay.world?.print ?? '');
    seeking.hidden = true;
  }
  replay.on('frame', update);
  replay.on('playback', update);
  replay.on('progress', ({ done, total }) => (seeking.hidden = done >= total));
  update();

  return [
    make('div', { className: 'buttons' }, ...buttons),
    speed,
    make('label', { className: 'place quiet number' }, make('span', {}, 'Turn'), turn, `of ${replay.last}`),
    time,
    seeking,
    make('span', { className: 'print quiet', title: 'A fingerprint of the whole world after this turn' }, make('span', { className: 'caption' }, 'Print '), print),
  ];
}
