//! `phalanx migrate`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use phalanx_inspect::files::{self, Change, Migrated, OldSave};
use serde_json::{Value, json};

use crate::{
    files::Replacement,
    games::{Game, Running},
    match_file::{MatchFile, Reading, warn_of_snapshots},
    options::{EngineOptions, assignment},
    output::{self, Output, Status},
};

#[derive(clap::Args)]
#[command(after_help = "Example: phalanx migrate campaign.phx --game patched.wasm --save campaign-2.phx")]
pub struct Arguments {
    /// A save; or a replay, journal or report, whose last turn is taken
    #[arg(value_name = "SAVE")]
    file: PathBuf,
    /// The new game: a built-in one, a .wasm, or a crate's folder [default: the save's own]
    #[arg(long, value_name = "NEW")]
    game: Option<PathBuf>,
    /// Write the new save [default: only list what would change]
    #[arg(long, value_name = "OUT")]
    save: Option<PathBuf>,
    /// A pack for the new save; may be repeated [default: the new game's own, and the save's of other names]
    #[arg(long = "pack", value_name = "FILE")]
    packs: Vec<PathBuf>,
    /// Give the new save no packs but the new game's own
    #[arg(long, conflicts_with = "packs")]
    no_packs: bool,
    /// Set one of the new game's rules; may be repeated
    #[arg(long = "rule", value_name = "KEY=VALUE", value_parser = assignment)]
    rules: Vec<(String, i64)>,
    /// Go on although values are dropped: any, or only those under these names, such as units.morale
    #[arg(long, value_name = "NAMES", num_args = 0.., require_equals = true, value_delimiter = ',')]
    allow_drop: Option<Vec<String>>,
    /// The old game, which is needed only if there are turns or commands after the file's snapshot
    /// [default: found by its digest]
    #[arg(long, value_name = "GAME")]
    old_game: Option<PathBuf>,
    /// One of the old packs, likewise; may be repeated
    #[arg(long = "old-pack", value_name = "FILE")]
    old_packs: Vec<PathBuf>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    engine: EngineOptions,
}

pub fn main(arguments: &Arguments, output: Output) -> Result<Status> {
    let file = MatchFile::open(&arguments.file, &arguments.reading)?;
    let out = arguments.save.as_deref().map(Replacement::create).transpose()?;
    let migrated = migrate(file, arguments)?;

    let allowed = |change: &Change| {
        let names = arguments.allow_drop.as_ref();
        names.is_some_and(|names| names.is_empty() || names.iter().any(|name| change.is_under(name.trim())))
    };
    let Migrated { turn, print, changes, .. } = &migrated;
    if !output.json {
        changes.iter().try_for_each(output::line)?;
    }
    let changes = Value::from_iter(changes.iter().map(Change::to_json));
    let save = match migrated.save(allowed) {
        Ok(save) => save,
        Err(refusal) => {
            let error = format!("{refusal}; handle that in the game's `migrate`, or allow it with --allow-drop");
            output::note(format_args!("error: {error}"));
            output.json.then(|| output::line(json!({ "error": error, "changes": changes }))).transpose()?;
            return Ok(Status::Failure);
        }
    };
    out.map(|out| out.finish(save)).transpose()?;
    let done = arguments.save.as_ref().map_or("nothing was written".into(), |out| format!("wrote {}", out.display()));
    let json =
        json!({ "turn": turn, "print": print.to_string(), "changes": changes, "written": arguments.save.is_some() });
    output.result(&json, format_args!("turn {turn}, print {print}; {done}")).map(|()| Status::Success)
}

fn migrate(file: MatchFile, arguments: &Arguments) -> Result<Migrated> {
    let Arguments { file: path, old_game, old_packs, engine, .. } = arguments;
    let module = arguments.game.as_deref().or(old_game.as_deref()).map_or_else(|| file.find_module(), Game::find)?;
    let new = module.run(engine)?;
    let (ours, theirs) = (&new.id.name, &file.game().name);
    ensure!(ours == theirs, "{} is of the game {theirs:?}, not {ours:?}", path.display());
    let new = match (arguments.no_packs, &arguments.game, &arguments.packs[..]) {
        (true, ..) => new.with_packs(&[])?,
        (_, Some(_), []) => file.give_other_packs(new.with_packs(&[])?)?,
        (.., packs) => file.give_packs(new, packs)?,
    };
    let Running { mut simulation, id, .. } = new;
    let mut carry =
        |old: OldSave<'_>| files::migrate(old, &mut simulation, &id, &arguments.rules.iter().cloned().collect());

    let (turn, name) = (file.timeline.last(), || path.display().to_string());
    let paused = file.timeline.open_entries().iter().any(|entry| !entry.commands().is_empty());
    if old_game.is_none()
        && (!paused || file.find_module().is_err())
        && let Some(world) = &file.saved_world(turn)?
    {
        return carry(OldSave { file: &file.timeline, world, game: None }).with_context(name);
    }
    let needed = "the old game must play the file's last turns; name it with --old-game, and its packs with --old-pack";
    let mut old = file.recording(old_game.as_deref(), old_packs, engine).context(needed)?;
    let world = &old.world(turn).with_context(name)?;
    warn_of_snapshots(path, &old);
    carry(OldSave { file: old.file(), world, game: Some(old.game()) }).with_context(name)
}
