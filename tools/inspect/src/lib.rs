//! [`SelfTest`] runs the trials of `phalanx check` from a game's own tests, and starts a [`TestMatch`] for
//! tests of its rules. The rest of this crate is the work behind
//! the offline commands of `phalanx`, and is not for other programs.

#[doc(hidden)]
pub mod check;
mod constants;
#[doc(hidden)]
pub mod files;
#[doc(hidden)]
pub mod native;
mod offline;
mod script;
mod self_test;
mod test_match;
mod typescript;
#[cfg(feature = "verify")]
#[doc(hidden)]
pub mod verify;

use phalanx_core::{DecodeError, Fault};
use phalanx_netcode::file;

#[doc(hidden)]
pub use self::{
    constants::constants_script,
    offline::{OfflineMatch, Played},
    script::{Input, Kind, Script, Tally, improvise},
    typescript::declarations,
};
pub use self::{
    self_test::{Failure, SelfTest},
    test_match::TestMatch,
};

/// The differing fields that a finding names. The first mostly leads to the cause, and a few more show a pattern.
const SHOWN_FIELDS: usize = 5;

/// Why a tool could not do its work.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[doc(hidden)]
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
    /// A column of a snapshot is not as its schema says.
    #[error("the snapshot's {0:?} does not match its schema: {1}")]
    Column(String, DecodeError),
    /// The world has no part of this name; it has those that follow.
    #[error("the world has no {0:?}; it has {1}")]
    NoPart(String, String),
    /// Two files, with these first and last turns, cannot be compared.
    #[error("the files have no turn in common: one runs from turn {0} to {1}, the other from {2} to {3}")]
    Apart(u64, u64, u64, u64),
    /// A migration would lose what has these paths.
    #[error("the new save would drop {0}")]
    Drops(String),
    /// A result cannot be written.
    #[error("cannot write the result")]
    Output(#[from] std::io::Error),
}
