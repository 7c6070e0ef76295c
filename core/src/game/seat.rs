//! Places in a match, and who holds them.

use alloc::{collections::BTreeMap, string::String};
use core::fmt;

use bytemuck::{Pod, Zeroable};

use crate::Portable;

/// A place in a match. Seats are numbered from 0 without gaps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct Seat(pub u16);

impl Seat {
    /// This seat's position in a list of all seats.
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Display for Seat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Who plays a seat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
pub enum Holder {
    /// A client, whose commands cross the network.
    Player,
    /// The game's own [`suggest`](crate::Game::suggest), run inside the step on every client.
    Ai,
    /// Nobody.
    Empty,
}

/// What a game knows of a seat.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub struct SeatInfo {
    /// Who plays it.
    pub holder: Holder,
    /// The choices made for it in the lobby, such as its country or team.
    pub options: BTreeMap<String, i64>,
}

impl SeatInfo {
    /// A seat with no options chosen.
    pub fn new(holder: Holder) -> Self {
        Self { holder, options: BTreeMap::new() }
    }
}

/// A seat passing to another kind of holder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub struct SeatChange {
    /// The seat.
    pub seat: Seat,
    /// Who holds it from now on.
    pub holder: Holder,
    /// Whether that is the player who last played it, back from a drop or a reload, and not a newcomer.
    pub returning: bool,
}

impl SeatChange {
    /// A change to the AI, to nobody, or to a newcomer.
    pub const fn new(seat: Seat, holder: Holder) -> Self {
        Self { seat, holder, returning: false }
    }

    /// A seat's last player coming back to it.
    pub const fn back(seat: Seat) -> Self {
        Self { seat, holder: Holder::Player, returning: true }
    }
}
