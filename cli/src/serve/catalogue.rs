//! The games that a relay offers: those built in, and the modules in `--games` as they come, change and go.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use bytes::Bytes;
use phalanx_core::Simulation;
use phalanx_host_native::{DEFAULT_TIME_LIMIT, WasmReferees};
use phalanx_netcode::Digest;

use super::watch::Watched;
use crate::{files, games::BUILT_IN, site::modules_in};

pub struct Catalogue {
    folder: Option<PathBuf>,
    files: BTreeMap<PathBuf, File>,
    /// It keeps what it compiles, so a room's referee starts at once.
    compiler: WasmReferees,
    /// Whether the folder could not be read at the last look, which has been logged.
    unreadable: bool,
}

#[derive(Default)]
struct File {
    watched: Watched,
    /// The name and module of the last good game that it held.
    game: Option<(String, Bytes)>,
}

impl Catalogue {
    /// Fails on a bad module, since somebody is there to see that.
    pub fn open(folder: Option<&Path>, compiler: WasmReferees) -> Result<Self> {
        let mut files = BTreeMap::new();
        for path in folder.map(modules_in).transpose()?.unwrap_or_default() {
            let file = File { watched: Watched::taken(&path), game: Some(read(&path, &compiler)?) };
            files.insert(path, file);
        }
        Ok(Self { folder: folder.map(Into::into), files, compiler, unreadable: false })
    }

    /// Each game's name and module. A file wins over a built-in game of its name, and over files that sort before it.
    pub fn games(&self) -> BTreeMap<String, Bytes> {
        let built_in = BUILT_IN.iter().map(|game| (game.name.into(), Bytes::from_static(game.module)));
        built_in.chain(self.files.values().filter_map(|file| file.game.clone())).collect()
    }

    /// Looks at the folder, and returns whether the games may have changed.
    pub fn refresh(&mut self) -> bool {
        let Some(folder) = &self.folder else { return false };
        let listed = modules_in(folder);
        let known = std::mem::replace(&mut self.unreadable, listed.is_err());
        match listed {
            Ok(paths) => paths.into_iter().for_each(|path| _ = self.files.entry(path).or_default()),
            Err(_) if known => return false,
            Err(error) => {
                tracing::warn!(error = format!("{error:#}"), "the games stay as they are");
                return false;
            }
        }
        let mut changed = false;
        self.files.retain(|path, file| {
            changed |= file.watched.has_changed(path) && file.reload(path, &self.compiler);
            !file.watched.is_gone()
        });
        changed
    }
}

impl File {
    /// Returns whether it has a new game, or has lost its game.
    fn reload(&mut self, path: &Path, compiler: &WasmReferees) -> bool {
        let file = &*path.to_string_lossy();
        if self.watched.is_gone() {
            let removed = self.game.take();
            return removed.inspect(|(game, _)| tracing::info!(file, game, "a module was removed")).is_some();
        }
        match read(path, compiler) {
            Ok((game, module)) => {
                tracing::info!(file, game, module = %Digest::of(&module), "a module was picked up");
                self.game = Some((game, module));
                true
            }
            Err(error) => {
                tracing::warn!(file, error = format!("{error:#}"), "a module was not picked up");
                false
            }
        }
    }
}

fn read(path: &Path, compiler: &WasmReferees) -> Result<(String, Bytes)> {
    let module = files::read(path)?;
    let described = compiler.compile(&module).and_then(|it| it.instantiate(DEFAULT_TIME_LIMIT)?.describe());
    Ok((described.with_context(|| path.display().to_string())?.name, module.into()))
}
