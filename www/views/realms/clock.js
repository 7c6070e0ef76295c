// The date, and in a match the pause and the speed.

import { button, make, write } from '../../dom.js';
import { attempt } from '../../toast.js';
import { dateOf } from './realm.js';

/** @import { Realm } from './realm.js' */

/** Days a second, for speeds 1 to 5. */
const RATES = [1, 2, 5, 15, 60];

/** @param {Realm} realm */
export function clock(realm) {
  const { play } = realm;
  const { live } = play;
  const date = make('time', { className: 'date number' });
  const element = make('div', { className: 'clock hud' }, date);
  if (!live || play.seat === null) return { element, update: () => write(date, dateOf(realm.today)) };

  const toggle = () => attempt(live.pause(live.room?.pausedBy === null));
  const pause = button('', toggle, 'small pause');
  const speeds = RATES.map((rate, index) => {
    const title = `Speed ${index + 1}: ${rate === 1 ? 'a day' : `${rate} days`} a second`;
    const speed = Object.assign(button('', () => attempt(live.speed(rate)), 'ghost'), { title, ariaLabel: title });
    speed.style.setProperty('--step', String(index));
    return speed;
  });
  element.prepend(pause);
  element.append(make('div', { className: 'speeds', role: 'group', ariaLabel: 'Speed' }, ...speeds));
  play.keys((event) => {
    if (event.type !== 'keydown' || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === ' ') (event.preventDefault(), toggle());
    else speeds[Number(event.key) - 1]?.click();
  });

  function update() {
    const { rate, pausedBy, host } = live?.room ?? {};
    write(date, dateOf(realm.today));
    pause.title = pause.ariaLabel = pausedBy === null ? 'Stop the days' : 'Let the days pass';
    pause.classList.toggle('paused', pausedBy !== null);
    speeds.forEach((speed, index) => {
      // A rate of 0 is as fast as the clients go.
      speed.classList.toggle('lit', !rate || RATES[index] <= rate);
      [speed.ariaPressed, speed.disabled] = [String(RATES[index] === rate), host !== play.seat];
    });
  }
  return { element, update };
}
