//! A relay's process and its disk.

use std::{collections::BTreeMap, time::Duration};

use phalanx_netcode::{
    Desync, Digest, MatchId, Report, Room, Stored,
    file::{Reader, Record},
};

/// What may wait to be sent on one link before the relay closes it.
pub const SEND_QUEUE_BYTES: usize = 4 << 20;

/// A relay. Its store outlives its crashes.
pub struct Relay {
    /// Its address, for a client's configuration or a room's list.
    pub address: String,
    /// Its disk.
    pub store: Store,
    /// What its clock shows beyond the network's.
    pub clock: Duration,
    /// How long it takes to read a stored match.
    pub recall_time: Duration,
    /// If set, its next journal write stops after this many bytes, and it crashes there.
    pub tears_write: Option<usize>,
    /// The desyncs that its rooms reported.
    pub desyncs: Vec<Desync>,
    /// What they found out about them.
    pub reports: Vec<Report>,
    /// The reasons for which it closed links.
    pub closed: Vec<String>,
    /// The most bytes that ever waited on one of its links.
    pub longest_queue: usize,
    pub(crate) running: bool,
    pub(crate) rooms: BTreeMap<String, Hosted>,
}

pub(crate) struct Hosted {
    pub room: Room,
    /// The match whose journal is open.
    pub writing: Option<MatchId>,
    /// When the store answers, and what it was asked.
    pub recall: Option<(Duration, Option<MatchId>)>,
    /// When the room's timeout comes, by the network's clock.
    pub wake: Duration,
}

impl Relay {
    pub(crate) fn new(number: usize) -> Self {
        Self {
            address: format!("ws://relay-{number}"),
            store: Store::default(),
            clock: Duration::ZERO,
            recall_time: Duration::from_millis(1),
            tears_write: None,
            desyncs: Vec::new(),
            reports: Vec::new(),
            closed: Vec::new(),
            longest_queue: 0,
            running: true,
            rooms: BTreeMap::new(),
        }
    }

    /// Whether its process runs.
    pub fn is_running(&self) -> bool {
        self.running
    }

    /// A room that has clients.
    pub fn room(&self, name: &str) -> Option<&Room> {
        self.rooms.get(name).map(|hosted| &hosted.room)
    }

    /// The newest journal.
    pub fn journal(&mut self) -> &mut Journal {
        self.store.journals.last_mut().expect("a match has begun on this relay")
    }
}

/// What a relay keeps on disk.
#[derive(Clone, Default)]
pub struct Store {
    /// Oldest first.
    pub journals: Vec<Journal>,
    /// Each match's hashed passwords.
    pub secrets: BTreeMap<MatchId, Vec<u8>>,
    /// Modules and packs.
    pub assets: BTreeMap<Digest, Vec<u8>>,
}

impl Store {
    pub(crate) fn recall(&self, room: &str, id: Option<MatchId>) -> Option<Stored> {
        let of_room = || self.journals.iter().rev().filter(|journal| journal.room == room);
        let journal = of_room().find(|journal| Some(journal.id) == id).or_else(|| of_room().next())?;
        Stored::read(&journal.bytes, self.secrets.get(&journal.id).map(Vec::as_slice)).ok()
    }

    pub(crate) fn bytes(&mut self, id: Option<MatchId>) -> &mut Vec<u8> {
        let journal = self.journals.iter_mut().find(|journal| Some(journal.id) == id);
        &mut journal.expect("a room writes only to a journal that it began or resumed").bytes
    }
}

/// One match's file.
#[derive(Clone)]
pub struct Journal {
    /// The match.
    pub id: MatchId,
    /// Its room.
    pub room: String,
    /// The file.
    pub bytes: Vec<u8>,
}

impl Journal {
    /// Its records, none of which may be damaged.
    pub fn records(&self) -> Vec<Record> {
        Reader::open(&self.bytes).and_then(Iterator::collect).expect("the journal is sound")
    }

    /// Drops its last bytes, as a power cut does.
    pub fn lose_tail(&mut self, bytes: usize) {
        self.bytes.truncate(self.bytes.len().saturating_sub(bytes));
    }
}
