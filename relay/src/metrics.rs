//! The relay's figures, for Prometheus. No label holds anything that a client chose.

use std::{
    collections::BTreeMap,
    net::IpAddr,
    sync::Mutex,
    time::{Duration, Instant},
};

use prometheus_client::{
    encoding::text,
    metrics::{counter::Counter, family::Family, gauge::Gauge, histogram::Histogram},
    registry::{Metric, Registry},
};

use crate::lock;

/// In seconds. 10 ms is a fifth of a turn at the default rate.
const LATENESS_EDGES: [f64; 9] = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 1.0];

/// The least time between lines in the log about one limit, so that a flood of refusals is no flood of lines.
const LOG_PAUSE: Duration = Duration::from_secs(1);

type Labelled = Family<[(&'static str, &'static str); 1], Counter>;

pub(crate) struct Metrics {
    pub seal_lateness: Histogram,
    pub turns: Counter,
    pub rooms: Gauge,
    pub held_rooms: Gauge,
    pub connections: Gauge,
    pub links: Gauge,
    pub referees: Gauge,
    pub received_messages: Counter,
    pub sent_messages: Counter,
    pub received_bytes: Counter,
    pub sent_bytes: Counter,
    pub journal_bytes: Counter,
    pub matches: Counter,
    pub results: Counter,
    pub desyncs: Counter,
    pub referee_failures: Counter,
    pub store_errors: Counter,
    pub disk_used_bytes: Gauge,
    pub disk_free_bytes: Gauge,
    pub disk_full: Gauge,
    pub deleted_matches: Counter,
    refusals: Labelled,
    denials: Labelled,
    logged: Mutex<BTreeMap<&'static str, Instant>>,
    registry: Registry,
}

fn add<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
    let metric = M::default();
    registry.register(name, help, metric.clone());
    metric
}

impl Metrics {
    pub fn new() -> Self {
        let (mut registry, seal_lateness) = (Registry::with_prefix("phalanx"), Histogram::new(LATENESS_EDGES));
        let all = &mut registry;
        all.register("seal_lateness_seconds", "How long after its time a turn was sealed", seal_lateness.clone());
        Self {
            seal_lateness,
            turns: add(all, "turns", "Turns that were sealed"),
            rooms: add(all, "rooms", "Rooms with clients in them"),
            held_rooms: add(all, "held_rooms", "Rooms that wait for room on the disk"),
            connections: add(all, "connections", "Open connections of all kinds"),
            links: add(all, "links", "Websockets in rooms"),
            referees: add(all, "referees", "Running referees"),
            received_messages: add(all, "received_messages", "Messages from clients"),
            sent_messages: add(all, "sent_messages", "Messages to clients"),
            received_bytes: add(all, "received_bytes", "Payload of the messages from clients"),
            sent_bytes: add(all, "sent_bytes", "Payload of the messages to clients"),
            journal_bytes: add(all, "journal_bytes", "Bytes that were written to journals"),
            matches: add(all, "matches", "Matches that began here"),
            results: add(all, "results", "Matches that a referee gave a result for"),
            desyncs: add(all, "desyncs", "Times that prints differed"),
            referee_failures: add(all, "referee_failures", "Referees that failed or did not start"),
            store_errors: add(all, "store_errors", "Reads and writes of the store that failed"),
            disk_used_bytes: add(all, "disk_used_bytes", "Bytes in the store"),
            disk_free_bytes: add(all, "disk_free_bytes", "Free bytes on the store's disk"),
            disk_full: add(all, "disk_full", "1 while rooms are paused for lack of room on the disk"),
            deleted_matches: add(all, "deleted_matches", "Matches that the retention rule deleted"),
            refusals: add(all, "refusals", "Times that a limit refused, dropped or slowed a client"),
            denials: add(all, "denials", "Clients that were turned away for good"),
            logged: Mutex::default(),
            registry,
        }
    }

    /// A limit has refused, dropped or slowed a client.
    pub fn refused(&self, limit: &'static str, address: IpAddr) {
        self.refused_room(limit);
        if self.may_log(limit) {
            tracing::warn!(limit, %address, "a client ran into a limit");
        }
    }

    /// Whether a line of this kind is due, of those that clients can cause at will.
    pub fn may_log(&self, kind: &'static str) -> bool {
        let (now, mut logged) = (Instant::now(), lock(&self.logged));
        let due = logged.get(kind).is_none_or(|&last| now >= last + LOG_PAUSE);
        logged.extend(due.then_some((kind, now)));
        due
    }

    /// A limit has refused a room something. The room logs that.
    pub fn refused_room(&self, limit: &'static str) {
        self.refusals.get_or_create(&[("limit", limit)]).inc();
    }

    pub fn denied(&self, kind: &'static str) {
        self.denials.get_or_create(&[("kind", kind)]).inc();
    }

    pub fn text(&self) -> String {
        let mut page = String::new();
        text::encode(&mut page, &self.registry).expect("a string takes any text");
        page
    }
}

/// Counts in a gauge for as long as it lives.
pub(crate) struct Counted(Gauge);

impl Counted {
    pub fn new(gauge: &Gauge) -> Self {
        gauge.inc();
        Self(gauge.clone())
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.0.dec();
    }
}
