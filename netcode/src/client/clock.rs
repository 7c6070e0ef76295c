//! A client's estimate of the room's clock, outside strict lockstep.

use std::time::Duration;

/// The most that one report moves the estimate, in turns, so that one stall cannot throw it far off.
const MAX_CORRECTION_TURNS: i64 = 8;

pub(super) struct Clock {
    /// When `turn` was due, in microseconds of the client's own time.
    due: i64,
    turn: u64,
    period: i64,
    /// Reports on packets up to this turn are from before the last correction.
    corrected: u64,
}

impl Clock {
    /// A first estimate, from the arrival of a turn. It lags by the one-way delay until corrected.
    pub fn new(now: Duration, turn: u64, period: Duration) -> Self {
        Self { due: now.as_micros() as i64, turn, period: (period.as_micros() as i64).max(1), corrected: 0 }
    }

    /// The last turn that has come due.
    pub fn turn(&self, now: Duration) -> u64 {
        self.turn.saturating_add_signed((now.as_micros() as i64 - self.due).div_euclid(self.period))
    }

    /// When a turn comes due.
    pub fn time(&self, turn: u64) -> Duration {
        let turns = turn as i64 - self.turn as i64;
        Duration::from_micros(self.due.saturating_add(turns.saturating_mul(self.period)).max(0) as u64)
    }

    /// Moves the estimate so that packets arrive at least half a turn early, and no earlier than the delay allows.
    pub fn correct(&mut self, since: u64, lateness: i64, delay: u16, sent: u64) {
        let latest = -self.period / 2;
        let error = lateness.saturating_sub(lateness.clamp(latest - i64::from(delay) * self.period, latest));
        if since > self.corrected && error != 0 {
            let most = MAX_CORRECTION_TURNS * self.period;
            (self.due, self.corrected) = (self.due - error.clamp(-most, most), sent);
        }
    }
}
