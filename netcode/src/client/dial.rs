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
    /// When the present outage began, and the attempts that have failed in it.
    outage: Option<(Duration, u32)>,
    jitter: Rolls,
}

impl Dial {
    pub fn new(relay: &str, session: u64) -> Self {
        Self { relays: vec![relay.into()], current: 0, outage: None, jitter: Dice::new(session, 0, "retry").of(0) }
    }

    pub fn relay(&self) -> &str {
        &self.relays[self.current]
    }

    /// A room has answered, and named these relays. Returns whether that ends an outage.
    pub fn arrived(&mut self, relays: &[String]) -> bool {
        let current = self.relay().to_owned();
        self.relays.truncate(1);
        for relay in relays.iter().chain([&current]) {
            if !self.relays.contains(relay) {
                self.relays.push(relay.clone());
            }
        }
        self.current = self.relays.iter().position(|relay| *relay == current).unwrap_or(0);
        self.outage.take().is_some()
    }

    /// A room that is resuming has answered, so the time to give up starts anew.
    pub fn parked(&mut self) {
        self.outage = None;
    }

    /// An attempt failed. Returns when to make the next, or none to give up.
    pub fn failed(&mut self, now: Duration, patience: Duration) -> Option<Duration> {
        let (began, attempts) = self.outage.get_or_insert((now, 0));
        let (lasted, pause) = (now.saturating_sub(*began), FIRST_RETRY_PAUSE * (1 << (*attempts).min(16)));
        *attempts += 1;
        if lasted >= patience && (*attempts > MIN_ATTEMPTS || patience.is_zero()) {
            return None;
        }
        if lasted >= MOVE_AFTER {
            self.next_relay();
        }
        Some(now + self.jittered(pause.min(MAX_RETRY_PAUSE)))
    }

    /// Returns whether there is another.
    pub fn next_relay(&mut self) -> bool {
        self.current = (self.current + 1) % self.relays.len();
        self.relays.len() > 1
    }

    /// From half of `time` to all of it, so that clients who lost a relay together do not return together.
    pub fn jittered(&mut self, time: Duration) -> Duration {
        time * (512 + self.jitter.below(513)) / 1024
    }
}
