//! Reading and writing the user's files.

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use phalanx_netcode::{
    GameId,
    file::{Ending, Reader},
};

use crate::output::note;

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

/// Opens a match file, checks all its records, and warns if it is cut off.
pub fn open_match<'a>(path: &Path, bytes: &'a [u8]) -> Result<Reader<'a>> {
    let context = || path.display().to_string();
    let reader = Reader::open(bytes).with_context(context)?;
    let mut all = reader.clone();
    all.try_for_each(|record| record.map(drop)).with_context(context)?;
    if all.unread() > 0 {
        note(format_args!("warning: {} is cut off; its last {} bytes are no whole record", context(), all.unread()));
    }
    Ok(reader)
}

/// Refuses a match file that is of another game, module or packs.
pub fn check_game(path: &Path, recorded: &GameId, given: &GameId) -> Result<()> {
    recorded.difference(&path.display().to_string(), given).map_or(Ok(()), |how| Err(anyhow::Error::msg(how)))
}

/// The end of a save, replay or journal of `game`.
pub fn read_ending(path: &Path, game: &GameId) -> Result<Ending> {
    let ending = Ending::read(open_match(path, &read(path)?)?)?;
    check_game(path, &ending.header().game, game).map(|()| ending)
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
        let replaced =
            (self.draft != self.path).then(|| self.file.sync_all().and_then(|()| fs::rename(&self.draft, &self.path)));
        replaced.unwrap_or(Ok(())).with_context(|| format!("cannot write {}", self.path.display()))
    }
}

impl Drop for Replacement {
    fn drop(&mut self) {
        if self.draft != self.path {
            _ = fs::remove_file(&self.draft);
        }
    }
}
