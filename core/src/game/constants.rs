//! The constants that a game shares with its pages.

use alloc::{string::String, vec::Vec};

use crate::{
    Portable,
    schema::{Registry, Shape},
};

/// Takes down the values that a game's pages can import. See [`Game::constants`](crate::Game::constants).
pub struct Constants {
    types: Registry,
    values: Vec<(String, Shape, Vec<u8>)>,
}

impl Constants {
    /// Adds a value. Its name is as a Rust constant's: capitals, digits and `_`.
    pub fn add<T: Portable>(&mut self, name: &str, value: T) {
        self.values.push((name.into(), T::shape(&mut self.types), value.to_bytes()));
    }

    /// All that `list` adds, as the module ABI has it.
    pub(crate) fn encoded(list: impl FnOnce(&mut Self)) -> Vec<u8> {
        let mut all = Self { types: Registry::default(), values: Vec::new() };
        list(&mut all);
        // The test folds at compile time, so a game with none carries no code for them.
        if all.values.is_empty() { Vec::new() } else { (all.types.types().to_vec(), all.values).to_bytes() }
    }
}
