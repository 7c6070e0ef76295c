//! `phalanx run`.

use std::{io::IsTerminal, path::PathBuf, time::Instant};

use anyhow::{Context, Result, ensure};
use phalanx_core::Simulation;
use phalanx_inspect::OfflineMatch;
use phalanx_netcode::Header;
use serde_json::json;

use crate::{
    files::Replacement,
    games::{Game, Running},
    interrupt::{self, interrupted},
    match_file::{MatchFile, Reading},
    options::{EngineOptions, SetupOptions},
    output::{self, Output, Status},
};

#[derive(clap::Args)]
#[command(after_help = "Example: phalanx run skirmish --seed 7 --turns 1000 --record battle.phx")]
pub struct Arguments {
    /// A built-in game, a .wasm, or the folder of a game's crate
    game: PathBuf,
    /// How many turns to play
    #[arg(long, value_name = "N")]
    turns: u64,
    #[command(flatten)]
    setup: SetupOptions,
    #[command(flatten)]
    engine: EngineOptions,
    /// Write a replay
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Put a snapshot to seek from into the replay every N turns; fewer if the world is large [default: 1000]
    #[arg(long, value_name = "N", conflicts_with = "load", value_parser = clap::value_parser!(u32).range(1..))]
    snapshot_every: Option<u32>,
    /// Write a save after the last turn
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Go on from the end of a save, replay or journal
    #[arg(long, value_name = "FILE")]
    load: Option<PathBuf>,
    /// Write each turn's number and print
    #[arg(long)]
    prints: bool,
}

pub fn main(arguments: &Arguments, output: Output) -> Result<Status> {
    let mut game = begin(arguments)?;
    let save = arguments.save.as_deref().map(Replacement::create).transpose()?;
    let mut replay = arguments.record.as_deref().map(Replacement::create).transpose()?;
    if save.is_some() || replay.is_some() {
        interrupt::watch()?;
    }
    if replay.is_some() {
        game.record()?;
    }

    let bar = output::progress(arguments.turns);
    if arguments.prints && std::io::stdout().is_terminal() {
        bar.finish_and_clear();
    }
    let (began, mut commands, mut refused, mut outcome) = (Instant::now(), 0, 0, None);
    let played = (0..arguments.turns).take_while(|_| !interrupted()).try_for_each(|_| {
        let played = game.play_turn();
        replay.as_mut().map(|file| file.write(&game.take_recorded())).transpose()?;
        let played = played?;
        (commands, refused, outcome) = (commands + played.commands, refused + played.refused, played.stepped.outcome);
        bar.inc(1);
        if arguments.prints { output::print_line(game.turn(), played.print) } else { Ok(()) }
    });
    bar.finish_and_clear();
    // A replay is kept even if the game failed: it is the way to make it fail again.
    replay.map(|file| file.finish(&game.take_recorded())).transpose()?;
    played?;
    let seconds = began.elapsed().as_secs_f64();
    save.map(|file| file.finish(&game.save()?)).transpose()?;
    ensure!(!interrupted(), "interrupted after turn {}; the files hold the match up to there", game.turn());

    let (turn, print, Header { game: id, setup, .. }) = (game.turn(), game.print()?, game.header());
    let winners = outcome.map(|outcome| Vec::from_iter(outcome.winners.iter().map(|seat| seat.0)));
    let json = json!({ "game": id.name, "module": id.module.to_string(), "seed": setup.seed, "turn": turn,
        "print": print.to_string(), "commands": commands, "refused": refused, "winners": winners, "seconds": seconds });
    let text =
        format!("{}: turn {turn}, print {print}, {commands} commands ({refused} refused), {seconds:.2} s", id.name);
    output.summary(&json, text, arguments.prints).map(|()| Status::Success)
}

fn begin(arguments: &Arguments) -> Result<OfflineMatch<Box<dyn Simulation>>> {
    let (game, SetupOptions { packs, .. }) = (Game::find(&arguments.game)?.run(&arguments.engine)?, &arguments.setup);
    let Some(path) = &arguments.load else {
        let game = game.with_packs(packs)?;
        let mut header = Header::offline(game.id.clone(), arguments.setup.setup(&game, 1)?);
        header.settings.snapshot_every = arguments.snapshot_every.unwrap_or(header.settings.snapshot_every);
        return Ok(OfflineMatch::start(game.simulation, header)?);
    };
    let file = MatchFile::open(path, &Reading::default())?;
    let Running { simulation, description, id, .. } = file.join(game, packs)?;
    arguments.setup.check_against(path, &file.timeline.header().setup, &description)?;
    OfflineMatch::resume(simulation, &id, &file.timeline).with_context(|| path.display().to_string())
}
