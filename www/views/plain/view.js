// The view of any game that has none of its own: its world, part by part.

import { Inspector } from './inspector.js';

export const style = new URL('style.css', import.meta.url);

/** @param {import('../../phalanx/view.js').Play} play */
export function show({ root, match, on }) {
  const inspector = new Inspector(match, on, []);
  root.append(inspector.element);
  inspector.open();
}
