// How both viewers come by a file: from the address, a drop or the file picker, and what they say if it will not open.

import { byId, button, make, messageOf, sentence } from '../dom.js';
import { keepSecret, secretsOf } from '../memory.js';
import { handedSave } from '../saves.js';

/** @import { ReplayOptions } from '../phalanx/api.js' */

/**
 * @typedef {{ title: string, options: ReplayOptions }} Wanted
 *
 * @callback Viewer Fills `#viewer`, or fails if the file cannot be shown.
 * @param {Wanted} wanted
 * @param {{ signal: AbortSignal, reveal: () => void, fail: (error: unknown) => void }} page The signal comes when
 *   another file takes this one's place. `reveal` shows the viewer, and `fail` is for a failure after that.
 * @returns {Promise<void>}
 */

/** A match file is read whole, and the host's memory must hold it and a world. */
const MAX_FILE_BYTES = 2 ** 30;
const MODULE_MAGIC = '\0asm';

/** @param {ReplayOptions} options */
const namesFile = ({ bytes, id, report }) => Boolean(bytes || id || report);

/** The file that the address names. @param {URLSearchParams} query @returns {Promise<Wanted | undefined>} */
async function fromAddress(query) {
  const [id, report, file, room] = ['match', 'report', 'file', 'room'].map((key) => query.get(key) || undefined);
  if (file) {
    const { save: bytes, name, module, packs } = await handedSave(Number(file));
    return { title: name ?? 'the file', options: { bytes, module, packs } };
  }
  return id || report ? { title: id ? 'the match' : 'the report', options: { id, report: id ? undefined : report, room, ...secretsOf(room ?? '') } } : undefined;
}

/** Adds files to those given before: a module or a pack may follow the match file that needs it. @param {Wanted} wanted @param {File[]} files */
async function withFiles({ title, options }, files) {
  for (const file of files) {
    if (file.size > MAX_FILE_BYTES) throw new Error(`${file.name} is larger than the 1 GiB that a page can open; use "phalanx replay"`);
    const bytes = new Uint8Array(await file.arrayBuffer());
    if (String.fromCharCode(...bytes.subarray(0, 4)) === MODULE_MAGIC) options = { ...options, module: bytes };
    else if (file.name.endsWith('.pack')) options = { ...options, packs: [...(options.packs ?? []), bytes] };
    else [title, options] = [file.name, { bytes, module: options.module, packs: options.packs }];
  }
  return { title, options };
}

/** Shows `#picker` until a file is open. @param {Viewer} show */
export function openFiles(show) {
  const query = new URLSearchParams(location.search);
  const input = /** @type {HTMLInputElement} */ (byId('file'));
  let [shown, failed] = [new AbortController(), false];
  /** @type {Wanted} */
  let wanted = { title: '', options: {} };

  /** @param {'picker' | 'opening' | 'viewer'} stage */
  const turnTo = (stage) => ['picker', 'opening', 'viewer'].forEach((id) => (byId(id).hidden = id !== stage));

  function passwordForm() {
    const field = make('input', { type: 'password', className: 'small', placeholder: 'Password', ariaLabel: "The room's password", required: true });
    const onsubmit = (/** @type {Event} */ event) => {
      event.preventDefault();
      keepSecret(query.get('room') ?? '', 'password', field.value);
      open(() => fromAddress(query));
    };
    return make('form', { className: 'row', onsubmit }, make('span', { className: 'quiet' }, 'If its room has a password:'), field, make('button', { className: 'small' }, 'Try again'));
  }

  /** @param {unknown} error */
  function fail(error) {
    const [message, { options }] = [messageOf(error), wanted];
    const lacking = /\b(module|pack)\b/.test(message) && namesFile(options);
    const advice = make('p', { className: 'row quiet' }, 'If you have the .wasm or .pack file, drop it here.', button('Add a file', () => input.click(), 'small'));
    const remedy = lacking ? [advice] : options.id || options.report ? [passwordForm()] : [];
    shown.abort();
    failed = true;
    byId('problem').replaceChildren(make('h2', {}, 'Cannot open ', make('bdi', {}, wanted.title || 'that file')), make('p', { id: 'reason' }, sentence(message)), ...remedy);
    byId('problem').hidden = false;
    turnTo('picker');
  }

  /** @param {() => Promise<Wanted | undefined>} find */
  async function open(find) {
    shown.abort();
    const { signal } = (shown = new AbortController());
    turnTo('opening');
    try {
      const found = await find();
      if (signal.aborted) return;
      if (!found) return turnTo('picker');
      wanted = found;
      if (!namesFile(found.options)) throw new Error('it is a module or a pack; now drop the match file that goes with it');
      const reveal = () => (signal.throwIfAborted(), turnTo('viewer'), (failed = false));
      await show(found, { signal, reveal, fail });
    } catch (error) {
      if (!signal.aborted) fail(error);
    }
  }

  /** @param {File[]} files */
  function take(files) {
    if (!files.length) return;
    // What was given for one match is of no use to the next, but a failed one may be waiting for these.
    const adds = failed && (!wanted.options.bytes || files.every(({ name }) => /\.(wasm|pack)$/.test(name)));
    if (!adds) wanted = { title: '', options: {} };
    if (files.some(({ name }) => !/\.(wasm|pack)$/.test(name))) history.replaceState(null, '', location.pathname);
    open(() => withFiles(wanted, files));
  }

  input.onchange = () => (take([...(input.files ?? [])]), (input.value = ''));
  byId('choose').onclick = () => input.click();
  const hover = (/** @type {boolean} */ over) => document.body.classList.toggle('dropping', over);
  addEventListener('dragover', (event) => event.dataTransfer?.types.includes('Files') && (event.preventDefault(), hover(true)));
  addEventListener('dragleave', ({ relatedTarget }) => relatedTarget || hover(false));
  addEventListener('drop', (event) => (event.preventDefault(), hover(false), take([...(event.dataTransfer?.files ?? [])])));
  open(() => fromAddress(query));
}

/** Fills `#stored` with what the relay has. @template T @param {Promise<T[]>} listing @param {(item: T) => HTMLElement} row @param {string} none */
export async function listStored(listing, row, none) {
  const empty = (/** @type {string} */ text) => make('p', { className: 'empty' }, text);
  const list = listing.then((items) => (items.length ? make('ul', { className: 'list' }, ...items.map(row)) : empty(none)));
  byId('stored').replaceChildren(await list.catch(() => empty('There is no relay here to list any. A file still opens.')));
}

/** Waits until a replay has a world. @param {import('../phalanx/phalanx.js').Replay} replay @returns {Promise<unknown>} */
export const started = (replay) => new Promise((resolve, reject) => (replay.on('start', resolve), replay.on('error', ({ message }) => reject(new Error(message)))));
