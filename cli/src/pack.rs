//! `phalanx pack`.

use std::{fs, path::PathBuf};

use anyhow::{Context, Result};
use phalanx_host_native::DEFAULT_TIME_LIMIT;
use serde_json::{Value, json};

use crate::{
    files::Replacement,
    games::Game,
    output::{Output, Status, plain},
};

#[derive(clap::Args)]
#[command(after_help = "Example: phalanx pack skirmish balance.toml map.bin --out packs")]
pub struct Arguments {
    /// A built-in game, a .wasm, or the folder of a game's crate
    game: PathBuf,
    /// The packs, in the order in which they are loaded
    #[arg(value_name = "FILE", required = true)]
    packs: Vec<PathBuf>,
    /// The folder that gets a DIGEST.pack for each
    #[arg(long, value_name = "DIR", default_value = ".")]
    out: PathBuf,
}

pub fn main(Arguments { game, packs, out }: &Arguments, output: Output) -> Result<Status> {
    let game = Game::find(game)?;
    let running = match game.link {
        Some(link) => game.running(link(Default::default()))?,
        None => game.instantiate(DEFAULT_TIME_LIMIT)?,
    };
    let (running, mut listed, mut lines) = (running.with_packs(packs)?, Vec::new(), Vec::new());
    fs::create_dir_all(out).with_context(|| format!("cannot write {}", out.display()))?;
    for (pack, bytes) in running.id.packs.iter().zip(&running.packs) {
        let path = out.join(format!("{}.pack", pack.digest));
        Replacement::create(&path)?.finish(bytes)?;
        listed.push(json!({ "name": pack.name, "digest": pack.digest.to_string() }));
        lines.push(format!("{}  {}", path.display(), plain(&pack.name)));
    }
    output.result(&json!({ "packs": Value::Array(listed) }), lines.join("\n")).map(|()| Status::Success)
}
