// Where the benchmarks and the browser tests find their browsers.

import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** The path in an environment variable, or else the first of some names on the PATH. */
function find(variable, names) {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const found = process.env[variable] ?? names.flatMap((name) => folders.map((it) => join(it, name))).find(existsSync);
  if (!found) throw new Error(`install ${names[0]}, or set ${variable} to its path`);
  return found;
}

export const findChromium = () => find('CHROMIUM', ['chromium', 'chromium-browser', 'google-chrome', 'chrome', 'chrome.exe']);

export const findFirefox = () => find('FIREFOX', ['firefox-esr', 'firefox', 'firefox.exe']);
