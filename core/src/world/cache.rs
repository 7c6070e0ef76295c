//! Data that is derived from the state.

use alloc::vec::Vec;

use spin::Once;

use super::{Part, Track};
use crate::schema::{PartInfo, Registry};

/// Data that can be worked out from the state, such as a flow field. It is never saved or hashed.
///
/// It may be dropped between any two turns, and is dropped on every restore and load. So the rules must come out the
/// same whether it was kept or built anew: [`clear`](Self::clear) or update it whenever its source changes.
pub struct Cache<T>(Once<T>);

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Self(Once::new())
    }
}

impl<T> Cache<T> {
    /// An empty cache.
    pub fn new() -> Self {
        Self::default()
    }

    /// The data, from `build` if there is none.
    pub fn get(&self, build: impl FnOnce() -> T) -> &T {
        self.0.call_once(build)
    }

    /// The data, to update, from `build` if there is none.
    pub fn get_mut(&mut self, build: impl FnOnce() -> T) -> &mut T {
        self.0.call_once(build);
        self.0.get_mut().expect("it was just built")
    }

    /// Drops the data.
    pub fn clear(&mut self) {
        *self = Self::new();
    }
}

impl<T: Send + Sync> Part for Cache<T> {
    fn describe(_: &str, _: &mut Registry) -> Option<PartInfo> {
        None
    }

    fn unloaded() -> Self {
        Self::new()
    }

    fn tracks<'a>(&'a mut self, _: &mut Vec<&'a mut dyn Track>) {}

    fn drop_cache(&mut self) {
        self.clear();
    }
}
