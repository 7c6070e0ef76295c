//! The `network` event.

use std::time::Duration;

use phalanx_core::{Print, Seat};
use phalanx_netcode::{Event, Stats, wire::Gauge};

use super::BrowserClient;
use crate::{js::list, page::Page};

/// Often enough to look alive, and seldom enough to read.
const INTERVAL: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(super) struct Gauges {
    /// The time and the counts of the last reading; none while the page does not listen.
    last: Option<(Duration, Stats)>,
    seats: Vec<Gauge>,
    holding: Vec<Seat>,
    print: Option<Print>,
}

impl Gauges {
    pub fn switch(&mut self, on: bool, client: &BrowserClient, now: Duration) {
        self.last = on.then(|| self.last.unwrap_or((now, client.stats())));
    }

    pub fn follow(&mut self, event: &Event) {
        match event {
            Event::Gauges(seats) => self.seats.clone_from(seats),
            Event::Status(status) => self.holding.clone_from(&status.holding),
            Event::Turn { print, .. } => self.print = print.or(self.print),
            Event::Reconnecting(_) => (self.seats, self.holding) = Default::default(),
            _ => {}
        }
    }

    /// Tells the page if a reading is due, and returns when the next one is.
    pub fn tick(&mut self, page: &mut Page, client: &mut BrowserClient, now: Duration) -> Option<Duration> {
        let ((then, before), stats) = (self.last?, client.stats());
        if now < then + INTERVAL {
            return Some(then + INTERVAL);
        }
        self.last = Some((now, stats));
        if let Some((turn, shown)) = client.turn().zip(client.shown_turn()) {
            // Without a link there is nobody to ask, and the reading has no seats.
            _ = client.ask_gauges();
            let per_second = |bytes: u64| (bytes as f64 / (now - then).as_secs_f64()).round();
            let seats = self.seats.iter().map(|gauge| {
                object! { seat: gauge.seat, roundTrip: f64::from(gauge.round_trip_micros) / 1000.0, lag: gauge.lag_turns }
            });
            let reading = object! {
                turn, ahead: shown.saturating_sub(turn), print: self.print, agreed: client.agreed(),
                behind: client.behind(), inputDelay: client.input_delay(), seats: list(seats), holding: self.holding,
                rollbacks: stats.rollbacks, rolledBack: stats.rolled_back, repairs: stats.repairs,
                roundTrip: stats.round_trip, sent: per_second(stats.sent - before.sent),
                received: per_second(stats.received - before.received),
            };
            page.tell("network", reading);
        }
        Some(now + INTERVAL)
    }
}
