//! The messages that settle a tie, find a difference and repair it. Each belongs to a numbered case.
//!
//! The odd client asks and a donor answers. The room passes that on, and never reads a world.

use phalanx_core::{Branch, Node, PieceId, Portable, Print};

use crate::Findings;

/// What a client says in a case.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub enum Testimony {
    /// The answer to [`Summons::Replay`]: whether it got its print again; none if it could not try.
    Repeats(Option<bool>),
    /// From the odd client, for the donor.
    Ask(Ask),
    /// From the donor, for the odd client.
    Answer(Answer),
    /// The odd client's last word: what it found, whether a replay gave its print again, and how it goes on.
    Close(Box<Findings>, Option<bool>, Sequel),
}

/// What a room says in a case.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub enum Summons {
    /// There is a tie, so the client is to play this stretch again in a fresh instance.
    Replay(Stretch),
    /// The client is the odd one.
    Odd(Charge),
    /// The client is the donor, and keeps its checkpoints from this turn on.
    Hold(u64),
    /// It need keep them no longer.
    Release,
    /// For the donor.
    Ask(Ask),
    /// For the odd client.
    Answer(Answer),
    /// The pieces that the odd client asked for can be fetched on a bulk link, and have this many bytes.
    Pieces(u64),
}

/// The turns in which a client went wrong, or may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
pub struct Stretch {
    /// The last turn on which it had the room's print, and that print; none if it never had on this link.
    pub agreed: Option<(u64, Print)>,
    /// The turn that is in dispute.
    pub turn: u64,
    /// The client's own print of it.
    pub print: Print,
}

/// What an odd client is told.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
pub struct Charge {
    /// Where it went wrong.
    pub stretch: Stretch,
    /// Whether there is a donor to ask.
    pub donor: bool,
    /// Whether it is to repair itself, or only to find the difference.
    pub repair: bool,
    /// What its replay gave, if a tie already made it play one.
    pub repeats: Option<bool>,
}

/// A question about the donor's world.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub enum Ask {
    /// The prints of some turns from the first of these to the second. If the donor no longer holds the first, it
    /// starts at the earliest that it does, even if that is past the second.
    Turns(u64, u64),
    /// These nodes of the print tree after a turn.
    Branches(u64, Vec<Node>),
    /// The prints of consecutive ranges of a piece's rows after a turn.
    Rows {
        /// The turn.
        turn: u64,
        /// The piece.
        piece: PieceId,
        /// The first row of the first range, within the piece.
        first: u32,
        /// The rows in each range.
        width: u32,
    },
    /// These pieces after a turn. They come over a bulk link, as an encoded list.
    Pieces(u64, Vec<PieceId>),
}

/// The donor's answer.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub enum Answer {
    /// It has left, or no longer holds that turn. The room may say this at any time.
    Gone,
    /// Evenly spaced turns with both ends among them, ascending, each with its print.
    Turns(Vec<(u64, Print)>),
    /// A branch for each node.
    Branches(Vec<Branch>),
    /// A print for each range that has rows: the hash of their bytes.
    Rows(Vec<Print>),
}

/// How an odd client goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub enum Sequel {
    /// It is repaired. This is the last turn that it has printed, and the print; later ones follow in packets.
    Patched(u64, Print),
    /// It sends no more packets, and waits for a `Welcome` with a snapshot.
    Rejoin,
    /// It was not to repair itself.
    Stop,
}
