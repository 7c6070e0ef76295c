//! What the engine needs of a column in order to print, save and roll it back, piece by piece.

use alloc::vec::Vec;

use crate::Workers;

/// Where a column stands among all of its world's columns. A column outside a running world has none.
pub type Place = Option<u32>;

/// Why loaded pieces do not make a column or part.
pub type Invalid = &'static str;

/// A column whose changes are tracked.
///
/// Each recorded turn leaves a frame, which holds what that turn overwrote. `back` counts frames: 0 is the world after
/// the last whole turn, whatever an open turn has changed since. The engine asks only for what was recorded.
pub trait Track: Send + Sync {
    /// Where the engine put this column.
    fn place(&mut self) -> &mut Place;

    /// Its rows, or a map's entries.
    fn rows(&self, back: usize) -> u32;

    /// Its pieces.
    fn pieces(&self, back: usize) -> u32;

    /// The print of a piece.
    fn piece_print(&mut self, back: usize, piece: u32) -> u64;

    /// Appends the bytes of a piece.
    fn write_piece(&self, back: usize, piece: u32, out: &mut Vec<u8>);

    /// Its rows as they are now, in the middle of a turn.
    fn rows_now(&self) -> u32 {
        self.rows(0)
    }

    /// Appends the bytes of a piece as it is now, in the middle of a turn.
    fn write_piece_now(&self, piece: u32, out: &mut Vec<u8>);

    /// Writes a row from its bytes, as the game might in a turn. Returns whether they make one.
    fn overwrite(&mut self, _row: u32, _bytes: &[u8]) -> bool {
        false
    }

    /// Makes room for loading this many pieces.
    fn expect_pieces(&mut self, _pieces: u32) {}

    /// Adds the next piece to an unloaded column.
    fn load_piece(&mut self, piece: u32, bytes: &[u8]) -> Result<(), Invalid>;

    /// Hashes the pieces that changed since the last call, and reports each. Only between turns.
    fn refresh(&mut self, workers: &Workers, changed: &mut dyn FnMut(u32));

    /// Opens a turn.
    fn begin(&mut self, recording: bool);

    /// Closes the turn, and returns the bytes that its frame holds.
    fn end(&mut self) -> usize;

    /// Takes back the newest `frames` turns. Only between turns.
    fn undo(&mut self, frames: usize);

    /// Drops the oldest frame.
    fn forget(&mut self);
}
