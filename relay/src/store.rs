//! What the relay needs of its storage.

use std::{
    io::{self, Read},
    sync::Arc,
    time::SystemTime,
};

use phalanx_netcode::{Digest, MatchId, ReportName};

/// What a stored file is. None holds text that a client chose, so no such text can become a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Key {
    /// A match's journal.
    Journal(MatchId),
    /// What was cut from a damaged journal.
    Cut(MatchId),
    /// A desync report.
    Report(ReportName),
    /// A match's hashed passwords and its accounts. Only the relay must be able to read them.
    Secrets(MatchId),
    /// A room that the admin API made, with its hashed password.
    Booking(MatchId),
    /// A match's result, as JSON.
    Result(MatchId),
    /// An empty file, which says that a match must not resume.
    Closed(MatchId),
    /// A module or pack.
    Asset(Digest),
}

impl Key {
    /// A path of ASCII letters, digits and `/.-` that is this file's alone, such as `matches/ID.phx`. A store that goes by
    /// it also takes the kinds of file that later releases add.
    pub fn path(self) -> String {
        match self {
            Self::Journal(id) => format!("matches/{id}.phx"),
            Self::Cut(id) => format!("matches/{id}.phx.cut"),
            Self::Report(name) => format!("reports/{name}.phx"),
            Self::Secrets(id) => format!("secrets/{id}"),
            Self::Booking(id) => format!("bookings/{id}"),
            Self::Result(id) => format!("results/{id}.json"),
            Self::Closed(id) => format!("closed/{id}"),
            Self::Asset(digest) => format!("packs/{digest}"),
        }
    }

    /// The file that has this [path](Self::path), if any has.
    pub fn from_path(path: &str) -> Option<Self> {
        let (folder, file) = path.split_once('/')?;
        let (stem, ending) = file.split_once('.').unwrap_or((file, ""));
        match (folder, ending) {
            ("matches", "phx") => stem.parse().ok().map(Self::Journal),
            ("matches", "phx.cut") => stem.parse().ok().map(Self::Cut),
            ("reports", "phx") => stem.parse().ok().map(Self::Report),
            ("secrets", "") => stem.parse().ok().map(Self::Secrets),
            ("bookings", "") => stem.parse().ok().map(Self::Booking),
            ("results", "json") => stem.parse().ok().map(Self::Result),
            ("closed", "") => stem.parse().ok().map(Self::Closed),
            ("modules", "wasm") | ("packs", "") => stem.parse().ok().map(Self::Asset),
            _ => None,
        }
    }

    /// The match that the file belongs to.
    pub(crate) fn owner(self) -> Option<MatchId> {
        match self {
            Self::Journal(id) | Self::Cut(id) | Self::Secrets(id) => Some(id),
            Self::Booking(id) | Self::Result(id) | Self::Closed(id) => Some(id),
            Self::Report(name) => Some(name.id),
            Self::Asset(_) => None,
        }
    }
}

/// A stored file.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Item {
    /// What it is.
    pub key: Key,
    /// Its size.
    pub bytes: u64,
    /// When it was last written.
    pub modified: SystemTime,
}

impl Item {
    /// A file of so many bytes, which was last written then.
    pub fn new(key: Key, bytes: u64, modified: SystemTime) -> Self {
        Self { key, bytes, modified }
    }
}

/// The relay's storage: files by key. It is called on threads that may block.
///
/// An error of the kind `StorageFull` or `QuotaExceeded` pauses the rooms, and the call is repeated until it succeeds.
pub trait Store: Send + Sync + 'static {
    /// Every file.
    fn list(&self) -> io::Result<Vec<Item>>;

    /// A file to read from its start, if it is there. A journal may grow meanwhile.
    fn read(&self, key: Key) -> io::Result<Option<(Item, Box<dyn Read + Send>)>>;

    /// Writes a file whole or not at all, in place of any before, so that it outlives a power cut.
    fn put(&self, key: Key, bytes: &[u8]) -> io::Result<()>;

    /// Deletes a file, if it is there.
    fn remove(&self, key: Key) -> io::Result<()>;

    /// Opens a journal to append after its first `len` bytes. With 0, it creates one that is not there.
    fn journal(&self, id: MatchId, len: u64) -> io::Result<Arc<dyn Journal>>;

    /// How many more bytes there is room for.
    fn free(&self) -> io::Result<u64>;
}

/// A match file that is being written.
pub trait Journal: Send + Sync {
    /// Appends the first of these bytes, so that they outlive this process, and says how many. After an error it has
    /// appended none. It is called between turns, and must be quick.
    fn write(&self, bytes: &[u8]) -> io::Result<usize>;

    /// Makes what was appended outlive a power cut. It is called on a thread that may block.
    fn sync(&self) -> io::Result<()>;
}

pub(crate) fn is_full(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded)
}
