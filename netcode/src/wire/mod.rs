//! The messages between a client and a room. Each is one binary websocket message in its canonical encoding.
//!
//! A client has one link for the stream, which begins with `Hello` and `Join`. For each snapshot or asset it opens a
//! second, which begins with `Hello` and `Fetch` or `Supply`, so that bulk data never stands in front of a turn.

mod repair;
mod social;
mod thin;

use phalanx_core::{DecodeError, Portable, Print, Seat};

pub use self::{
    repair::{Answer, Ask, Charge, Sequel, Stretch, Summons, Testimony},
    social::{Control, Gauge, Lobby, LobbySeat, Plan, Said, SavedSeats, Status, Talk, Waiting, Wish},
    thin::{Frame, View},
};
use crate::{
    Denial, Desync, Digest, Entry, GameId, Header, Ledger, MatchId, Platform, Position, Report, Token,
    limits::{MAX_COMMAND_BYTES, MAX_SEAT_BYTES_PER_TURN},
};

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
    /// Asks for a seat, or to observe. It follows `Hello` without waiting for an answer.
    Join(Box<Join>),
    /// The client has the world that `Welcome` named. This is the last turn that it printed, and the print.
    Ready(u64, Print),
    /// Commands and prints.
    Packet(Packet),
    /// The answer to a `Ping`.
    Pong,
    /// The client gives up its seat, and waits for the verdict on its last prints.
    Leave,
    /// Something about the room, not the game.
    Control(Control),
    /// Chat or an opaque message, for these seats or else for everybody. It is not part of the stream.
    Say(Option<Vec<Seat>>, Talk),
    /// The answer to `More`: the client has played what it was sent.
    More,
    /// The snapshot did not load, or had another print.
    BadSnapshot,
    /// On a bulk link: asks for the snapshot or the pieces that were named to the client with this token.
    Fetch(Token),
    /// On a bulk link: the client with this token sends something that was wanted, of this many bytes.
    Supply(Token, Cargo, u64),
    /// On a bulk link: the next piece.
    Piece(Vec<u8>),
    /// On a bulk link: this many more pieces may be sent.
    Credit(u32),
    /// Asks how well each seat keeps up.
    Gauges,
    /// Something in the case with this number.
    Case(u32, Testimony),
    /// From a thin client: a number of its choosing, the name of one of the game's queries, and the question.
    Question(u32, String, Vec<u8>),
    /// In a turn-based room: after this turn the game has something to do without a command.
    Busy(u64),
}

/// A request to take part.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
pub struct Join {
    /// The player's name.
    pub name: String,
    /// What it runs on.
    pub platform: Platform,
    /// The game that the client runs.
    pub game: GameId,
    /// The client's token: new, or the one that it held a seat with.
    pub token: Token,
    /// A number that the client drew when it started.
    pub session: u64,
    /// What it wants to be.
    pub wish: Wish,
    /// What to do if the room does not exist.
    pub origin: Origin,
    /// For a client that reconnects: the number of entries when it took the seat that it wishes for.
    pub claimed: Option<u64>,
    /// How far the client's own copy of the stream goes.
    pub position: Option<Position>,
    /// Whether the world of that copy is known to be wrong.
    pub needs_world: bool,
    /// Whether it can supply the module and the packs.
    pub has_assets: bool,
}

/// How a room comes to be.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub enum Origin {
    /// It must exist, or be restored from the client's position.
    Existing,
    /// A new lobby; or, with an id, the lobby of that match over again.
    Lobby(Box<Plan>, Option<MatchId>),
    /// A new match that goes on from the client's save.
    Save(SavedSeats),
    /// As `Existing`, but the client has been in it. A relay that lacks it may yet get it, or another has it.
    Known,
}

/// "These are all my commands up to turn T", with the prints since the last packet.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
pub struct Packet {
    /// By how many turns T is past that of the link's last packet, or past the turn of its `Ready`.
    pub advance: u32,
    /// The commands for turn T, each with its sequence number.
    pub commands: Vec<(u64, Vec<u8>)>,
    /// The prints of the next turns that are compared.
    pub prints: Vec<Print>,
}

/// What a room asks a client for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub enum Want {
    /// Its world.
    Snapshot,
    /// The entries that it has beyond this position, or else its whole copy of the match.
    History(Option<Position>),
    /// The module or pack with this digest.
    Asset(Digest),
    /// Its world after this turn if it still holds that, and else as `Snapshot`.
    World(u64),
}

/// What a client sends on a bulk link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub enum Cargo {
    /// The world after this many entries, and its print.
    Snapshot(u64, Print),
    /// The encoded list of the entries beyond the position that was named.
    Tail,
    /// An encoded ledger and list of the entries that lead from it to a save, and then that save.
    Save,
    /// A module or pack.
    Asset(Digest),
    /// The pieces that were asked for in the case with this number.
    Pieces(u32),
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
    /// The room closes the link, for this reason, and the client must not retry. Its form is the same in every version.
    Denied(Denial),
    /// The room closes the link, for this reason, and the client should connect again.
    Retry(String),
    /// The lobby, whenever it changes.
    Lobby(Box<Lobby>),
    /// The room is resuming, and waits for seats.
    Waiting(Waiting),
    /// The client is in the match.
    Welcome(Box<Welcome>),
    /// The next entry of the stream.
    Entry {
        /// The entry.
        entry: Entry,
        /// The low bits of the chain after it.
        check: [u8; 2],
        /// By how many turns the last agreed print trails the last sealed turn, if there is news of it.
        unproven: Option<u32>,
    },
    /// How late the client's recent packets were, at best, for their turns' due times.
    Timing {
        /// The first turn that was measured.
        since: u64,
        /// In microseconds; negative if they were early.
        lateness: i64,
    },
    /// Asks for a sign of life, and gives the link's round trip in microseconds; 0 before it is known.
    Ping(u32),
    /// Prints differ.
    Desync(Desync),
    /// The answer to `Leave`, with the last turn on which all agreed.
    Farewell(Option<u64>),
    /// Who is slow or away, whenever that changes.
    Status(Status),
    /// Another client's chat or message.
    Said(Said),
    /// Something for the player to read: a control that was not allowed, or a client that was refused.
    Notice(String),
    /// The client is to supply this on a bulk link.
    Wanted(Want),
    /// Past entries follow, and this is the last sealed turn by now.
    Backlog(u64),
    /// More past entries will come once the client has played these and asks.
    More,
    /// On a bulk link: the next piece.
    Piece(Vec<u8>),
    /// On a bulk link: this many more pieces may be sent.
    Credit(u32),
    /// The answer to `Gauges`.
    Gauges(Vec<Gauge>),
    /// Something in the case with this number.
    Case(u32, Summons),
    /// What a case has found.
    Report(Box<Report>),
    /// For a thin client, in place of `Entry`.
    Frame(Box<Frame>),
    /// The answer to the `Question` with this number.
    Answer(u32, Vec<u8>),
    /// Why that has none.
    Unanswered(u32, String),
}

/// A client's way into a match.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
pub struct Welcome {
    /// What the match started from.
    pub header: Header,
    /// The client's seat; none for an observer.
    pub seat: Option<Seating>,
    /// Where its world comes from.
    pub source: Source,
    /// The last sealed turn.
    pub newest: u64,
    /// Whether the client's copy of the stream belongs to another history, and must be dropped.
    pub diverged: bool,
    /// How much it may send.
    pub budget: Budget,
}

/// A relay's limits on a seat's commands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
pub struct Budget {
    /// The bytes of one.
    pub command: u32,
    /// The weight of those in one turn.
    pub turn: u32,
}

impl Default for Budget {
    fn default() -> Self {
        Self { command: MAX_COMMAND_BYTES as u32, turn: MAX_SEAT_BYTES_PER_TURN as u32 }
    }
}

/// A client's seat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
pub struct Seating {
    /// The seat.
    pub seat: Seat,
    /// The number of entries when this client took it.
    pub claimed: u64,
    /// The sequence number of its last accepted command.
    pub accepted: u64,
}

/// Where a client's world comes from.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
pub enum Source {
    /// It starts the match from the header's setup.
    Setup,
    /// It keeps what it has.
    Own,
    /// It fetches a snapshot with this ledger and print, of this many bytes.
    Snapshot(Ledger, Print, u64),
    /// It is a thin client, and this is what it sees.
    View(Box<View>),
}

/// The bits of a chain that go with each entry.
pub(crate) fn check(chain: Print) -> [u8; 2] {
    (chain.0 as u16).to_le_bytes()
}
