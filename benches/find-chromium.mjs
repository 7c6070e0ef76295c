// Where the benchmarks and the browser tests find Chromium.

import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** The path in `CHROMIUM`, or else the first of its usual names on the PATH. */
export function findChromium() {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const names = ['chromium', 'chromium-browser', 'google-chrome', 'chrome', 'chrome.exe'];
  const found = process.env.CHROMIUM ?? names.flatMap((name) => folders.map((it) => join(it, name))).find(existsSync);
  if (!found) throw new Error('install chromium, or set CHROMIUM to its path');
  return found;
}
