//! The host for solo play. It has no client.

use phalanx_host_web::{Game, Session};
use wasm_bindgen::prelude::*;

/// Starts a solo match.
#[wasm_bindgen]
pub fn solo(game: Game) -> Result<Session, JsError> {
    game.solo(None)
}
