//! The in-process link between a room and its referee. Whoever carries these messages need not read them.

use std::sync::mpsc::Receiver;

use bytes::Bytes;
use phalanx_core::{Portable, Print, Seat};

use crate::{GameId, Link, limits::MAX_TEXT_BYTES, wire::View};

/// Starts referees. A relay knows them only through this. `phalanx_host_native::WasmReferees` is the one to use.
pub trait Referees: Send + Sync + 'static {
    /// Starts one for a room, and returns at once. `assets` are the game's module and then its packs.
    ///
    /// It works on a thread of its own until `inbox` closes. `reply` may block, and returns false once the room has gone.
    #[doc(hidden)]
    fn call(
        &self,
        room: &str,
        game: GameId,
        assets: Vec<Vec<u8>>,
        inbox: Receiver<ToReferee>,
        reply: Box<dyn FnMut(FromReferee) -> bool + Send>,
    );
}

/// How a match ended, by its referee's world.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub struct MatchResult {
    /// The first turn after which the game had an outcome.
    pub turn: u64,
    /// The print of that turn.
    pub print: Print,
    /// The seats that won; none in a draw.
    pub winners: Vec<Seat>,
}

/// A message from a room to its referee.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToReferee(pub(crate) Request);

/// A message from a referee to its room.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FromReferee(pub(crate) Reply);

impl FromReferee {
    /// The referee has stopped, or could not start. The room's clients are told why.
    pub fn failed(reason: impl ToString) -> Self {
        Self(Reply::Failed(Failure::new(&reason, false)))
    }

    /// Whether this is such a message.
    pub fn is_failure(&self) -> bool {
        matches!(self.0, Reply::Failed(_))
    }
}

/// A referee follows the stream as an observer does, on links whose numbers have this bit set.
const REFEREE_BIT: u64 = 1 << 63;

impl Link {
    pub(crate) fn of_referee(number: u64) -> Self {
        Self(number | REFEREE_BIT)
    }

    pub(crate) fn is_referee(self) -> bool {
        self.0 & REFEREE_BIT != 0
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Request {
    /// On one of the referee's own links.
    Message(Link, Bytes),
    Closed(Link),
    /// Something for the thin client on this link.
    Thin(Link, Errand),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Errand {
    /// It has come, in this seat.
    Watch(Option<Seat>),
    Forget,
    /// Its seat's command with this sequence number needs the world's ids.
    Translate(Seat, u64, Vec<u8>),
    /// It asks a query by name, under this number.
    Question(u32, String, Vec<u8>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Reply {
    Open(Link),
    Message(Link, Vec<u8>),
    Close(Link),
    /// It has played this many entries.
    Played(u64),
    Ended(MatchResult),
    Failed(Failure),
    /// An encoded frame for the thin clients on these links.
    Frame(Vec<Link>, Bytes),
    Thin(Link, Service),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Service {
    View(Box<View>),
    /// The command with this sequence number; empty if it could not be read.
    Translated(u64, Vec<u8>),
    Answer(u32, Result<Vec<u8>, String>),
    /// The world cannot be shown to it, for this reason.
    Unfit(String),
}

/// Why a referee has stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Failure {
    pub reason: String,
    /// Whether that holds the game's own words, which may name what it hides.
    pub quotes_game: bool,
}

impl Failure {
    pub fn new(reason: &impl ToString, quotes_game: bool) -> Self {
        let mut reason = reason.to_string();
        reason.truncate(reason.floor_char_boundary(MAX_TEXT_BYTES));
        Self { reason, quotes_game }
    }
}
