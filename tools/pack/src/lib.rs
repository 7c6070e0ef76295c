//! Reads pack files into their canonical bytes, and gives them to a game. `docs/packs.md` is the guide.

mod data;
mod decimal;
mod manifest;
mod text;

use std::{
    fmt,
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use phalanx_core::{
    Fault, Simulation,
    limits::{MAX_PACK_BYTES, MAX_PACK_DATA_BYTES, MAX_PACKS},
    pack::{Content, Key},
};

#[doc(hidden)]
pub use self::manifest::Manifest;

/// Bytes in a TOML file: room for the most data that a match takes, with comments and white space.
#[doc(hidden)]
pub const MAX_TOML_BYTES: usize = 4 * MAX_PACK_DATA_BYTES;

/// A pack that a game has taken.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pack {
    /// The file's name, for messages.
    pub name: String,
    /// The canonical bytes. The pack's digest is their SHA-256.
    pub bytes: Vec<u8>,
}

/// Why packs could not be loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file cannot be read, or has a mistake.
    #[error("{}{flaw}", path.display())]
    File {
        /// The file, as it was given.
        path: PathBuf,
        /// What is wrong, and where.
        flaw: Flaw,
    },
    /// The game failed, or refused the packs for a reason that lies in no one file.
    #[error(transparent)]
    Game(Fault),
}

/// What is wrong with a file. It displays as what follows the file's name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Flaw {
    /// The line, from 1, unless the whole file is at fault.
    pub line: Option<usize>,
    /// The value at fault. It is empty where there is none, or the text is too broken to tell.
    pub key: Key,
    /// What is wrong.
    pub problem: String,
}

impl Flaw {
    fn new(line: Option<usize>, problem: impl fmt::Display) -> Self {
        Self { line, key: Key::default(), problem: problem.to_string() }
    }

    fn in_file(self, path: &Path) -> Error {
        Error::File { path: path.into(), flaw: self }
    }
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(line) = self.line {
            write!(f, ":{line}")?;
        }
        if !self.key.0.is_empty() {
            write!(f, ": {}", self.key)?;
        }
        write!(f, ": {}", self.problem)
    }
}

/// Reads the files in order, and has `game` use them in every later start or load. A file whose name ends in `.toml`,
/// in any case, is data. Any other is an asset, known by its file name.
pub fn load(paths: &[PathBuf], game: &mut dyn Simulation) -> Result<Vec<Pack>, Error> {
    load_over([], paths, game)
}

/// As [`load`], over packs that are at hand by name and canonical bytes. One that a file repeats is left to that file.
#[doc(hidden)]
pub fn load_over<'a>(
    base: impl IntoIterator<Item = (&'a str, &'a [u8])>,
    paths: &[PathBuf],
    game: &mut dyn Simulation,
) -> Result<Vec<Pack>, Error> {
    let (mut names, mut packs, mut texts, mut size) = (Vec::new(), Vec::new(), Vec::new(), 0);
    for path in paths {
        let (Pack { name, bytes }, text) = read_file(path).map_err(|flaw| flaw.in_file(path))?;
        size += bytes.len();
        if packs.len() == MAX_PACKS || size > MAX_PACK_BYTES {
            let problem = format!("a match takes at most {MAX_PACKS} packs, of {MAX_PACK_BYTES} bytes in all");
            return Err(Flaw::new(None, problem).in_file(path));
        }
        names.push(name);
        packs.push(bytes);
        texts.push(text);
    }
    let base = Vec::from_iter(base.into_iter().filter(|(_, bytes)| packs.iter().all(|given| given != bytes)));
    let paths = Vec::from_iter(base.iter().map(|(name, _)| name.into()).chain(paths.iter().cloned()));
    names.splice(..0, base.iter().map(|&(name, _)| name.into()));
    packs.splice(..0, base.iter().map(|&(_, bytes)| bytes.into()));
    texts.splice(..0, base.iter().map(|_| None));
    game.use_packs(&packs).map_err(|fault| explain(fault, &paths, &texts))?;
    Ok(names.into_iter().zip(packs).map(|(name, bytes)| Pack { name, bytes }).collect())
}

/// One file as a pack, which no game has checked.
pub fn read(path: &Path) -> Result<Pack, Error> {
    read_file(path).map(|(pack, _)| pack).map_err(|flaw| flaw.in_file(path))
}

/// One file as a pack, with its text if it is data.
fn read_file(path: &Path) -> Result<(Pack, Option<String>), Flaw> {
    let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let is_data = name.to_ascii_lowercase().ends_with(".toml");
    let (limit, mut bytes) = (if is_data { MAX_TOML_BYTES } else { MAX_PACK_BYTES }, Vec::new());
    File::open(path)
        .and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| Flaw::new(None, format_args!("it cannot be read: {error}")))?;
    if bytes.len() > limit {
        return Err(Flaw::new(None, format_args!("it is larger than {limit} bytes")));
    }
    let text = is_data.then(|| text::decode(&bytes)).transpose()?;
    let content = match &text {
        Some(text) => Content::Data(data::parse(text)?),
        None => Content::Asset { name: name.clone(), bytes },
    };
    Ok((Pack { name, bytes: content.to_pack() }, text))
}

/// Turns a game's refusal into one that names the file and line.
fn explain(fault: Fault, paths: &[PathBuf], texts: &[Option<String>]) -> Error {
    match fault {
        Fault::Unsupported if !paths.is_empty() => Flaw::new(None, "the game takes no packs").in_file(&paths[0]),
        Fault::Pack(error) => match error.pack.map(|index| index as usize).filter(|&index| index < paths.len()) {
            Some(index) => {
                let line = texts[index].as_ref().and_then(|text| data::line_of(text, &error.key));
                Flaw { line, key: error.key, problem: error.problem }.in_file(&paths[index])
            }
            None => Error::Game(Fault::Pack(error)),
        },
        fault => Error::Game(fault),
    }
}
