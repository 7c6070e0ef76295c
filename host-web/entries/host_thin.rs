//! The host for a thin client. It reads the referee's changes, and the usual download is spared that code.

use phalanx_host_web::{Game, Session};
use wasm_bindgen::prelude::*;

/// Joins a room as a thin client, or creates it.
#[wasm_bindgen]
pub fn join(game: Game) -> Result<Session, JsError> {
    game.join_thin()
}
