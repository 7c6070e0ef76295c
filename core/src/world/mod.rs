//! The parts that a world is made of, and the change tracking beneath them.

mod cache;
mod column;
mod grid;
mod ids;
mod map;
mod table;
mod track;
mod value;

use alloc::vec::Vec;

pub use self::{
    cache::Cache,
    column::{Column, Rows, Sparse, SparseChunk, WrittenChunk},
    grid::{Cell, Grid},
    ids::{Id, Ids},
    map::Map,
    table::{Row, Table},
    track::{Invalid, Place, Track},
    value::Value,
};
use crate::schema::{PartInfo, Registry};

/// All of a game's state: a struct of [`Table`]s, [`Grid`]s, [`Value`]s, [`Map`]s and [`Cache`]s. Derive it.
///
/// Change a part in place, with `clear` or `*value = new`. Replacing or swapping whole parts or columns would take
/// their history with them, and so ends the match with a fault.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a world", note = "add `#[derive(World)]`")]
pub trait World: Send + Sync + Sized + 'static {
    #[doc(hidden)]
    fn describe(types: &mut Registry, out: &mut Vec<PartInfo>);

    #[doc(hidden)]
    fn unloaded() -> Self;

    #[doc(hidden)]
    fn parts<'a>(&'a mut self, visit: &mut dyn FnMut(&'a mut dyn Part));
}

/// One field of a world, as the engine sees it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a field of a world",
    label = "changes to it would not be tracked",
    note = "wrap it in `Value`, or use a `Table`, `Grid` or `Map`; derived data belongs in a `Cache`"
)]
pub trait Part: Send + Sync {
    /// Nothing for a part that is not state.
    fn describe(name: &str, types: &mut Registry) -> Option<PartInfo>
    where
        Self: Sized;

    /// A part with no pieces at all, ready for `Track::load_piece`.
    fn unloaded() -> Self
    where
        Self: Sized;

    /// Its columns, as [`Self::describe`] lists them.
    fn tracks<'a>(&'a mut self, out: &mut Vec<&'a mut dyn Track>);

    /// Checks what the pieces cannot check one by one.
    fn validate(&mut self) -> Result<(), Invalid> {
        Ok(())
    }

    /// Carries out what waits for the turn boundary.
    fn commit(&mut self) {}

    /// Forgets what waits for the turn boundary.
    fn discard(&mut self) {}

    /// Forgets whatever was derived from the state.
    fn drop_cache(&mut self) {}
}
