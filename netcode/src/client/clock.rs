//! A client's estimate of the room's clock, outside strict lockstep.

use std::time::Duration;

/// The most that one report moves the estimate, in turns, so that one stall cannot throw it far off.
const MAX_CORRECTION_TURNS: i64 = 8;

/// Times are in microseconds of the client's own clock.
#[derive(Default)]
pub(super) struct Clock {
    /// None while the room's clock stands still, and until the next turn arrives.
    anchor: Option<Anchor>,
    /// How far the room's clock is ahead of the turns' arrival, as the relay's reports have shown. It outlasts a pause.
    lead: i64,
    /// Reports on packets up to this turn are from before the last correction.
    corrected: u64,
}

#[derive(Clone, Copy)]
struct Anchor {
    turn: u64,
    arrived: i64,
    period: i64,
}

impl Clock {
    pub fn stop(&mut self) {
        (self.anchor, self.corrected) = (None, 0);
    }

    /// A turn has arrived. One that comes sooner than the estimate allows shows that the estimate lags.
    pub fn sealed(&mut self, now: Duration, turn: u64, period: Duration) {
        let now = now.as_micros() as i64;
        if self.anchor.is_none_or(|anchor| anchor.turn_at(now) + 1 < turn) {
            self.anchor = Some(Anchor { turn, arrived: now, period: (period.as_micros() as i64).max(1) });
        }
    }

    /// The last turn that has come due.
    pub fn turn(&self, now: Duration) -> Option<u64> {
        Some(self.anchor?.turn_at(now.as_micros() as i64 + self.lead))
    }

    /// When a turn comes due.
    pub fn time(&self, turn: u64) -> Option<Duration> {
        let anchor = self.anchor?;
        let micros =
            (turn as i64 - anchor.turn as i64).saturating_mul(anchor.period).saturating_add(anchor.arrived - self.lead);
        Some(Duration::from_micros(micros.max(0) as u64))
    }

    /// Moves the estimate so that packets arrive at least half a turn early, and no earlier than the delay allows.
    pub fn correct(&mut self, since: u64, lateness: i64, delay: u16, sent: u64) {
        let Some(Anchor { period, .. }) = self.anchor else { return };
        let error = lateness.saturating_sub(lateness.clamp(-period / 2 - i64::from(delay) * period, -period / 2));
        if since > self.corrected && error != 0 {
            let most = MAX_CORRECTION_TURNS * period;
            (self.lead, self.corrected) = (self.lead + error.clamp(-most, most), sent);
        }
    }
}

impl Anchor {
    fn turn_at(self, time: i64) -> u64 {
        self.turn.saturating_add_signed((time - self.arrived).div_euclid(self.period))
    }
}
