//! The tools for match files, on linked games.

mod bad_input;
mod diff;
mod migrate;
mod reading;
mod support;
