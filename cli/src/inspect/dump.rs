//! `phalanx dump`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use phalanx_inspect::files;

use crate::{
    match_file::{Lookup, MatchFile, warn_of_snapshots},
    options::EngineOptions,
    output::{Output, Status, note},
};

#[derive(clap::Args)]
#[command(after_help = "Example: phalanx dump battle.phx --turn 600 --table units")]
pub struct Arguments {
    /// A replay, save, journal or report
    file: PathBuf,
    /// Show the world after this turn [default: the last]
    #[arg(long, value_name = "N")]
    turn: Option<u64>,
    /// Show only this table, grid, value or map; may be repeated
    #[arg(long = "table", value_name = "T")]
    tables: Vec<String>,
    #[command(flatten)]
    lookup: Lookup,
    #[command(flatten)]
    engine: EngineOptions,
}

pub fn main(arguments: &Arguments, output: Output) -> Result<Status> {
    let world = world(arguments)?;
    super::stream(output, |style, out| files::dump(&world, &arguments.tables, style, out)).map(|_| Status::Success)
}

fn world(Arguments { file: path, turn, lookup, engine, .. }: &Arguments) -> Result<Vec<u8>> {
    let file = MatchFile::open(path, &lookup.reading)?;
    let turn = turn.unwrap_or(file.timeline.last());
    if lookup.game.is_none()
        && file.find_module().is_err()
        && let Some(world) = file.saved_world(turn)?
    {
        note("note: the file's module was not found, so this is its snapshot as it stands, which no game has checked");
        return Ok(world);
    }
    let mut recording = file.recording(lookup.game.as_deref(), &lookup.packs, engine)?;
    let world = recording.world(turn);
    warn_of_snapshots(path, &recording);
    world.with_context(|| path.display().to_string())
}
