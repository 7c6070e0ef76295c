//! Thin clients: what the referee sends of a world, and what a client makes of it. `docs/thin.md` has the whole story.
//!
//! The referee copies the world into a [`Scene`], and looks at it through one [`Lens`] for each seat. The lens keeps
//! the same [`Picture`](picture::Picture) as that seat's [`Mirror`], and sends the changes that bring it up to date.

mod change;
mod ids;
mod lens;
mod mirror;
mod picture;
mod scene;

use phalanx_core::Fault;

pub use self::mirror::Mirror;
pub(crate) use self::{ids::Translator, lens::Lens, scene::Scene};

/// What cannot be shown to a thin client. The game itself can go on.
fn unfit(problem: impl ToString) -> Fault {
    Fault::BadCall(problem.to_string())
}
