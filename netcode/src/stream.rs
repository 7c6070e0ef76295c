//! A match as one stream of numbered, hash-chained entries.

use phalanx_core::{Fault, Holder, Portable, Print, Refusal, Seat, SeatChange, Setup, Simulation, Stepped};
use twox_hash::XxHash3_64;

use crate::{
    GameId, MatchId, Settings,
    limits::{MAX_RULES, MAX_SEATS, check_name},
};

/// What a match starts from. It never changes.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub struct Header {
    /// The match's id.
    pub id: MatchId,
    /// The room that it is played in.
    pub room: String,
    /// The game.
    pub game: GameId,
    /// Seed, first turn, seats and rules.
    pub setup: Setup,
    /// How it is paced.
    pub settings: Settings,
    /// Each seat's name at the start.
    pub names: Vec<String>,
}

impl Header {
    /// The header of a match that is played offline.
    pub fn offline(game: GameId, setup: Setup) -> Self {
        let id = MatchId(Print::of(&(game.clone(), setup.clone()).to_bytes()).0.to_le_bytes());
        let names = setup.seats().map(|seat| format!("seat {seat}")).collect();
        Self { id, room: "offline".into(), game, setup, settings: Settings::default(), names }
    }

    /// Says what is wrong with a header from outside, if anything. The game checks the rest of the setup.
    pub(crate) fn check(&self) -> Result<(), String> {
        let (setup, game) = (&self.setup, &self.game);
        if !(1..=MAX_SEATS.into()).contains(&setup.seats.len()) || self.names.len() != setup.seats.len() {
            return Err(format!("a room has 1 to {MAX_SEATS} seats, not {}", setup.seats.len()));
        }
        if !(1..=phalanx_core::limits::MAX_FIRST_TURN).contains(&setup.first_turn) {
            return Err(format!("a match cannot start on turn {}", setup.first_turn));
        }
        if setup.rules.len() > MAX_RULES {
            return Err(format!("a match has at most {MAX_RULES} rules"));
        }
        setup.rules.keys().try_for_each(|rule| check_name("a rule's name", rule))?;
        [&game.name, &game.version, &game.engine]
            .into_iter()
            .try_for_each(|text| check_name("a game's name or version", text))?;
        self.settings.check()
    }
}

/// A command in the stream.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
pub struct Command {
    /// Who gave it.
    pub seat: Seat,
    /// Its number among that seat's commands, from 1.
    pub sequence: u64,
    /// Its encoding, which only the game can read.
    pub bytes: Vec<u8>,
}

/// One entry of the stream. It never changes.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub enum Entry {
    /// The next turn's commands, by seat and then by sequence number. One step follows them.
    Turn(Vec<Command>),
    /// A seat changed hands. The game sees it in the next turn.
    Seat(SeatChange),
}

impl Entry {
    /// The commands that this entry holds.
    pub fn commands(&self) -> &[Command] {
        match self {
            Self::Turn(commands) => commands,
            Self::Seat(_) => &[],
        }
    }

    /// The seat that changes hands, as the game sees it.
    pub fn seat_change(&self) -> Option<SeatChange> {
        if let Self::Seat(change) = self { Some(*change) } else { None }
    }

    /// Plays this entry on a simulation, telling `refused` of each refusal. Returns the step, if it had one.
    pub fn play(
        &self,
        simulation: &mut dyn Simulation,
        mut refused: impl FnMut(&Command, Refusal),
    ) -> Result<Option<Stepped>, Fault> {
        for command in self.commands() {
            if let Some(refusal) = simulation.command(command.seat, &command.bytes)? {
                refused(command, refusal);
            }
        }
        match self {
            Self::Turn(_) => simulation.step().map(Some),
            Self::Seat(change) => simulation.change_seat(*change).map(|()| None),
        }
    }
}

/// Clients whose prints differ.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub struct Desync {
    /// The first compared turn on which they differ.
    pub turn: u64,
    /// The print of each seat that reported one.
    pub prints: Vec<(Seat, Print)>,
    /// The seats that a majority contradicts; none if there is no majority.
    pub odd: Vec<Seat>,
}

impl std::fmt::Display for Desync {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "desync on turn {}:", self.turn)?;
        for (index, (seat, print)) in self.prints.iter().enumerate() {
            let (comma, note) =
                (if index == 0 { "" } else { "," }, if self.odd.contains(seat) { " (odd)" } else { "" });
            write!(f, "{comma} seat {seat} has {print}{note}")?;
        }
        Ok(())
    }
}

/// An entry that cannot follow those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct StreamError(&'static str);

/// All that follows from a match's entries so far, except the world. The room, its clients and readers of its file
/// each keep one, and get the same.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub struct Ledger {
    /// The number of entries.
    pub entries: u64,
    /// The hash of the header and every entry.
    pub chain: Print,
    /// The last sealed turn.
    pub turn: u64,
    /// Each seat, in order.
    pub seats: Vec<SeatRecord>,
}

/// What the stream says of a seat.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub struct SeatRecord {
    /// Who plays it.
    pub holder: Holder,
    /// The sequence number of its last accepted command.
    pub accepted: u64,
}

impl Ledger {
    /// The ledger before the first entry.
    pub fn new(header: &Header) -> Self {
        let seats = header.setup.seats.iter().map(|seat| SeatRecord { holder: seat.holder, accepted: 0 }).collect();
        Self {
            entries: 0,
            chain: Print::of(&header.to_bytes()),
            turn: header.setup.first_turn.saturating_sub(1),
            seats,
        }
    }

    /// Whether a ledger from outside could be one of this match, with room for its counters to grow.
    pub(crate) fn fits(&self, header: &Header) -> bool {
        let counters = [self.entries, self.turn].into_iter().chain(self.seats.iter().map(|seat| seat.accepted));
        self.seats.len() == header.setup.seats.len() && counters.max() < Some(2 * phalanx_core::limits::MAX_FIRST_TURN)
    }

    /// Takes in the next entry. If it cannot follow, nothing changes.
    pub fn append(&mut self, entry: &Entry) -> Result<(), StreamError> {
        let mut last: Option<&Command> = None;
        for command in entry.commands() {
            let seat = self.seats.get(command.seat.index()).ok_or(StreamError("a command comes from no seat"))?;
            let before = last.filter(|last| last.seat == command.seat).map_or(seat.accepted, |last| last.sequence);
            if before.checked_add(1) != Some(command.sequence) || last.is_some_and(|last| last.seat > command.seat) {
                return Err(StreamError("commands are missing, repeated or out of order"));
            }
            last = Some(command);
        }
        match entry {
            Entry::Turn(_) => self.turn += 1,
            Entry::Seat(change) => {
                self.seats.get_mut(change.seat.index()).ok_or(StreamError("there is no such seat"))?.holder =
                    change.holder;
            }
        }
        entry.commands().iter().for_each(|command| self.seats[command.seat.index()].accepted = command.sequence);
        self.chain = Print(XxHash3_64::oneshot_with_seed(self.chain.0, &entry.to_bytes()));
        self.entries += 1;
        Ok(())
    }
}
