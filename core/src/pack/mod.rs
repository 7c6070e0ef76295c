//! Mods and assets: what a match is given besides its setup. `docs/packs.md` is the guide.
//!
//! A game names a [`Data`] type, and data packs are laid over its default value, in order.
//!
//! ```
//! use phalanx_core::{pack::*, *};
//!
//! #[derive(Portable, Default)]
//! struct Tuning { bonus: i32 }
//!
//! impl Data for Tuning {
//!     fn check(&self, at: &Key) -> Result<(), Mistake> {
//!         at.range("bonus", self.bonus, 0..=100)
//!     }
//! }
//!
//! #[derive(World, Default)]
//! struct Tally { total: Value<i32> }
//!
//! impl Game for Tally {
//!     fn packs(intake: &mut Intake) {
//!         intake.data::<Tuning>();
//!     }
//!     fn step(&mut self, turn: &mut Turn) {
//!         *self.total += turn.packs().data::<Tuning>().bonus;
//!     }
//!     # const NAME: &str = "tally";
//!     # type Command = ();
//!     # type Event = ();
//!     # fn start(_: &Setup) -> Result<Self, SetupError> { Ok(Self::default()) }
//!     # fn command(&mut self, _: Seat, _: (), _: &mut Turn) -> Result<(), Refusal> { Ok(()) }
//! }
//!
//! let mut engine = Engine::<Tally>::new();
//! engine.use_packs(&[Content::Data(vec![("bonus".into(), Item::Number("7".into()))]).to_pack()])?;
//! engine.start(&Setup::new(1, 1))?;
//! engine.step()?;
//! assert_eq!(*engine.world().unwrap().total, 7);
//! # Ok::<(), Fault>(())
//! ```

mod check;
mod content;
mod intake;
mod overlay;
mod scalar;

use alloc::{collections::BTreeMap, format, string::String, sync::Arc, vec::Vec};
use core::{any::Any, fmt};

pub use self::{
    check::{Data, Key, Mistake, PackError},
    content::{Content, Entries, Item},
    intake::Intake,
};
use crate::SetupError;

type AnyData = Arc<dyn Any + Send + Sync>;

/// What the packs of a match come to. Get it from [`Setup::packs`](crate::Setup::packs) or
/// [`Turn::packs`](crate::Turn::packs).
#[derive(Clone, Default)]
pub struct Packs {
    data: Option<AnyData>,
    assets: BTreeMap<String, Arc<Vec<u8>>>,
    parsed: Vec<AnyData>,
    /// The bytes of `data`.
    pub(crate) encoded: Arc<Vec<u8>>,
}

/// An asset that a game reads once, when the packs are loaded. Name it in [`Game::packs`](crate::Game::packs) with
/// [`Intake::asset`], and get it with [`Packs::get`].
pub trait Asset: Sized + Send + Sync + 'static {
    /// Its file's name.
    const NAME: &'static str;

    /// Reads the file, or says what is wrong with it. It may come from another player.
    fn parse(bytes: &[u8]) -> Result<Self, String>;
}

impl Packs {
    /// The game's data: its default, with every data pack laid over it.
    ///
    /// # Panics
    /// If `D` is not the type that the game named in [`Game::packs`](crate::Game::packs).
    pub fn data<D: Data>(&self) -> &D {
        let data = self.data.as_ref().and_then(|data| data.downcast_ref());
        data.unwrap_or_else(|| panic!("`Game::packs` does not name `{}` as the data", core::any::type_name::<D>()))
    }

    /// The last asset of a type's name, as that type has read it. It fails if the match has none.
    pub fn get<A: Asset>(&self) -> Result<&A, SetupError> {
        let found = self.parsed.iter().rev().find_map(|asset| asset.downcast_ref());
        found.ok_or_else(|| match self.asset(A::NAME) {
            Some(_) => SetupError(format!("`Game::packs` does not name the asset {}", A::NAME)),
            None => SetupError(format!("the game needs the pack {}", A::NAME)),
        })
    }

    /// The bytes of the last asset with this file name.
    pub fn asset(&self, name: &str) -> Option<&[u8]> {
        self.assets.get(name).map(|bytes| &bytes[..])
    }

    /// Every asset with its name, in the order of the names.
    pub fn assets(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.assets.iter().map(|(name, bytes)| (&name[..], &bytes[..]))
    }
}

impl fmt::Debug for Packs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Packs").field("assets", &self.assets.keys()).finish_non_exhaustive()
    }
}

/// Packs that ride in a [`Setup`](crate::Setup) while a game reads it, and are no part of its value.
#[derive(Clone, Debug, Default)]
pub(crate) struct Lent(pub Packs);

impl PartialEq for Lent {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Lent {}
