//! The rooms of a relay, by name.

use std::{
    collections::BTreeMap,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use phalanx_netcode::{Link, RoomInfo};
use tokio::sync::mpsc;

use crate::{
    Site, Store,
    link::Outbox,
    resource::Uploads,
    task::{Input, Task},
};

/// Messages that may wait for a room. When it is full, its links stop reading, and TCP holds their clients back.
const ROOM_QUEUE: usize = 256;

pub(crate) struct Rooms {
    pub store: Arc<dyn Store>,
    pub site: Site,
    pub uploads: Uploads,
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
    pub fn new(store: Arc<dyn Store>, site: Site) -> Self {
        Self { store, site, uploads: Uploads::default(), open: Mutex::default(), links: AtomicU64::new(0) }
    }

    fn open(&self) -> MutexGuard<'_, BTreeMap<String, Handle>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn list(&self) -> Vec<(String, RoomInfo)> {
        self.open().iter().filter_map(|(name, room)| Some((name.clone(), room.info.clone()?))).collect()
    }

    pub fn info(&self, name: &str) -> Option<RoomInfo> {
        self.open().get(name)?.info.clone()
    }

    pub fn list_as(&self, name: &str, info: Option<RoomInfo>) {
        if let Some(room) = self.open().get_mut(name) {
            room.info = info;
        }
    }

    /// Whether a room's task must go on. If not, the next link to that name starts another.
    pub fn keep_open(&self, name: &str, arrived: bool, deserted: bool) -> bool {
        let mut open = self.open();
        let Some(room) = open.get_mut(name) else { return false };
        room.arriving -= usize::from(arrived);
        let ends = room.arriving == 0 && deserted;
        if ends {
            open.remove(name);
        }
        !ends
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
