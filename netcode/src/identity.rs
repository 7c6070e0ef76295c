//! What names a module, a pack, a match and a client.

use std::{fmt, str::FromStr};

use phalanx_core::{Portable, schema::Description};
use sha2::{Digest as _, Sha256};
use subtle::ConstantTimeEq;

use crate::limits::{MAX_NAME_BYTES, MAX_PACKS, check_name};

/// A SHA-256 hash. It shows as 64 hex digits. `==` takes constant time, as digests stand for tokens and passwords.
#[derive(Clone, Copy, Eq, PartialOrd, Ord, Hash, Portable)]
#[allow(clippy::derived_hash_with_manual_eq, reason = "only the time that it takes differs")]
pub struct Digest(pub [u8; 32]);

impl PartialEq for Digest {
    fn eq(&self, other: &Self) -> bool {
        self.0.ct_eq(&other.0).into()
    }
}

impl Digest {
    /// The digest of `bytes`.
    pub fn of(bytes: &[u8]) -> Self {
        Self(Sha256::digest(bytes).into())
    }
}

/// A match's random id. It shows as 16 hex digits, and is safe in a file name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Portable)]
pub struct MatchId(pub [u8; 8]);

/// The secret by which a client gets its seat back. The client makes it from the system's random source, and the
/// stream holds only its digest.
#[derive(Clone, Copy, PartialEq, Eq, Portable)]
pub struct Token(pub [u8; 32]);

impl Token {
    /// What the stream holds of it.
    pub fn digest(&self) -> Digest {
        Digest::of(&self.0)
    }

    /// The secret as 64 hex digits, to keep in a file. It parses back.
    pub fn reveal(&self) -> String {
        hex::encode(self.0)
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Token(..)")
    }
}

impl FromStr for Token {
    type Err = hex::FromHexError;
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        hex::FromHex::from_hex(text).map(Self)
    }
}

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

/// One of a match's packs.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
pub struct PackId {
    /// Its file's name, for messages only.
    pub name: String,
    /// The digest of its canonical bytes.
    pub digest: Digest,
}

/// Which game a client plays. The clients of a room must agree on it.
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
    /// Its packs, in the order of loading.
    pub packs: Vec<PackId>,
}

impl GameId {
    /// The game that describes itself so, and has the module with this digest, with no packs.
    pub fn new(description: &Description, module: Digest) -> Self {
        let Description { name, version, engine, .. } = description.clone();
        Self { name, version, engine, module, packs: Vec::new() }
    }

    /// This game with one more pack, from its file's name and its canonical bytes.
    pub fn with_pack(mut self, name: &str, bytes: &[u8]) -> Self {
        // The name is only for messages, so a long one is cut.
        self.packs
            .push(PackId { name: name[..name.floor_char_boundary(MAX_NAME_BYTES)].into(), digest: Digest::of(bytes) });
        self
    }

    /// The digests of the module and of each pack.
    pub fn assets(&self) -> impl Iterator<Item = Digest> {
        [self.module].into_iter().chain(self.packs.iter().map(|pack| pack.digest))
    }

    /// How a `given` game differs from this one, with both values, if it does. `owner` says whose this one is.
    #[doc(hidden)]
    pub fn difference(&self, owner: &str, given: &Self) -> Option<String> {
        let list = |packs: &[&PackId]| {
            let names = packs.iter().map(|pack| format!("{:?} ({})", pack.name, pack.digest));
            if packs.is_empty() { "none".into() } else { names.collect::<Vec<_>>().join(", ") }
        };
        let lone = |a: &Self, b: &Self| {
            list(&Vec::from_iter(a.packs.iter().filter(|pack| b.packs.iter().all(|other| other.digest != pack.digest))))
        };
        let all = |game: &Self| list(&Vec::from_iter(&game.packs));
        if (&self.name, &self.version, &self.engine, self.module)
            != (&given.name, &given.version, &given.engine, given.module)
        {
            Some(format!("{owner} has {self}, but was given {given}"))
        } else if self.assets().eq(given.assets()) {
            None
        } else if (lone(self, given), lone(given, self)) == (list(&[]), list(&[])) {
            Some(format!("the packs differ in order: {owner} has {}, but was given {}", all(self), all(given)))
        } else {
            Some(format!(
                "the packs differ: only {owner} has {}; only those given have {}",
                lone(self, given),
                lone(given, self)
            ))
        }
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        if self.packs.len() > MAX_PACKS {
            return Err(format!("a match has at most {MAX_PACKS} packs"));
        }
        let packs = self.packs.iter().map(|pack| &pack.name);
        [&self.name, &self.version, &self.engine]
            .into_iter()
            .chain(packs)
            .try_for_each(|text| check_name("the name of a game, version or pack", text))
    }
}

impl fmt::Display for GameId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [name, version, engine] = [&self.name, &self.version, &self.engine].map(|text| text.escape_debug());
        write!(f, "{name} {version} (engine {engine}, module {})", self.module)
    }
}
