//! The sizes that the print is built on, and the limits on what a world or an encoding may hold.

/// Rows of one column in a piece, the unit of change tracking. Smaller pieces cost more in bookkeeping than they
/// save in copying. Part of the frozen print method.
pub const PIECE_ROWS: usize = 2048;

/// Pieces of one column in a chunk. Part of the frozen print method.
pub const CHUNK_PIECES: usize = 8;

/// Rows in a chunk, the unit of parallel work: enough to repay handing it to a thread, few enough to stay in cache.
pub const CHUNK_ROWS: usize = PIECE_ROWS * CHUNK_PIECES;

/// Pieces in a map, so that one differing entry costs a small share of the map to repair. Part of the frozen print
/// method.
pub const MAP_PIECES: usize = 256;

/// Rows in a table, or cells in a grid. An id's slot keeps its top bit to say that it is free.
pub const MAX_ROWS: usize = (1 << 31) - 2;

/// Times that one slot is reused before it is retired, so that every id is an exact number in JavaScript.
pub const MAX_GENERATION: u32 = (1 << 21) - 1;

/// Derived types nested in one value. Decoding recurses, and every target must refuse at the same depth, long before
/// the smallest stack runs out.
pub const MAX_DEPTH: u32 = 64;

/// The latest turn on which a match may start. It leaves every later turn an exact number in JavaScript.
pub const MAX_FIRST_TURN: u64 = 1 << 52;

/// Packs in a match. Each data pack costs one pass over all the game's data.
pub const MAX_PACKS: usize = 64;

/// Bytes in all the packs of a match. Every client holds them, and hands them to its module in one call.
pub const MAX_PACK_BYTES: usize = 64 << 20;

/// Bytes in all the data packs of a match. Decoded, they can take fifty times as much.
pub const MAX_PACK_DATA_BYTES: usize = 4 << 20;

/// Steps in the key of a value in a data pack. Reading one recurses.
pub const MAX_PACK_DEPTH: usize = 16;

/// Digits in a number of a data pack, written out without an exponent. The longest exact `Fix64` has 42.
#[doc(hidden)]
pub const MAX_NUMBER_DIGITS: usize = 100;

/// Bytes in an asset's name: the most that common file systems allow.
pub const MAX_ASSET_NAME_BYTES: usize = 255;

/// Bytes of one value in a list of differences: enough to recognise it, and few enough for a report to fit a message.
#[doc(hidden)]
pub const MAX_SHOWN_BYTES: usize = 200;
