//! `phalanx log`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use phalanx_inspect::files;

use crate::{
    match_file::{Lookup, warn_of_snapshots},
    options::EngineOptions,
    output::{Output, Status},
};

#[derive(clap::Args)]
#[command(after_help = "Example: phalanx log battle.phx --from 590 --to 600")]
pub struct Arguments {
    /// A replay, save, journal or report
    file: PathBuf,
    /// The first turn to show
    #[arg(long, value_name = "TURN")]
    from: Option<u64>,
    /// The last turn to show
    #[arg(long, value_name = "TURN")]
    to: Option<u64>,
    #[command(flatten)]
    lookup: Lookup,
    #[command(flatten)]
    engine: EngineOptions,
}

pub fn main(arguments: &Arguments, output: Output) -> Result<Status> {
    let (path, turns) = (&arguments.file, arguments.from.unwrap_or(0)..=arguments.to.unwrap_or(u64::MAX));
    ensure!(!turns.is_empty(), "--from must not be after --to");
    let mut recording = arguments.lookup.open(path, &arguments.engine)?;
    // The entries after the last turn belong to the next.
    if *turns.start() > recording.file().last() + 1 {
        recording.file().check(*turns.start()).with_context(|| path.display().to_string())?;
    }
    let failure = super::stream(output, |style, out| files::log(&mut recording, turns, style, out))?;
    warn_of_snapshots(path, &recording);
    // The log has a line for the failure, and stays the only JSON.
    let failed = failure.flatten().map_or(Ok(()), Err).with_context(|| path.display().to_string());
    Ok(failed.map_or_else(|error| Output { json: false }.failure(&error), |()| Status::Success))
}
