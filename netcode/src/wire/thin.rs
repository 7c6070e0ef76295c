//! What a thin client gets in place of a world and of entries.

use phalanx_core::{Outcome, Portable, Refusal};

use crate::{Entry, Ledger};

/// A thin client's way into a match.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
pub struct View {
    /// What follows from the entries so far, without what would tell of other seats' commands or tokens.
    pub ledger: Ledger,
    /// All that the seat sees, for [`Mirror`](crate::Mirror).
    pub changes: Vec<u8>,
    /// The seat's latest refusals by sequence number, which an earlier link may not have brought.
    pub refusals: Vec<(u64, Refusal)>,
}

/// The next entry of the stream as one seat may know it, and what came of it.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
pub struct Frame {
    /// The entry, with only the seat's own commands, and without their bytes.
    pub entry: Entry,
    /// Which of those the game refused, by sequence number.
    pub refusals: Vec<(u64, Refusal)>,
    /// The turn's events that the seat sees.
    pub events: Vec<Vec<u8>>,
    /// How the match ended, if it has.
    pub outcome: Option<Outcome>,
    /// Whether the host's speed cap applies.
    pub caps_speed: bool,
    /// What has changed in the seat's sight, for [`Mirror`](crate::Mirror).
    pub changes: Vec<u8>,
}
