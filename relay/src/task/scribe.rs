//! A room's writes to the store, in order. One that the disk has no room for waits in memory, with all after it.

use std::{
    collections::VecDeque,
    io,
    sync::{Arc, atomic::Ordering::Relaxed},
    time::SystemTime,
};

use bytes::Bytes;
use phalanx_netcode::{Digest, Header, MatchId, ReportName};
use tokio::{task::JoinHandle, time::Instant};

use crate::{
    Journal, Key, Shared, blocking,
    disk::Stuck,
    limits::{SYNC_INTERVALS, SYNC_SPACING, UNWRITTEN_BYTES},
    pins::Pin,
    store::is_full,
};

/// A write this large, which is a snapshot, goes to a thread that may block, so that other rooms do not wait for it.
const LARGE_WRITE_BYTES: usize = 256 << 10;

pub(super) enum Write {
    Begin(Box<Header>),
    Resume(MatchId, u64),
    /// Bytes for the journal, and how many of them are written.
    Append(Vec<u8>, usize),
    Sync,
    Secrets(MatchId, Vec<u8>),
    Asset(Digest, Bytes),
    Result(MatchId, Vec<u8>),
    Closed(MatchId),
    Report(ReportName),
}

#[derive(Clone)]
struct Open {
    id: MatchId,
    journal: Arc<dyn Journal>,
    _pin: Arc<Pin>,
}

pub(super) struct Scribe {
    shared: Arc<Shared>,
    room: Arc<str>,
    open: Option<Open>,
    writes: VecDeque<Write>,
    /// While the first write waits for room: when to try it again, and the bytes that have come since.
    stuck: Option<(Stuck, Instant, usize)>,
    /// The syncs among the writes.
    syncs: usize,
    /// When the first write since the last sync was made.
    unsynced: Option<Instant>,
    syncing: Option<JoinHandle<()>>,
}

impl Write {
    fn run(&mut self, shared: &Shared, room: &str, open: &mut Option<Open>) -> io::Result<()> {
        let catalog = &shared.catalog;
        let reopen = |id, len| -> io::Result<_> {
            let _pin = Arc::new(catalog.pin(Key::Journal(id)));
            Ok(Some(Open { id, journal: catalog.store.journal(id, len)?, _pin }))
        };
        // A client that restores a match names its id, and must not get at another match's files that way.
        let claim = |id| if catalog.is_free(id, room) { Ok(()) } else { Err(io::ErrorKind::AlreadyExists) };
        match (self, &*open) {
            (Self::Begin(header), _) => {
                claim(header.id)?;
                *open = reopen(header.id, 0)?;
                catalog.add(header, SystemTime::now());
            }
            (Self::Resume(id, len), _) => {
                *open = reopen(*id, *len)?;
                catalog.played(*id);
            }
            // What comes after a failure is dropped. It would leave a gap.
            (Self::Append(..) | Self::Sync, None) | (Self::Report(_), _) => {}
            (Self::Append(bytes, done), Some(open)) => {
                while *done < bytes.len() {
                    let written = match open.journal.write(&bytes[*done..]) {
                        Ok(0) => return Err(io::ErrorKind::StorageFull.into()),
                        Err(error) if error.kind() == io::ErrorKind::Interrupted => 0,
                        written => written?,
                    };
                    *done += written;
                    catalog.used.fetch_add(written as u64, Relaxed);
                    shared.metrics.journal_bytes.inc_by(written as u64);
                }
            }
            (Self::Sync, Some(open)) => open.journal.sync()?,
            (Self::Secrets(id, secrets), open) => {
                if open.as_ref().is_none_or(|open| open.id != *id) {
                    claim(*id)?;
                }
                catalog.put(Key::Secrets(*id), secrets)?;
            }
            (Self::Asset(digest, bytes), _) => catalog.put(Key::Asset(*digest), bytes)?,
            (Self::Result(id, result), _) => {
                catalog.put(Key::Result(*id), result)?;
                catalog.change(*id, |stored| stored.ended = true);
            }
            (Self::Closed(id), _) => {
                catalog.change(*id, |stored| stored.closed = true);
                catalog.put(Key::Closed(*id), &[])?;
            }
        }
        Ok(())
    }
}

impl Scribe {
    pub fn new(shared: Arc<Shared>, room: Arc<str>) -> Self {
        Self { shared, room, open: None, writes: VecDeque::new(), stuck: None, syncs: 0, unsynced: None, syncing: None }
    }

    /// Adds a write. It is made by the next [`commit`](Self::commit), so that a turn's records take one call.
    pub fn push(&mut self, write: Write) {
        if let (Write::Append(bytes, _) | Write::Secrets(_, bytes), Some((.., since))) = (&write, &mut self.stuck) {
            *since += bytes.len();
        }
        self.syncs += usize::from(matches!(write, Write::Sync));
        match (write, self.writes.back_mut()) {
            (Write::Append(bytes, _), Some(Write::Append(earlier, _)))
                if earlier.len() + bytes.len() < LARGE_WRITE_BYTES =>
            {
                earlier.extend_from_slice(&bytes);
            }
            (write, _) => self.writes.push_back(write),
        }
    }

    /// Makes the writes, as far as the disk has room. After any other failure the rest are dropped.
    pub async fn commit(&mut self) -> io::Result<()> {
        if self.retry_at().is_some_and(|at| Instant::now() < at) {
            return Ok(());
        }
        while let Some(mut write) = self.writes.pop_front() {
            let made = match &write {
                Write::Append(bytes, done) if bytes.len() - done < LARGE_WRITE_BYTES => {
                    write.run(&self.shared, &self.room, &mut self.open)
                }
                _ => {
                    if matches!(write, Write::Begin(_) | Write::Resume(..)) {
                        self.leave();
                    }
                    let (room, mut open) = (self.room.clone(), self.open.take());
                    let run = move |shared: &Shared| Ok((write.run(shared, &room, &mut open), write, open));
                    let made;
                    (made, write, self.open) = self.shared.blocking(run).await.inspect_err(|_| self.give_up())?;
                    made
                }
            };
            match (made, &write) {
                (Ok(()), Write::Append(..)) => _ = self.unsynced.get_or_insert_with(Instant::now),
                (Ok(()), Write::Sync) => (self.syncs, self.unsynced) = (self.syncs - 1, None),
                (Ok(()), Write::Report(name)) => keep_report(self.shared.clone(), *name),
                (Ok(()), _) => {}
                (Err(error), _) if is_full(&error) => {
                    let at = Instant::now() + self.shared.limits().disk_check;
                    self.stuck.get_or_insert_with(|| (stuck(&self.shared, &self.room, &error), at, 0)).1 = at;
                    self.writes.push_front(write);
                    return Ok(());
                }
                (Err(error), _) => {
                    self.give_up();
                    return Err(error);
                }
            }
        }
        self.stuck = None;
        Ok(())
    }

    fn give_up(&mut self) {
        self.leave();
        self.writes.clear();
        (self.stuck, self.syncs) = (None, 0);
    }

    /// When to commit again, while a write waits for room.
    pub fn retry_at(&self) -> Option<Instant> {
        self.stuck.as_ref().map(|&(_, at, _)| at)
    }

    pub fn retry_now(&mut self) {
        self.stuck.iter_mut().for_each(|(_, at, _)| *at = Instant::now());
    }

    /// Whether a sync that was asked for has not been made yet.
    pub fn owes_sync(&self) -> bool {
        self.syncs > 0
    }

    /// Whether so much waits for the disk that no more should be caused.
    pub fn is_swamped(&self) -> bool {
        self.stuck.as_ref().is_some_and(|&(.., since)| since > UNWRITTEN_BYTES)
    }

    pub fn is_synced(&self) -> bool {
        self.unsynced.is_none() && self.writes.is_empty()
    }

    /// Starts a sync in the background if one is due, and the last is over.
    pub fn sync_if_due(&mut self) {
        let ([least, most], rooms) = (SYNC_INTERVALS, self.shared.metrics.rooms.get() as u32);
        let due = self.unsynced.is_some_and(|since| since.elapsed() >= (SYNC_SPACING * rooms).clamp(least, most));
        if due && self.syncing.as_ref().is_none_or(JoinHandle::is_finished) {
            self.sync();
        }
    }

    fn sync(&mut self) {
        let Some((open, _)) = self.open.clone().zip(self.unsynced.take()) else { return };
        let (shared, room, earlier) = (self.shared.clone(), self.room.clone(), self.syncing.take());
        self.syncing = Some(tokio::spawn(async move {
            if let Some(earlier) = earlier {
                _ = earlier.await;
            }
            let _turn = shared.syncs.acquire().await;
            if let Err(error) = blocking(move || open.journal.sync()).await {
                shared.metrics.store_errors.inc();
                tracing::error!(room = &*room, %error, "cannot sync the journal");
            }
        }));
    }

    /// Lets go of the journal, and syncs it in the background.
    pub fn leave(&mut self) {
        self.sync();
        if let Some(Open { id, .. }) = self.open.take() {
            self.shared.catalog.played(id);
            tracing::info!(room = &*self.room, %id, "everybody has left, and the match is kept");
        }
    }

    /// Waits for the last sync.
    pub async fn finish(mut self) {
        if !self.writes.is_empty() {
            tracing::error!(room = &*self.room, "the disk has no room for the end of the journal; clients may have it");
        }
        self.leave();
        if let Some(syncing) = self.syncing {
            _ = syncing.await;
        }
    }
}

fn stuck(shared: &Arc<Shared>, room: &str, error: &io::Error) -> Stuck {
    shared.metrics.store_errors.inc();
    tracing::warn!(room, %error, "a write waits for room on the disk");
    Stuck::new(shared)
}

/// If this fails, the file is cut from the journal when somebody asks for it.
fn keep_report(shared: Arc<Shared>, name: ReportName) {
    let (pin, stopping) = (shared.catalog.pin(Key::Journal(name.id)), shared.stopping.subscribe());
    tokio::spawn(async move {
        let (_turn, _held) = (shared.room_readers.acquire().await, (pin, stopping));
        let keep = move |Shared { catalog, .. }: &Shared| {
            catalog.cut_report(&name)?.map_or(Ok(()), |file| catalog.put(Key::Report(name), &file))
        };
        if let Err(error) = shared.blocking(keep).await {
            shared.metrics.store_errors.inc();
            tracing::error!(report = %name, %error, "cannot keep the report's file");
        }
    });
}
