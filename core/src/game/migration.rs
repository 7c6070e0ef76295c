//! What a game is told when it takes over a save from another version of itself, or one with other packs.

use alloc::{format, string::String, vec::Vec};

use super::{Setup, SetupError};
use crate::{
    Portable, Reader,
    schema::{Registry, Shape, Type, alike},
};

/// What a host hands to a game beside a world that it has carried over.
#[derive(Clone, Debug, Default, PartialEq, Eq, Portable)]
pub struct Handover {
    /// The version of the game that wrote the save.
    pub version: String,
    /// The structs and enums of that version.
    pub types: Vec<Type>,
    /// What has no place in the new world, or not all of it.
    pub leftovers: Vec<Leftover>,
}

/// A column of an old world, whole.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
pub struct Leftover {
    /// Its name, as [`Migration::take`] knows it.
    pub name: String,
    /// The form of one row.
    pub shape: Shape,
    /// The encoding of each row, one after another.
    pub rows: Vec<u8>,
}

/// The old save, as [`Game::migrate`](super::Game::migrate) sees it.
pub struct Migration<'a> {
    pub(crate) setup: Setup,
    pub(crate) turn: u64,
    pub(crate) old: &'a Handover,
    /// The names of the leftovers that the game has dealt with.
    pub(crate) settled: Vec<String>,
}

impl Migration<'_> {
    /// The match's setup, with the new rules and packs.
    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    /// The turn after which the world was saved.
    pub fn turn(&self) -> u64 {
        self.turn
    }

    /// The [version](super::Game::VERSION) of the game that wrote the save.
    pub fn version(&self) -> &str {
        &self.old.version
    }

    /// The old values of something that was not carried over in full, which then no longer counts as dropped. There are
    /// none if the save has no such thing, or all of it was carried over.
    ///
    /// | `name` | Gives |
    /// |---|---|
    /// | `units.hp` | that column of a table, in the order of the rows, which has not changed |
    /// | `score` | a value as the only item, or a map's entries as pairs |
    /// | `tiles.cells`, `tiles.size` | a grid's cells row by row; its width and height |
    /// | `$rules.gold` | a rule's value, as one `i64` |
    ///
    /// `T` is the old type, or one with the same fields and variants. Any [`Id`](crate::Id) reads any id.
    pub fn take<T: Portable>(&mut self, name: &str) -> Result<Option<Vec<T>>, SetupError> {
        let Some(old) = self.old.leftovers.iter().find(|old| old.name == name) else { return Ok(None) };
        let mut types = Registry::default();
        let shape = T::shape(&mut types);
        if !alike((&self.old.types, &old.shape), (types.types(), &shape), &|_, _| true) {
            return Err(format!("the old values of {name:?} are of another type than the one asked for").into());
        }
        let (mut input, mut rows) = (Reader::new(&old.rows), Vec::new());
        while !input.rest().is_empty() && T::MIN_BYTES > 0 {
            rows.push(input.read().map_err(|error| format!("an old value of {name:?} is malformed: {error}"))?);
        }
        self.discard(name);
        Ok(Some(rows))
    }

    /// Lets something go on purpose, so that nobody has to allow it. The name of a part stands for all its columns.
    pub fn discard(&mut self, name: &str) {
        self.settled.push(name.into());
    }
}
