// Writes gzipped ustar archives. The systems' own `tar` programs differ in their flags, and record who ran them.

import { gzipSync } from 'node:zlib';

/** @typedef {{ path: string, content: Uint8Array | string, executable?: boolean }} File Its path has forward slashes. */

const BLOCK = 512;
const [NAME_BYTES, PREFIX_BYTES] = [100, 155];

/** @param {number} value @param {number} digits */
const octal = (value, digits) => value.toString(8).padStart(digits, '0');

/** @param {string} path @param {number} size @param {number} mode @param {number} seconds */
function header(path, size, mode, seconds) {
  const cut = path.lastIndexOf('/');
  const [prefix, name] = [path.slice(0, cut), path.slice(cut + 1)];
  if (Buffer.byteLength(name) > NAME_BYTES || Buffer.byteLength(prefix) > PREFIX_BYTES) throw new Error(`${path} is too long for an archive`);
  const block = Buffer.alloc(BLOCK);
  block.write(name, 0);
  // Mode, owner, group, size and time, then spaces in the checksum's place, and the mark of a plain file.
  block.write([octal(mode, 7), octal(0, 7), octal(0, 7), octal(size, 11), octal(seconds, 11), `${' '.repeat(8)}0`].join('\0'), 100);
  block.write('ustar\x0000', 257);
  block.write(prefix, 345);
  block.write(`${octal(block.reduce((sum, byte) => sum + byte), 6)}\0`, 148);
  return block;
}

/** @param {string} folder The one that holds all the files. @param {File[]} files */
export function tarball(folder, files) {
  const seconds = Math.floor(Date.now() / 1000);
  const blocks = files.flatMap(({ path, content, executable }) => {
    const bytes = Buffer.from(content);
    return [header(`${folder}/${path}`, bytes.length, executable ? 0o755 : 0o644, seconds), bytes, Buffer.alloc(-bytes.length & (BLOCK - 1))];
  });
  return gzipSync(Buffer.concat([...blocks, Buffer.alloc(2 * BLOCK)]));
}
