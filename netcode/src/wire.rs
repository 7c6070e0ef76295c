//! The messages between a client and a room. Each is one binary websocket message in its canonical encoding.

use phalanx_core::{DecodeError, Portable, Print, Seat, Setup};

use crate::{Desync, Entry, GameId, Header, Settings};

/// The oldest and newest protocol versions that this build speaks.
pub const PROTOCOL: (u16, u16) = (1, 1);

/// Messages whose first byte is at least this are optional: a side that does not know one skips it.
pub const FIRST_OPTIONAL: u8 = 0x40;

/// Reads a message; none if it is optional and unknown.
pub fn decode<M: Portable>(bytes: &[u8]) -> Result<Option<M>, DecodeError> {
    match bytes {
        [tag, ..] if *tag >= FIRST_OPTIONAL => Ok(None),
        _ => M::from_bytes(bytes).map(Some),
    }
}

/// A message from a client.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub enum Up {
    /// The first message. Its form is the same in every version.
    Hello {
        /// The oldest and newest protocol versions that the client speaks.
        protocol: (u16, u16),
        /// Optional features that the client has, one bit each. None are defined.
        capabilities: u32,
    },
    /// Asks for a seat. It follows `Hello` without waiting for an answer.
    Join(Box<Join>),
    /// The client has made the starting world, and this is its print.
    Ready(Print),
    /// Commands and prints.
    Packet(Packet),
    /// The answer to a `Ping`.
    Pong,
    /// The client gives up its seat, and waits for the verdict on its last prints.
    Leave,
}

/// A request for a seat.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
pub struct Join {
    /// The player's name.
    pub name: String,
    /// The game that the client runs.
    pub game: GameId,
    /// The room to create, if it does not exist.
    pub create: Option<(Setup, Settings)>,
}

/// "These are all my commands up to turn T", with the prints since the last packet.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
pub struct Packet {
    /// By how many turns T is past that of the link's last packet, or past the starting turn.
    pub advance: u32,
    /// The commands for turn T, each with its sequence number.
    pub commands: Vec<(u64, Vec<u8>)>,
    /// The prints of the next turns that are compared.
    pub prints: Vec<Print>,
}

/// A message from a room.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub enum Down {
    /// The answer to `Hello`, with what both sides have. Its form is the same in every version.
    Hello {
        /// The protocol version in use.
        protocol: u16,
        /// The optional features in use.
        capabilities: u32,
    },
    /// The room closes the link, for this reason. Its form is the same in every version.
    Denied(String),
    /// The client's seat, and who else waits for the start.
    Lobby {
        /// The client's seat.
        seat: Seat,
        /// The name in each seat that is taken.
        names: Vec<Option<String>>,
    },
    /// The match begins.
    Start(Box<Header>),
    /// The next entry of the stream.
    Entry {
        /// The entry.
        entry: Entry,
        /// The low bits of the chain after it.
        check: [u8; 2],
        /// By how many turns the last agreed print trails the last sealed turn; none before the first.
        unproven: Option<u32>,
    },
    /// How late the client's recent packets were, at best, for their turns' due times.
    Timing {
        /// The first turn that was measured.
        since: u64,
        /// In microseconds; negative if they were early.
        lateness: i64,
    },
    /// Asks for a sign of life.
    Ping,
    /// Prints differ, and the match has stopped.
    Desync(Desync),
    /// The answer to `Leave`, with the last turn on which all agreed.
    Farewell(Option<u64>),
}

/// The bits of a chain that go with each entry.
pub(crate) fn check(chain: Print) -> [u8; 2] {
    (chain.0 as u16).to_le_bytes()
}
