//! What the relay serves besides rooms. It is all in memory, so no request's path ever reaches the file system.

use std::collections::BTreeMap;

use bytes::Bytes;
use phalanx_netcode::Digest;

/// Pages and modules.
#[derive(Clone, Debug, Default)]
pub struct Site {
    pub(crate) files: BTreeMap<String, Bytes>,
    pub(crate) games: BTreeMap<String, Digest>,
    pub(crate) modules: BTreeMap<Digest, Bytes>,
}

impl Site {
    /// Serves a file at `/path`. The file `index.html` is also served at `/`.
    pub fn add_file(&mut self, path: &str, bytes: impl Into<Bytes>) {
        self.files.insert(path.into(), bytes.into());
    }

    /// Serves a module by its digest, and lists it under `name` in place of any other of that name.
    pub fn add_game(&mut self, name: &str, module: impl Into<Bytes>) {
        let module = module.into();
        let digest = Digest::of(&module);
        self.games.insert(name.into(), digest);
        self.modules.insert(digest, module);
    }
}
