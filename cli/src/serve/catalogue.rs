//! The games that a relay offers: those built in, and the modules in `--games` as they come, change and go.

use std::{
    collections::BTreeMap,
    io::ErrorKind::NotFound,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use phalanx_core::Simulation;
use phalanx_host_native::{DEFAULT_TIME_LIMIT, WasmReferees};
use phalanx_netcode::Digest;
use phalanx_relay::Offer;

use super::watch::Watched;
use crate::{
    games::{BUILT_IN, BuiltIn},
    site::modules_in,
};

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
    /// The `game.json` that `phalanx build` writes with it, which changes with any of its pages and packs.
    card: Watched,
    /// The last good game that it held.
    game: Option<Offer>,
    /// Whether a file that it needs was missing, and may be on its way.
    incomplete: bool,
}

impl Catalogue {
    /// Fails on a bad module, since somebody is there to see that.
    pub fn open(folder: Option<&Path>, compiler: WasmReferees) -> Result<Self> {
        let mut files = BTreeMap::new();
        for path in folder.map(modules_in).transpose()?.unwrap_or_default() {
            let (watched, card) = (Watched::taken(&path), Watched::taken(&card_of(&path)));
            let file = File { watched, card, game: Some(read(&path, &compiler)?), incomplete: false };
            files.insert(path, file);
        }
        Ok(Self { folder: folder.map(Into::into), files, compiler, unreadable: false })
    }

    /// A later one wins over those of its name, so a file over a built-in game and over files that sort before it.
    pub fn games(&self) -> Vec<Offer> {
        BUILT_IN.iter().map(BuiltIn::offer).chain(self.files.values().filter_map(|file| file.game.clone())).collect()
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
            let is_new = file.watched.has_changed(path) | file.card.has_changed(&card_of(path));
            changed |= (is_new || (file.incomplete && Offer::read(path).is_ok())) && file.reload(path, &self.compiler);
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
            return removed.inspect(|game| tracing::info!(file, game = game.name(), "a module was removed")).is_some();
        }
        let read = read(path, compiler);
        self.incomplete = read.as_ref().is_err_and(|error| {
            matches!(error.downcast_ref(), Some(phalanx_relay::Error::File(_, error)) if error.kind() == NotFound)
        });
        match read {
            Ok(game) => {
                tracing::info!(file, game = game.name(), module = %Digest::of(game.module()), "a module was picked up");
                self.game = Some(game);
                true
            }
            Err(error) => {
                tracing::warn!(file, error = format!("{error:#}"), "a module was not picked up");
                false
            }
        }
    }
}

fn card_of(module: &Path) -> PathBuf {
    module.with_file_name("games").join(module.file_stem().unwrap_or_default()).join("game.json")
}

fn read(path: &Path, compiler: &WasmReferees) -> Result<Offer> {
    let offer = Offer::read(path)?;
    let described = compiler.compile(offer.module()).and_then(|it| it.instantiate(DEFAULT_TIME_LIMIT)?.describe());
    Ok(offer.named(&described.with_context(|| path.display().to_string())?.name))
}
