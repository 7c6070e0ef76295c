//! `phalanx types`.

use std::path::PathBuf;

use anyhow::Result;
use phalanx_host_native::DEFAULT_TIME_LIMIT;
use serde_json::json;

use crate::{
    games::Game,
    output::{Output, Status},
};

#[derive(clap::Args)]
#[command(after_help = "Example: phalanx types skirmish > skirmish.d.ts")]
pub struct Arguments {
    /// A built-in game, a .wasm, or the folder of a game's crate
    game: PathBuf,
}

pub fn main(arguments: &Arguments, output: Output) -> Result<Status> {
    let game = Game::find(&arguments.game)?.instantiate(DEFAULT_TIME_LIMIT)?;
    let text = phalanx_inspect::declarations(&game.description);
    output.result(&json!({ "declarations": text }), &text).map(|()| Status::Success)
}
