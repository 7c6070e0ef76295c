//! The rooms of a relay, each a task round its state machine.

use std::{
    collections::BTreeMap,
    io,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use bytes::Bytes;
use phalanx_netcode::{Action, Header, Link, MatchId, Room, RoomInfo};
use tokio::{sync::mpsc, task::JoinHandle, time::Instant};

use crate::{Journal, Site, Store, link::Outbox};

/// Messages that may wait for a room. When it is full, its links stop reading, and TCP holds their clients back.
const ROOM_QUEUE: usize = 256;

/// How often a journal is synced to disk, and so how much a power cut can take.
const SYNC_INTERVAL: Duration = Duration::from_secs(1);

pub(crate) enum Input {
    Open(Link, Outbox),
    Message(Link, Bytes),
    Close(Link),
}

pub(crate) struct Rooms {
    store: Arc<dyn Store>,
    site: Arc<Site>,
    open: Mutex<BTreeMap<String, Handle>>,
    links: AtomicU64,
}

struct Handle {
    inputs: mpsc::Sender<Input>,
    /// Links that were handed this room, and whose `Open` it has not seen yet. It must not end before they arrive.
    arriving: usize,
    info: Option<RoomInfo>,
}

impl Rooms {
    pub fn new(store: Arc<dyn Store>, site: Arc<Site>) -> Self {
        Self { store, site, open: Mutex::default(), links: AtomicU64::new(0) }
    }

    fn open(&self) -> MutexGuard<'_, BTreeMap<String, Handle>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn list(&self) -> Vec<(String, RoomInfo)> {
        self.open().iter().filter_map(|(name, room)| Some((name.clone(), room.info.clone()?))).collect()
    }

    /// Opens a link to a room, starting the room's task if need be.
    pub async fn enter(self: &Arc<Self>, name: &str, outbox: Outbox) -> (Link, mpsc::Sender<Input>) {
        let link = Link(self.links.fetch_add(1, Relaxed));
        let inputs = {
            let mut open = self.open();
            let room = open.entry(name.into()).or_insert_with(|| {
                let (inputs, receiver) = mpsc::channel(ROOM_QUEUE);
                tokio::spawn(Task::new(self.clone(), name).run(receiver));
                Handle { inputs, arriving: 0, info: None }
            });
            room.arriving += 1;
            room.inputs.clone()
        };
        _ = inputs.send(Input::Open(link, outbox)).await;
        (link, inputs)
    }
}

struct Task {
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

fn new_room(name: &str) -> Room {
    Room::new(name.into(), MatchId(getrandom::u64().expect("the system has a random source").to_le_bytes()))
}

impl Task {
    fn new(rooms: Arc<Rooms>, name: &str) -> Self {
        let (room, outboxes, began) = (new_room(name), BTreeMap::new(), Instant::now());
        Self { rooms, name: name.into(), room, outboxes, journal: None, unsynced: None, syncing: None, began }
    }

    async fn run(mut self, mut inputs: mpsc::Receiver<Input>) {
        let mut timer = std::pin::pin!(tokio::time::sleep(Duration::ZERO));
        let mut armed = None;
        loop {
            let input = tokio::select! {
                input = inputs.recv() => input,
                () = &mut timer, if armed.is_some() => None,
            };
            let (now, arrived) = (self.began.elapsed(), matches!(input, Some(Input::Open(..))));
            let links = self.outboxes.len();
            match input {
                Some(Input::Open(link, outbox)) => {
                    self.outboxes.insert(link, outbox);
                    self.room.handle_open(now, link);
                }
                Some(Input::Message(link, bytes)) => self.room.handle_message(now, link, &bytes),
                Some(Input::Close(link)) => self.room.handle_close(now, link),
                None => {
                    armed = None;
                    self.room.handle_timeout(now);
                }
            }
            let in_lobby = self.journal.is_none();
            self.carry_out(now);
            if (in_lobby || links != self.outboxes.len()) && !self.publish(arrived) {
                return;
            }
            if self.room.poll_timeout() != armed {
                armed = self.room.poll_timeout();
                armed.inspect(|&at| timer.as_mut().reset(self.began + at));
            }
        }
    }

    /// Updates the list of rooms. Returns whether the task goes on.
    fn publish(&mut self, arrived: bool) -> bool {
        if self.room.is_deserted() {
            if let Some(journal) = self.journal.take() {
                tracing::info!(room = ?self.name, "match ended");
                self.sync(journal);
            }
            self.room = new_room(&self.name);
        }
        let mut open = self.rooms.open();
        let Some(handle) = open.get_mut(&self.name) else { return false };
        (handle.arriving, handle.info) = (handle.arriving - usize::from(arrived), self.room.info());
        let ended = handle.arriving == 0 && self.room.is_deserted();
        if ended {
            open.remove(&self.name);
        }
        !ended
    }

    fn carry_out(&mut self, now: Duration) {
        while let Some(action) = self.room.poll_action() {
            if let Err(error) = self.act(now, action) {
                tracing::error!(room = ?self.name, %error, "cannot write the journal");
                self.room.abort(&format!("the relay cannot write its journal: {}", error.kind()));
            }
        }
        let idle = self.syncing.as_ref().is_none_or(JoinHandle::is_finished);
        if let Some(journal) = self.journal.as_ref().filter(|_| idle)
            && self.unsynced.take_if(|since| now >= *since + SYNC_INTERVAL).is_some()
        {
            self.sync(journal.clone());
        }
    }

    fn act(&mut self, now: Duration, action: Action) -> io::Result<()> {
        match action {
            Action::Begin(header) => self.begin(&header)?,
            Action::Journal(bytes) => {
                self.journal.as_ref().ok_or(io::ErrorKind::NotFound)?.append(&bytes)?;
                self.unsynced.get_or_insert(now);
            }
            Action::Send(link, message) => {
                if self.outboxes.get(&link).is_some_and(|outbox| !outbox.send(message)) {
                    self.outboxes.remove(&link);
                    self.room.handle_close(now, link);
                }
            }
            Action::Close(link, reason) => {
                reason.inspect(|reason| tracing::info!(room = ?self.name, ?reason, "closed a link"));
                self.outboxes.remove(&link);
            }
            Action::Desync(desync) => tracing::warn!(room = ?self.name, "{desync}"),
        }
        Ok(())
    }

    fn begin(&mut self, header: &Header) -> io::Result<()> {
        let Rooms { store, site, .. } = &*self.rooms;
        if let Some(module) = site.modules.get(&header.game.module) {
            store.keep(header.game.module, module)?;
        }
        self.journal = Some(store.create(header.id)?);
        tracing::info!(room = ?self.name, id = %header.id, game = ?header.game.name, seats = header.names.len(), "match began");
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
