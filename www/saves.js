// Hands a save from one page to another, through IndexedDB.

import { playAddress } from './address.js';

/** @import { ReplayOptions } from './phalanx/api.js' */

/**
 * @typedef {object} Handed
 * @property {Uint8Array} save
 * @property {Record<number, string>} [seatPasswords]
 * @property {string} [name] Its file's.
 * @property {ReplayOptions['module']} [module] Its game, if the site does not have that.
 * @property {Uint8Array[]} [packs] Likewise.
 */

/** Saves that are kept, so that a reload finds its own. The oldest goes first, as a save can be large. */
const MAX_KEPT = 3;

/** @template T @param {(store: IDBObjectStore) => IDBRequest<T>} act @returns {Promise<T>} */
function transact(act) {
  return new Promise((resolve, reject) => {
    const refuse = () => reject(new Error('the browser will not store the save; allow this site to store data'));
    try {
      const opening = indexedDB.open('phalanx.saves');
      opening.onupgradeneeded = () => opening.result.createObjectStore('saves', { autoIncrement: true });
      opening.onerror = refuse;
      opening.onsuccess = () => {
        const transaction = opening.result.transaction('saves', 'readwrite');
        const request = act(transaction.objectStore('saves'));
        Object.assign(transaction, { oncomplete: () => resolve(request.result), onabort: refuse });
        opening.result.close();
      };
    } catch {
      refuse();
    }
  });
}

/** Returns the key by which the next page finds it. @param {Handed} handed */
export async function keepSave(handed) {
  const key = Number(await transact((store) => store.add(handed)));
  await transact((store) => store.delete(IDBKeyRange.upperBound(key - MAX_KEPT)));
  return key;
}

/**
 * Goes to the play page, which opens a new match from the end of a save.
 * @param {Uint8Array} save
 * @param {Record<string, unknown> & Omit<Handed, 'save' | 'name'>} options Keys of the play page's address: `solo` or
 *   `room`, and any of `game`, `seat` and the settings.
 */
export async function playSave(save, { seatPasswords, module, packs, ...options }) {
  location.assign(playAddress({ ...options, save: await keepSave({ save, seatPasswords, module, packs }) }));
}

/** @param {number} key @returns {Promise<Handed>} */
export async function handedSave(key) {
  const handed = await transact((store) => store.get(key));
  if (!handed) throw new Error('this browser no longer has the save; open its file again on the front page');
  return handed;
}
