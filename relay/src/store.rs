//! Where the relay keeps matches.

use std::{
    collections::BTreeMap,
    fs::{self, File, TryLockError},
    io::{self, Read, Seek, Write},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::SystemTime,
};

use phalanx_netcode::{
    Digest, Entry, GameId, Header, MatchId, ReportName,
    file::{self, Reader, Record},
};

/// Bytes that are read of a journal to index it, and to find its players. No header is larger.
const MAX_HEADER_BYTES: u64 = 1 << 20;

/// The relay's storage. Names that clients chose are only ever looked up, and never become paths.
/// All but those that find are called on threads that may block.
pub trait Store: Send + Sync + 'static {
    /// The match of a room with this id, or else the one that was played there last.
    fn find(&self, room: &str, id: Option<MatchId>) -> Option<StoredMatch>;

    /// The latest match of a room that began with this token in a seat.
    fn find_by_token(&self, room: &str, token: Digest) -> Option<MatchId>;

    /// The match with this id, in whichever room.
    fn find_by_id(&self, id: MatchId) -> Option<StoredMatch>;

    /// Every match, the one that was played last first.
    fn matches(&self) -> io::Result<Vec<StoredMatch>>;

    /// What a list shows of a match's journal, unless that was deleted.
    fn summary(&self, id: MatchId) -> io::Result<Option<Summary>>;

    /// A match's journal as it is now, unless it was deleted. It may end within a record that is being written.
    fn copy(&self, id: MatchId) -> io::Result<Option<Vec<u8>>>;

    /// A match's secrets, if it has any.
    fn secrets(&self, id: MatchId) -> io::Result<Option<Vec<u8>>>;

    /// Keeps a desync report's file.
    fn keep_report(&self, name: &ReportName, file: &[u8]) -> io::Result<()>;

    /// A report's file, if it was kept.
    fn report(&self, name: &ReportName) -> io::Result<Option<Vec<u8>>>;

    /// The reports that are kept, the newest first.
    fn reports(&self) -> io::Result<Vec<ReportName>>;

    /// Creates the journal of a match that is new here.
    fn create(&self, header: &Header) -> io::Result<Arc<dyn Journal>>;

    /// A match's journal, and its secrets if it has any. One that was deleted or never written is `NotFound`, and is
    /// not found from then on.
    fn read(&self, id: MatchId) -> io::Result<(Vec<u8>, Option<Vec<u8>>)>;

    /// Cuts a journal to `len` bytes, and opens it to append.
    fn reopen(&self, id: MatchId, len: u64) -> io::Result<Arc<dyn Journal>>;

    /// Keeps a match's secrets, in place of any before, where only the relay can read them.
    fn keep_secrets(&self, id: MatchId, secrets: &[u8]) -> io::Result<()>;

    /// Keeps a module or pack, for browsers and so that journals can be replayed after the game has changed.
    fn keep_asset(&self, digest: Digest, bytes: &[u8]) -> io::Result<()>;

    /// A module or pack that was kept.
    fn asset(&self, digest: Digest) -> io::Result<Option<Vec<u8>>>;
}

/// What a store knows of a match without reading it.
#[derive(Clone, Debug)]
pub struct StoredMatch {
    /// Its id.
    pub id: MatchId,
    /// Its room's name.
    pub room: String,
    /// Its game and packs.
    pub game: GameId,
    /// Its number of seats.
    pub seats: u16,
    /// Whether its room has a password.
    pub locked: bool,
    /// The digests of the tokens that it began with.
    pub tokens: Vec<Digest>,
}

/// What a list shows of a journal.
#[derive(Clone, Debug)]
pub struct Summary {
    /// Its size.
    pub bytes: u64,
    /// When it was last written.
    pub played: SystemTime,
    /// The name of the first player in each seat that had one. Those who came late to a long match may be missing.
    pub players: Vec<String>,
}

/// A match file that is being written.
pub trait Journal: Send + Sync {
    /// Appends bytes, so that they outlive this process. It is called between turns, and must be quick.
    fn append(&self, bytes: &[u8]) -> io::Result<()>;

    /// Makes what was appended outlive a power cut. It is called on a thread that may block.
    fn sync(&self) -> io::Result<()>;
}

/// A store in a directory: `matches/ID.phx`, `modules/DIGEST.wasm`, `packs/DIGEST`, `reports/NAME.phx` and `secrets/ID`.
#[derive(Debug)]
pub struct Directory {
    root: PathBuf,
    /// Each room's matches, the one played last at the end.
    rooms: Mutex<BTreeMap<String, Vec<StoredMatch>>>,
    /// So that a list reads only the journals that have changed since the last.
    summaries: Mutex<BTreeMap<MatchId, Summary>>,
    /// Two relays appending to one journal would ruin it.
    _lock: File,
}

impl Directory {
    /// Opens the directory, creating it if need be, and finds the matches in it.
    pub fn open(root: &Path) -> io::Result<Self> {
        ["matches", "modules", "packs", "reports", "secrets"]
            .iter()
            .try_for_each(|folder| fs::create_dir_all(root.join(folder)))?;
        let lock = File::create(root.join("lock"))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => io::Error::other("another relay is using it"),
            TryLockError::Error(error) => error,
        })?;
        let store = Self { root: root.into(), rooms: Mutex::default(), summaries: Mutex::default(), _lock: lock };
        let files = fs::read_dir(root.join("matches"))?
            .map(|entry| entry.and_then(|entry| Ok((entry.metadata()?.modified()?, entry.path()))));
        let mut files = files.collect::<io::Result<Vec<_>>>()?;
        files.sort();
        for (_, path) in files.iter().filter(|(_, path)| path.extension().is_some_and(|ending| ending == "phx")) {
            match Reader::open(&start_of(path)?) {
                Ok(file) if *path == store.journal(file.header().id) => store.index(file.header()),
                Ok(_) => tracing::warn!(?path, "this journal is not named after its match, and is left alone"),
                Err(error) => tracing::warn!(?path, %error, "this journal cannot be read, and is left alone"),
            }
        }
        Ok(store)
    }

    fn rooms(&self) -> MutexGuard<'_, BTreeMap<String, Vec<StoredMatch>>> {
        self.rooms.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn index(&self, Header { id, room, game, setup, locked, claims, .. }: &Header) {
        let tokens = claims.iter().map(|claim| claim.token).collect();
        let stored = StoredMatch {
            id: *id,
            room: room.clone(),
            game: game.clone(),
            seats: setup.seats.len() as u16,
            locked: *locked,
            tokens,
        };
        self.rooms().entry(room.clone()).or_default().push(stored);
    }

    fn journal(&self, id: MatchId) -> PathBuf {
        self.root.join(format!("matches/{id}.phx"))
    }

    fn report_path(&self, name: &ReportName) -> PathBuf {
        self.root.join(format!("reports/{name}.phx"))
    }

    fn secrets_path(&self, id: MatchId) -> PathBuf {
        self.root.join(format!("secrets/{id}"))
    }

    fn assets(&self, digest: Digest) -> [PathBuf; 2] {
        [format!("modules/{digest}.wasm"), format!("packs/{digest}")].map(|path| self.root.join(path))
    }

    /// Keeps what is about to be cut from a journal beside it. After a crash that is half a record, but after damage
    /// to the disk it may be much that somebody wants.
    fn set_aside(&self, id: MatchId, file: &mut File, from: u64) -> io::Result<()> {
        if file.metadata()?.len() > from {
            file.seek(io::SeekFrom::Start(from))?;
            io::copy(
                file,
                &mut File::options().create(true).append(true).open(self.journal(id).with_added_extension("cut"))?,
            )?;
            file.set_len(from)?;
        }
        Ok(())
    }
}

impl Store for Directory {
    fn find(&self, room: &str, id: Option<MatchId>) -> Option<StoredMatch> {
        self.rooms().get(room)?.iter().rfind(|stored| id.is_none_or(|id| id == stored.id)).cloned()
    }

    fn find_by_token(&self, room: &str, token: Digest) -> Option<MatchId> {
        self.rooms().get(room)?.iter().rfind(|stored| stored.tokens.contains(&token)).map(|stored| stored.id)
    }

    fn find_by_id(&self, id: MatchId) -> Option<StoredMatch> {
        self.rooms().values().flatten().find(|stored| stored.id == id).cloned()
    }

    fn matches(&self) -> io::Result<Vec<StoredMatch>> {
        let mut matches = Vec::from_iter(self.rooms().values().flatten().cloned());
        matches
            .sort_by_cached_key(|stored| fs::metadata(self.journal(stored.id)).and_then(|file| file.modified()).ok());
        matches.reverse();
        Ok(matches)
    }

    fn summary(&self, id: MatchId) -> io::Result<Option<Summary>> {
        let summaries = || self.summaries.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(file) = if_there(fs::metadata(self.journal(id)))? else { return Ok(None) };
        let known =
            summaries().get(&id).filter(|known| known.bytes == file.len() || known.bytes >= MAX_HEADER_BYTES).cloned();
        let players = match known {
            Some(known) => known.players,
            None => players(&if_there(start_of(&self.journal(id)))?.unwrap_or_default()),
        };
        let summary = Summary { bytes: file.len(), played: file.modified()?, players };
        summaries().insert(id, summary.clone());
        Ok(Some(summary))
    }

    fn keep_report(&self, name: &ReportName, file: &[u8]) -> io::Result<()> {
        replace(&self.report_path(name), file)
    }

    fn report(&self, name: &ReportName) -> io::Result<Option<Vec<u8>>> {
        read_if_there(&self.report_path(name))
    }

    fn reports(&self) -> io::Result<Vec<ReportName>> {
        let named = |entry: fs::DirEntry| {
            let name = entry.file_name().to_str()?.strip_suffix(".phx")?.parse().ok()?;
            Some((entry.metadata().and_then(|file| file.modified()).ok()?, name))
        };
        let mut reports = Vec::from_iter(fs::read_dir(self.root.join("reports"))?.flatten().filter_map(named));
        reports.sort();
        Ok(reports.into_iter().rev().map(|(_, name)| name).collect())
    }

    fn copy(&self, id: MatchId) -> io::Result<Option<Vec<u8>>> {
        read_if_there(&self.journal(id))
    }

    fn secrets(&self, id: MatchId) -> io::Result<Option<Vec<u8>>> {
        read_if_there(&self.secrets_path(id))
    }

    fn create(&self, header: &Header) -> io::Result<Arc<dyn Journal>> {
        if self.find_by_id(header.id).is_some() {
            return Err(io::ErrorKind::AlreadyExists.into());
        }
        // A file that is there all the same lost its header in a power cut.
        let mut file = File::options().read(true).append(true).create(true).open(self.journal(header.id))?;
        self.set_aside(header.id, &mut file, 0)?;
        sync_folder(&self.root.join("matches"));
        self.index(header);
        Ok(Arc::new(file))
    }

    fn read(&self, id: MatchId) -> io::Result<(Vec<u8>, Option<Vec<u8>>)> {
        let begun =
            |journal: &Vec<u8>| !journal.is_empty() && !matches!(Reader::open(journal), Err(file::Error::NoHeader));
        let Some(journal) = read_if_there(&self.journal(id))?.filter(begun) else {
            self.rooms().values_mut().for_each(|matches| matches.retain(|stored| stored.id != id));
            return Err(io::ErrorKind::NotFound.into());
        };
        Ok((journal, self.secrets(id)?))
    }

    fn reopen(&self, id: MatchId, len: u64) -> io::Result<Arc<dyn Journal>> {
        self.set_aside(id, &mut File::options().read(true).write(true).open(self.journal(id))?, len)?;
        self.rooms().values_mut().for_each(|matches| matches.sort_by_key(|stored| stored.id == id));
        Ok(Arc::new(File::options().append(true).open(self.journal(id))?))
    }

    fn keep_secrets(&self, id: MatchId, secrets: &[u8]) -> io::Result<()> {
        replace(&self.secrets_path(id), secrets)
    }

    fn keep_asset(&self, digest: Digest, bytes: &[u8]) -> io::Result<()> {
        let [module, pack] = self.assets(digest);
        let path = if bytes.starts_with(b"\0asm") { module } else { pack };
        if path.exists() { Ok(()) } else { replace(&path, bytes) }
    }

    fn asset(&self, digest: Digest) -> io::Result<Option<Vec<u8>>> {
        self.assets(digest).iter().find_map(|path| read_if_there(path).transpose()).transpose()
    }
}

fn start_of(path: &Path) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    File::open(path)?.take(MAX_HEADER_BYTES).read_to_end(&mut start).map(|_| start)
}

fn players(journal: &[u8]) -> Vec<String> {
    let Ok(file) = Reader::open(journal) else { return Vec::new() };
    let mut claims = file.header().claims.clone();
    claims.extend(
        file.filter_map(|record| if let Ok(Record::Entry(Entry::Claim(claim))) = record { Some(claim) } else { None }),
    );
    claims.sort_by_key(|claim| claim.seat);
    claims.dedup_by_key(|claim| claim.seat);
    claims.into_iter().map(|claim| claim.name).collect()
}

fn read_if_there(path: &Path) -> io::Result<Option<Vec<u8>>> {
    if_there(fs::read(path))
}

fn if_there<T>(read: io::Result<T>) -> io::Result<Option<T>> {
    match read {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some),
    }
}

/// Writes a file whole or not at all, readable by its owner alone.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    sync_folder(folder);
    Ok(())
}

/// Makes a new file's name outlive a power cut. Windows cannot open a folder, and needs no such step.
fn sync_folder(folder: &Path) {
    _ = File::open(folder).and_then(|folder| folder.sync_all());
}

impl Journal for File {
    fn append(&self, bytes: &[u8]) -> io::Result<()> {
        (&mut &*self).write_all(bytes)
    }

    fn sync(&self) -> io::Result<()> {
        self.sync_data()
    }
}
