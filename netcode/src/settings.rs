//! How a room runs its match.

use std::{str::FromStr, time::Duration};

use phalanx_core::Portable;

use crate::limits::{MAX_DELAY, MAX_PERIOD, MAX_RELAYS, MAX_TEXT_BYTES, MIN_PERIOD, TIMEOUTS};

/// How long a turn waits for a late seat. This one setting gives the classic network models.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub enum Patience {
    /// Strict lockstep: all wait for the slowest, and a stall shifts the clock.
    #[default]
    Unlimited,
    /// This many turns past the turn's due time. A command that is later still moves to the next open turn.
    /// With 0, the relay's clock marks the turns and nobody waits.
    Turns(u16),
}

impl FromStr for Patience {
    type Err = SettingsError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "unlimited" => Ok(Self::Unlimited),
            turns => turns.parse().map(Self::Turns).map_err(|_| expected("a number of turns, or `unlimited`")),
        }
    }
}

/// Who may pause a match and lift a pause.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub enum PauseRule {
    /// Any seat.
    #[default]
    Anyone,
    /// Only the host.
    Host,
    /// Any seat, but only the host lifts the host's pause.
    HostHolds,
}

impl FromStr for PauseRule {
    type Err = SettingsError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "anyone" => Ok(Self::Anyone),
            "host" => Ok(Self::Host),
            "host-holds" => Ok(Self::HostHolds),
            _ => Err(expected("`anyone`, `host` or `host-holds`")),
        }
    }
}

/// What a room does about a desync. Either way it finds the differing fields, and writes a report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub enum DesyncRule {
    /// The odd client is repaired while the others play on.
    #[default]
    Repair,
    /// The match stops, as tests and tournaments may want.
    Halt,
}

impl FromStr for DesyncRule {
    type Err = SettingsError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "repair" => Ok(Self::Repair),
            "halt" => Ok(Self::Halt),
            _ => Err(expected("`repair` or `halt`")),
        }
    }
}

fn expected(what: &str) -> SettingsError {
    SettingsError(["expected ", what].concat())
}

/// A room's settings, chosen by the client that creates it.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub struct Settings {
    /// The length of a turn at the start, in microseconds; 0 is as fast as the clients go.
    pub turn_micros: u32,
    /// The shortest turn while the game's speed condition holds, in microseconds; 0 is no cap.
    pub cap_micros: u32,
    /// Whether the room seals a turn when a command arrives, and by its clock only while the game is busy.
    pub turn_based: bool,
    /// How long a turn waits for a late seat.
    pub patience: Patience,
    /// Prints are compared on the turns whose number is a multiple of this.
    pub print_every: u16,
    /// What happens when they differ.
    pub on_desync: DesyncRule,
    /// Who may pause.
    pub pause: PauseRule,
    /// How long the room pauses for a player who dropped, before the AI takes the seat, in milliseconds.
    pub drop_millis: u32,
    /// The silence after which a link counts as dead, in milliseconds.
    pub timeout_millis: u32,
    /// Whether the match starts at once, and seats stand empty until players drop in.
    pub drop_in: bool,
    /// Turns between the snapshots in the journal. Those of a large world are spaced further apart.
    pub snapshot_every: u32,
    /// Where clients go when their relay is gone, in order. With a list, a match resumes by itself only where most of
    /// its seats arrive.
    pub relays: Vec<String>,
    /// Whether the room admits only thin clients, and so keeps what the game hides. It needs a relay with a referee.
    pub thin_only: bool,
    /// Turns between the full syncs of thin clients.
    pub sync_every: u32,
    /// Room for the settings of later releases, which this one passes on and stores as they are.
    pub(crate) later: Vec<u8>,
}

/// What is wrong with a room's settings.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SettingsError(pub(crate) String);

impl Default for Settings {
    /// Strict lockstep at 20 turns a second with every print compared, a 10 s timeout and a drop time of 30 s.
    fn default() -> Self {
        Self {
            turn_micros: 50_000,
            cap_micros: 0,
            turn_based: false,
            patience: Patience::Unlimited,
            print_every: 1,
            on_desync: DesyncRule::Repair,
            pause: PauseRule::Anyone,
            drop_millis: 30_000,
            timeout_millis: 10_000,
            drop_in: false,
            snapshot_every: 1000,
            relays: Vec::new(),
            thin_only: false,
            sync_every: 600,
            later: Vec::new(),
        }
    }
}

impl Settings {
    /// The length of a turn in microseconds at `rate` turns a second; 0 for 0.
    pub fn micros_at(rate: f64) -> Result<u32, SettingsError> {
        let (slowest, fastest) = (1.0 / MAX_PERIOD.as_secs_f64(), 1.0 / MIN_PERIOD.as_secs_f64());
        if rate != 0.0 && !(slowest..=fastest).contains(&rate) {
            let (slowest, fastest) = (MAX_PERIOD.as_secs(), fastest as u32);
            return Err(SettingsError(format!("the rate must be 0, or from 1/{slowest} to {fastest} turns a second")));
        }
        Ok(if rate == 0.0 { 0 } else { (1e6 / rate).round() as u32 })
    }

    /// These settings at `rate` turns a second; 0 is as fast as the clients go.
    pub fn with_rate(self, rate: f64) -> Result<Self, SettingsError> {
        Ok(Self { turn_micros: Self::micros_at(rate)?, ..self })
    }

    /// Says what is wrong with these settings, if anything.
    pub fn check(&self) -> Result<(), SettingsError> {
        self.check_all().map_err(SettingsError)
    }

    pub(crate) fn check_all(&self) -> Result<(), String> {
        let address = |relay: &String| {
            relay.len() <= MAX_TEXT_BYTES && (relay.starts_with("ws://") || relay.starts_with("wss://"))
        };
        if self.print_every == 0 || self.snapshot_every == 0 || self.sync_every == 0 {
            Err("prints, snapshots and full syncs come every 1 or more turns".into())
        } else if self.thin_only && !self.relays.is_empty() {
            Err("a thin-only room cannot move to another relay, as no client has its world".into())
        } else if !TIMEOUTS.contains(&self.timeout()) {
            Err(format!(
                "the timeout must be from {}ms to {}s",
                TIMEOUTS.start().as_millis() as u32,
                TIMEOUTS.end().as_secs()
            ))
        } else if self.relays.len() > MAX_RELAYS || !self.relays.iter().all(address) {
            Err(format!("a room lists at most {MAX_RELAYS} relays, each as ws://ADDR"))
        } else if self.later.len() > MAX_TEXT_BYTES {
            Err("the settings are too long".into())
        } else {
            self.check_speed(self.turn_micros, self.cap_micros)
        }
    }

    pub(crate) fn check_speed(&self, turn_micros: u32, cap_micros: u32) -> Result<(), String> {
        let fits =
            |micros: u32| micros == 0 || (MIN_PERIOD..=MAX_PERIOD).contains(&Duration::from_micros(micros.into()));
        match self.patience {
            _ if !fits(turn_micros) || !fits(cap_micros) => {
                Err(format!("a turn must last from {}ms to {}s", MIN_PERIOD.as_millis() as u32, MAX_PERIOD.as_secs()))
            }
            Patience::Turns(_) if turn_micros == 0 || self.turn_based => {
                Err("limited patience needs a clock: set a rate".into())
            }
            Patience::Turns(turns) if turns > MAX_DELAY => Err(format!("patience is at most {MAX_DELAY} turns")),
            _ => Ok(()),
        }
    }

    pub(crate) fn timeout(&self) -> Duration {
        Duration::from_millis(self.timeout_millis.into())
    }

    pub(crate) fn drop_time(&self) -> Duration {
        Duration::from_millis(self.drop_millis.into())
    }

    /// The first turn after `turn` whose prints are compared.
    pub(crate) fn next_print(&self, turn: u64) -> u64 {
        (turn + 1).next_multiple_of(self.print_every.into())
    }
}
