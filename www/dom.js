// Building pages from text. Nothing here parses markup, so a name is always shown as it was typed.

/** @param {string} id */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no element "${id}"`);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Sets an element's text, if it differs. @param {Element} element @param {string | number} text */
export function write(element, text) {
  if (element.textContent !== String(text)) element.textContent = String(text);
}

/** Fills a `.bar`. @param {HTMLElement} bar @param {number} share From 0 to 1. */
export const fill = (bar, share) => bar.style.setProperty('--share', `${Math.round(share * 100)}%`);

/** A titled block of the side panel. @param {string} title @param {Node[]} children */
export const section = (title, ...children) => make('section', {}, make('h2', {}, title), ...children);

/** A block that explains the controls. @param {Record<string, string>} controls What each input does. */
export function help(controls) {
  const rows = Object.entries(controls).flatMap(([input, effect]) => [make('dt', {}, input), make('dd', {}, effect)]);
  return section('How to play', make('dl', { className: 'help' }, ...rows));
}

/** The engine's messages are phrases; a page shows sentences. @param {string} phrase */
export const sentence = (phrase) => phrase.charAt(0).toUpperCase() + phrase.slice(1) + (/[.?!]$/.test(phrase) ? '' : '.');

/** @param {string} label @param {() => void} onclick */
export const button = (label, onclick, className = '') => make('button', { type: 'button', className, onclick }, label);

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** A size such as "1.2 kB". @param {number} bytes */
export function size(bytes) {
  const [unit, name] = bytes >= 1e6 ? [1e6, 'MB'] : bytes >= 1e3 ? [1e3, 'kB'] : [1, 'B'];
  return `${(bytes / unit).toFixed(unit > 1 && bytes < 10 * unit ? 1 : 0)} ${name}`;
}

/** How long the browser gets to start on a download before its bytes are let go. */
const DOWNLOAD_MILLIS = 60_000;

/** Hands the visitor a file. @param {string} name @param {Uint8Array<ArrayBuffer>} bytes */
export function download(name, bytes) {
  const href = URL.createObjectURL(new Blob([bytes]));
  make('a', { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MILLIS);
}

/** Leaves in place the children that stay, so that a field that is being typed in is not disturbed. @param {Element} parent @param {Node[]} children */
export function replace(parent, children) {
  for (const child of [...parent.childNodes]) if (!children.includes(child)) child.remove();
  children.forEach((child, index) => parent.childNodes[index] === child || parent.insertBefore(child, parent.childNodes[index] ?? null));
}
