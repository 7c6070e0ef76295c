//! The live rooms of a relay, by name.

use std::{
    collections::BTreeMap,
    net::IpAddr,
    sync::{Arc, Mutex},
};

use phalanx_core::{Portable, Seat};
use phalanx_netcode::{Denial, DenialKind, MatchId, RoomInfo, wire::Down};
use tokio::sync::{mpsc, oneshot, watch};

use crate::{
    STOPPING, Shared,
    addresses::{Held, Scope},
    lock,
    socket::Socket,
    task,
};

/// What a room's task is told from outside. It needs no bound of its own: each comes from a connection.
pub(crate) enum Input {
    Open(Box<Socket>, IpAddr),
    Kick(Seat, oneshot::Sender<Result<(), String>>),
    /// Sends everybody away for good if the room has this match, and answers once its journal is written.
    Close(MatchId, oneshot::Sender<()>),
    /// The disk has filled up, or has room again.
    Nudge,
    Stop,
}

/// What a live room shows of itself.
#[derive(PartialEq, Eq)]
pub(crate) struct Listing {
    pub info: RoomInfo,
    /// Its hashed passwords, if it is locked. A lobby's are nowhere else.
    pub secrets: Option<Vec<u8>>,
}

#[derive(Default)]
pub(crate) struct Rooms {
    open: Mutex<BTreeMap<Arc<str>, Handle>>,
    /// Each task holds a receiver until its journal is synced.
    running: watch::Sender<()>,
}

struct Handle {
    inputs: mpsc::UnboundedSender<Input>,
    listing: Option<Arc<Listing>>,
}

impl Rooms {
    pub fn list(&self) -> Vec<(Arc<str>, Arc<Listing>)> {
        lock(&self.open).iter().filter_map(|(name, room)| Some((name.clone(), room.listing.clone()?))).collect()
    }

    pub fn count(&self) -> usize {
        lock(&self.open).len()
    }

    pub fn find(&self, name: &str) -> Option<Arc<Listing>> {
        lock(&self.open).get(name)?.listing.clone()
    }

    pub fn list_as(&self, name: &str, listing: Option<Listing>) {
        let listing = listing.map(Arc::new);
        if let Some(room) = lock(&self.open).get_mut(name) {
            room.listing = listing;
        }
    }

    /// Gives a room an input and waits for its answer; none if the room is not live.
    pub async fn ask<T>(&self, name: &str, input: impl FnOnce(oneshot::Sender<T>) -> Input) -> Option<T> {
        let (sender, answer) = oneshot::channel();
        lock(&self.open).get(name)?.inputs.send(input(sender)).ok()?;
        answer.await.ok()
    }

    pub fn nudge(&self) {
        lock(&self.open).values().for_each(|room| _ = room.inputs.send(Input::Nudge));
    }

    /// Ends every room, and waits for their journals.
    pub async fn stop(&self) {
        lock(&self.open).values().for_each(|room| _ = room.inputs.send(Input::Stop));
        self.running.closed().await;
    }
}

/// A task's hold on a room's name. When it is dropped, even by a panic, the next link to that name starts another.
pub(crate) struct Tenancy {
    pub shared: Arc<Shared>,
    pub name: Arc<str>,
    pub inputs: mpsc::UnboundedReceiver<Input>,
    ended: bool,
    _running: watch::Receiver<()>,
}

impl Tenancy {
    /// Gives up the name, unless an input is waiting. Returns whether it did.
    pub fn end(&mut self) -> bool {
        let mut open = lock(&self.shared.rooms.open);
        self.ended = self.inputs.is_empty() && open.remove(&self.name).is_some();
        self.ended
    }
}

impl Drop for Tenancy {
    fn drop(&mut self) {
        if !self.ended {
            lock(&self.shared.rooms.open).remove(&self.name);
        }
    }
}

/// Hands a websocket to its room, starting the room's task if need be.
pub(crate) fn enter(shared: &Arc<Shared>, name: &str, socket: Socket, address: IpAddr) {
    let mut open = lock(&shared.rooms.open);
    if *shared.stopping.borrow() {
        return turn_away(shared, socket, &Down::Retry(STOPPING.into()));
    } else if let Some(room) = open.get(name) {
        _ = room.inputs.send(Input::Open(Box::new(socket), address));
        return;
    }
    match shared.addresses.take(Held::Room, address, Scope::Both) {
        Ok(place) => {
            let ((sender, inputs), name) = (mpsc::unbounded_channel(), Arc::<str>::from(name));
            _ = sender.send(Input::Open(Box::new(socket), address));
            open.insert(name.clone(), Handle { inputs: sender, listing: None });
            let _running = shared.rooms.running.subscribe();
            drop(open);
            task::spawn(Tenancy { shared: shared.clone(), name, inputs, ended: false, _running }, address, place);
        }
        Err(over) => {
            drop(open);
            shared.metrics.refused(over.limit, address);
            // The players of a stored match have more to lose than a moment.
            let known = shared.catalog.newest(name).is_some_and(|stored| !stored.closed);
            let denied = |reason| Down::Denied(Denial::new(DenialKind::Limit, reason));
            turn_away(shared, socket, &if known { Down::Retry(over.reason) } else { denied(over.reason) });
        }
    }
}

/// Closes a websocket with a last message. A browser cannot read why an upgrade failed, but it can read that.
pub(crate) fn turn_away(shared: &Shared, mut socket: Socket, why: &Down) {
    if let Down::Denied(denial) = why {
        shared.metrics.denied(denial.kind.name());
    }
    socket.send(why.to_bytes().into());
    socket.close(shared);
}
