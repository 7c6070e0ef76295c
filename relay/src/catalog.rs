//! What is in the store, known without reading it. Names that clients chose are looked up here, and go no further.

use std::{
    collections::{BTreeMap, btree_map},
    io::{self, Read},
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::SystemTime,
};

use phalanx_core::Portable;
use phalanx_netcode::{
    Booking, Digest, Entry, GameId, Header, MatchId, ReportName,
    file::{self, Reader, Record, Timeline},
};

use crate::{
    Item, Key, Store, lock,
    pins::{Pin, Pins, Reservation, Reserved},
};

/// Bytes that are read of a journal to index it, and to find its players. No header is larger.
const MAX_HEADER_BYTES: u64 = 1 << 20;

/// Bytes that are tried first. Nearly every header is smaller, and a relay reads them all at its start.
const USUAL_HEADER_BYTES: u64 = 4 << 10;

/// The methods that return an [`io::Result`] may block. The others only look at memory.
pub(crate) struct Catalog {
    pub store: Box<dyn Store>,
    /// Bytes in the store: what the last listing found, and what has been written since.
    pub used: AtomicU64,
    index: Mutex<Index>,
    pins: Pins,
    /// The room that each id of a live match or lobby belongs to.
    reserved: Reserved,
    /// Held from the look at a file's pins until it is deleted.
    deleting: Mutex<()>,
}

#[derive(Default)]
struct Index {
    matches: BTreeMap<MatchId, Kept>,
    /// Each room's matches, the one that began or resumed last at the end.
    rooms: BTreeMap<Arc<str>, Vec<MatchId>>,
    /// By the digest of its id. Thousands of matches are kept of a few games.
    games: BTreeMap<Digest, KeptGame>,
    bookings: BTreeMap<String, (Arc<Booking>, Vec<Pin>)>,
    reports: BTreeMap<ReportName, SystemTime>,
}

struct KeptGame {
    id: Arc<GameId>,
    matches: usize,
    _assets: Vec<Pin>,
}

struct Kept {
    stored: StoredMatch,
    /// Nobody ever asks about most matches.
    read: Option<Box<Contents>>,
}

/// What has been read of a journal, once somebody asked.
#[derive(Default)]
struct Contents {
    /// The first player in each seat, and how many bytes of the journal had been written when they were read.
    players: Option<(Vec<String>, u64)>,
    /// The tokens that held seats when it was last left.
    tokens: Option<Vec<Digest>>,
}

#[derive(Clone)]
pub(crate) struct StoredMatch {
    pub facts: Arc<Facts>,
    pub played: SystemTime,
    /// Whether it has a result.
    pub ended: bool,
    pub closed: bool,
}

/// What a match's header says.
pub(crate) struct Facts {
    pub id: MatchId,
    pub room: Arc<str>,
    pub game: Arc<GameId>,
    pub seats: u16,
    pub locked: bool,
    pub thin_only: bool,
    pub first_tokens: Box<[Digest]>,
}

impl StoredMatch {
    /// Whether its journal would give away what its players must not know yet.
    pub fn is_secret(&self) -> bool {
        self.facts.thin_only && !self.is_over()
    }

    pub fn is_over(&self) -> bool {
        self.ended || self.closed
    }
}

impl Catalog {
    pub fn open(store: Box<dyn Store>) -> io::Result<Self> {
        let mut items = store.list()?;
        let used = AtomicU64::new(items.iter().map(|item| item.bytes).sum());
        let catalog = Self {
            store,
            used,
            index: Mutex::default(),
            pins: Pins::default(),
            reserved: Reserved::default(),
            deleting: Mutex::default(),
        };
        items.sort_by_key(|item| (!matches!(item.key, Key::Journal(_)), item.modified));
        for Item { key, modified, .. } in items {
            match key {
                Key::Journal(id) => match catalog.header(id)? {
                    Ok(header) if header.id == id => catalog.add(&header, modified),
                    Ok(_) => tracing::warn!(%id, "this journal is not named after its match, and is left alone"),
                    Err(error) => tracing::warn!(%id, %error, "this journal cannot be read, and is left alone"),
                },
                Key::Result(id) => catalog.change(id, |stored| stored.ended = true),
                Key::Closed(id) => catalog.change(id, |stored| stored.closed = true),
                Key::Report(name) => catalog.add_report(name, modified),
                Key::Booking(id) => match <(Booking, String)>::from_bytes(&catalog.get(key)?.unwrap_or_default()) {
                    Ok((booking, room)) => catalog.add_booking(room, booking),
                    Err(error) => tracing::warn!(%id, %error, "this booking cannot be read, and is left alone"),
                },
                _ => {}
            }
        }
        Ok(catalog)
    }

    fn header(&self, id: MatchId) -> io::Result<Result<Header, file::Error>> {
        let within = |bytes| {
            let start = self.start_of(Key::Journal(id), bytes)?.unwrap_or_default();
            Ok(Reader::open(&start).map(|file| file.header().clone()))
        };
        match within(USUAL_HEADER_BYTES) {
            Ok(Err(file::Error::NoHeader)) => within(MAX_HEADER_BYTES),
            read => read,
        }
    }

    fn start_of(&self, key: Key, bytes: u64) -> io::Result<Option<Vec<u8>>> {
        let Some((item, file)) = self.store.read(key)? else { return Ok(None) };
        let mut start = Vec::new();
        start.try_reserve_exact(item.bytes.min(bytes) as usize)?;
        file.take(item.bytes.min(bytes)).read_to_end(&mut start).map(|_| Some(start))
    }

    /// A whole file, if it is there.
    pub fn get(&self, key: Key) -> io::Result<Option<Vec<u8>>> {
        self.start_of(key, u64::MAX)
    }

    pub fn item(&self, key: Key) -> io::Result<Option<Item>> {
        Ok(self.store.read(key)?.map(|(item, _)| item))
    }

    pub fn put(&self, key: Key, bytes: &[u8]) -> io::Result<()> {
        if matches!(key, Key::Asset(_)) && self.has(key)? { Ok(()) } else { self.put_anew(key, bytes) }
    }

    /// Writes even an asset that is there, so that it counts as new.
    pub fn put_anew(&self, key: Key, bytes: &[u8]) -> io::Result<()> {
        let _pin = self.pin(key);
        let added = if matches!(key, Key::Asset(_)) && self.has(key)? { 0 } else { bytes.len() as u64 };
        self.store.put(key, bytes).map(|()| _ = self.used.fetch_add(added, Relaxed))
    }

    pub fn pin(&self, key: Key) -> Pin {
        *lock(&self.pins).entry(key).or_default() += 1;
        Pin { pins: self.pins.clone(), key }
    }

    pub fn pin_assets(&self, game: &GameId) -> Vec<Pin> {
        game.assets().map(|digest| self.pin(Key::Asset(digest))).collect()
    }

    /// Whether a file is there. If it is pinned, it stays.
    pub fn has(&self, key: Key) -> io::Result<bool> {
        drop(lock(&self.deleting));
        self.item(key).map(|item| item.is_some())
    }

    /// Deletes files in order, unless `main` is pinned or has been written after `seen`. Returns whether it did.
    pub fn delete(&self, main: Key, seen: SystemTime, files: &[Item]) -> io::Result<bool> {
        let _deleting = lock(&self.deleting);
        let pinned = lock(&self.pins).contains_key(&main);
        if pinned || self.item(main)?.is_some_and(|item| item.modified > seen) {
            return Ok(false);
        }
        for file in files {
            self.store.remove(file.key)?;
            _ = self.used.fetch_update(Relaxed, Relaxed, |used| Some(used.saturating_sub(file.bytes)));
            match file.key {
                Key::Journal(id) => self.forget(id),
                Key::Booking(id) => lock(&self.index).bookings.retain(|_, (booking, _)| booking.id() != id),
                _ => {}
            }
        }
        Ok(true)
    }

    /// Takes in a listing of the store, which others may have changed.
    pub fn refresh(&self, items: &[Item]) -> io::Result<()> {
        self.used.store(items.iter().map(|item| item.bytes).sum(), Relaxed);
        let listed = BTreeMap::from_iter(items.iter().map(|item| (item.key, item.modified)));
        let mut missing = Vec::new();
        for (&id, kept) in &mut lock(&self.index).matches {
            match listed.get(&Key::Journal(id)) {
                Some(&modified) => kept.stored.played = kept.stored.played.max(modified),
                None => missing.push(id),
            }
        }
        for id in missing {
            if !self.has(Key::Journal(id))? {
                self.forget(id);
            }
        }
        Ok(())
    }

    pub fn add(&self, header: &Header, played: SystemTime) {
        let Header { id, room, game, setup, settings, locked, claims, .. } = header;
        self.forget(*id);
        let mut index = lock(&self.index);
        let room = index.rooms.get_key_value(&**room).map_or_else(|| room.as_str().into(), |(room, _)| room.clone());
        let new = || KeptGame { id: Arc::new(game.clone()), matches: 0, _assets: self.pin_assets(game) };
        let game = index.games.entry(Digest::of(&game.to_bytes())).or_insert_with(new);
        game.matches += 1;
        let facts = Facts {
            id: *id,
            room: Arc::clone(&room),
            game: game.id.clone(),
            seats: setup.seats.len() as u16,
            locked: *locked,
            thin_only: settings.thin_only,
            first_tokens: claims.iter().map(|claim| claim.token).collect(),
        };
        let stored = StoredMatch { facts: Arc::new(facts), played, ended: false, closed: false };
        index.matches.insert(*id, Kept { stored, read: None });
        index.rooms.entry(room).or_insert_with(|| Vec::with_capacity(1)).push(*id);
    }

    pub fn forget(&self, id: MatchId) {
        let mut index = lock(&self.index);
        let Some(Kept { stored, .. }) = index.matches.remove(&id) else { return };
        if let btree_map::Entry::Occupied(mut room) = index.rooms.entry(stored.facts.room.clone()) {
            room.get_mut().retain(|&other| other != id);
            if room.get().is_empty() {
                room.remove();
            }
        }
        if let btree_map::Entry::Occupied(mut game) = index.games.entry(Digest::of(&stored.facts.game.to_bytes())) {
            game.get_mut().matches -= 1;
            if game.get().matches == 0 {
                game.remove();
            }
        }
        index.reports.retain(|name, _| name.id != id);
    }

    pub fn change(&self, id: MatchId, change: impl FnOnce(&mut StoredMatch)) {
        if let Some(kept) = lock(&self.index).matches.get_mut(&id) {
            change(&mut kept.stored);
        }
    }

    /// A match has resumed, or been left.
    pub fn played(&self, id: MatchId) {
        let Index { matches, rooms, .. } = &mut *lock(&self.index);
        if let Some(kept) = matches.get_mut(&id) {
            (kept.stored.played, kept.read) = (SystemTime::now(), None);
            rooms.get_mut(&kept.stored.facts.room).into_iter().for_each(|ids| ids.sort_by_key(|&other| other == id));
        }
    }

    pub fn find(&self, id: MatchId) -> Option<StoredMatch> {
        lock(&self.index).matches.get(&id).map(|kept| kept.stored.clone())
    }

    /// A room's matches, the one that was played last first.
    pub fn of_room(&self, room: &str) -> Vec<StoredMatch> {
        let index = lock(&self.index);
        let ids = index.rooms.get(room).into_iter().flatten().rev();
        ids.filter_map(|id| Some(index.matches.get(id)?.stored.clone())).collect()
    }

    pub fn newest(&self, room: &str) -> Option<StoredMatch> {
        let id = *lock(&self.index).rooms.get(room)?.last()?;
        self.find(id)
    }

    /// Every match, the one that was played last first.
    pub fn matches(&self) -> Vec<StoredMatch> {
        let mut matches = Vec::from_iter(lock(&self.index).matches.values().map(|kept| kept.stored.clone()));
        matches.sort_by_key(|stored| std::cmp::Reverse(stored.played));
        matches
    }

    /// A match's journal, and the first player in each seat. Those who came late to a long match may be missing.
    pub fn summary(&self, id: MatchId) -> io::Result<Option<(Item, Vec<String>)>> {
        let Some(item) = self.item(Key::Journal(id))? else { return Ok(None) };
        let known = lock(&self.index).matches.get(&id).and_then(|kept| kept.read.as_ref()?.players.clone());
        if let Some((players, _)) = known.filter(|&(_, read)| read == item.bytes || read >= MAX_HEADER_BYTES) {
            return Ok(Some((item, players)));
        }
        let players = players(&self.start_of(item.key, MAX_HEADER_BYTES)?.unwrap_or_default());
        self.remember(id, |read| read.players = Some((players.clone(), item.bytes)));
        Ok(Some((item, players)))
    }

    /// The tokens that hold seats in a match that is not being played. The first call reads its journal.
    pub fn tokens(&self, id: MatchId) -> io::Result<Vec<Digest>> {
        if let Some(tokens) = lock(&self.index).matches.get(&id).and_then(|kept| kept.read.as_ref()?.tokens.clone()) {
            return Ok(tokens);
        }
        let journal = self.get(Key::Journal(id))?.unwrap_or_default();
        let tokens = Reader::open(&journal).map_or(Vec::new(), |mut file| {
            file.by_ref().for_each(drop);
            file.ledger().tokens()
        });
        self.remember(id, |read| read.tokens = Some(tokens.clone()));
        Ok(tokens)
    }

    fn remember(&self, id: MatchId, note: impl FnOnce(&mut Contents)) {
        lock(&self.index).matches.entry(id).and_modify(|kept| note(kept.read.get_or_insert_default()));
    }

    /// A report is in its match's journal.
    pub fn add_report(&self, name: ReportName, made: SystemTime) {
        lock(&self.index).reports.insert(name, made);
    }

    pub fn has_report(&self, name: &ReportName) -> bool {
        lock(&self.index).reports.contains_key(name)
    }

    /// The reports, the newest first.
    pub fn reports(&self) -> Vec<ReportName> {
        let mut reports = Vec::from_iter(lock(&self.index).reports.iter().map(|(&name, &made)| (made, name)));
        reports.sort();
        reports.into_iter().rev().map(|(_, name)| name).collect()
    }

    /// Cuts a report's file from its journal, if that holds it.
    pub fn cut_report(&self, name: &ReportName) -> io::Result<Option<Vec<u8>>> {
        let Some(journal) = self.get(Key::Journal(name.id))? else { return Ok(None) };
        Timeline::salvage(journal).and_then(|(journal, _)| journal.report_file(name)).map_err(io::Error::other)
    }

    fn add_booking(&self, room: String, booking: Booking) {
        let assets = self.pin_assets(&booking.info().game);
        lock(&self.index).bookings.insert(room, (Arc::new(booking), assets));
    }

    /// Books a room, in place of any booking before.
    pub fn book(&self, room: &str, booking: Booking) -> io::Result<()> {
        if self.booking(room).is_some_and(|before| before.id() != booking.id()) {
            self.unbook(room)?;
        }
        let file = (booking, room.to_owned());
        self.put(Key::Booking(file.0.id()), &file.to_bytes())?;
        self.add_booking(file.1, file.0);
        Ok(())
    }

    pub fn unbook(&self, room: &str) -> io::Result<()> {
        let Some(booking) = self.booking(room) else { return Ok(()) };
        self.store.remove(Key::Booking(booking.id()))?;
        lock(&self.index).bookings.remove(room);
        Ok(())
    }

    /// A room's booking. It lasts until its match is closed or deleted.
    pub fn booking(&self, room: &str) -> Option<Arc<Booking>> {
        lock(&self.index).bookings.get(room).map(|(booking, _)| booking.clone())
    }

    /// The bookings whose matches have not begun, with their rooms.
    pub fn waiting(&self) -> Vec<(String, Arc<Booking>)> {
        let index = lock(&self.index);
        let waiting = index.bookings.iter().filter(|(_, (booking, _))| !index.matches.contains_key(&booking.id()));
        waiting.map(|(room, (booking, _))| (room.clone(), booking.clone())).collect()
    }

    pub fn reserve(&self, id: MatchId, room: &Arc<str>) -> Option<Reservation> {
        let mut reserved = lock(&self.reserved);
        let btree_map::Entry::Vacant(free) = reserved.entry(id) else { return None };
        free.insert(room.clone());
        Some(Reservation { reserved: self.reserved.clone(), id })
    }

    /// Whether a match that begins in `room` may have this id. A client that restores a match chooses it.
    pub fn is_free(&self, id: MatchId, room: &str) -> bool {
        let is_own = lock(&self.reserved).get(&id).is_some_and(|owner| **owner == *room);
        let index = lock(&self.index);
        is_own
            && !index.matches.contains_key(&id)
            && index.bookings.iter().all(|(booked, (booking, _))| booking.id() != id || booked == room)
    }
}

fn players(journal: &[u8]) -> Vec<String> {
    let Ok(file) = Reader::open(journal) else { return Vec::new() };
    let mut claims = file.header().claims.clone();
    claims.extend(
        file.filter_map(|record| if let Ok(Record::Entry(Entry::Claim(claim))) = record { Some(claim) } else { None }),
    );
    claims.sort_by_key(|claim| claim.seat);
    claims.dedup_by_key(|claim| claim.seat);
    claims.into_iter().map(|claim| claim.name).collect()
}
