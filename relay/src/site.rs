//! What the relay serves besides rooms. It is all in memory, so no request's path ever reaches the file system.

use std::{collections::BTreeMap, sync::Arc};

use bytes::Bytes;
use phalanx_netcode::Digest;
use serde_json::{Value, json};

use crate::resource::Resource;

/// Pages and modules.
#[derive(Clone, Debug, Default)]
pub struct Site {
    pub(crate) files: BTreeMap<String, Arc<Resource>>,
    pub(crate) games: BTreeMap<String, Digest>,
    pub(crate) modules: BTreeMap<Digest, Arc<Resource>>,
}

impl Site {
    /// Serves a file at `/path`. The file `index.html` is also served at `/`.
    pub fn add_file(&mut self, path: &str, bytes: impl Into<Bytes>) {
        self.files.insert(path.into(), Resource::new(bytes.into()));
    }

    /// Serves a module by its digest, and lists it under `name` in place of any other of that name.
    pub fn add_game(&mut self, name: &str, module: impl Into<Bytes>) {
        let module = module.into();
        let digest = Digest::of(&module);
        self.games.insert(name.into(), digest);
        self.modules.insert(digest, Resource::new(module));
    }

    /// This site with other games. A module that stays keeps what has been compressed of it.
    pub(crate) fn with_games(&self, games: impl IntoIterator<Item = (String, impl Into<Bytes>)>) -> Self {
        let mut site = Self { files: self.files.clone(), ..Self::default() };
        games.into_iter().for_each(|(name, module)| site.add_game(&name, module));
        for (digest, module) in &mut site.modules {
            self.modules.get(digest).inspect(|known| module.clone_from(known));
        }
        site
    }

    /// Every path with its bytes, for a static file host to serve in a relay's place.
    pub fn files(&self) -> impl Iterator<Item = (String, Bytes)> {
        let pages = self.files.iter().map(|(path, file)| (path.clone(), file.bytes.clone()));
        let modules = self.modules.iter().map(|(digest, file)| (format!("modules/{digest}.wasm"), file.bytes.clone()));
        pages.chain(modules).chain([("games.json".into(), self.games())])
    }

    /// The body of `games.json`.
    pub(crate) fn games(&self) -> Bytes {
        let games = self.games.iter().map(|(name, module)| json!({ "name": name, "module": module.to_string() }));
        Value::from_iter(games).to_string().into()
    }
}
