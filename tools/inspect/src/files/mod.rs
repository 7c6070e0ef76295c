//! The tools for replays, saves, journals and reports. They know a game only by its description.

mod column;
mod datum;
mod diff;
mod dump;
mod log;
mod migrate;
mod recording;
mod text;

pub use self::{
    diff::{Cause, Comparison, Parting, diff},
    dump::dump,
    log::log,
    migrate::{Change, Effect, Migrated, OldSave, migrate},
    recording::{Recording, Replay},
};

/// How a tool writes its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// Lines for people, and for `diff` and `grep`.
    Text,
    /// One line of JSON.
    Json,
}
