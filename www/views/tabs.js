// Tabs, each with its panel.

import { button, make } from '../dom.js';

/**
 * @template {string} Name
 * @param {string} label Of the whole.
 * @param {Record<Name, { element: HTMLElement }>} panels The first is open.
 * @param {() => void} opened Called after each change of tab.
 */
export function tabs(label, panels, opened) {
  const names = /** @type {Name[]} */ (Object.keys(panels));
  const heads = names.map((name) => Object.assign(button(name, () => all.open(name)), { role: 'tab' }));
  const bar = make('div', { className: 'tabs', role: 'tablist', ariaLabel: label }, ...heads);
  const mark = () => names.forEach((name, index) => {
    const on = name === all.current;
    Object.assign(heads[index], { ariaSelected: String(on), tabIndex: on ? 0 : -1 });
    Object.assign(panels[name].element, { role: 'tabpanel', ariaLabel: name, hidden: !on });
  });
  const all = {
    current: names[0],
    elements: [bar, ...names.map((name) => panels[name].element)],
    /** @param {Name} name */
    open: (name) => ((all.current = name), mark(), opened()),
  };
  bar.onkeydown = ({ key }) => {
    const step = Number(key === 'ArrowRight') - Number(key === 'ArrowLeft');
    const next = heads[(names.indexOf(all.current) + step + names.length) % names.length];
    if (step) (next.focus(), next.click());
  };
  mark();
  return all;
}
