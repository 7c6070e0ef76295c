// What the tests of the replay and desync viewers share.

import { readFile } from 'node:fs/promises';
import { join } from 'node:path';

import { phalanx, scratch } from './rig.mjs';

/** A name that would run a script, or lose characters, if a page took it for markup. */
export const AWKWARD = '<img src=x>"\'&lt; 李 שלום';

/** A match that the binary has played: its file, that file's bytes, and the print of each turn. */
export async function record(t, ...args) {
  const file = join(await scratch(), 'match.phx');
  const lines = await phalanx(t, 'run', ...args, '--prints', '--record', file).output();
  return { file, bytes: await readFile(file), prints: Object.fromEntries(lines.map((line) => line.split(' '))) };
}

/** Drops a file on the page, as from a file manager. */
export async function drop(page, name, bytes) {
  await page.locator('#opening').waitFor({ state: 'hidden' });
  const dataTransfer = await page.evaluateHandle(([name, base64]) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0))], name));
    return transfer;
  }, [name, Buffer.from(bytes).toString('base64')]);
  await page.dispatchEvent('body', 'drop', { dataTransfer });
}

/** Waits until the replay viewer is at a turn, and gives the print that it shows. */
export async function printAt(page, turn) {
  await page.locator(`#timeline[aria-valuenow="${turn}"]`).waitFor();
  return page.textContent('#print');
}

/** The inspector's row with this number, by the heads of its columns. */
export async function inspectedRow(page, row) {
  const line = page.locator(`.inspector[aria-busy=false] tr[aria-rowindex="${row + 1}"]`);
  await line.waitFor();
  const [heads, cells] = [await page.locator('.sheet thead th').allTextContents(), await line.locator('> *').allTextContents()];
  return Object.fromEntries(heads.map((head, index) => [head, cells[index]]));
}

export const openTab = (page, name) => page.getByRole('tab', { name, exact: true }).click();
