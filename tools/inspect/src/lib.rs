//! What a game's author runs offline: seeded play, and the cross-target harness.

mod offline;
pub mod verify;

use phalanx_core::Fault;
use phalanx_netcode::file;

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
    /// A match file cannot be played again.
    #[error(transparent)]
    Replay(#[from] file::ReplayError),
}
