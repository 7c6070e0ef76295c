//! `phalanx.toml`: a game's packs, its usual room, and what pages say of it. `docs/games.md` is the guide.

use std::{
    collections::BTreeMap,
    io,
    path::{Path, PathBuf},
};

use phalanx_netcode::{Choices, Settings, limits::MAX_PREDICTION};
use serde::{Deserialize, Serialize};
use toml::Spanned;

use crate::{Error, Flaw, text};

/// What a game's `phalanx.toml` says. It serialises as the part of `game.json` that comes from there.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Manifest {
    /// The game's name for players.
    pub title: Option<String>,
    /// One sentence about it.
    pub blurb: Option<String>,
    /// Pairs of an input and what it does.
    pub help: Vec<(String, String)>,
    /// The seats of a room.
    pub seats: Option<u16>,
    /// The turns by which pages predict.
    pub predict: Option<u16>,
    /// The parts of the world that its view reads.
    pub watch: Option<Vec<String>>,
    /// The files that every match loads first.
    #[serde(skip_serializing)]
    pub packs: Vec<PathBuf>,
    /// The rules that a room sets.
    pub rules: BTreeMap<String, i64>,
    /// A room's settings.
    pub settings: Choices,
}

/// Where the values are that only make sense or not once they are read.
#[derive(Deserialize)]
struct Places {
    predict: Option<Spanned<u16>>,
    settings: Option<Spanned<Choices>>,
}

impl Manifest {
    /// The name of its file.
    pub const FILE: &str = "phalanx.toml";

    /// That of the game in a folder, with its packs' paths made whole. A game need not have one.
    pub fn of(folder: &Path) -> Result<Self, Error> {
        let path = folder.join(Self::FILE);
        let read = match std::fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            read => read.map_err(|error| Flaw::new(None, format_args!("it cannot be read: {error}"))),
        };
        let parsed = read.and_then(|bytes| Self::parse(&text::decode(&bytes)?));
        let mut manifest = parsed.map_err(|flaw| flaw.in_file(&path))?;
        // The same file must serve on every system.
        let whole = |pack: &PathBuf| folder.join(pack.to_string_lossy().replace('\\', "/"));
        manifest.packs = manifest.packs.iter().map(whole).collect();
        Ok(manifest)
    }

    fn parse(text: &str) -> Result<Self, Flaw> {
        let line = |span: std::ops::Range<usize>| text::line_at(text, span.start);
        let flaw = |error: toml::de::Error| Flaw::new(error.span().map(line), error.message());
        let manifest: Self = toml::from_str(text).map_err(flaw)?;
        // Dotted keys give a table no place.
        let Places { predict, settings } = toml::from_str(text).unwrap_or(Places { predict: None, settings: None });
        if manifest.predict > Some(MAX_PREDICTION) {
            let problem = format_args!("predict: must be from 0 to {MAX_PREDICTION}");
            return Err(Flaw::new(predict.map(|it| line(it.span())), problem));
        }
        let applied = manifest.settings.apply(Settings::default());
        applied
            .map_err(|problem| Flaw::new(settings.map(|it| line(it.span())), format_args!("settings: {problem}")))?;
        Ok(manifest)
    }
}
