//! Waiting until the author saves a file.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    sync::mpsc::{self, Receiver},
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use notify::{
    Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher as _,
    event::{CreateKind, ModifyKind},
};

use crate::{build::DIST, project::PAGES};

/// An editor's save is several changes, and "save all" several saves. A build starts when none has come for this long.
const QUIET: Duration = Duration::from_millis(100);

pub struct Watcher {
    watcher: RecommendedWatcher,
    events: Receiver<notify::Result<Event>>,
    root: PathBuf,
    /// What builds have read, inside the root and outside.
    sources: BTreeSet<PathBuf>,
    /// The folders that were watched for their own files alone.
    shallow: BTreeSet<PathBuf>,
}

impl Watcher {
    pub fn new(dir: &Path) -> Result<Self> {
        let (sender, events) = mpsc::channel();
        let (watcher, root) = (notify::recommended_watcher(sender)?, dir.canonicalize()?);
        let mut watcher = Self { watcher, events, root, sources: BTreeSet::new(), shallow: BTreeSet::new() };
        watcher.renew().with_context(|| format!("cannot watch {}", dir.display()))?;
        Ok(watcher)
    }

    /// Also watches these files and folders, which need not be there yet.
    pub fn add(&mut self, sources: &[PathBuf]) {
        let real = |path: &PathBuf| Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
        for path in sources.iter().filter_map(real) {
            if !self.sources.insert(path.clone()) || path.starts_with(&self.root) {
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
        loop {
            let event = self.events.recv()?;
            // A new folder may be `web`, or come to hold a pack. What cannot be watched has just gone again.
            if event.as_ref().is_ok_and(|event| matches!(event.kind, EventKind::Create(CreateKind::Folder))) {
                _ = self.renew();
            }
            if self.matters(event) {
                break;
            }
        }
        let mut last = Instant::now();
        while let Some(event) = QUIET.checked_sub(last.elapsed()).and_then(|left| self.events.recv_timeout(left).ok()) {
            if self.matters(event) {
                last = Instant::now();
            }
        }
        // What is missed because it has just gone cannot be part of the next build.
        _ = self.renew();
        Ok(())
    }

    /// Watches the root's folders one by one, since `target` alone can hold more than the system will watch.
    fn renew(&mut self) -> Result<()> {
        self.watcher.watch(&self.root, RecursiveMode::NonRecursive)?;
        for entry in fs::read_dir(&self.root)? {
            let path = entry?.path();
            if path.is_dir() && !self.is_scratch(&path) {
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

    /// Logs and journals may be written in the game's folder too, and must not start builds.
    fn is_source(&self, path: &Path) -> bool {
        let is_known = self.sources.iter().chain([&self.root.join(PAGES)]).any(|source| path.starts_with(source));
        let is_code = path.starts_with(&self.root) && path.extension().is_some_and(|it| it == "rs" || it == "toml");
        (is_known || is_code) && !self.is_scratch(path)
    }

    fn is_scratch(&self, path: &Path) -> bool {
        let inside = path.strip_prefix(&self.root).unwrap_or(Path::new(path.file_name().unwrap_or_default()));
        let is_output = ["target", "node_modules", DIST].iter().any(|name| inside.starts_with(name));
        is_output || inside.iter().map(|name| name.to_string_lossy()).any(|it| it.starts_with('.') || it.ends_with('~'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_build_reads_is_a_source() {
        let folder = tempfile::tempdir().unwrap();
        let mut watcher = Watcher::new(folder.path()).unwrap();
        watcher.add(&[folder.path().join("level.bin")]);
        let is_source = |path: &str| watcher.is_source(&watcher.root.join(path));
        assert!(["src/lib.rs", "phalanx.toml", "web/a/b.png", "level.bin"].into_iter().all(is_source));
        let others = ["dev.log", "data/matches/1.phx", "target/a.rs", "dist/x.toml", "web/.a.swp", "src/lib.rs~"];
        assert!(!others.into_iter().any(is_source));
    }
}
