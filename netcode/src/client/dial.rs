//! When and where a client connects: bounded, jittered retries, and the move to another relay.

use std::time::Duration;

use phalanx_core::{Dice, Rolls};

use crate::limits::{FIRST_RETRY_PAUSE, MAX_RETRY_PAUSE, MOVE_AFTER};

/// Attempts that are made however much time has passed, since a laptop's sleep uses up the time and makes none.
const MIN_ATTEMPTS: u32 = 4;

pub(super) struct Dial {
    /// The client's own relay, and then those on the room's list.
    relays: Vec<String>,
    current: usize,
    /// The relay where the match last ran, unless the client has found it no longer there.
    home: Option<usize>,
    /// The relay that is next to be joined if the present one fails.
    fallback: Option<usize>,
    /// When the present outage began, and the attempts that have failed in it.
    outage: Option<(Duration, u32)>,
    jitter: Rolls,
}

impl Dial {
    pub fn new(relay: &str, session: u64) -> Self {
        let jitter = Dice::new(session, 0, "retry").of(0);
        Self { relays: vec![relay.into()], current: 0, home: Some(0), fallback: None, outage: None, jitter }
    }

    pub fn relay(&self) -> &str {
        &self.relays[self.current]
    }

    /// A link has opened. Returns whether to join on it, or else to drop it and connect again.
    ///
    /// The outage may have been the client's own, with the match going on at home. Clients who moved then would fork
    /// it, so home gets one more try now that the network is known to work.
    pub fn opened(&mut self) -> bool {
        let untried = self.home.filter(|&home| home != self.current && self.fallback != Some(self.current));
        if let Some(home) = untried {
            self.fallback = Some(std::mem::replace(&mut self.current, home));
        }
        untried.is_none()
    }

    /// A room has let the client in, and named these relays.
    pub fn arrived(&mut self, relays: &[String]) {
        let current = self.relay().to_owned();
        self.relays.truncate(1);
        for relay in relays.iter().chain([&current]) {
            if !self.relays.contains(relay) {
                self.relays.push(relay.clone());
            }
        }
        self.current = self.relays.iter().position(|relay| *relay == current).unwrap_or(0);
        (self.home, self.fallback, self.outage) = (Some(self.current), None, None);
    }

    /// A room that is resuming has answered, so the time to give up starts anew.
    pub fn parked(&mut self, relays: &[String]) {
        if self.relays.len() == 1 {
            self.arrived(relays);
        }
        (self.fallback, self.outage) = (None, None);
    }

    /// An attempt failed. Returns when to make the next, or none to give up.
    pub fn failed(&mut self, now: Duration, patience: Duration) -> Option<Duration> {
        let (began, attempts) = self.outage.get_or_insert((now, 0));
        let (lasted, pause) = (now.saturating_sub(*began), FIRST_RETRY_PAUSE * (1 << (*attempts).min(16)));
        *attempts += 1;
        if lasted >= patience && (*attempts > MIN_ATTEMPTS || patience.is_zero()) {
            return None;
        }
        if let Some(fallback) = self.fallback.take().filter(|&fallback| fallback != self.current) {
            (self.current, self.fallback) = (fallback, Some(fallback));
            return Some(now);
        } else if lasted >= MOVE_AFTER {
            self.current = (self.current + 1) % self.relays.len();
        }
        Some(now + self.jittered(pause.min(MAX_RETRY_PAUSE)))
    }

    /// Gives up on a relay that answers. Returns whether there is another, which the next attempt goes to.
    pub fn move_on(&mut self) -> bool {
        self.home = None;
        self.fallback = (self.relays.len() > 1).then_some((self.current + 1) % self.relays.len());
        self.fallback.is_some()
    }

    /// From half of `time` to all of it, so that clients who lost a relay together do not return together.
    pub fn jittered(&mut self, time: Duration) -> Duration {
        time * (512 + self.jitter.below(513)) / 1024
    }
}
