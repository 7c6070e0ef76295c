// What this browser is, and what it lacks.

/** A module whose one function takes a 128-bit vector. Only an engine with SIMD finds it valid. */
const SIMD_PROBE = Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0, 1, 5, 1, 96, 1, 123, 0);

/** A browser without module Workers never asks for the type. Asking throws, so no Worker is started. */
function hasModuleWorkers() {
  const asked = new Error();
  try {
    new Worker('data:,', {
      /** @returns {never} */
      get type() {
        throw asked;
      },
    }).terminate();
    return false;
  } catch (error) {
    return error === asked;
  }
}

/**
 * What this browser lacks, each in words for a player. The list is empty if it can play.
 * @param {{ network?: boolean }} [needs] Solo play and replays need no network.
 * @returns {string[]}
 */
export function missingFeatures({ network = true } = {}) {
  const [wasm, workers] = [typeof WebAssembly === 'object', typeof Worker === 'function'];
  const lacks = {
    WebAssembly: !wasm,
    'WebAssembly SIMD': wasm && !WebAssembly.validate(SIMD_PROBE),
    'Web Workers': !workers,
    'JavaScript modules in Web Workers': workers && !hasModuleWorkers(),
    WebSockets: network && typeof WebSocket !== 'function',
    '64-bit typed arrays': typeof BigInt64Array !== 'function',
    'secure random numbers': typeof globalThis.crypto?.getRandomValues !== 'function',
  };
  return Object.entries(lacks).flatMap(([feature, lacking]) => (lacking ? [feature] : []));
}

/** Throws if the browser lacks anything. @param {{ network?: boolean }} needs */
export function requireFeatures(needs) {
  const missing = missingFeatures(needs);
  if (missing.length === 0) return;
  throw new Error(`this browser lacks ${missing.join(' and ')}; use a current Chrome, Edge, Firefox or Safari, and check its security settings`);
}

/** In order, as each browser also names those that it descends from. @type {[string, RegExp][]} */
const BROWSERS = [['Edge', /Edg\w*\/(\d+)/], ['Firefox', /(?:Firefox|FxiOS)\/(\d+)/], ['Chrome', /(?:Chrome|CriOS)\/(\d+)/], ['Safari', /Version\/(\d+)/]];
/** @type {[string, RegExp][]} */
const SYSTEMS = [['Android', /Android/], ['iOS', /iPhone|iPad/], ['Windows', /Windows/], ['macOS', /Macintosh/], ['ChromeOS', /CrOS/], ['Linux', /Linux/]];

/** Browser and system, such as `Firefox 140 on Linux`. Reports of a desync name them. */
export function platform(agent = navigator.userAgent) {
  const [browser, system] = [BROWSERS, SYSTEMS].map((known) => known.find(([, pattern]) => pattern.test(agent)));
  return `${browser ? `${browser[0]} ${browser[1].exec(agent)?.[1]}` : 'a browser'}${system ? ` on ${system[0]}` : ''}`;
}
