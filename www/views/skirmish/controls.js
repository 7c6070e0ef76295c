// Connects the pointer and the keys to the camera, the selection and the orders.

import { cardActions, toolActions } from './actions.js';
import { Gestures } from '../gestures.js';

/** @import { Ids } from './selection.js' */
/** @import { View } from './view.js' */

const PAN_PIXELS_A_MILLI = 0.9;
/** The band along the field's edge in which a mouse pans, and how long it rests there first, so that one on its way out does not. */
const [EDGE_PIXELS, EDGE_MILLIS] = [14, 150];

/** Gives what to call for each drawn frame. @param {View} view @param {HTMLElement} surface The field's element. @param {HTMLElement} box */
export function followControls(view, surface, box) {
  const { camera, selection, orders, play } = view;
  const gestures = new Gestures(surface, camera, {
    tap: (at, how) => orders.tap(camera.toMap(at), how),
    box(from, to, shift) {
      view.boxing = false;
      selection.box(camera.toMap(from), camera.toMap(to), shift);
    },
    order: (at) => (orders.mode ? orders.setMode() : orders.order(camera.toMap(at), orders.thingAt(camera.toMap(at)))),
    boxing: () => view.boxing,
  });

  const held = new Set();
  /** @type {Record<string, Ids>} */
  let groups = {};
  // A thin client that has been away may get new ids for all that it sees.
  play.on('start', () => play.match.thin && ((groups = {}), selection.set()));
  addEventListener('blur', () => held.clear(), { signal: play.signal });
  play.keys((event) => {
    const [key, digit] = [event.key?.toUpperCase(), /^Digit(\d)$/.exec(event.code)?.[1]];
    if (event.type === 'keyup') return void held.delete(key);
    if (event.defaultPrevented || event.altKey || (!digit && (event.ctrlKey || event.metaKey))) return;
    const action = [...cardActions(view), ...toolActions(view)].find((it) => it.key === key);
    // A replay's page steps with the arrows, and plays with the space bar.
    if (key.startsWith('ARROW') && play.live) held.add(key);
    else if (key === '+' || key === '=' || key === '-') camera.zoom(key === '-' ? 0.8 : 1.25);
    else if (event.repeat) return;
    else if (digit && (event.ctrlKey || event.metaKey || event.shiftKey)) (groups[digit] = selection.ids), play.toast(`The selection is now group ${digit}.`);
    else if (digit && groups[digit]) groups[digit] === selection.ids ? selection.visit() : selection.set(groups[digit]);
    else if (action) action.run();
    else if (key === 'ESCAPE') selection.set();
    else if (key === ' ' && play.live) view.alarm ? camera.look(view.alarm) : selection.visit();
    else return;
    event.preventDefault();
    view.stale = true;
  });

  let [last, offEdge] = [performance.now(), 0];
  return (/** @type {number} */ now) => {
    const { hover, pressed } = gestures;
    const edge = (/** @type {number | undefined} */ at, /** @type {number} */ length) => (at === undefined || pressed ? 0 : +(at > length - EDGE_PIXELS) - +(at < EDGE_PIXELS));
    const [right, down] = [edge(hover?.x, camera.width), edge(hover?.y, camera.height)];
    if (!right && !down) offEdge = now;
    const [step, edging] = [Math.min(100, now - last) * PAN_PIXELS_A_MILLI, +(now - offEdge > EDGE_MILLIS)];
    camera.pan((right * edging + +held.has('ARROWRIGHT') - +held.has('ARROWLEFT')) * step, (down * edging + +held.has('ARROWDOWN') - +held.has('ARROWUP')) * step);
    last = now;
    if (hover) orders.hover(camera.toMap(hover));

    const { from, to } = gestures.box(now) ?? {};
    if (box.hidden === !!from) box.hidden = !from;
    if (from && to) box.style.cssText = `left:${Math.min(from.x, to.x)}px;top:${Math.min(from.y, to.y)}px;width:${Math.abs(from.x - to.x)}px;height:${Math.abs(from.y - to.y)}px`;
  };
}
