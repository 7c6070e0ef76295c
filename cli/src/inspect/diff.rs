//! `phalanx diff`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use phalanx_inspect::files;
use phalanx_netcode::Digest;

use crate::{
    games::Game,
    match_file::{MatchFile, Reading, warn_of_snapshots},
    options::EngineOptions,
    output::{Output, Status},
};

#[derive(clap::Args)]
#[command(after_help = "Example: phalanx diff mine.phx theirs.phx")]
pub struct Arguments {
    /// A replay, save, journal or report
    a: PathBuf,
    /// Another
    b: PathBuf,
    /// List at most this many fields
    #[arg(long, value_name = "N", default_value = "20", value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
    /// The game of one file or both; may be given twice [default: found by its digest]
    #[arg(long = "game", value_name = "GAME")]
    games: Vec<PathBuf>,
    /// A pack of one file or both; may be repeated [default: found by its digest]
    #[arg(long = "pack", value_name = "FILE")]
    packs: Vec<PathBuf>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    engine: EngineOptions,
}

pub fn main(arguments: &Arguments, output: Output) -> Result<Status> {
    let open = |path| MatchFile::open(path, &arguments.reading);
    let files = [open(&arguments.a)?, open(&arguments.b)?];

    // What is named goes to each file that has its digest, and must go to one.
    let mut named = Vec::new();
    for path in &arguments.games {
        let game = Game::find(path)?;
        let digest = Digest::of(game.module());
        if files.iter().all(|file| file.game().module != digest) {
            files[0].check_game(&game.run(&arguments.engine)?.id)?;
        }
        named.push((digest, path));
    }
    for path in &arguments.packs {
        let digest = Digest::of(&phalanx_pack::read(path)?.bytes);
        let used = files.iter().any(|file| file.game().assets().any(|own| own == digest));
        ensure!(used, "neither file was played with the pack {} ({digest})", path.display());
        named.push((digest, path));
    }
    let [a, b] = files.map(|file| {
        let find = |digest| named.iter().find(|named| named.0 == digest).map(|named| named.1.clone());
        let packs = file.game().packs.iter().map(|pack| find(pack.digest)).collect::<Option<Vec<_>>>();
        let game = find(file.game().module);
        file.recording(game.as_deref(), &packs.unwrap_or_default(), &arguments.engine)
    });

    let (mut a, mut b) = (a?, b?);
    let comparison = files::diff(&mut a, &mut b, arguments.limit as usize)?;
    warn_of_snapshots(&arguments.a, &a);
    warn_of_snapshots(&arguments.b, &b);
    output.result(&comparison.to_json(), &comparison)?;
    Ok(if comparison.parting.is_some() { Status::Difference } else { Status::Success })
}
