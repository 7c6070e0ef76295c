//! A match as one stream of numbered, hash-chained entries.

use std::time::Duration;

use phalanx_core::{Fault, Portable, Print, Refusal, Seat, SeatChange, Setup, Simulation, Stepped};

use crate::{
    Digest, Epoch, GameId, MatchId, Settings,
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
    /// The game and its packs.
    pub game: GameId,
    /// Seed, first turn, seats and rules.
    pub setup: Setup,
    /// How the room runs it.
    pub settings: Settings,
    /// The clients that held seats at the start.
    pub claims: Vec<Claim>,
    /// The host at the start.
    pub host: Option<Seat>,
    /// Whether the room has a password, or admits only passes.
    pub locked: bool,
}

impl Header {
    /// The header of a match that is played offline.
    #[doc(hidden)]
    pub fn offline(game: GameId, setup: Setup) -> Self {
        let id = MatchId(Print::of(&(game.clone(), setup.clone()).to_bytes()).0.to_le_bytes());
        Self {
            id,
            room: "offline".into(),
            game,
            setup,
            settings: Settings::default(),
            claims: Vec::new(),
            host: None,
            locked: false,
        }
    }

    /// The header for a thin client, which gets no seed and nothing of anybody's token.
    pub(crate) fn without_secrets(&self) -> Self {
        let mut header = Self { claims: self.claims.iter().map(Claim::without_token).collect(), ..self.clone() };
        header.setup.seed = 0;
        header
    }

    /// Says what is wrong with a header from outside, if anything. The game checks the rest of the setup.
    pub(crate) fn check(&self) -> Result<(), String> {
        let (setup, seats) = (&self.setup, self.setup.seats.len());
        let named = self.claims.iter().map(|claim| claim.seat).chain(self.host).max();
        if !(1..=MAX_SEATS.into()).contains(&seats) || named.is_some_and(|seat| seat.index() >= seats) {
            return Err(format!("a room has 1 to {MAX_SEATS} seats, not {seats}"));
        }
        if !(1..=phalanx_core::limits::MAX_FIRST_TURN).contains(&setup.first_turn) {
            return Err(format!("a match cannot start on turn {}", setup.first_turn));
        }
        for values in setup.seats.iter().map(|seat| &seat.options).chain([&setup.rules]) {
            check_values(values.keys())?;
        }
        self.game.check().and_then(|()| self.settings.check_all())
    }
}

/// Checks the names of a setup's rules or a seat's options.
pub(crate) fn check_values<'a>(mut names: impl ExactSizeIterator<Item = &'a String>) -> Result<(), String> {
    if names.len() > MAX_RULES {
        return Err(format!("there are at most {MAX_RULES} rules or options"));
    }
    names.try_for_each(|name| check_name("the name of a rule or option", name))
}

/// A client taking a seat.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
pub struct Claim {
    /// The seat.
    pub seat: Seat,
    /// The player's name.
    pub name: String,
    /// The digest of the token that gives the seat back.
    pub token: Digest,
    /// A number that the client drew when it started. It tells a reconnect from another process with the same token.
    pub session: u64,
}

impl Claim {
    fn without_token(&self) -> Self {
        Self { token: Digest([0; 32]), session: 0, ..self.clone() }
    }
}

/// A pause that a player asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
pub struct Pause {
    /// Who asked.
    pub by: Seat,
    /// Whether that seat was the host.
    pub by_host: bool,
}

/// How fast a match runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
pub struct Speed {
    /// The length of a turn in microseconds; 0 is as fast as the clients go.
    pub turn_micros: u32,
    /// The shortest turn while the cap applies.
    pub cap_micros: u32,
    /// Whether the game's speed condition holds.
    pub capped: bool,
}

impl Speed {
    /// The length of a turn, with the cap if it applies.
    pub fn period(&self) -> Duration {
        Duration::from_micros(self.turn_micros.max(if self.capped { self.cap_micros } else { 0 }).into())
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
    /// Commands that were given in a pause. They run at once, as an early part of the next turn.
    Early(Vec<Command>),
    /// A client took a seat, which is kept for it from now on.
    Claim(Claim),
    /// A seat was given up, and is open to others. Until one comes, its token still holds.
    Release(Seat),
    /// A seat's player was removed, and its token no longer holds.
    Kick(Seat),
    /// The room begins, or ceases, to pause for a seat whose player dropped.
    Away(Seat, bool),
    /// A player paused the match, or the pause was lifted.
    Pause(Option<Pause>),
    /// The speed or its cap changed.
    Speed(Speed),
    /// Another seat is the host.
    Host(Seat),
    /// The match resumed, after a restart or on another relay.
    Epoch(Epoch),
    /// The relay holds the match for this reason, such as a full disk, or no longer does.
    Hold(Option<String>),
}

impl Entry {
    /// The commands that this entry holds.
    pub fn commands(&self) -> &[Command] {
        match self {
            Self::Turn(commands) | Self::Early(commands) => commands,
            _ => &[],
        }
    }

    /// The entry for a thin client: of all commands, it has only the numbers of that seat's.
    pub(crate) fn as_known_to(&self, seat: Option<Seat>) -> Self {
        let own = self.commands().iter().filter(|command| Some(command.seat) == seat);
        let own = own.map(|&Command { seat, sequence, .. }| Command { seat, sequence, bytes: Vec::new() }).collect();
        match self {
            Self::Turn(_) => Self::Turn(own),
            Self::Early(_) => Self::Early(own),
            Self::Claim(claim) => Self::Claim(claim.without_token()),
            entry => entry.clone(),
        }
    }

    /// The seat that changes hands, as the game sees it.
    pub fn seat_change(&self) -> Option<SeatChange> {
        if let Self::Seat(change) = self { Some(*change) } else { None }
    }

    /// Plays this entry on a simulation, telling `refused` of each refusal. Returns the step, if it had one.
    #[doc(hidden)]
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
            _ => Ok(None),
        }
    }
}
