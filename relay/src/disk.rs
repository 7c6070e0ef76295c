//! Whether the disk has room. While it has none, rooms pause and no match begins.

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use crate::{Shared, lock};

/// What players and `/healthz` are told.
pub(crate) const FULL: &str = "the relay's disk is full";

#[derive(Default)]
pub(crate) struct Disk {
    full: AtomicBool,
    causes: Mutex<Causes>,
}

#[derive(Default)]
struct Causes {
    /// The limit that the store is over.
    limit: Option<&'static str>,
    /// The rooms that have a write which the disk had no room for.
    stuck: usize,
}

impl Disk {
    pub fn is_full(&self) -> bool {
        self.full.load(Relaxed)
    }
}

fn change(shared: &Shared, change: impl FnOnce(&mut Causes)) {
    let mut causes = lock(&shared.disk.causes);
    change(&mut causes);
    let cause = causes.limit.or((causes.stuck > 0).then_some("a write failed"));
    if shared.disk.full.swap(cause.is_some(), Relaxed) != cause.is_some() {
        let used = shared.catalog.used.load(Relaxed);
        match cause {
            Some(cause) => tracing::error!(cause, used, "{FULL}: rooms pause until it has room, and no match begins"),
            None => tracing::info!(used, "the disk has room again, and the rooms go on"),
        }
        shared.metrics.disk_full.set(cause.is_some().into());
        shared.rooms.nudge();
    }
}

/// While it lives, the disk counts as full.
pub(crate) struct Stuck(Arc<Shared>);

impl Stuck {
    pub fn new(shared: &Arc<Shared>) -> Self {
        change(shared, |causes| causes.stuck += 1);
        Self(shared.clone())
    }
}

impl Drop for Stuck {
    fn drop(&mut self) {
        change(&self.0, |causes| causes.stuck -= 1);
    }
}

pub(crate) async fn check(shared: &Arc<Shared>) {
    // A disk that cannot say how much it has free will still say when it is full.
    let free = shared.blocking(|shared| shared.catalog.store.free()).await.ok();
    let (used, limits) = (shared.catalog.used.load(Relaxed), shared.limits());
    shared.metrics.disk_used_bytes.set(used.try_into().unwrap_or(i64::MAX));
    shared.metrics.disk_free_bytes.set(free.map_or(-1, |free| free.try_into().unwrap_or(i64::MAX)));
    let limit = match free {
        _ if used >= limits.disk_bytes => Some("disk_bytes"),
        Some(free) if free < limits.disk_reserve_bytes => Some("disk_reserve_bytes"),
        _ => None,
    };
    change(shared, |causes| causes.limit = limit);
}

pub(crate) async fn watch(shared: &Arc<Shared>) {
    loop {
        tokio::time::sleep(shared.limits().disk_check).await;
        check(shared).await;
        shared.addresses.tidy();
    }
}
