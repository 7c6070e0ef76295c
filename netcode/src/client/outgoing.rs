//! A seat's commands on their way into the stream, exactly once, and the packets that carry them.

use std::{collections::VecDeque, time::Duration};

use phalanx_core::{Print, Seat};

use super::{Delay, SendError, clock::Clock};
use crate::{
    Entry, Ledger, Patience, Settings,
    limits::*,
    wire::{Packet, Seating},
};

#[derive(Default)]
pub(super) struct Outgoing {
    /// Commands that are not yet in the stream, and their weight. The first has the number after `accepted`.
    held: VecDeque<Vec<u8>>,
    weight: usize,
    accepted: u64,
    /// How many of them were sent on this link.
    sent: usize,
    /// The last command that an earlier client of this seat gave. Its refusals are not this one's business.
    inherited: Option<u64>,
    /// The turn of the last packet.
    upto: u64,
    pub prints: VecDeque<Print>,
    pub clock: Clock,
    pub round_trip: Duration,
}

impl Outgoing {
    pub fn give(&mut self, command: Vec<u8>) -> Result<u64, SendError> {
        if command.len() > MAX_COMMAND_BYTES {
            return Err(SendError::TooLarge(command.len()));
        }
        if self.weight + weight(&command) > MAX_PENDING_BYTES {
            return Err(SendError::Backlog);
        }
        self.weight += weight(&command);
        self.held.push_back(command);
        Ok(self.accepted + self.held.len() as u64)
    }

    pub fn gave(&self, sequence: u64) -> bool {
        self.inherited.is_some_and(|inherited| sequence > inherited)
    }

    /// A new link has learnt what the stream holds. What it does not hold is sent again, numbered from there.
    pub fn seated(&mut self, seating: Seating, same_seat: bool) {
        if !same_seat {
            *self = Self::default();
        }
        // Those that the stream holds are kept until this client has their entries, as the relay may yet lose them.
        let known = self.accepted..=self.accepted + self.held.len() as u64;
        if !known.contains(&seating.accepted) {
            self.release(seating.accepted);
            self.accepted = seating.accepted;
        }
        self.sent = (seating.accepted - self.accepted) as usize;
        self.inherited = Some(self.inherited.unwrap_or(u64::MAX).min(seating.accepted));
    }

    /// The link's packets count from this turn.
    pub fn ready(&mut self, turn: u64) {
        self.upto = turn;
        self.prints.clear();
        self.clock.stop();
    }

    /// An entry has arrived, and `head` is the ledger after it.
    pub fn arrived(&mut self, now: Duration, entry: &Entry, seat: Option<Seat>, head: &Ledger, settings: &Settings) {
        self.acknowledge(seat, head);
        match entry {
            Entry::Turn(_) if settings.patience != Patience::Unlimited => {
                self.clock.sealed(now, head.turn, head.speed.period())
            }
            Entry::Speed(_) | Entry::Pause(_) | Entry::Away(..) | Entry::Epoch(_) => self.clock.stop(),
            _ => {}
        }
    }

    /// Lets go of the commands that the client's own copy of the stream holds.
    pub fn acknowledge(&mut self, seat: Option<Seat>, ledger: &Ledger) {
        if let Some(record) = seat.and_then(|seat| ledger.seats.get(seat.index())) {
            self.release(record.accepted);
        }
    }

    fn release(&mut self, accepted: u64) {
        while self.accepted < accepted
            && let Some(command) = self.held.pop_front()
        {
            (self.accepted, self.weight, self.sent) =
                (self.accepted + 1, self.weight - weight(&command), self.sent.saturating_sub(1));
        }
    }

    pub fn delay(&self, delay: Delay, head: &Ledger) -> u16 {
        match delay {
            Delay::Turns(turns) => turns.min(MAX_DELAY),
            Delay::Adaptive => {
                // A turn's packet leaves when an earlier turn arrives, and must be back before it is due.
                let period = head.speed.period().max(MIN_PERIOD).as_micros();
                (self.round_trip.as_micros().div_ceil(period) + 1).clamp(2, MAX_DELAY.into()) as u16
            }
        }
    }

    pub fn correct(&mut self, since: u64, lateness: i64, delay: u16) {
        self.clock.correct(since, lateness, delay, self.upto);
    }

    /// When the clock next calls for a packet.
    pub fn deadline(&self, delay: u16, last_turn: u64) -> Option<Duration> {
        self.clock.time((self.upto + 1).saturating_sub(delay.into())).filter(|_| self.upto < last_turn)
    }

    /// The next packet, if there is anything to say. `target` is the turn to promise where no clock runs; `prompt` says
    /// that the room takes commands at once.
    pub fn packet(&mut self, now: Duration, target: u64, delay: u16, last_turn: u64, prompt: bool) -> Option<Packet> {
        let clocked = self.clock.turn(now).map(|turn| turn + u64::from(delay));
        let advance = clocked.unwrap_or(target).min(last_turn).saturating_sub(self.upto).min(u32::MAX.into());
        let (mut commands, mut budget) = (Vec::new(), if advance > 0 || prompt { MAX_SEAT_BYTES_PER_TURN } else { 0 });
        while let Some(command) = self.held.get(self.sent).filter(|command| weight(command) <= budget) {
            (budget, self.sent) = (budget - weight(command), self.sent + 1);
            commands.push((self.accepted + self.sent as u64, command.clone()));
        }
        // With a clock, prints wait for the next packet that is due anyway.
        let urgent = clocked.is_none() || self.upto >= last_turn || self.prints.len() >= MAX_PRINTS_PER_PACKET;
        if advance == 0 && commands.is_empty() && (self.prints.is_empty() || !urgent) {
            return None;
        }
        self.upto += advance;
        let prints = self.prints.drain(..self.prints.len().min(MAX_PRINTS_PER_PACKET)).collect();
        Some(Packet { advance: advance as u32, commands, prints })
    }
}
