//! Finding a game by its name or path, and running it.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
    time::Duration,
};

use anyhow::{Context, Result, bail};
use phalanx_core::{Game as Rules, Simulation, Workers, schema::Description};
use phalanx_host_native::{Compiled, Linked};
use phalanx_netcode::{Digest, GameId, Platform};
use phalanx_pack::Pack;
use phalanx_relay::Offer;

use crate::{
    options::{Engine, EngineOptions},
    output::note,
    project,
};

type Link = fn(Workers) -> Box<dyn Simulation>;

/// A game that is built into this binary, both as a module and linked.
pub struct BuiltIn {
    pub name: &'static str,
    pub module: &'static [u8],
    folder: &'static str,
    link: Link,
}

macro_rules! built_in {
    ($folder:literal, $name:literal, $game:ty) => {
        BuiltIn {
            name: <$game>::NAME,
            module: include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".wasm")),
            folder: concat!(env!("CARGO_MANIFEST_DIR"), "/../", $folder, "/", $name),
            link: |workers| Box::new(Linked::<$game>::with_workers(workers)),
        }
    };
}

pub static BUILT_IN: [BuiltIn; 3] = [
    built_in!("games", "minimal", minimal::Chase),
    built_in!("games", "realms", realms::Realms),
    built_in!("games", "skirmish", skirmish::Skirmish),
];

pub static VECTORS: BuiltIn = built_in!("tools/inspect", "vectors", phalanx_vectors::Vectors);

/// A game as the user named it.
pub struct Game {
    label: String,
    /// Its module, and whatever its `phalanx.toml` adds.
    pub offer: Offer,
    pub source: Option<PathBuf>,
    pub link: Option<Link>,
    compiled: OnceLock<Compiled>,
}

/// A game that is ready to play.
pub struct Running {
    pub simulation: Box<dyn Simulation>,
    pub description: Description,
    pub id: GameId,
    /// The canonical bytes of its packs.
    pub packs: Vec<Vec<u8>>,
    /// Whether it is the module under wasmtime, and not linked.
    pub is_module: bool,
    pub offer: Offer,
}

impl Running {
    /// Loads the game's own packs, and then others from their files, in order.
    pub fn with_packs(mut self, paths: &[PathBuf]) -> Result<Self> {
        for Pack { name, bytes, .. } in phalanx_pack::load_over(self.offer.packs(), paths, &mut self.simulation)? {
            self.id = self.id.with_pack(&name, &bytes);
            self.packs.push(bytes);
        }
        Ok(self)
    }

    /// Its module and packs, for a relay that lacks them.
    pub fn assets(&self) -> Vec<Arc<[u8]>> {
        [self.offer.module()].into_iter().chain(self.packs.iter().map(Vec::as_slice)).map(Into::into).collect()
    }

    /// What it runs on, on this machine.
    pub fn platform(&self, machine: &Platform) -> Platform {
        let name = format!("{} on {}", if self.is_module { "wasmtime" } else { "linked" }, machine.name);
        Platform { name, module: self.is_module }
    }
}

impl BuiltIn {
    pub fn offer(&self) -> Offer {
        Offer::new(self.name, self.module)
    }
}

impl From<&'static BuiltIn> for Game {
    fn from(game: &'static BuiltIn) -> Self {
        Self { source: Some(game.folder.into()), link: Some(game.link), ..Self::new(game.name, game.offer()) }
    }
}

impl Game {
    pub fn new(label: impl ToString, offer: Offer) -> Self {
        Self { label: label.to_string(), offer, source: None, link: None, compiled: OnceLock::new() }
    }

    /// A built-in game by its name, a module by its path, or the crate in a folder, which is built.
    pub fn find(name: &Path) -> Result<Self> {
        if let Some(game) = BUILT_IN.iter().find(|game| name == Path::new(game.name)) {
            return Ok(game.into());
        }
        if !name.exists() {
            let names = Vec::from_iter(BUILT_IN.iter().map(|game| game.name)).join(", ");
            bail!("there is no game or file {name:?}; give a crate's folder, the path of a .wasm, or one of {names}");
        }
        if name.is_dir() { project::build(name).map(|built| built.game) } else { Self::read(name) }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let offer = Offer::read(path)?;
        Ok(match BUILT_IN.iter().find(|game| game.module == offer.module()) {
            Some(game) => Self { offer, ..game.into() },
            None => Self::new(path.display(), offer),
        })
    }

    pub fn module(&self) -> &[u8] {
        self.offer.module()
    }

    /// The game under wasmtime.
    pub fn instantiate(&self, time_limit: Duration) -> Result<Running> {
        let instance = self.compiled()?.instantiate(time_limit).with_context(|| self.label.clone())?;
        Ok(Running { is_module: true, ..self.running(Box::new(instance))? })
    }

    pub fn compiled(&self) -> Result<&Compiled> {
        if let Some(compiled) = self.compiled.get() {
            return Ok(compiled);
        }
        let compiled = Compiled::new(self.module()).with_context(|| self.label.clone())?;
        Ok(self.compiled.get_or_init(|| compiled))
    }

    /// The game on the engine that the user chose: by default linked if it is built in, and else under wasmtime.
    pub fn run(&self, options: &EngineOptions) -> Result<Running> {
        match (options.engine, self.link) {
            (Some(Engine::Native) | None, Some(link)) => self.running(link(Workers::new(options.threads)?)),
            (Some(Engine::Native), None) => {
                bail!("{} is not built in, so it runs only with --engine wasmtime", self.label)
            }
            _ => {
                if options.threads.get() > 1 {
                    note("warning: --threads applies only to the native engine; a module runs on one thread");
                }
                self.instantiate(options.limit.time_limit)
            }
        }
    }

    pub fn running(&self, mut simulation: Box<dyn Simulation>) -> Result<Running> {
        let description = simulation.describe().with_context(|| self.label.clone())?;
        Ok(Running {
            simulation,
            id: GameId::new(&description, Digest::of(self.module())),
            description,
            packs: Vec::new(),
            is_module: false,
            offer: self.offer.clone(),
        })
    }
}
