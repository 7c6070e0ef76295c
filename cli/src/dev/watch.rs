//! Waiting until the author saves a file.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    sync::mpsc::{self, Receiver},
    time::Duration,
};

use anyhow::{Context, Result};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher as _, event::ModifyKind};

use crate::build::DIST;

/// An editor's save is several changes, and "save all" several saves. A build starts when none has come for this long.
const QUIET: Duration = Duration::from_millis(100);

pub struct Watcher {
    watcher: RecommendedWatcher,
    events: Receiver<notify::Result<Event>>,
    root: PathBuf,
    /// What builds read outside the root.
    others: BTreeSet<PathBuf>,
    /// The folders that were watched for their own files alone.
    shallow: BTreeSet<PathBuf>,
}

impl Watcher {
    pub fn new(dir: &Path) -> Result<Self> {
        let (sender, events) = mpsc::channel();
        let (watcher, root) = (notify::recommended_watcher(sender)?, dir.canonicalize()?);
        let mut watcher = Self { watcher, events, root, others: BTreeSet::new(), shallow: BTreeSet::new() };
        watcher.renew().with_context(|| format!("cannot watch {}", dir.display()))?;
        Ok(watcher)
    }

    /// Also watches these files and folders.
    pub fn add(&mut self, sources: &[PathBuf]) {
        for path in sources.iter().filter_map(|path| path.canonicalize().ok()) {
            if path.starts_with(&self.root) || !self.others.insert(path.clone()) {
                continue;
            }
            // An editor replaces a file, so it is its folder that must be watched.
            let folder = path.with_file_name("");
            if path.is_dir() {
                _ = self.watcher.watch(&path, RecursiveMode::Recursive);
            } else if self.shallow.insert(folder.clone()) {
                _ = self.watcher.watch(&folder, RecursiveMode::NonRecursive);
            }
        }
    }

    /// Returns after the next change, or at once if there was one since the last call.
    pub fn wait(&mut self) -> Result<()> {
        while !self.matters(self.events.recv()?) {}
        while self.events.recv_timeout(QUIET).is_ok() {}
        // What is missed because it has just gone cannot be part of the next build.
        _ = self.renew();
        Ok(())
    }

    /// Watches the root's folders one by one, since `target` alone can hold more than the system will watch.
    fn renew(&mut self) -> Result<()> {
        self.watcher.watch(&self.root, RecursiveMode::NonRecursive)?;
        for entry in fs::read_dir(&self.root)? {
            let path = entry?.path();
            if path.is_dir() && self.is_source(&path) {
                self.watcher.watch(&path, RecursiveMode::Recursive)?;
            }
        }
        Ok(())
    }

    fn matters(&self, event: notify::Result<Event>) -> bool {
        // After an error, anything may have changed.
        event.map_or(true, |event| {
            let is_read = matches!(event.kind, EventKind::Access(_) | EventKind::Modify(ModifyKind::Metadata(_)));
            event.need_rescan() || (!is_read && event.paths.iter().any(|path| self.is_source(path)))
        })
    }

    fn is_source(&self, path: &Path) -> bool {
        let Ok(inside) = path.strip_prefix(&self.root) else {
            return self.others.iter().any(|other| path.starts_with(other));
        };
        let is_scratch = |name: &str| name.starts_with('.') || name.ends_with('~');
        let top = inside.iter().next().unwrap_or_default();
        let is_output = ["target", "node_modules", DIST].iter().any(|name| top == *name);
        !is_output && !inside.iter().any(|name| is_scratch(&name.to_string_lossy()))
    }
}
