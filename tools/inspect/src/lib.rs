//! What a game's author runs offline: seeded play, and the cross-target harness.

mod offline;
pub mod verify;

use phalanx_core::{Fault, Print};
use phalanx_netcode::{GameId, file};

pub use self::offline::{OfflineMatch, Played};

/// Why a tool could not do its work.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The game failed.
    #[error(transparent)]
    Game(#[from] Fault),
    /// The game failed in a turn.
    #[error("turn {0}: {1}")]
    Turn(u64, Fault),
    /// A match file cannot be read or written.
    #[error(transparent)]
    File(#[from] file::Error),
    /// A match file is of another game or module.
    #[error("it was played with {recorded}, not with {given}")]
    OtherGame {
        /// What the file names.
        recorded: Box<GameId>,
        /// What it was opened with.
        given: Box<GameId>,
    },
    /// Playing a file again did not give the print that it holds.
    #[error("turn {turn} was recorded with the print {recorded}, and now gives {found}")]
    OtherPrint {
        /// The turn.
        turn: u64,
        /// What the file holds.
        recorded: Print,
        /// What came out.
        found: Print,
    },
}
