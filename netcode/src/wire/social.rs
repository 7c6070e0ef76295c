//! What messages say about a room and its players. Programs see these in a client's configuration and events.

use std::collections::BTreeMap;

use phalanx_core::{Holder, Portable, Seat, SeatOption, Setup};

use crate::{MatchId, Settings, stream::check_values};

/// What a client wants to be in a room.
#[derive(Clone, Default, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub struct Wish {
    /// Whether it only watches.
    pub observe: bool,
    /// The seat that it would like. If that is taken it gets another.
    pub seat: Option<Seat>,
    /// Its choices among the game's seat options.
    pub options: BTreeMap<String, i64>,
    /// Whether the match is to wait until it marks itself ready.
    pub unready: bool,
    /// The room's password. The client that creates the room sets it.
    pub password: Option<String>,
    /// A password for its seat, by which it can claim that seat later without the token.
    pub seat_password: Option<String>,
    /// Whether it simulates nothing, and is sent what its seat sees. Its simulation must be a [`Mirror`](crate::Mirror).
    pub thin: bool,
    /// A join ticket, which the studio has signed.
    pub ticket: Option<String>,
}

impl std::fmt::Debug for Wish {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut wish = f.debug_struct("Wish");
        wish.field("observe", &self.observe).field("seat", &self.seat).field("options", &self.options);
        wish.field("unready", &self.unready).field("thin", &self.thin).finish_non_exhaustive()
    }
}

/// What a lobby is made from.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub struct Plan {
    /// Seed, first turn, seats and rules.
    pub setup: Setup,
    /// How the room runs the match.
    pub settings: Settings,
    /// The choices that the game offers each seat.
    pub options: Vec<SeatOption>,
}

impl Plan {
    #[doc(hidden)]
    pub fn new(setup: Setup, settings: Settings, options: Vec<SeatOption>) -> Self {
        Self { setup, settings, options }
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        check_values(self.options.iter().map(|option| &option.name))
    }
}

/// How the seats of a save can be claimed, besides by their tokens.
#[derive(Clone, Default, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub struct SavedSeats {
    /// Whether anybody may take a seat that has no password.
    pub open: bool,
    /// A password for some of them.
    pub passwords: BTreeMap<Seat, String>,
}

impl std::fmt::Debug for SavedSeats {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("SavedSeats").field("open", &self.open).finish_non_exhaustive()
    }
}

/// What a seat can ask of the room. One that is not allowed is answered with a notice.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub enum Control {
    /// In the lobby: sets this seat's ready mark.
    Ready(bool),
    /// In the lobby: chooses among the game's seat options.
    Choose(BTreeMap<String, i64>),
    /// For the host in the lobby: gives a free seat to the AI, or opens it to players again.
    SetAi(Seat, bool),
    /// For the host in the lobby: starts now, with the AI in the free seats. For any seat of a room that is resuming:
    /// goes on without those who are missing, as a fork if they are the majority.
    Begin,
    /// For the host: removes a seat's player.
    Kick(Seat),
    /// Pauses the match, or lifts the pause.
    Pause(bool),
    /// For the host: sets the length of a turn, in microseconds.
    Speed(u32),
    /// For the host: sets the shortest turn while the game's speed condition holds, in microseconds.
    Cap(u32),
    /// The host's client says by itself whether the game's speed condition holds.
    #[doc(hidden)]
    Capped(bool),
}

/// What clients tell one another, outside the stream.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub enum Talk {
    /// A line of text.
    Chat(String),
    /// Bytes that only the game's clients read, such as a map ping.
    Signal(Vec<u8>),
}

impl Talk {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Chat(text) => text.len(),
            Self::Signal(bytes) => bytes.len(),
        }
    }
}

/// A room before its match.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub struct Lobby {
    /// The id that the match will have.
    pub id: MatchId,
    /// What the lobby was made from.
    pub plan: Plan,
    /// This client's seat; none for an observer.
    pub you: Option<Seat>,
    /// The seat that runs the lobby.
    pub host: Option<Seat>,
    /// Each seat, in order.
    pub seats: Vec<LobbySeat>,
    /// Whether the match will have a referee.
    pub refereed: bool,
}

/// A seat in the lobby.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub struct LobbySeat {
    /// Who will play it.
    pub holder: Holder,
    /// The name of the client in it.
    pub name: Option<String>,
    /// Whether that client is ready.
    pub ready: bool,
    /// The options that it got.
    pub options: BTreeMap<String, i64>,
}

/// A room that is resuming.
#[derive(Clone, Debug, Default, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub struct Waiting {
    /// The seats that it waits for, with their players' names.
    pub missing: Vec<(Seat, String)>,
    /// Whether the wait is over, but too few came: only [`Control::Begin`] goes on, as a fork.
    pub needs_confirmation: bool,
    /// Whether no player is here, or none who can restore the match.
    pub unattended: bool,
    /// The room's list of relays, where the others may be.
    pub relays: Vec<String>,
}

/// Who is slow or away.
#[derive(Clone, Debug, Default, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub struct Status {
    /// Seats that have lately held up turns.
    pub holding: Vec<Seat>,
    /// Seats that are behind, and that the others play on without.
    pub behind: Vec<Seat>,
    /// Seats that the room pauses for, each with the milliseconds until it goes on without them.
    pub away: Vec<(Seat, u32)>,
    /// While no turns flow to carry the news: the last turn on which all agreed.
    pub agreed: Option<u64>,
}

/// How well a seat's client keeps up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub struct Gauge {
    /// The seat.
    pub seat: Seat,
    /// Its round trip to the relay, in microseconds; 0 before it is known.
    pub round_trip_micros: u32,
    /// By how many turns its last print trails the last one that it could have sent.
    pub lag_turns: u32,
}

/// Chat or a message, as it arrives.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub struct Said {
    /// The sender's seat; none for an observer.
    pub seat: Option<Seat>,
    /// The sender's name.
    pub name: String,
    /// Whether it went to chosen seats only.
    pub private: bool,
    /// What was said.
    pub talk: Talk,
}
