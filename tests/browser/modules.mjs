// Tiny WebAssembly modules that are wrong in one way each. Every section is under 128 bytes, so a length is one byte.

const sized = (bytes) => [bytes.length, ...bytes];
const list = (items) => [items.length, ...items.flat()];
const text = (string) => sized([...Buffer.from(string)]);
const section = (id, items) => [id, ...sized(list(items))];
const assemble = (...sections) => Buffer.from([0, ...Buffer.from('asm'), 1, 0, 0, 0, ...sections.flat()]);

const [I32, END] = [0x7f, 0x0b];
const constant = (value) => [0x41, value];
/** Type 0 takes no number and type 1 takes one. Both return one. */
const TYPES = section(1, [[0x60, 0, 1, I32], [0x60, 1, I32, 1, I32]]);

export const TRAP = [0x00];
export const ENDLESS_LOOP = [0x03, 0x40, 0x0c, 0, END, ...constant(0)];

/** A module that imports a clock. */
export const importing = () => assemble(TYPES, section(2, [[...text('env'), ...text('now'), 0, 0]]));

/** A module with the ABI's exports. Every call runs the code `call`, and `output` is what it leaves for the host. */
export function game({ version = 1, call = TRAP, output = '' }) {
  const functions = [
    ['phalanx_abi_version', 0, constant(version)],
    ['phalanx_input', 1, constant(63)],
    ['phalanx_call', 1, call],
    ['phalanx_output', 0, constant(0)],
    ['phalanx_output_len', 0, constant(output.length)],
  ];
  return assemble(
    TYPES,
    section(3, functions.map(([, type]) => [type])),
    section(5, [[0, 1]]),
    section(7, [[...text('memory'), 2, 0], ...functions.map(([name], index) => [...text(name), 0, index])]),
    section(10, functions.map(([, , code]) => sized([0, ...code, END]))),
    section(11, [[0, ...constant(0), END, ...text(output)]]),
  );
}
