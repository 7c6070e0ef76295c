//! What the relay serves besides rooms. It is all in memory, so no request's path ever reaches the file system.

use std::{collections::BTreeMap, fs, io, path::Path, sync::Arc};

use bytes::Bytes;
use phalanx_netcode::Digest;
use serde_json::Value;

use crate::{Error, Offer, offer, resource::Resource};

/// Folders within folders that pages may lie in. Links can lead round in a circle.
const MAX_FOLDER_DEPTH: usize = 32;

/// Pages and games.
#[derive(Clone, Debug, Default)]
pub struct Site {
    files: BTreeMap<String, Arc<Resource>>,
    pub(crate) games: BTreeMap<String, Offer>,
    /// What follows from the games: their pages by path, their modules and packs, and their entries in `games.json`.
    game_files: BTreeMap<String, Arc<Resource>>,
    pub(crate) assets: BTreeMap<Digest, Arc<Resource>>,
    listing: Vec<Value>,
}

impl Site {
    /// Serves a file at `/path`. An `index.html` is also served at its folder's path.
    pub fn add_file(&mut self, path: &str, bytes: impl Into<Bytes>) {
        self.files.insert(path.into(), Resource::new(bytes.into()));
    }

    /// Serves all the files in a folder under `/path/`, or at the root if that is empty. They are read now. Hidden ones
    /// are left out, as they are seldom meant for the public.
    pub fn add_folder(&mut self, path: &str, folder: impl AsRef<Path>) -> Result<(), Error> {
        for (name, bytes) in read_folder(folder.as_ref())? {
            self.add_file(format!("{}/{name}", path.trim_matches('/')).trim_start_matches('/'), bytes);
        }
        Ok(())
    }

    /// Offers a game, in place of any other of its name.
    pub fn add_game(&mut self, game: Offer) {
        *self = self.with_games(self.games.values().cloned().chain([game]));
    }

    /// This site with other games. A file that stays keeps what has been compressed of it.
    pub(crate) fn with_games(&self, games: impl IntoIterator<Item = Offer>) -> Self {
        let games = BTreeMap::from_iter(games.into_iter().map(|game| (game.name().to_owned(), game)));
        let resource = |known: Option<&Arc<Resource>>, bytes: &Bytes| {
            known.filter(|known| known.bytes == bytes).cloned().unwrap_or_else(|| Resource::new(bytes.clone()))
        };
        let mut site = Self { files: self.files.clone(), ..Self::default() };
        for (name, game) in &games {
            for (path, bytes) in game.pages.iter().map(|(path, bytes)| (format!("games/{name}/{path}"), bytes)) {
                site.game_files.insert(path.clone(), resource(self.game_files.get(&path), bytes));
            }
            for (digest, bytes) in game.assets().map(|bytes| (Digest::of(bytes), bytes)) {
                site.assets.insert(digest, resource(self.assets.get(&digest), bytes));
            }
            site.listing.push(game.listing());
        }
        Self { games, ..site }
    }

    pub(crate) fn file(&self, path: &str) -> Option<Arc<Resource>> {
        self.game_files.get(path).or_else(|| self.files.get(path)).cloned()
    }

    /// Every path with its bytes, for a static file host to serve in a relay's place.
    pub fn files(&self) -> impl Iterator<Item = (String, Bytes)> {
        let pages = self.files.iter().chain(&self.game_files).map(|(path, file)| (path.clone(), file.bytes.clone()));
        let assets = self.games.values().flat_map(|game| game.assets().enumerate()).map(|(index, bytes)| {
            let digest = Digest::of(bytes);
            (if index == 0 { format!("modules/{digest}.wasm") } else { format!("packs/{digest}") }, bytes.clone())
        });
        pages.chain(assets).chain([("games.json".into(), self.games())])
    }

    /// The body of `games.json`.
    pub(crate) fn games(&self) -> Bytes {
        Value::from(&self.listing[..]).to_string().into()
    }
}

/// The files in a folder and below it that are not hidden, by their paths in it.
pub(crate) fn read_folder(root: &Path) -> Result<Vec<(String, Bytes)>, Error> {
    let (mut folders, mut files) = (vec![(String::new(), root.to_owned())], Vec::new());
    while let Some((prefix, folder)) = folders.pop() {
        let failed = |error| Error::File(folder.clone(), error);
        if prefix.matches('/').count() > MAX_FOLDER_DEPTH {
            return Err(failed(io::Error::other(format!("folders nest more than {MAX_FOLDER_DEPTH} deep"))));
        }
        for entry in fs::read_dir(&folder).map_err(failed)? {
            let path = entry.map_err(failed)?.path();
            match path.file_name().and_then(|name| name.to_str()).filter(|name| !name.starts_with('.')) {
                Some(name) if path.is_dir() => folders.push((format!("{prefix}{name}/"), path)),
                Some(name) => files.push((format!("{prefix}{name}"), offer::read(&path)?.into())),
                None => {}
            }
        }
    }
    Ok(files)
}
