//! Noticing that a file has changed, by looking at it again and again.

use std::{fs, path::Path, time::SystemTime};

/// A file's state when it was last taken, and at the last look. None is no file.
#[derive(Default)]
pub struct Watched {
    taken: Option<Stamp>,
    seen: Option<Stamp>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Stamp {
    len: u64,
    modified: Option<SystemTime>,
    /// These tell of a copy that kept the old file's length and time, as reproducible builds do.
    #[cfg(unix)]
    inode: (u64, i64, i64),
}

impl Stamp {
    /// It follows links, which is how certificates are often renewed.
    fn of(path: &Path) -> Option<Self> {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;
        let file = fs::metadata(path).ok()?;
        Some(Self {
            len: file.len(),
            modified: file.modified().ok(),
            #[cfg(unix)]
            inode: (file.ino(), file.ctime(), file.ctime_nsec()),
        })
    }
}

impl Watched {
    /// For a file that is about to be read.
    pub fn taken(path: &Path) -> Self {
        let stamp = Stamp::of(path);
        Self { taken: stamp, seen: stamp }
    }

    /// True once for each change, at the second look that finds it the same. So a file is left alone while it is written.
    pub fn has_changed(&mut self, path: &Path) -> bool {
        let now = Stamp::of(path);
        std::mem::replace(&mut self.seen, now) == now && std::mem::replace(&mut self.taken, now) != now
    }

    /// Whether there was no file at the last two looks.
    pub fn is_gone(&self) -> bool {
        self.taken.is_none() && self.seen.is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_counts_once_and_only_when_it_has_settled() {
        let folder = tempfile::tempdir().unwrap();
        let (path, mut watched) = (folder.path().join("file"), Watched::default());
        for text in ["a", "ab", "abc"] {
            fs::write(&path, text).unwrap();
            assert!(!watched.has_changed(&path));
        }
        assert_eq!([(); 2].map(|()| watched.has_changed(&path)), [true, false]);
        fs::remove_file(&path).unwrap();
        let looks = [(); 3].map(|()| (watched.has_changed(&path), watched.is_gone()));
        assert_eq!(looks, [(false, false), (true, true), (false, true)]);
    }
}
