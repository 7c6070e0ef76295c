//! The host for all that starts from a match file.

use phalanx_host_web::{Game, Session};
use wasm_bindgen::prelude::*;

/// What a file says without its game.
#[wasm_bindgen]
pub fn survey(file: &[u8], relay: Option<String>) -> Result<JsValue, JsError> {
    phalanx_host_web::survey(file, relay.as_deref())
}

/// Opens a room with a save.
#[wasm_bindgen]
pub fn join(game: Game, save: &[u8]) -> Result<Session, JsError> {
    game.resume(save)
}

/// Goes on from a save, solo.
#[wasm_bindgen]
pub fn solo(game: Game, save: &[u8]) -> Result<Session, JsError> {
    game.solo(Some(save))
}

/// Opens a replay.
#[wasm_bindgen]
pub fn replay(game: Game, file: Vec<u8>) -> Result<Session, JsError> {
    game.replay(file)
}
