//! How a room paces its match.

use std::{str::FromStr, time::Duration};

use phalanx_core::Portable;

use crate::limits::{MAX_DELAY, MAX_PERIOD, MIN_PERIOD};

/// How long a turn waits for a late seat. This one setting gives the classic network models.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Portable)]
pub enum Patience {
    /// Strict lockstep: all wait for the slowest, and a stall shifts the clock.
    #[default]
    Unlimited,
    /// This many turns past the turn's due time. A command that is later still moves to the next open turn.
    /// With 0, the relay's clock marks the turns and nobody waits.
    Turns(u16),
}

impl FromStr for Patience {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "unlimited" => Ok(Self::Unlimited),
            turns => turns.parse().map(Self::Turns).map_err(|_| "expected a number of turns, or `unlimited`"),
        }
    }
}

/// A room's settings, chosen by the client that creates it.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub struct Settings {
    /// The length of a turn in microseconds; 0 is as fast as the clients go.
    pub turn_micros: u32,
    /// How long a turn waits for a late seat.
    pub patience: Patience,
    /// Prints are compared on the turns whose number is a multiple of this.
    pub print_every: u16,
}

impl Default for Settings {
    /// Strict lockstep at 20 turns a second, with every print compared.
    fn default() -> Self {
        Self { turn_micros: 50_000, patience: Patience::Unlimited, print_every: 1 }
    }
}

impl Settings {
    /// These settings at `rate` turns a second; 0 is as fast as the clients go.
    pub fn with_rate(self, rate: f64) -> Result<Self, String> {
        let (slowest, fastest) = (1.0 / MAX_PERIOD.as_secs_f64(), 1.0 / MIN_PERIOD.as_secs_f64());
        if rate != 0.0 && !(slowest..=fastest).contains(&rate) {
            return Err(format!("the rate must be 0, or from {slowest:.3} to {fastest} turns a second, not {rate}"));
        }
        Ok(Self { turn_micros: if rate == 0.0 { 0 } else { (1e6 / rate).round() as u32 }, ..self })
    }

    /// The length of a turn.
    pub fn period(&self) -> Duration {
        Duration::from_micros(self.turn_micros.into())
    }

    /// Says what is wrong with these settings, if anything.
    pub fn check(&self) -> Result<(), String> {
        match self.patience {
            _ if self.print_every == 0 => Err("prints must be compared every 1 or more turns".into()),
            _ if self.turn_micros != 0 && !(MIN_PERIOD..=MAX_PERIOD).contains(&self.period()) => {
                Err(format!("a turn must last from {MIN_PERIOD:?} to {MAX_PERIOD:?}"))
            }
            Patience::Turns(_) if self.turn_micros == 0 => Err("limited patience needs a clock: set a rate".into()),
            Patience::Turns(turns) if turns > MAX_DELAY => Err(format!("patience is at most {MAX_DELAY} turns")),
            _ => Ok(()),
        }
    }

    /// The first turn after `turn` whose prints are compared.
    pub(crate) fn next_print(&self, turn: u64) -> u64 {
        (turn + 1).next_multiple_of(self.print_every.into())
    }
}
