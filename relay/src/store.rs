//! Where the relay keeps matches.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use phalanx_netcode::{Digest, MatchId};

/// The relay's storage. It is given ids and digests, never a name that a client chose.
pub trait Store: Send + Sync + 'static {
    /// Creates the journal of a new match.
    fn create(&self, id: MatchId) -> io::Result<Arc<dyn Journal>>;

    /// Keeps the module that a match is played with, so that its journal can be replayed after the game has changed.
    fn keep(&self, digest: Digest, module: &[u8]) -> io::Result<()>;
}

/// A match file that is being written.
pub trait Journal: Send + Sync {
    /// Appends bytes, so that they outlive this process. It is called between turns, and must be quick.
    fn append(&self, bytes: &[u8]) -> io::Result<()>;

    /// Makes what was appended outlive a power cut. It is called on a thread that may block.
    fn sync(&self) -> io::Result<()>;
}

/// A store in a directory: `matches/ID.phx` and `modules/DIGEST.wasm`.
#[derive(Debug)]
pub struct Directory {
    matches: PathBuf,
    modules: PathBuf,
}

impl Directory {
    /// Opens the directory, creating it if need be, and checks that it can be written.
    pub fn open(path: &Path) -> io::Result<Self> {
        let store = Self { matches: path.join("matches"), modules: path.join("modules") };
        for folder in [&store.matches, &store.modules] {
            fs::create_dir_all(folder)?;
            tempfile::tempfile_in(folder)?;
        }
        Ok(store)
    }
}

impl Store for Directory {
    fn create(&self, id: MatchId) -> io::Result<Arc<dyn Journal>> {
        Ok(Arc::new(File::create_new(self.matches.join(format!("{id}.phx")))?))
    }

    fn keep(&self, digest: Digest, module: &[u8]) -> io::Result<()> {
        let path = self.modules.join(format!("{digest}.wasm"));
        if !path.exists() {
            let mut file = tempfile::NamedTempFile::new_in(&self.modules)?;
            file.write_all(module)?;
            file.as_file().sync_all()?;
            file.persist(path)?;
        }
        Ok(())
    }
}

impl Journal for File {
    fn append(&self, bytes: &[u8]) -> io::Result<()> {
        (&mut &*self).write_all(bytes)
    }

    fn sync(&self) -> io::Result<()> {
        self.sync_data()
    }
}
