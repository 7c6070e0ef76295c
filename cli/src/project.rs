//! An author's folder: the crate, `phalanx.toml` and `web/`, made into a game that a relay can offer.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use phalanx_build::Crate;
use phalanx_core::schema::Description;
use phalanx_host_native::DEFAULT_TIME_LIMIT;
use phalanx_netcode::limits::MAX_SEATS;
use phalanx_pack::Manifest;
use phalanx_relay::Offer;

use crate::{
    files,
    games::{Game, Running},
    options::usual_setup,
    output::note,
};

/// The folder of a game's pages.
pub const PAGES: &str = "web";

/// The page that has the game's constants.
pub const CONSTANTS: &str = "constants.js";

/// A game's name is part of file names, which most systems keep under 255 bytes.
const MAX_NAME_BYTES: usize = 64;

pub struct Built {
    pub game: Game,
    pub description: Description,
    /// The text of [`CONSTANTS`], if the game has any.
    pub constants: Option<String>,
    /// The folders of the crates that went into it. Some may lie outside its own folder.
    pub sources: Vec<PathBuf>,
    /// What the compiler had to say.
    pub warnings: String,
}

/// The crate in a folder, whose builds show their progress.
pub fn open(dir: &Path) -> Result<Crate> {
    Ok(Crate::open(dir)?.with_progress(|line| note(line)))
}

/// Fails unless the name can stand in a path and in an address as it is.
pub fn check_name(name: &str) -> Result<()> {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    ensure!(
        is_plain && (1..=MAX_NAME_BYTES).contains(&name.len()),
        "{name:?} cannot be a game's name, which is 1 to {MAX_NAME_BYTES} ASCII letters, digits, `_` and `-`"
    );
    Ok(())
}

pub fn build(dir: &Path) -> Result<Built> {
    // A slip in the manifest shows before the long wait.
    let (source, manifest) = (open(dir)?, Manifest::of(dir)?);
    let artifact = source.module()?;
    let mut game = Game::new(dir.display(), Offer::new("", files::read(&artifact.path)?));
    let Running { mut simulation, description, .. } = game.instantiate(DEFAULT_TIME_LIMIT)?;

    let mut offer = game.offer.clone().named(&description.name).with_card(serde_json::to_value(&manifest)?)?;
    for pack in phalanx_pack::load(&manifest.packs, &mut simulation)? {
        offer = offer.with_pack(&pack.name, pack.bytes);
    }
    let file = || dir.join(Manifest::FILE).display().to_string();
    if manifest.seats.is_some() || !manifest.rules.is_empty() {
        ensure!(manifest.seats.is_none_or(|n| (1..=MAX_SEATS).contains(&n)), "{}: seats: 1 to {MAX_SEATS}", file());
        usual_setup(&offer, &description, 0).checked(&description).with_context(file)?;
    }
    if dir.join(PAGES).is_dir() {
        offer = offer.with_pages(dir.join(PAGES))?;
    }
    let constants = phalanx_inspect::constants_script(&mut simulation)?;
    if let Some(script) = &constants {
        let own = dir.join(PAGES).join(CONSTANTS);
        ensure!(!own.exists(), "{} has the name of the page that holds `Game::constants`; rename it", own.display());
        offer = offer.with_page(CONSTANTS, script.clone());
    }
    (game.offer, game.source) = (offer, Some(dir.into()));
    Ok(Built { game, description, constants, sources: artifact.sources, warnings: artifact.warnings })
}
