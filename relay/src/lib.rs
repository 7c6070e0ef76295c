//! The relay: many rooms, their journals, and the site, all on one port. It needs no game code.
//!
//! | Route | Gives |
//! |---|---|
//! | `/rooms/NAME`, as a websocket | a link to that room |
//! | `/rooms/NAME` | that room or its stored match, as JSON |
//! | `/rooms.json` | the rooms that clients are in |
//! | `/matches.json`, `/matches/ID.phx` | the stored matches, and one's journal |
//! | `/reports.json`, `/reports/NAME.phx` | the desync reports, and one's file |
//! | `/games.json` | the games on offer |
//! | `/games/NAME/PATH` | a page of one of them |
//! | `/modules/DIGEST.wasm`, `/packs/DIGEST` | a module or pack |
//! | `/relay.json` | whether the relay has referees, and wants tickets |
//! | `/healthz`, `/metrics` | whether it can run matches, and its figures for Prometheus |
//! | `/admin/rooms`, `/admin/rooms/NAME` and below | the [`Admin`] API |
//! | anything else | a file of the site |
//!
//! A private room and its files are only shown to a request that has one of the headers `Phalanx-Password`,
//! `Phalanx-Token` and `Phalanx-Ticket` right.

mod addresses;
mod catalog;
mod config;
mod connection;
mod directory;
mod disk;
mod error;
mod http;
mod limits;
mod metrics;
mod offer;
mod pins;
mod resource;
mod retention;
mod rooms;
mod site;
mod socket;
mod store;
mod stream;
mod task;
mod tickets;
mod tls;

use std::{
    io,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, SystemTime},
};

pub use ipnet::IpNet;
use tokio::{
    net::TcpListener,
    sync::{Semaphore, watch},
};

use self::{addresses::Addresses, catalog::Catalog, disk::Disk, metrics::Metrics, resource::Uploads, rooms::Rooms};
pub use self::{
    config::{Admin, Config},
    directory::Directory,
    error::Error,
    limits::Limits,
    offer::Offer,
    site::Site,
    store::{Item, Journal, Key, Store},
    tickets::Tickets,
    tls::Tls,
};

/// The pause after a failed accept. The usual cause, having no file descriptor left, takes time to pass.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// What clients and `/healthz` are told during a clean stop.
const STOPPING: &str = "the relay is stopping";

/// A relay, ready to serve. Its clones are the same relay.
#[derive(Clone)]
pub struct Relay(Arc<Shared>);

/// What all connections and rooms have in common.
struct Shared {
    config: Config,
    site: Mutex<Arc<Site>>,
    uploads: Uploads,
    catalog: Catalog,
    disk: Disk,
    rooms: Rooms,
    addresses: Arc<Addresses>,
    metrics: Arc<Metrics>,
    /// For requests that read the store. Rooms have their own, so that no crowd of requests keeps one from resuming.
    request_readers: Arc<Semaphore>,
    room_readers: Semaphore,
    syncs: Semaphore,
    referees: Arc<Semaphore>,
    /// A permit for each byte that uploads may hold.
    arriving: Arc<Semaphore>,
    started: SystemTime,
    /// Held while a booking is made or undone.
    booking: tokio::sync::Mutex<()>,
    /// Whether the relay is stopping. Whatever has something left to send holds a receiver.
    stopping: watch::Sender<bool>,
}

impl Relay {
    /// A relay that journals to `store` and serves `site`. It blocks while it finds the matches in the store.
    pub fn new(store: impl Store, site: Site, config: Config) -> Result<Self, Error> {
        config.check()?;
        let catalog = Catalog::open(Box::new(store)).map_err(Error::Store)?;
        let (metrics, limits) = (Arc::new(Metrics::new()), &config.limits);
        Ok(Self(Arc::new(Shared {
            site: Mutex::new(Arc::new(site)),
            uploads: Uploads::default(),
            catalog,
            disk: Disk::default(),
            rooms: Rooms::default(),
            addresses: Arc::new(Addresses::new(limits.clone(), metrics.clone())),
            metrics,
            request_readers: Arc::new(Semaphore::new(limits.store_readers)),
            room_readers: Semaphore::new(limits.store_readers),
            syncs: Semaphore::new(limits::SYNCS),
            referees: Arc::new(Semaphore::new(limits.referees)),
            arriving: Arc::new(Semaphore::new(limits.upload_bytes.min(Semaphore::MAX_PERMITS as u64) as usize)),
            started: SystemTime::now(),
            booking: tokio::sync::Mutex::default(),
            stopping: watch::Sender::new(false),
            config,
        })))
    }

    /// Offers these games in place of all before. A module or pack that a kept match was played with is still served
    /// by its digest, from the store.
    pub fn set_games(&self, games: impl IntoIterator<Item = Offer>) {
        let site = self.0.site().with_games(games);
        *lock(&self.0.site) = Arc::new(site);
    }

    /// Serves until `stop` is ready. Then it stops accepting, tells every client to try again, syncs the journals and
    /// returns; the rooms resume on the next relay with this store. It needs a tokio runtime with I/O and time.
    pub async fn serve(self, listener: TcpListener, stop: impl Future<Output = ()>) {
        let shared = &self.0;
        disk::check(shared).await;
        let accept = async move {
            loop {
                match listener.accept().await {
                    Ok((stream, peer)) => connection::accept(shared, stream, peer.ip()),
                    Err(error) => {
                        tracing::warn!(%error, "cannot accept a connection");
                        tokio::time::sleep(ACCEPT_PAUSE).await;
                    }
                }
            }
        };
        tokio::select! {
            () = stop => {}
            () = accept => {}
            () = disk::watch(shared) => {}
            () = retention::keep(shared) => {}
        }
        tracing::info!("{STOPPING}");
        shared.stopping.send_replace(true);
        shared.rooms.stop().await;
        _ = tokio::time::timeout(limits::STOP_TIME, shared.stopping.closed()).await;
    }
}

impl Shared {
    fn site(&self) -> Arc<Site> {
        lock(&self.site).clone()
    }

    fn limits(&self) -> &Limits {
        &self.config.limits
    }

    /// Whether the players of what was last played at this time may be about to come back.
    fn is_recent(&self, played: SystemTime) -> bool {
        played.max(self.started).elapsed().unwrap_or_default() < self.limits().keep_at_least
    }

    /// Does work on the store, on a thread that may block.
    async fn blocking<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        let shared = self.clone();
        blocking(move || work(&shared)).await
    }
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> io::Result<T> + Send + 'static) -> io::Result<T> {
    tokio::task::spawn_blocking(work).await?
}

/// A panic in one room must not take the others along.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the system has a random source");
    bytes
}
