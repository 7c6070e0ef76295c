//! A game as a relay offers it.

use std::{collections::BTreeMap, fs, io, path::Path};

use bytes::Bytes;
use phalanx_netcode::{Choices, Digest, Settings};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::Error;

/// Of `game.json`. Keys that a later release adds are passed on to the pages.
const CARD_VERSION: u32 = 1;

/// A game that a relay offers: its module, and the packs, pages and usual room that go with it.
#[derive(Clone, Debug)]
pub struct Offer {
    name: String,
    module: Bytes,
    packs: Vec<(String, Bytes)>,
    pub(crate) pages: BTreeMap<String, Bytes>,
    card: Map<String, Value>,
    room: UsualRoom,
}

/// What a room of the game has unless its creator says otherwise.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct UsualRoom {
    seats: Option<u16>,
    rules: BTreeMap<String, i64>,
    #[serde(rename = "settings")]
    choices: Choices,
    #[serde(skip)]
    settings: Settings,
}

/// What `game.json` says of the files round it.
#[derive(Deserialize)]
struct Files {
    name: String,
    module: String,
    packs: Vec<Pack>,
}

#[derive(Deserialize)]
struct Pack {
    name: String,
    digest: String,
}

impl Offer {
    /// A module, under the name that its game has.
    pub fn new(name: &str, module: impl Into<Bytes>) -> Self {
        let (packs, pages, card, room) = Default::default();
        Self { name: name.into(), module: module.into(), packs, pages, card, room }
    }

    /// The game whose module is `NAME.wasm` in a folder that `phalanx build` wrote. A module that has no
    /// `games/NAME/game.json` beside it is offered as it is, under `NAME`.
    pub fn read(module: impl AsRef<Path>) -> Result<Self, Error> {
        let path = module.as_ref();
        let (stem, root) = (path.file_stem().unwrap_or_default(), path.with_file_name(""));
        let (folder, mut offer) = (root.join("games").join(stem), Self::new(&stem.to_string_lossy(), read(path)?));
        let card_path = folder.join("game.json");
        if !card_path.exists() {
            return Ok(offer);
        }
        let invalid = |problem: &dyn ToString| Error::File(card_path.clone(), io::Error::other(problem.to_string()));
        let card: Value = serde_json::from_slice(&read(&card_path)?).map_err(|problem| invalid(&problem))?;
        if card["format"] != CARD_VERSION {
            return Err(invalid(&format!(
                "it has format version {}, and this build reads {CARD_VERSION}",
                card["format"]
            )));
        }
        let files = Files::deserialize(&card).map_err(|problem| invalid(&problem))?;
        if files.module != Digest::of(&offer.module).to_string() {
            return Err(invalid(&format!("it is of another build than {}", path.display())));
        }
        offer.name = files.name;
        for Pack { name, digest } in files.packs {
            let digest: Digest = digest.parse().map_err(|_| invalid(&"a pack's digest has 64 hex digits"))?;
            let bytes = Some(read(&root.join(format!("packs/{digest}")))?).filter(|bytes| Digest::of(bytes) == digest);
            offer = offer.with_pack(&name, bytes.ok_or_else(|| invalid(&format!("packs/{digest} is damaged")))?);
        }
        offer.with_card(card).map_err(|problem| invalid(&problem))?.with_pages(folder)
    }

    /// This game with one more pack, from its file's name and its canonical bytes.
    pub fn with_pack(mut self, name: &str, bytes: impl Into<Bytes>) -> Self {
        self.packs.push((name.into(), bytes.into()));
        self
    }

    /// This game with a file that is served at `/games/NAME/PATH`.
    pub fn with_page(mut self, path: &str, bytes: impl Into<Bytes>) -> Self {
        self.pages.insert(path.into(), bytes.into());
        self
    }

    /// This game with all the files in a folder as its pages, but for hidden ones.
    pub fn with_pages(mut self, folder: impl AsRef<Path>) -> Result<Self, Error> {
        self.pages.extend(crate::site::read_folder(folder.as_ref())?);
        Ok(self)
    }

    /// This game with what its `phalanx.toml` says.
    #[doc(hidden)]
    pub fn with_card(mut self, card: Value) -> Result<Self, Error> {
        self.room = UsualRoom::deserialize(&card).map_err(|problem| Error::Config(problem.to_string()))?;
        let settings = self.room.choices.apply(Settings::default());
        self.room.settings = settings.map_err(|problem| Error::Config(problem.to_string()))?;
        self.card = if let Value::Object(card) = card { card } else { Map::new() };
        Ok(self)
    }

    /// This game under another name.
    #[doc(hidden)]
    pub fn named(self, name: &str) -> Self {
        Self { name: name.into(), ..self }
    }

    /// The game's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its module.
    pub fn module(&self) -> &[u8] {
        &self.module
    }

    /// The name and the canonical bytes of each of its packs, in order.
    pub fn packs(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.packs.iter().map(|(name, bytes)| (&**name, &**bytes))
    }

    /// The seats of its usual room, if it names a number.
    pub fn seats(&self) -> Option<u16> {
        self.room.seats
    }

    /// The rules that its usual room sets.
    pub fn rules(&self) -> &BTreeMap<String, i64> {
        &self.room.rules
    }

    /// The settings of its usual room.
    pub fn settings(&self) -> &Settings {
        &self.room.settings
    }

    /// Its module, and then its packs.
    pub(crate) fn assets(&self) -> impl Iterator<Item = &Bytes> {
        [&self.module].into_iter().chain(self.packs.iter().map(|(_, bytes)| bytes))
    }

    /// Its entry in `games.json`, which is also its `game.json`.
    #[doc(hidden)]
    pub fn listing(&self) -> Value {
        let digest = |bytes: &[u8]| Digest::of(bytes).to_string();
        let packs = self.packs().map(|(name, bytes)| json!({ "name": name, "digest": digest(bytes) }));
        let mut listing = Value::Object(self.card.clone());
        (listing["name"], listing["module"]) = (self.name().into(), digest(&self.module).into());
        if !self.card.is_empty() || !self.packs.is_empty() || !self.pages.is_empty() {
            (listing["format"], listing["packs"]) = (CARD_VERSION.into(), packs.collect());
            listing["view"] = self.pages.contains_key("view.js").into();
            listing["page"] = self.pages.contains_key("index.html").into();
        }
        listing
    }
}

pub(crate) fn read(path: &Path) -> Result<Vec<u8>, Error> {
    fs::read(path).map_err(|error| Error::File(path.into(), error))
}
