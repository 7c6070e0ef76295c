//! Reading and writing the user's files.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

/// A certificate or key, without the mark that some editors put before text.
pub fn read_pem(path: &Path) -> Result<Vec<u8>> {
    read(path).map(|bytes| bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).into())
}

/// The first bytes of a file, which tell its kind.
pub fn read_start(path: &Path) -> Result<Vec<u8>> {
    File::open(path).and_then(|mut file| sniff(&mut file)).with_context(|| format!("cannot read {}", path.display()))
}

/// Reads as much as tells a file's kind. So no more than this is read of a wrong one, however large.
pub fn sniff(file: &mut File) -> io::Result<Vec<u8>> {
    const SNIFFED_BYTES: u64 = 512;
    let mut bytes = Vec::new();
    file.take(SNIFFED_BYTES).read_to_end(&mut bytes).map(|_| bytes)
}

/// A file that takes the place of another only once it is whole, so a failure leaves the old one as it was.
/// It is created before the match is played, so that a bad path costs no time.
pub struct Replacement {
    file: File,
    draft: PathBuf,
    path: PathBuf,
}

impl Replacement {
    pub fn create(path: &Path) -> Result<Self> {
        ensure!(!path.is_dir(), "cannot write {}: it is a folder", path.display());
        // A device or pipe is written as it is, and a link's target is what gets replaced.
        let special = path.exists() && !path.is_file();
        let path = path.canonicalize().ok().filter(|_| !special).unwrap_or_else(|| path.into());
        let draft =
            if special { path.clone() } else { path.with_added_extension(format!("{}.part", std::process::id())) };
        let file = File::options().write(true).create_new(!special).open(&draft);
        Ok(Self { file: file.with_context(|| format!("cannot write {}", path.display()))?, draft, path })
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.file.write_all(bytes).with_context(|| format!("cannot write {}", self.path.display()))
    }

    pub fn finish(mut self, last: &[u8]) -> Result<()> {
        self.write(last)?;
        let replaced = if self.draft == self.path { Ok(()) } else { self.replace() };
        replaced.with_context(|| format!("cannot write {}", self.path.display()))
    }

    fn replace(&self) -> io::Result<()> {
        if let Ok(old) = fs::metadata(&self.path) {
            // Not every file system has permissions.
            _ = self.file.set_permissions(old.permissions());
        }
        self.file.sync_all()?;
        fs::rename(&self.draft, &self.path)?;
        // So that the new name outlasts a power cut. Not every system can sync a folder, and the old file is whole.
        _ = std::path::absolute(&self.path).and_then(|path| File::open(path.with_file_name(""))?.sync_all());
        Ok(())
    }
}

impl Drop for Replacement {
    fn drop(&mut self) {
        if self.draft != self.path {
            _ = fs::remove_file(&self.draft);
        }
    }
}
