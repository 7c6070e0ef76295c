//! Why a relay cannot be set up.

use std::{io, path::PathBuf};

/// Why a relay, or a part of its configuration, cannot be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting, limit, key or certificate will not do, for this reason.
    #[error("{0}")]
    Config(String),
    /// The store cannot be listed.
    #[error("cannot read the store: {0}")]
    Store(io::Error),
    /// A file of a game's folder cannot be read, or is not as `phalanx build` writes it.
    #[error("cannot read {}: {}", .0.display(), .1)]
    File(PathBuf, io::Error),
}

impl Error {
    pub(crate) fn config(reason: impl Into<String>) -> Self {
        Self::Config(reason.into())
    }
}
