//! What names a module and a match.

use std::{fmt, str::FromStr};

use phalanx_core::{Portable, schema::Description};
use sha2::{Digest as _, Sha256};

/// A SHA-256 hash. It shows as 64 hex digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Portable)]
pub struct Digest(pub [u8; 32]);

impl Digest {
    /// The digest of `bytes`.
    pub fn of(bytes: &[u8]) -> Self {
        Self(Sha256::digest(bytes).into())
    }
}

/// A match's random id. It shows as 16 hex digits, and is safe in a file name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Portable)]
pub struct MatchId(pub [u8; 8]);

macro_rules! in_hex {
    ($($name:ident),*) => {$(
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&hex::encode(self.0))
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }

        impl FromStr for $name {
            type Err = hex::FromHexError;
            fn from_str(text: &str) -> Result<Self, Self::Err> {
                hex::FromHex::from_hex(text).map(Self)
            }
        }
    )*};
}
in_hex!(Digest, MatchId);

/// Which game a client plays. The clients of a room must agree on all of it.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
pub struct GameId {
    /// The game's name.
    pub name: String,
    /// The game's version.
    pub version: String,
    /// The version of the engine that it was built with.
    pub engine: String,
    /// The digest of its module. A linked game claims that of the module built with it, and prints check the claim.
    pub module: Digest,
}

impl GameId {
    /// The game that describes itself so, and has the module with this digest.
    pub fn new(description: &Description, module: Digest) -> Self {
        let Description { name, version, engine, .. } = description.clone();
        Self { name, version, engine, module }
    }
}

impl fmt::Display for GameId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [name, version, engine] = [&self.name, &self.version, &self.engine].map(|text| text.escape_debug());
        write!(f, "{name} {version} (engine {engine}, module {})", self.module)
    }
}
