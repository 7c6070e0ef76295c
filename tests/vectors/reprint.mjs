// Recomputes the print of a save from its pieces, by docs/formats.md and docs/print.md alone. It takes no print from the
// file, and needs no game.
//
//     node tests/vectors/reprint.mjs SAVE

import { readFileSync } from "node:fs";

import { createXXHash3 } from "hash-wasm";

import { hash, hex, range } from "./bytes.mjs";
import { join, map, part, value } from "./world.mjs";

const REBASE = 5;
const KINDS = ["table", "grid", "value", "map"];
const SHAPES = "Bool U8 U16 U32 U64 I8 I16 I32 I64 Fix32 Fix64 Angle Vec2 Seat Text Id Option List Set Map Array Tuple Named".split(" ");

/** @typedef {{ name: string, items: Shape[], number: number }} Shape */
/** @typedef {{ isEnum: boolean, variants: Shape[][] }} Type A struct is one variant. */

/** @param {boolean} holds @param {string} problem */
function expect(holds, problem) {
  if (!holds) throw new Error(problem);
}

class Input {
  at = 0;

  /** @param {Buffer} bytes */
  constructor(bytes) {
    this.bytes = bytes;
  }

  more = () => this.at < this.bytes.length;
  byte = () => this.take(1)[0];
  word = () => this.take(4).readUInt32LE();
  blob = () => this.take(this.varint());
  text = () => this.blob().toString();
  /** @template T @param {() => T} item */
  list = (item) => range(this.varint()).map(item);
  /** @template T @param {() => T} item */
  option = (item) => (this.byte() ? item() : null);
  /** @returns {number} */
  varint = () => {
    const byte = this.byte();
    return byte < 128 ? byte : byte - 128 + 128 * this.varint();
  };

  /** @param {number} count */
  take(count) {
    expect(this.at + count <= this.bytes.length, "the bytes end too soon");
    return this.bytes.subarray(this.at, (this.at += count));
  }
}

/** The body of a match file's last rebase record, with every checksum checked. @param {Input} file */
async function lastRebase(file) {
  expect(file.take(8).toString() === "PHXMATCH" && file.word() === 1, "it is no match file of version 1");
  let [previous, found] = [0n, /** @type {Buffer | null} */ (null)];
  while (file.more()) {
    const [start, len, kind] = [file.at, file.word(), file.byte()];
    expect(BigInt(file.take(3).readUIntLE(0, 3)) === hash(file.bytes.subarray(start, start + 5)) % 2n ** 24n, "a length is damaged");
    const body = file.take(len);
    const seeded = await createXXHash3(Number(previous % 2n ** 32n), Number(previous >> 32n));
    seeded.init().update(file.bytes.subarray(start, file.at));
    previous = file.take(8).readBigUInt64LE();
    expect(seeded.digest("hex") === hex(previous), "a record is damaged");
    if (kind === REBASE) found = body;
  }
  if (!found) throw new Error("it is no save");
  return new Input(found);
}

/** @param {Input} input */
function skipLedger({ byte, varint, text, list, option }) {
  const fixed = (/** @type {number} */ count) => range(count).map(byte);
  const epoch = () => [varint(), fixed(8)];
  const held = () => [varint(), varint(), text(), byte(), option(() => fixed(32)), option(varint), varint(), varint()];
  const [pause, speed] = [() => [varint(), byte()], () => [varint(), varint(), byte()]];
  return [varint(), fixed(8), varint(), list(held), option(varint), option(pause), option(text), speed(), epoch(), list(() => [epoch(), varint()])];
}

/** One block of LZ4. @param {Input} block */
function unpack(block) {
  /** @type {number[]} */
  const out = [];
  const length = (/** @type {number} */ nibble) => {
    let sum = nibble;
    for (let byte = nibble === 15 ? 255 : 0; byte === 255; sum += byte) byte = block.byte();
    return sum;
  };
  for (;;) {
    const token = block.byte();
    block.take(length(token >> 4)).forEach((byte) => out.push(byte));
    if (!block.more()) return Buffer.from(out);
    const back = block.take(2).readUInt16LE();
    for (let left = length(token & 15) + 4; left > 0; left--) out.push(out[out.length - back]);
  }
}

/** @param {Input} input @returns {Shape} */
function readShape(input) {
  const [name, inner] = [SHAPES[input.varint()], () => readShape(input)];
  if (name === "Id") input.text();
  const count = { Option: 1, List: 1, Set: 1, Array: 1, Map: 2 }[name] ?? (name === "Tuple" ? input.varint() : 0);
  return { name, items: range(count).map(inner), number: name === "Array" || name === "Named" ? input.varint() : 0 };
}

/** @param {Input} input @returns {Type} */
function readType(input) {
  /** @template T @param {() => T} item @returns {() => T} */
  const named = (item) => () => (input.text(), item());
  const fields = () => input.list(named(() => readShape(input)));
  const isEnum = named(input.varint)() === 1;
  return { isEnum, variants: isEnum ? input.list(named(fields)) : [fields()] };
}

/** Takes one encoded value, and returns its bytes. @param {Input} input @param {Type[]} types @param {Shape} shape */
function encoded(input, types, { name, items, number }) {
  const start = input.at;
  const each = (shapes = items) => shapes.forEach((shape) => encoded(input, types, shape));
  if (["Bool", "U8", "I8"].includes(name)) input.byte();
  else if (["Vec2", "Id"].includes(name)) range(2).forEach(input.varint);
  else if (name === "Text") input.blob();
  else if (name === "Option") input.option(each);
  else if (["List", "Set", "Map"].includes(name)) input.list(() => each());
  else if (name === "Array") range(number).forEach(() => each());
  else if (name === "Tuple") each();
  else if (name === "Named") each(types[number].variants[types[number].isEnum ? input.varint() : 0]);
  else input.varint();
  return input.bytes.subarray(start, input.at);
}

/** @param {Input} world A snapshot. */
function reprint(world) {
  expect(world.take(8).toString() === "PHXWORLD" && world.varint() === 1, "it holds no snapshot of version 1");
  const [turn, , game, types] = [world.varint(), world.take(8), world.text(), world.list(() => readType(world))];
  const layout = world.list(() => {
    const [name, kind] = [world.text(), KINDS[world.varint()]];
    if (kind === "table") world.text();
    return { name, kind, columns: world.list(() => ({ name: world.text(), shape: readShape(world), size: world.option(world.varint) })) };
  });
  const parts = layout.map(({ name, kind, columns }) => {
    const printed = columns.map(({ shape, size }) => {
      const pieces = range(world.word()).map(() => world.take(world.word()));
      if (size !== null) return { rows: Buffer.concat(pieces).length / size, pieces: pieces.map(hash) };
      if (kind === "value") return value([...pieces[0]]);
      const [all, entries] = [new Input(Buffer.concat(pieces)), []];
      while (all.more()) entries.push(shape.items.map((half) => [...encoded(all, types, half)]));
      return map(entries);
    });
    return { name, kind, rows: printed[kind === "grid" ? 1 : 0].rows, print: part(...printed) };
  });
  expect(!world.more(), "bytes follow the snapshot");
  const print = hex(join([turn, ...parts.map(({ print }) => print)]));
  return { game, turn, print, parts: parts.map(({ name, kind, rows }) => ({ name, kind, rows })) };
}

const record = await lastRebase(new Input(readFileSync(process.argv[2])));
skipLedger(record);
const [, len, pieces] = [record.take(8), record.varint(), record.list(record.blob)];
const snapshot = Buffer.concat(pieces.map((piece) => unpack(new Input(piece))));
expect(snapshot.length === len, "the snapshot does not unpack to its stated size");
console.log(JSON.stringify(reprint(new Input(snapshot))));
