//! A seat's commands on their way into the stream, exactly once, and the packets that carry them.

use std::{collections::VecDeque, time::Duration};

use phalanx_core::{Print, Refusal, Seat};

use super::{
    Delay, SendError,
    clock::Clock,
    predict::{Births, Name, Standing},
};
use crate::{
    Command, Entry, Ledger, Patience, Settings,
    limits::*,
    wire::{Budget, Packet, Seating},
};

#[derive(Default)]
pub(super) struct Outgoing {
    /// Commands that are not yet in the stream, and their weight. The first has the number after `accepted`.
    held: VecDeque<Held>,
    weight: usize,
    accepted: u64,
    /// How many of them were sent on this link.
    sent: usize,
    /// Refusals up to this command are not told: an earlier client of this seat gave it, or it has been told.
    inherited: Option<u64>,
    /// The commands that were sent void, until the game has refused them.
    voided: Vec<u64>,
    /// The turn of the last packet.
    upto: u64,
    pub prints: VecDeque<Print>,
    pub clock: Clock,
    pub round_trip: Duration,
    budget: Budget,
}

struct Held {
    bytes: Vec<u8>,
    /// The turn that it was last sent for.
    turn: u64,
    /// The entities that it names whose birth is only predicted. It waits for them, and so do the commands behind it.
    unborn: Vec<Name>,
    /// Whether it named one that never came to be. It keeps its number, but is sent empty, which the game refuses.
    void: bool,
}

impl Outgoing {
    pub fn check_size(&self, bytes: usize) -> Result<(), SendError> {
        let limit = self.budget.command as usize;
        if bytes > limit { Err(SendError::TooLarge(bytes, limit)) } else { Ok(()) }
    }

    /// A relay has said how much it takes. A command that was given under another's higher limit is sent void.
    pub fn set_budget(&mut self, Budget { command, turn }: Budget) {
        let command = command.min(MAX_COMMAND_BYTES as u32);
        let turn = turn.clamp(command + COMMAND_OVERHEAD as u32, MAX_SEAT_BYTES_PER_TURN as u32);
        self.budget = Budget { command, turn };
        for held in self.held.iter_mut().filter(|held| held.bytes.len() > command as usize) {
            self.weight -= std::mem::take(&mut held.bytes).len();
        }
    }

    pub fn give(&mut self, command: Vec<u8>, births: Option<&Births>) -> Result<u64, SendError> {
        self.check_size(command.len())?;
        if self.weight + weight(&command) > PENDING_TURNS * self.budget.turn as usize {
            return Err(SendError::Backlog);
        }
        self.weight += weight(&command);
        let unborn = births.map_or(Vec::new(), |births| births.unsure_in(&command));
        self.held.push_back(Held { bytes: command, turn: 0, unborn, void: false });
        births.inspect(|births| self.review(births));
        Ok(self.accepted + self.held.len() as u64)
    }

    /// Lets the waiting commands go whose entities were born, and voids those whose entities were not.
    pub fn review(&mut self, births: &Births) {
        for held in self.held.iter_mut().filter(|held| !held.unborn.is_empty()) {
            held.unborn.retain(|name| births.standing(name) != Standing::Sure);
            if held.unborn.iter().any(|name| births.standing(name) == Standing::Mistaken) {
                self.weight -= held.bytes.len();
                *held = Held { bytes: Vec::new(), turn: 0, unborn: Vec::new(), void: true };
            }
        }
    }

    /// What to tell of a refusal; none if the command was an earlier client's, or is played a second time.
    pub fn explain(&mut self, sequence: u64, refusal: Refusal) -> Option<Refusal> {
        let void = self.voided.contains(&sequence);
        self.voided.retain(|&later| later > sequence);
        self.inherited.as_mut().is_some_and(|told| sequence > std::mem::replace(told, sequence.max(*told))).then(|| {
            if void { "it names something that was predicted, and did not come to be".into() } else { refusal }
        })
    }

    pub fn upto(&self) -> u64 {
        self.upto
    }

    /// The commands after sequence number `after` that the room will seal in a turn, if they reach it in time.
    pub fn due(&self, seat: Seat, after: u64, turn: u64) -> Vec<Command> {
        let sent = (self.accepted + 1..).zip(self.held.iter().take(self.sent)).skip_while(|held| held.0 <= after);
        let mut budget = self.budget.turn as usize;
        let fitting = sent.map_while(|(sequence, held)| {
            budget = budget.checked_sub(weight(&held.bytes)).filter(|_| held.turn <= turn)?;
            Some(Command { seat, sequence, bytes: held.bytes.clone() })
        });
        fitting.collect()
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
            Entry::Speed(_) | Entry::Pause(_) | Entry::Away(..) | Entry::Epoch(_) | Entry::Hold(_) => self.clock.stop(),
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
                (self.accepted + 1, self.weight - weight(&command.bytes), self.sent.saturating_sub(1));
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
        let (mut commands, mut budget) =
            (Vec::new(), if advance > 0 || prompt { self.budget.turn as usize } else { 0 });
        while let Some(held) =
            self.held.get_mut(self.sent).filter(|it| weight(&it.bytes) <= budget && it.unborn.is_empty())
        {
            (budget, self.sent, held.turn) = (budget - weight(&held.bytes), self.sent + 1, self.upto + advance);
            commands.push((self.accepted + self.sent as u64, held.bytes.clone()));
            self.voided.extend(held.void.then_some(self.accepted + self.sent as u64));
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
