//! The limits that a relay's operator can lower. The protocol's own, in [`crate::limits`], are their ceilings.

use std::time::Duration;

use crate::{Denial, DenialKind, Header, limits::*, wire::Budget};

/// What one room may take. Each default is the protocol's own limit, whose reason is given there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RoomLimits {
    /// Bytes in one command. Clients are told, and refuse a larger one themselves.
    pub command_bytes: usize,
    /// Bytes of one seat's commands in one turn, with [`COMMAND_OVERHEAD`] for each. What is over moves to the next.
    pub turn_bytes: usize,
    /// Bytes in a snapshot, which the relay holds compressed.
    pub snapshot_bytes: u64,
    /// Bytes in a module or pack that a client uploads. With 0, none is taken.
    pub asset_bytes: u64,
    /// Seats in a match.
    pub seats: u16,
    /// Observers in a room.
    pub observers: usize,
    /// The time that a link has to ask to join, so that one which only pretends to be alive is not held for ever.
    pub handshake: Duration,
    /// The silence after which a link counts as dead, even if the room's own timeout is longer.
    pub idle: Duration,
    /// The shortest turn that a room may ask for, since each costs the relay work and disk. With 0, any rate will do.
    pub shortest_turn: Duration,
}

impl Default for RoomLimits {
    fn default() -> Self {
        Self {
            command_bytes: MAX_COMMAND_BYTES,
            turn_bytes: MAX_SEAT_BYTES_PER_TURN,
            snapshot_bytes: MAX_SNAPSHOT_BYTES,
            asset_bytes: MAX_ASSET_BYTES,
            seats: MAX_SEATS,
            observers: MAX_OBSERVERS,
            handshake: JOIN_TIME,
            idle: *TIMEOUTS.end(),
            shortest_turn: Duration::ZERO,
        }
    }
}

impl RoomLimits {
    /// Says what is wrong with these limits, if anything.
    #[doc(hidden)]
    pub fn check(&self) -> Result<(), String> {
        let within = |what: &str, value: u64, least: u64, most: u64| match (least..=most).contains(&value) {
            true => Ok(()),
            false => Err(format!("the limit on {what} must be from {least} to {most}, not {value}")),
        };
        let millis = |time: &Duration| time.as_millis().try_into().unwrap_or(u64::MAX);
        let (command, turn) = (self.command_bytes as u64, self.turn_bytes as u64);
        within("the bytes of a command", command, 1, MAX_COMMAND_BYTES as u64)?;
        let (least, most) = (command + COMMAND_OVERHEAD as u64, MAX_SEAT_BYTES_PER_TURN as u64);
        within("a seat's bytes in a turn, which must hold the largest command,", turn, least, most)?;
        within("the bytes of a snapshot", self.snapshot_bytes, 1, MAX_SNAPSHOT_BYTES)?;
        within("the bytes of an upload", self.asset_bytes, 0, MAX_ASSET_BYTES)?;
        within("seats", self.seats.into(), 1, MAX_SEATS.into())?;
        within("observers", self.observers as u64, 0, MAX_OBSERVERS as u64)?;
        within("the milliseconds of a handshake", millis(&self.handshake), 1, millis(TIMEOUTS.end()))?;
        within("idle milliseconds", millis(&self.idle), millis(TIMEOUTS.start()), millis(TIMEOUTS.end()))?;
        within("the milliseconds of the shortest turn", millis(&self.shortest_turn), 0, millis(&MAX_PERIOD))
    }

    pub(super) fn budget(&self) -> Budget {
        Budget { command: self.command_bytes as u32, turn: self.turn_bytes as u32 }
    }

    pub(super) fn allow(&self, header: &Header) -> Result<(), Denial> {
        let (seats, settings) = (header.setup.seats.len(), &header.settings);
        let allowed = match seats <= usize::from(self.seats) {
            true if settings.turn_based => Ok(()),
            true => self.allow_turn(settings.turn_micros),
            false => Err(format!("this relay allows {} seats in a room, not {seats}", self.seats)),
        };
        allowed.map_err(|reason| Denial::new(DenialKind::Limit, reason))
    }

    pub(super) fn allow_turn(&self, micros: u32) -> Result<(), String> {
        match Duration::from_micros(micros.into()) >= self.shortest_turn {
            true => Ok(()),
            false => Err(format!("this relay allows no turns shorter than {:?}", self.shortest_turn)),
        }
    }
}
