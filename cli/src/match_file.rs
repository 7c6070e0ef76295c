//! Opening a match file, and finding the module and packs that it was played with.

use std::{
    ffi::OsStr,
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use phalanx_inspect::files::Recording;
use phalanx_netcode::{
    Digest, GameId, PackId,
    file::{self, Reader, Timeline},
};

use crate::{
    files,
    games::{BUILT_IN, Game, Running},
    options::EngineOptions,
    output::note,
};

/// Where a file's module and packs are, and how to read it.
#[derive(clap::Args, Clone, Default)]
pub struct Lookup {
    /// The file's game: a built-in one, a .wasm, or a crate's folder [default: found by its digest]
    #[arg(long)]
    pub game: Option<PathBuf>,
    /// One of the file's packs; may be repeated, in their order [default: found by their digests]
    #[arg(long = "pack", value_name = "FILE")]
    pub packs: Vec<PathBuf>,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(clap::Args, Clone, Default)]
pub struct Reading {
    /// A relay's data folder to find modules and packs in, if the file does not lie there
    #[arg(long, value_name = "DIR")]
    pub data: Option<PathBuf>,
    /// Use a damaged file up to the damage
    #[arg(long)]
    pub salvage: bool,
}

/// A replay, save, journal or report.
pub struct MatchFile {
    pub path: PathBuf,
    pub timeline: Timeline<'static>,
    /// The folder that it lies in, and those of relays' data.
    folder: PathBuf,
    data: Vec<PathBuf>,
}

impl MatchFile {
    /// Reads and checks all its records, and warns if it is cut off.
    pub fn open(path: &Path, reading: &Reading) -> Result<Self> {
        let name = path.display();
        let (timeline, damage) = Timeline::salvage(read(path)?).map_err(|error| match error {
            file::Error::Version(2..) => anyhow!("{name} is from a newer release: {error}"),
            error => anyhow!("{name}: {error}"),
        })?;
        let (cut, last) = (timeline.cut_off(), timeline.last());
        match damage {
            Some(damage) if reading.salvage => {
                note(format_args!("warning: {name}: {damage}; using it up to turn {last}"))
            }
            Some(damage) => {
                bail!(
                    "{name}: {damage}. It is whole up to turn {last}: `phalanx replay --salvage --record NEW` saves that"
                )
            }
            None if cut > 0 => note(format_args!(
                "warning: {name} is cut off after turn {last}; its last {cut} bytes are no whole record"
            )),
            None => {}
        }
        let folder = std::path::absolute(path)?.with_file_name("");
        let data = reading.data.iter().cloned().chain([folder.join("..")]).collect();
        Ok(Self { path: path.into(), timeline, folder, data })
    }

    pub fn game(&self) -> &GameId {
        &self.timeline.header().game
    }

    /// Refuses another game, module or packs than its own.
    pub fn check_game(&self, given: &GameId) -> Result<()> {
        self.game().difference(&self.path.display().to_string(), given).map_or(Ok(()), |how| Err(Error::msg(how)))
    }

    /// Its module: built in, beside it, or kept by a relay.
    pub fn find_module(&self) -> Result<Game> {
        let (game, name) = (self.game(), self.path.display());
        if let Some(built_in) = BUILT_IN.iter().find(|built_in| Digest::of(built_in.module) == game.module) {
            return Ok(built_in.into());
        }
        let kept = self.data.iter().map(|data| data.join(format!("modules/{}.wasm", game.module)));
        let beside = self.beside().filter(|path| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("wasm")));
        let mut modules = kept.chain(beside).filter(|path| path.is_file()).filter_map(|path| Game::read(&path).ok());
        modules.find(|found| Digest::of(found.module()) == game.module).with_context(|| {
            format!("{name} was played with {game}, which is not built in, beside it or in a relay's data; name it with --game")
        })
    }

    /// Gives a game the packs in `paths`, or without any the file's own, found by their digests.
    pub fn give_packs(&self, mut game: Running, paths: &[PathBuf]) -> Result<Running> {
        if !paths.is_empty() {
            return game.with_packs(paths);
        }
        let own = |pack: &PackId| game.offer.packs().map(|(_, bytes)| bytes).find(|it| Digest::of(it) == pack.digest);
        let find = |pack| own(pack).map_or_else(|| self.find_pack(pack), |bytes| Ok(bytes.into()));
        game.packs = self.game().packs.iter().map(find).collect::<Result<_>>()?;
        game.id.packs.clone_from(&self.game().packs);
        game.simulation.use_packs(&game.packs).with_context(|| format!("the packs of {}", self.path.display()))?;
        Ok(game)
    }

    /// Adds the file's packs to those that a game has, but for any with the name of one of those.
    pub fn give_other_packs(&self, mut game: Running) -> Result<Running> {
        let own = game.id.packs.clone();
        for pack in self.game().packs.iter().filter(|pack| own.iter().all(|own| own.name != pack.name)) {
            game.packs.push(self.find_pack(pack)?);
            game.id.packs.push(pack.clone());
        }
        game.simulation.use_packs(&game.packs).with_context(|| format!("the packs of {}", self.path.display()))?;
        Ok(game)
    }

    /// A game with the file's packs, unless it is not the file's game.
    pub fn join(&self, game: Running, packs: &[PathBuf]) -> Result<Running> {
        // The module comes first, as another game would only stumble over the packs.
        self.check_game(&GameId { packs: self.game().packs.clone(), ..game.id.clone() })?;
        let game = self.give_packs(game, packs)?;
        self.check_game(&game.id).map(|()| game)
    }

    /// The file with its game: the one that is named, or else the one that is found.
    pub fn recording(self, game: Option<&Path>, packs: &[PathBuf], engine: &EngineOptions) -> Result<Recording> {
        let game = game.map_or_else(|| self.find_module(), Game::find)?;
        let Running { simulation, id, .. } = self.join(game.run(engine)?, packs)?;
        Ok(Recording::new(self.timeline, &id, simulation)?)
    }

    /// The world of a turn on which the file starts afresh, as a save does, for when its game cannot be had.
    pub fn saved_world(&self, turn: u64) -> Result<Option<Vec<u8>>> {
        let rebase = self.timeline.landmark(turn).filter(|landmark| landmark.rebase);
        rebase.map_or(Ok(None), |_| self.timeline.world(turn)).with_context(|| self.path.display().to_string())
    }

    fn beside(&self) -> impl Iterator<Item = PathBuf> {
        self.folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
    }

    /// A pack's canonical bytes: kept under its digest, or made from the file of its name beside this one.
    fn find_pack(&self, PackId { name, digest }: &PackId) -> Result<Vec<u8>> {
        let kept = self.data.iter().map(|data| data.join(format!("packs/{digest}")));
        let kept = kept.chain([self.folder.join(format!("{digest}.pack"))]).filter_map(|path| files::read(&path).ok());
        // The name is from outside, so it is only ever compared, and never made into a path.
        let named = self.beside().filter(|path| path.file_name() == Some(OsStr::new(name)) && path.is_file());
        let mut all = kept.chain(named.filter_map(|path| Some(phalanx_pack::read(&path).ok()?.bytes)));
        all.find(|bytes| Digest::of(bytes) == *digest).with_context(|| {
            let file = self.path.display();
            format!(
                "{file} was played with the pack {name:?} ({digest}), which was not found; name its packs with --pack"
            )
        })
    }
}

impl Lookup {
    pub fn open(&self, path: &Path, engine: &EngineOptions) -> Result<Recording> {
        MatchFile::open(path, &self.reading)?.recording(self.game.as_deref(), &self.packs, engine)
    }
}

/// Warns of the snapshots that a tool found to be bad.
pub fn warn_of_snapshots(path: &Path, recording: &Recording) {
    for (turn, why) in recording.passed_over() {
        note(format_args!("warning: {}: the snapshot of turn {turn} was passed over: {why}", path.display()));
    }
}

/// The bytes of a file, unless its first ones show that it is of another kind.
fn read(path: &Path) -> Result<Vec<u8>> {
    let name = path.display();
    let unreadable = || format!("cannot read {name}");
    ensure!(!path.is_dir(), "{name} is a folder, not a match file");
    let mut file = File::open(path).with_context(unreadable)?;
    let mut bytes = files::sniff(&mut file).with_context(unreadable)?;
    if let Err(file::Error::NotAMatch) = Reader::open(&bytes) {
        bail!("{name} is no match file: it is {}", kind(&bytes));
    }
    file.read_to_end(&mut bytes).with_context(unreadable).map(|_| bytes)
}

/// What a file that begins so is.
fn kind(start: &[u8]) -> &'static str {
    const KINDS: &[(&[u8], &str)] = &[
        (b"\0asm", "a WebAssembly module, which goes after --game"),
        (b"PHXWORLD", "a bare snapshot, without the match that it is of"),
        (b"\x1f\x8b", "compressed with gzip; unpack it first"),
        (b"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it first"),
        (b"\xfd7zXZ", "compressed with xz; unpack it first"),
        (b"PK\x03\x04", "a zip archive; unpack it first"),
        (b"\xff\xfe", "UTF-16 text, as PowerShell's `>` makes of any output"),
        (b"version https://git-lfs", "a Git LFS pointer; fetch the file that it stands for"),
    ];
    let text = start.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let is_text = text.len() + 3 >= start.len() && !text.contains(|c: char| c.is_control() && !c.is_whitespace());
    match KINDS.iter().find(|(magic, _)| start.starts_with(magic)) {
        Some((_, kind)) => kind,
        None if start.is_empty() => "empty",
        None if is_text && text.trim_start().starts_with('<') => "a web page or other markup",
        None if is_text && !text.is_empty() => "text",
        None => "of a kind that is not known here",
    }
}
