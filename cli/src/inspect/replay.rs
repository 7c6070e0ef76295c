//! `phalanx replay`.

use std::{io::IsTerminal, path::PathBuf, time::Instant};

use anyhow::{Context, Result, ensure};
use phalanx_inspect::files::Replay;
use serde_json::json;

use crate::{
    files::Replacement,
    match_file::{Lookup, warn_of_snapshots},
    options::EngineOptions,
    output::{self, Output, Status},
};

#[derive(clap::Args)]
#[command(after_help = "Example: phalanx replay battle.phx --to 600 --record fork.phx")]
pub struct Arguments {
    /// A replay, save, journal or report
    file: PathBuf,
    /// Stop after this turn [default: the last]
    #[arg(long, value_name = "TURN")]
    to: Option<u64>,
    /// Start with the world after this turn [default: the first; with --to and no --prints, the nearest snapshot's]
    #[arg(long, value_name = "TURN")]
    from: Option<u64>,
    /// Write each turn's number and print
    #[arg(long)]
    prints: bool,
    /// Write a save of the turn that was reached, from which a new match can fork
    #[arg(long, value_name = "NEW", visible_alias = "save")]
    record: Option<PathBuf>,
    #[command(flatten)]
    lookup: Lookup,
    #[command(flatten)]
    engine: EngineOptions,
}

pub fn main(arguments: &Arguments, output: Output) -> Result<Status> {
    let Arguments { file: path, to, from, prints, .. } = arguments;
    let mut recording = arguments.lookup.open(path, &arguments.engine)?;
    let (first, last, game) = (recording.file().first(), recording.file().last(), recording.game().name.clone());
    let (from, to) = (from.or((to.is_none() || *prints).then_some(first)), to.unwrap_or(last));
    ensure!(arguments.from <= Some(to), "--from must not be after turn {to}, where the replay stops");
    let save = arguments.record.as_deref().map(Replacement::create).transpose()?;

    let (bar, began) = (output::progress(to), Instant::now());
    if *prints && std::io::stdout().is_terminal() {
        bar.finish_and_clear();
    }
    let replayed = recording.replay(from, to, |turn, print| {
        bar.set_position(turn);
        if *prints { output::print_line(turn, print) } else { Ok(()) }
    });
    bar.finish_and_clear();
    warn_of_snapshots(path, &recording);
    let Replay { from, turn, print, played, checked, rebases, .. } =
        replayed.with_context(|| path.display().to_string())?;
    let seconds = began.elapsed().as_secs_f64();
    save.map(|file| file.finish(&recording.save(turn)?)).transpose()?;

    for turn in &rebases {
        output::note(format_args!(
            "note: after turn {turn} the file goes on from a snapshot that its commands do not give"
        ));
    }
    let json = json!({ "game": game, "from": from, "turn": turn, "print": print.to_string(), "played": played,
        "checked": checked, "rebases": rebases, "seconds": seconds });
    let text = format!(
        "{game}: turn {turn}, print {print}; played {played} turns from turn {from} and checked {checked} prints, {seconds:.2} s"
    );
    output.summary(&json, text, *prints).map(|()| Status::Success)
}
