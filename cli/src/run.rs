//! `phalanx run`.

use std::{
    fs::{self, File},
    io::{IsTerminal, Write},
    path::{Path, PathBuf},
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use phalanx_core::Simulation;
use phalanx_inspect::OfflineMatch;
use phalanx_netcode::Header;
use serde_json::json;

use crate::{
    games::{Game, Running},
    options::{EngineOptions, SetupOptions, open_match, read_file},
    output::{self, Output, Status},
};

#[derive(clap::Args)]
#[command(after_help = "Example: phalanx run skirmish --seed 7 --turns 1000 --record battle.phx")]
pub struct Arguments {
    /// A built-in game, or the path of a .wasm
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
    if replay.is_some() {
        game.record()?;
    }

    let bar = output::progress(arguments.turns);
    if arguments.prints && std::io::stdout().is_terminal() {
        bar.finish_and_clear();
    }
    let (began, mut commands, mut refused, mut outcome) = (Instant::now(), 0, 0, None);
    let played = (0..arguments.turns).try_for_each(|_| {
        let played = game.play_turn(Vec::new());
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

    let (turn, print, Header { game: id, setup, .. }) = (game.turn(), game.print()?, game.header());
    let winners = outcome.map(|outcome| Vec::from_iter(outcome.winners.iter().map(|seat| seat.0)));
    let json = json!({ "game": id.name, "module": id.module.to_string(), "seed": setup.seed, "turn": turn,
        "print": print.to_string(), "commands": commands, "refused": refused, "winners": winners, "seconds": seconds });
    let text =
        format!("{}: turn {turn}, print {print}, {commands} commands ({refused} refused), {seconds:.2} s", id.name);
    output.summary(&json, text, arguments.prints).map(|()| Status::Success)
}

fn begin(arguments: &Arguments) -> Result<OfflineMatch<Box<dyn Simulation>>> {
    let Running { simulation, description, id } = Game::find(&arguments.game)?.run(&arguments.engine)?;
    let Some(path) = &arguments.load else {
        return Ok(OfflineMatch::start(simulation, Header::offline(id, arguments.setup.setup(&description, 1)?))?);
    };
    let bytes = read_file(path)?;
    let game = OfflineMatch::resume(simulation, &id, open_match(path, &bytes)?);
    let game = game.with_context(|| path.display().to_string())?;
    let saved = game.header().setup.clone().checked(&description)?;
    ensure!(
        arguments.setup.apply(saved.clone(), &description)? == saved,
        "{} has seed {}, {} seats and the rules {:?}, and these cannot change in mid-match",
        path.display(),
        saved.seed,
        saved.seats.len(),
        saved.rules
    );
    Ok(game)
}

/// A file that takes the place of another only once it is whole, so a failure leaves the old one as it was.
/// It is created before the match is played, so that a bad path costs no time.
pub struct Replacement {
    file: File,
    draft: PathBuf,
    path: PathBuf,
}

impl Replacement {
    pub fn create(path: &Path) -> Result<Self> {
        ensure!(!path.is_dir(), "cannot write {}: it is a folder", path.display());
        // A device or pipe is written as it is, and a link's target is what gets replaced.
        let special = path.exists() && !path.is_file();
        let path = path.canonicalize().ok().filter(|_| !special).unwrap_or_else(|| path.into());
        let draft =
            if special { path.clone() } else { path.with_added_extension(format!("{}.part", std::process::id())) };
        let file = File::options().write(true).create_new(!special).open(&draft);
        Ok(Self { file: file.with_context(|| format!("cannot write {}", path.display()))?, draft, path })
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.file.write_all(bytes).with_context(|| format!("cannot write {}", self.path.display()))
    }

    pub fn finish(mut self, last: &[u8]) -> Result<()> {
        self.write(last)?;
        let replaced =
            (self.draft != self.path).then(|| self.file.sync_all().and_then(|()| fs::rename(&self.draft, &self.path)));
        replaced.unwrap_or(Ok(())).with_context(|| format!("cannot write {}", self.path.display()))
    }
}

impl Drop for Replacement {
    fn drop(&mut self) {
        if self.draft != self.path {
            _ = fs::remove_file(&self.draft);
        }
    }
}
