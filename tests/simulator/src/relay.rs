//! A relay's process and its disk.

use std::{collections::BTreeMap, time::Duration};

use phalanx_netcode::{
    Booking, Denial, DenialKind, Desync, Digest, Doorman, MatchId, MatchResult, Pass, Referee, Report, Room,
    RoomLimits, Stored,
    file::{Reader, Record},
};

use crate::World;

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
    /// Whether its rooms have referees, which play the network's game.
    pub refereed: bool,
    /// How long each piece of a referee's work keeps it busy.
    pub referee_cost: Duration,
    /// What the seeds of its thin-only matches are drawn from.
    pub secret: [u8; 32],
    /// The results that its referees gave.
    pub results: Vec<MatchResult>,
    /// The limits of its rooms.
    pub limits: RoomLimits,
    /// The rooms that were booked.
    pub bookings: BTreeMap<String, Booking>,
    /// Who it lets in.
    pub door: Door,
    pub(crate) running: bool,
    pub(crate) rooms: BTreeMap<String, Hosted>,
}

/// A relay's rules on tickets and passwords.
#[derive(Clone, Default)]
pub struct Door {
    /// The tickets that hold.
    pub tickets: BTreeMap<String, Pass>,
    /// Whether every client needs one.
    pub needs_ticket: bool,
    /// Whether no more passwords may be tried.
    pub guessed_out: bool,
}

impl Doorman for Door {
    fn pass(&self, ticket: Option<&str>) -> Result<Option<Pass>, Denial> {
        match ticket.map(|ticket| self.tickets.get(ticket)) {
            None if !self.needs_ticket => Ok(None),
            Some(Some(pass)) => Ok(Some(pass.clone())),
            _ => Err(Denial::new(DenialKind::Ticket, "the ticket is missing or does not hold")),
        }
    }

    fn may_try_password(&self) -> bool {
        !self.guessed_out
    }
}

pub(crate) struct Hosted {
    pub room: Room,
    /// Its referee, and when that next has time for work, if it may have any.
    pub referee: Option<(Referee<World>, Option<Duration>)>,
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
            refereed: false,
            referee_cost: Duration::ZERO,
            secret: [7; 32],
            results: Vec::new(),
            limits: RoomLimits::default(),
            bookings: BTreeMap::new(),
            door: Door::default(),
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

    /// The world of a room's referee.
    pub fn referee(&mut self, name: &str) -> Option<&mut World> {
        Some(self.rooms.get_mut(name)?.referee.as_mut()?.0.simulation())
    }

    pub(crate) fn host(&self, name: &str, id: MatchId, now: Duration) -> Hosted {
        let mut room = Room::new(name.into(), id).with_limits(self.limits);
        self.bookings.get(name).into_iter().for_each(|booking| room.book(booking.clone()));
        let room = if self.refereed { room.with_referee(self.secret) } else { room };
        Hosted { room, referee: None, writing: None, recall: None, wake: now }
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
    /// How much of it a room has asked to have synced, which no power cut takes.
    pub synced: usize,
}

impl Journal {
    /// Its records, none of which may be damaged.
    pub fn records(&self) -> Vec<Record> {
        Reader::open(&self.bytes).and_then(Iterator::collect).expect("the journal is sound")
    }

    /// Drops its last bytes, as a power cut does.
    pub fn lose_tail(&mut self, bytes: usize) {
        self.bytes.truncate(self.bytes.len().saturating_sub(bytes).max(self.synced));
    }
}
