//! What a relay tells a room about who may come in: passes, and rooms that were booked ahead.

use phalanx_core::{Portable, Seat};

use super::{Lobby, RoomInfo, format::Format, secrets::Secrets};
use crate::{Denial, GameId, MatchId, wire::Plan};

/// What the relay knows of one link. It is asked once, when that link's client asks to join.
pub trait Doorman: Send + Sync {
    /// What a client's ticket entitles it to; none if it has none and needs none. An error keeps out all but a client
    /// whose token holds a seat already, so a reconnect outlives its ticket.
    fn pass(&self, ticket: Option<&str>) -> Result<Option<Pass>, Denial>;

    /// Whether the client may try a password, or has had too many wrong ones.
    fn may_try_password(&self) -> bool;
}

/// What a valid ticket says. It stands in for the room's password, and a room that is opened with one admits no client
/// without.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pass {
    /// Whose it is. An account always gets its own seat back, and once kicked stays out.
    pub account: String,
    /// The player's name, in place of the one that the client gives.
    pub name: Option<String>,
    /// The only seat that it is good for.
    pub seat: Option<Seat>,
    /// Whether it is good only for observing.
    pub observe: bool,
}

impl Pass {
    /// A pass for any free seat.
    pub fn new(account: impl Into<String>) -> Self {
        Self { account: account.into(), name: None, seat: None, observe: false }
    }
}

/// A room that the relay's operator has set up before any client came. Its password is hashed.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
pub struct Booking {
    format: Format,
    pub(super) id: MatchId,
    pub(super) game: GameId,
    pub(super) plan: Plan,
    pub(super) secrets: Secrets,
}

impl Booking {
    /// A room for the match with this random id. With `tickets`, only passes get in, and its host can neither kick
    /// nor start without the others.
    pub fn new(id: MatchId, game: GameId, plan: Plan, password: Option<&str>, tickets: bool) -> Result<Self, String> {
        let mut secrets = Secrets::new(id, password);
        (secrets.passes_only, secrets.managed) = (tickets, tickets);
        let booking = Self { format: Format, id, game, plan, secrets };
        Lobby::booked("", &booking).header.check().and_then(|()| booking.plan.check()).map(|()| booking)
    }

    /// The id that its match will have.
    pub fn id(&self) -> MatchId {
        self.id
    }

    /// What to show of it while no client is in it.
    pub fn info(&self) -> RoomInfo {
        RoomInfo::of(&Lobby::booked("", self).header, &self.secrets)
    }

    /// The bytes for [`Stored::unlocks`](super::Stored::unlocks).
    pub fn secrets(&self) -> Vec<u8> {
        self.secrets.to_bytes()
    }
}
