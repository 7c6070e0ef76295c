//! A store in a directory.

use std::{
    fs::{self, File, Metadata, TryLockError},
    io::{self, Read, Seek, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use phalanx_netcode::MatchId;

use crate::{Item, Journal, Key, Store};

const FOLDERS: [&str; 8] = ["bookings", "closed", "matches", "modules", "packs", "reports", "results", "secrets"];

/// Of the layout, as the file `version` states it.
const VERSION: &str = "1";

/// How the name of a file begins while it is being written.
const UNFINISHED: &str = ".tmp";

/// A store in a directory: `matches/ID.phx`, `modules/DIGEST.wasm`, `packs/DIGEST`, `reports/NAME.phx`,
/// `results/ID.json`, `secrets/ID`, `bookings/ID` and `closed/ID`. Files of other names are left alone.
#[derive(Debug)]
pub struct Directory {
    root: PathBuf,
    /// Two relays appending to one journal would ruin it.
    _lock: File,
}

impl Directory {
    /// Opens the directory, creating it if need be.
    pub fn open(root: impl AsRef<Path>) -> io::Result<Self> {
        let root = root.as_ref();
        fs::create_dir_all(root)?;
        check_version(root)?;
        FOLDERS.iter().try_for_each(|folder| fs::create_dir_all(root.join(folder)))?;
        let lock = File::create(root.join("lock"))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => io::Error::other("another relay is using it"),
            TryLockError::Error(error) => error,
        })?;
        for folder in FOLDERS {
            let files = fs::read_dir(root.join(folder))?.flatten();
            let unfinished = files.filter(|file| file.file_name().to_string_lossy().starts_with(UNFINISHED));
            unfinished.for_each(|file| _ = fs::remove_file(file.path()));
        }
        Ok(Self { root: root.into(), _lock: lock })
    }

    /// Where a file may be. Only an asset has two places: as a pack, and as a module.
    fn paths(&self, key: Key) -> impl Iterator<Item = PathBuf> {
        let module = if let Key::Asset(digest) = key { Some(format!("modules/{digest}.wasm")) } else { None };
        [self.path(key)].into_iter().chain(module.map(|path| self.root.join(path)))
    }

    fn path(&self, key: Key) -> PathBuf {
        self.root.join(key.path())
    }
}

/// Refuses a directory that a later release has laid out, and marks a new one.
fn check_version(root: &Path) -> io::Result<()> {
    let path = root.join("version");
    match if_there(fs::read_to_string(&path))?.as_deref().map(str::trim) {
        // Empty, if a power cut came between its making and its writing.
        None | Some("") => fs::write(path, format!("{VERSION}\n")),
        Some(VERSION) => Ok(()),
        Some(other) => {
            Err(io::Error::other(format!("it has format version {other:?}, and this build reads {VERSION}")))
        }
    }
}

fn item(key: Key, file: &Metadata) -> io::Result<Item> {
    Ok(Item { key, bytes: file.len(), modified: file.modified()? })
}

impl Store for Directory {
    fn list(&self) -> io::Result<Vec<Item>> {
        let mut items = Vec::new();
        for folder in FOLDERS {
            for file in fs::read_dir(self.root.join(folder))? {
                let file = file?;
                if let Some(key) =
                    file.file_name().to_str().and_then(|name| Key::from_path(&format!("{folder}/{name}")))
                    && let Some(file) = if_there(file.metadata())?
                {
                    items.push(item(key, &file)?);
                }
            }
        }
        Ok(items)
    }

    fn read(&self, key: Key) -> io::Result<Option<(Item, Box<dyn Read + Send>)>> {
        match self.paths(key).find_map(|path| if_there(File::open(path)).transpose()).transpose()? {
            Some(file) => Ok(Some((item(key, &file.metadata()?)?, Box::new(file)))),
            None => Ok(None),
        }
    }

    /// The file is readable by its owner alone.
    fn put(&self, key: Key, bytes: &[u8]) -> io::Result<()> {
        let path = self.paths(key).last().filter(|_| bytes.starts_with(b"\0asm")).unwrap_or_else(|| self.path(key));
        let folder = path.parent().unwrap_or(&self.root);
        let mut file = tempfile::NamedTempFile::with_prefix_in(UNFINISHED, folder)?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(&path)?;
        sync_folder(folder);
        Ok(())
    }

    fn remove(&self, key: Key) -> io::Result<()> {
        self.paths(key).try_for_each(|path| if_there(fs::remove_file(path)).map(drop))
    }

    /// What is cut off is kept beside the journal. After a crash that is half a record, but after damage to the disk
    /// it may be much that somebody wants.
    fn journal(&self, id: MatchId, len: u64) -> io::Result<Arc<dyn Journal>> {
        let path = self.path(Key::Journal(id));
        let mut file = File::options().read(true).write(true).create(len == 0).truncate(false).open(&path)?;
        if file.metadata()?.len() > len {
            file.seek(io::SeekFrom::Start(len))?;
            io::copy(&mut file, &mut File::options().create(true).append(true).open(self.path(Key::Cut(id)))?)?;
            file.set_len(len)?;
        }
        if len == 0 {
            sync_folder(&self.root.join("matches"));
        }
        Ok(Arc::new(File::options().append(true).open(path)?))
    }

    fn free(&self) -> io::Result<u64> {
        fs4::available_space(&self.root)
    }
}

fn if_there<T>(read: io::Result<T>) -> io::Result<Option<T>> {
    match read {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some),
    }
}

/// Makes a new file's name outlive a power cut. Windows cannot open a folder, and needs no such step.
fn sync_folder(folder: &Path) {
    _ = File::open(folder).and_then(|folder| folder.sync_all());
}

impl Journal for File {
    fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        Write::write(&mut &*self, bytes)
    }

    fn sync(&self) -> io::Result<()> {
        self.sync_data()
    }
}
