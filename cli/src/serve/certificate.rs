//! The relay's certificate, which is renewed without a restart.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use phalanx_relay::{Error, Tls};

use super::watch::Watched;
use crate::files::read_pem;

pub struct Certificate {
    pub tls: Tls,
    chain: (PathBuf, Watched),
    key: (PathBuf, Watched),
}

impl Certificate {
    pub fn load(chain: &Path, key: &Path) -> Result<Self> {
        let watched = |path: &Path| (path.to_owned(), Watched::taken(path));
        let (chain, key) = (watched(chain), watched(key));
        Ok(Self { tls: with_files(&chain.0, &key.0, Tls::from_pem)?, chain, key })
    }

    /// Takes the files anew if either has changed. A pair that will not do leaves the old one in use.
    pub fn refresh(&mut self) {
        let changed = [&mut self.chain, &mut self.key].map(|(path, watched)| watched.has_changed(path));
        if changed.contains(&true) {
            match with_files(&self.chain.0, &self.key.0, |chain, key| self.tls.replace(chain, key)) {
                Ok(()) => tracing::info!(file = &*self.chain.0.to_string_lossy(), "the certificate was replaced"),
                Err(error) => tracing::warn!(error = format!("{error:#}"), "the old certificate stays in use"),
            }
        }
    }
}

fn with_files<T>(chain: &Path, key: &Path, take: impl FnOnce(&[u8], &[u8]) -> Result<T, Error>) -> Result<T> {
    let taken = take(&read_pem(chain)?, &read_pem(key)?);
    taken.with_context(|| format!("cannot use the certificate {} with the key {}", chain.display(), key.display()))
}
