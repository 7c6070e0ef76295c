//! One room: a task round its state machine, which carries out what that asks for.

use std::{collections::BTreeMap, io, sync::Arc, time::Duration};

use bytes::Bytes;
use phalanx_netcode::{
    Action, Digest, Link, MatchId, ReportName, Room, Stored, trace,
    wire::{Down, Up},
};
use tokio::{sync::mpsc, task::JoinHandle, time::Instant};

use crate::{Journal, link::Outbox, rooms::Rooms};

/// How often a journal is synced to disk, and so how much a power cut can take.
const SYNC_INTERVAL: Duration = Duration::from_secs(1);

/// How stale a running room's line in the list of rooms may be.
const LISTING_INTERVAL: Duration = Duration::from_millis(250);

/// A write this large, which is a snapshot, goes to a thread that may block, so that other rooms do not wait for it.
const LARGE_WRITE_BYTES: usize = 256 << 10;

pub(crate) enum Input {
    Open(Link, Outbox),
    Message(Link, Bytes),
    Close(Link),
}

pub(crate) struct Task {
    rooms: Arc<Rooms>,
    name: String,
    room: Room,
    outboxes: BTreeMap<Link, Outbox>,
    journal: Option<Arc<dyn Journal>>,
    /// When the journal was first written since its last sync began.
    unsynced: Option<Duration>,
    syncing: Option<JoinHandle<()>>,
    began: Instant,
}

impl Task {
    pub fn new(rooms: Arc<Rooms>, name: &str) -> Self {
        let id = MatchId(getrandom::u64().expect("the system has a random source").to_le_bytes());
        let (room, outboxes, began) = (Room::new(name.into(), id), BTreeMap::new(), Instant::now());
        Self { rooms, name: name.into(), room, outboxes, journal: None, unsynced: None, syncing: None, began }
    }

    pub async fn run(mut self, mut inputs: mpsc::Receiver<Input>) {
        let mut timer = std::pin::pin!(tokio::time::sleep(Duration::ZERO));
        let (mut armed, mut listed) = (None, Duration::ZERO);
        loop {
            // What has arrived comes before the timer, or a slow write would look like the clients' silence.
            let input = tokio::select! {
                biased;
                input = inputs.recv() => input,
                () = &mut timer, if armed.is_some() => None,
            };
            let (now, arrived) = (self.began.elapsed(), matches!(input, Some(Input::Open(..))));
            let (links, in_lobby, timed_out) = (self.outboxes.len(), self.journal.is_none(), input.is_none());
            match input {
                Some(Input::Open(link, outbox)) => {
                    self.outboxes.insert(link, outbox);
                    self.room.handle_open(now, link);
                }
                Some(Input::Message(link, bytes)) => {
                    let (room, line) = (&self.name, trace::line::<Up>(&bytes));
                    tracing::trace!(target: trace::TARGET, "room {room:?} link {} received {line}", link.0);
                    self.room.handle_message(now, link, &bytes);
                }
                Some(Input::Close(link)) => self.room.handle_close(now, link),
                None => {}
            }
            // A flood of messages must not keep the timer from being served for good.
            if timed_out || armed.is_some_and(|at| now >= at + LISTING_INTERVAL) {
                armed = None;
                self.room.handle_timeout(now);
            }
            if in_lobby || now >= listed + LISTING_INTERVAL {
                // Before any client hears of the change, so that what it then looks up is current.
                self.rooms.list_as(&self.name, self.room.info());
                listed = now;
            }
            self.carry_out().await;
            if (arrived || links != self.outboxes.len()) && !self.goes_on(arrived) {
                return;
            }
            // A sync that is overdue waits for the last one, and is looked at again with the listing.
            let sync = self
                .unsynced
                .map(|since| since + SYNC_INTERVAL)
                .map(|due| if due > now { due } else { now + LISTING_INTERVAL });
            let wanted = self.room.poll_timeout().map(|at| at.min(sync.unwrap_or(at)));
            if wanted != armed {
                armed = wanted;
                armed.inspect(|&at| timer.as_mut().reset(self.began + at));
            }
        }
    }

    fn goes_on(&mut self, arrived: bool) -> bool {
        if let Some(journal) = self.journal.take_if(|_| self.room.is_deserted()) {
            tracing::info!(room = ?self.name, "everybody has left, and the match is kept");
            self.sync(journal);
        }
        self.rooms.list_as(&self.name, self.room.info());
        self.rooms.keep_open(&self.name, arrived, self.room.is_deserted())
    }

    async fn carry_out(&mut self) {
        while let Some(action) = self.room.poll_action() {
            if let Err(error) = self.act(action).await {
                tracing::error!(room = ?self.name, %error, "the store failed");
                // Clients hold all that they saw, so the match resumes if the store recovers while they retry.
                let passing =
                    error.kind() != io::ErrorKind::InvalidData && error.kind() != io::ErrorKind::AlreadyExists;
                self.room
                    .abort(&format!("the relay cannot read or write the match's journal: {}", error.kind()), passing);
            }
        }
        let (now, idle) = (self.began.elapsed(), self.syncing.as_ref().is_none_or(JoinHandle::is_finished));
        if let Some(journal) = self.journal.as_ref().filter(|_| idle)
            && self.unsynced.take_if(|since| now >= *since + SYNC_INTERVAL).is_some()
        {
            self.sync(journal.clone());
        }
    }

    async fn act(&mut self, action: Action) -> io::Result<()> {
        let (room, store) = (&self.name, || self.rooms.store.clone());
        match action {
            Action::Send(link, message) => {
                tracing::trace!(target: trace::TARGET, "room {room:?} link {} sent {}", link.0, trace::line::<Down>(&message));
                if self.outboxes.get(&link).is_some_and(|outbox| !outbox.send(message)) {
                    self.outboxes.remove(&link);
                    self.room.handle_close(self.began.elapsed(), link);
                }
            }
            Action::Journal(bytes) => {
                let journal = self.journal.clone().ok_or(io::ErrorKind::NotFound)?;
                if bytes.len() < LARGE_WRITE_BYTES {
                    journal.append(&bytes)?
                } else {
                    blocking(move || journal.append(&bytes)).await?
                }
                self.unsynced.get_or_insert_with(|| self.began.elapsed());
            }
            Action::Close(link, reason) => {
                reason.inspect(|reason| tracing::info!(?room, ?reason, "closed a link"));
                self.outboxes.remove(&link);
            }
            Action::Recall(id) => {
                let stored = self.recall(id).await?;
                self.room.handle_recall(self.began.elapsed(), stored);
                self.rooms.list_as(&self.name, self.room.info());
            }
            Action::Begin(header) => {
                tracing::info!(?room, id = %header.id, game = ?header.game.name, seats = header.setup.seats.len(), "a match begins");
                let store = store();
                self.journal = Some(blocking(move || store.create(&header)).await?);
            }
            Action::Resume(id, len) => {
                tracing::info!(?room, %id, "a match resumes");
                let store = store();
                self.journal = Some(blocking(move || store.reopen(id, len)).await?);
            }
            Action::Secrets(id, secrets) => {
                let store = store();
                blocking(move || store.keep_secrets(id, &secrets)).await?;
            }
            Action::Check(digest) => self.check(digest).await?,
            Action::Keep(digest, bytes) => {
                let store = store();
                blocking(move || store.keep_asset(digest, &bytes)).await?;
            }
            Action::Report(report) => {
                let (store, name) = (store(), ReportName::from(&*report));
                tracing::warn!(?room, report = %name, "{report}");
                tokio::task::spawn_blocking(move || {
                    if let Err(error) = crate::archive::keep_report(&*store, &name) {
                        tracing::error!(report = %name, %error, "cannot keep the report's file");
                    }
                });
            }
            Action::Desync(desync) => tracing::warn!(?room, "{desync}"),
            _ => {}
        }
        Ok(())
    }

    async fn recall(&self, id: Option<MatchId>) -> io::Result<Option<Stored>> {
        let store = self.rooms.store.clone();
        let Some(found) = store.find(&self.name, id) else { return Ok(None) };
        // Other players may have used the room's name since this client's match.
        let token = self.room.first_token().filter(|_| id.is_none());
        let earlier = token.and_then(|token| Some((token, store.find_by_token(&self.name, token)?)));
        let stored = blocking(move || {
            let read = |id| {
                let (journal, secrets) = store.read(id)?;
                Stored::read(&journal, secrets.as_deref())
                    .map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))
            };
            let newest = read(found.id)?;
            match earlier.filter(|&(token, id)| id != found.id && !newest.knows(token)) {
                Some((token, id)) => read(id).map(|own| if own.knows(token) { own } else { newest }),
                None => Ok(newest),
            }
        });
        let stored = match stored.await {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Box::pin(self.recall(id)).await,
            stored => stored?,
        };
        if let Some(damage) = &stored.damage {
            tracing::warn!(room = ?self.name, %damage, "the journal is damaged, and resumes from before the damage");
        }
        Ok(Some(stored))
    }

    /// Sees that the store has an asset: from the site, or else from a client.
    async fn check(&mut self, digest: Digest) -> io::Result<()> {
        let (store, served) = (self.rooms.store.clone(), self.rooms.site.modules.get(&digest).cloned());
        let kept = blocking(move || match served {
            Some(module) => store.keep_asset(digest, &module.bytes).map(|()| true),
            None => store.asset(digest).map(|asset| asset.is_some()),
        });
        if !kept.await? {
            self.room.handle_missing(digest);
        }
        Ok(())
    }

    fn sync(&mut self, journal: Arc<dyn Journal>) {
        let room = self.name.clone();
        self.syncing = Some(tokio::task::spawn_blocking(move || {
            if let Err(error) = journal.sync() {
                tracing::error!(?room, %error, "cannot sync the journal");
            }
        }));
    }
}

pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    tokio::task::spawn_blocking(work).await?
}
