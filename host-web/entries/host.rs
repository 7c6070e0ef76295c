//! The host for joining a room. It reads no match file, which keeps the usual download small.

use phalanx_host_web::{Game, Session};
use wasm_bindgen::prelude::*;

/// Joins a room, or creates it.
#[wasm_bindgen]
pub fn join(game: Game) -> Result<Session, JsError> {
    game.join()
}
