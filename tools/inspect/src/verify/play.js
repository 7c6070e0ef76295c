// Plays a tape of ABI calls on a module, in a browser or in the jsc shell, and writes one line for each reply.

/** @param {string} moduleHex @param {[number, string][]} calls */
// eslint-disable-next-line no-unused-vars -- the harness appends the call
function playTape(moduleHex, calls) {
  /** @type {any} */
  const global = globalThis;
  // Firefox has `dump`, Chromium logs its console, and jsc has `print` but no document.
  /** @type {(line: string) => void} */
  const write = global.dump ? (line) => global.dump(`${line}\n`) : global.document ? console.log : global.print;

  /** @param {string} hex */
  const fromHex = (hex) => new Uint8Array(hex.length / 2).map((_, at) => parseInt(hex.slice(2 * at, 2 * at + 2), 16));
  /** @param {number | string} status @param {ArrayLike<number>} bytes */
  const report = (status, bytes) =>
    write(`phalanx:${status}:${Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('')};`);

  /** @type {any} */
  let game;
  const output = () => new Uint8Array(game.memory.buffer, game.phalanx_output() >>> 0, game.phalanx_output_len() >>> 0);
  try {
    game = new WebAssembly.Instance(new WebAssembly.Module(fromHex(moduleHex))).exports;
    for (const [op, inputHex] of calls) {
      const input = fromHex(inputHex);
      const at = game.phalanx_input(input.length) >>> 0;
      new Uint8Array(game.memory.buffer).set(input, at);
      report(game.phalanx_call(op), output());
    }
  } catch (error) {
    if (game && output().length > 0) report('panic', output());
    else report('error', Array.from(String(error), (letter) => letter.charCodeAt(0) & 0x7f));
  }
}
