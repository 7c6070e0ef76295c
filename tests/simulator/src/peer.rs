//! A client's process.

use std::{collections::BTreeMap, time::Duration};

use phalanx_core::{Print, Seat};
use phalanx_netcode::{Client, ClientConfig, ClientError, Command, Entry, Event, Ledger};

use crate::{Line, World};

/// A client, the machine that it runs on, and all that has happened to it.
pub struct Peer {
    /// The client itself.
    pub client: Client<World>,
    /// What it was started with.
    pub config: ClientConfig,
    /// Its way to the relays.
    pub line: Line,
    /// What its clock shows beyond the network's.
    pub clock: Duration,
    /// How long each turn keeps it busy.
    pub step_cost: Duration,
    /// It does nothing before this time, like a laptop that sleeps.
    pub busy_until: Duration,
    /// Whether it gives the game's suggestions after each turn. It does not at first.
    pub bot: bool,
    /// Its events, oldest first.
    pub events: Vec<Event>,
    /// What ended it.
    pub error: Option<ClientError>,
    /// Its own match file, if it records one.
    pub recording: Vec<u8>,
    /// Messages and bytes that it has sent.
    pub sent: (u64, u64),
    /// Messages and bytes that it has received.
    pub received: (u64, u64),
    pub(crate) crashed: bool,
    pub(crate) wake: Duration,
}

impl Peer {
    /// Whether it has neither crashed, left nor failed.
    pub fn is_alive(&self) -> bool {
        !self.crashed && !self.client.has_ended()
    }

    /// The last turn that it played; 0 while it has no world.
    pub fn turn(&self) -> u64 {
        self.client.turn().unwrap_or(0)
    }

    /// Its seat, which it must have.
    #[track_caller]
    pub fn seat(&self) -> Seat {
        self.client.seat().expect("the client has a seat")
    }

    /// Its ledger, which it must have.
    #[track_caller]
    pub fn ledger(&self) -> &Ledger {
        self.client.ledger().expect("the client has a world")
    }

    /// Whether any of its events is like this.
    pub fn saw(&self, like: impl Fn(&Event) -> bool) -> bool {
        self.events.iter().any(like)
    }

    /// Whether any notice that it got holds this text.
    pub fn was_told(&self, text: &str) -> bool {
        self.saw(|event| matches!(event, Event::Notice(notice) if notice.contains(text)))
    }

    /// The print of each compared turn that it played, since it last diverged.
    pub fn prints(&self) -> BTreeMap<u64, Print> {
        let print = |event: &Event| match event {
            Event::Turn { stepped, print, .. } => Some((stepped.turn, (*print)?)),
            _ => None,
        };
        self.history().iter().filter_map(print).collect()
    }

    /// Every seat's commands that it ran since it last diverged, in order.
    pub fn commands(&self) -> Vec<&Command> {
        let commands = self.history().iter().flat_map(|event| match event {
            Event::Turn { commands, .. } | Event::Entry(Entry::Early(commands)) => &commands[..],
            _ => &[],
        });
        commands.collect()
    }

    fn history(&self) -> &[Event] {
        self.events.rsplit(|event| *event == Event::Diverged).next().unwrap_or_default()
    }
}
