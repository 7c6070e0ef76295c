//! Deleting what is old, and the oldest when the store grows too large.

use std::{
    collections::BTreeMap,
    io,
    sync::{Arc, atomic::Ordering::Relaxed},
    time::SystemTime,
};

use tokio::{sync::oneshot, time::Instant};

use crate::{Item, Key, Shared};

/// Looks at the disk between two sweeps, while there is no hurry.
const CHECKS_PER_SWEEP: u32 = 60;

/// A sweep lists every file. The pause after one is this many times as long, so a huge store takes little of a core.
const REST: u32 = 20;

pub(crate) async fn keep(shared: &Arc<Shared>) {
    let check = shared.limits().disk_check;
    loop {
        let began = Instant::now();
        if let Err(error) = sweep_apart(shared.clone()).await {
            shared.metrics.store_errors.inc();
            tracing::error!(%error, "cannot delete old matches");
        }
        tokio::time::sleep(began.elapsed().min(check * CHECKS_PER_SWEEP / REST) * REST).await;
        for _ in 0..CHECKS_PER_SWEEP {
            tokio::time::sleep(check).await;
            // A sweep also finds what somebody has deleted by hand.
            if is_crowded(shared, shared.metrics.disk_free_bytes.get().try_into().ok()) || shared.disk.is_full() {
                break;
            }
        }
    }
}

/// Sweeps on a thread of its own. The allocator keeps freed memory for each thread, so in the pool every one would come
/// to hold a whole listing's worth.
async fn sweep_apart(shared: Arc<Shared>) -> io::Result<()> {
    let (sender, swept) = oneshot::channel();
    std::thread::Builder::new().name("phalanx-sweep".into()).spawn(move || sender.send(sweep(&shared)))?;
    swept.await.map_err(io::Error::other)?
}

fn is_crowded(shared: &Shared, free: Option<u64>) -> bool {
    let (limits, used) = (shared.limits(), u128::from(shared.catalog.used.load(Relaxed)));
    let near_quota = used * 100 > u128::from(limits.disk_bytes) * u128::from(limits.keep_percent);
    limits.keep_percent < 100 && (near_quota || free.is_some_and(|free| free / 2 < limits.disk_reserve_bytes))
}

fn sweep(shared: &Shared) -> io::Result<()> {
    let (catalog, limits, now) = (&shared.catalog, shared.limits(), SystemTime::now());
    let mut items = catalog.store.list()?;
    catalog.refresh(&items)?;
    let is_due = |written: SystemTime, for_room: bool| {
        let age = now.duration_since(written).unwrap_or_default();
        let old = !limits.keep_for.is_zero() && age > limits.keep_for;
        !shared.is_recent(written) && (old || for_room && is_crowded(shared, catalog.store.free().ok()))
    };
    // An asset is pinned while a kept match, a booking or a live room needs it.
    let delete_if_due = |asset: &Item| -> io::Result<bool> {
        Ok(is_due(asset.modified, true) && catalog.delete(asset.key, asset.modified, &[*asset])?)
    };

    items.sort_by_key(|item| item.modified);
    let (mut assets, mut matches) = (BTreeMap::new(), BTreeMap::<_, Vec<Item>>::new());
    for item in items {
        match item.key.owner() {
            Some(id) => matches.entry(id).or_default().push(item),
            None if delete_if_due(&item)? => {}
            None => _ = assets.insert(item.key, item),
        }
    }
    let written = |files: &[Item]| files.iter().map(|file| file.modified).max().unwrap_or(now);
    let mut matches = Vec::from_iter(matches);
    matches.sort_by_cached_key(|(_, files)| written(files));
    for (id, mut files) in matches {
        let (stored, has) = (catalog.find(id), |key| files.iter().any(|file| file.key == key));
        let played = stored.as_ref().map_or(written(&files), |stored| stored.played.max(written(&files)));
        // A journal that cannot be read is left alone, and a booking that waits is too small to make room.
        if stored.is_none() && has(Key::Journal(id)) || !is_due(played, stored.is_some() || !has(Key::Booking(id))) {
            continue;
        }
        // The journal goes first, so that no crash leaves it without its passwords.
        files.sort_by_key(|file| file.key);
        if catalog.delete(Key::Journal(id), written(&files), &files)?
            && let Some(stored) = stored
        {
            shared.metrics.deleted_matches.inc();
            tracing::info!(room = &*stored.facts.room, %id, "deleted an old match");
            for key in stored.facts.game.assets().map(Key::Asset) {
                if assets.get(&key).map_or(Ok(false), delete_if_due)? {
                    assets.remove(&key);
                }
            }
        }
    }
    Ok(())
}
