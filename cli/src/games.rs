//! Finding a game by its name or path, and running it.

use std::{
    borrow::Cow,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, bail};
use phalanx_build::Crate;
use phalanx_core::{Game as Rules, Simulation, Workers, schema::Description};
use phalanx_host_native::{Compiled, Linked};
use phalanx_netcode::{Digest, GameId, PackId, limits::MAX_NAME_BYTES};
use phalanx_pack::Pack;

use crate::{
    options::{Engine, EngineOptions},
    output::note,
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
    pub module: Cow<'static, [u8]>,
    pub source: Option<PathBuf>,
    pub link: Option<Link>,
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
}

impl Running {
    /// Loads packs from their files, in order.
    pub fn with_packs(mut self, paths: &[PathBuf]) -> Result<Self> {
        for Pack { name, bytes } in phalanx_pack::load(paths, &mut self.simulation)? {
            // The name is only for messages, so a long one is cut.
            let name = name[..name.floor_char_boundary(MAX_NAME_BYTES)].into();
            self.id.packs.push(PackId { name, digest: Digest::of(&bytes) });
            self.packs.push(bytes);
        }
        Ok(self)
    }
}

impl From<&'static BuiltIn> for Game {
    fn from(game: &'static BuiltIn) -> Self {
        Self {
            label: game.name.into(),
            module: game.module.into(),
            source: Some(game.folder.into()),
            link: Some(game.link),
        }
    }
}

impl Game {
    /// A built-in game by its name, or a module by its path.
    pub fn find(name: &Path) -> Result<Self> {
        if let Some(game) = BUILT_IN.iter().find(|game| name == Path::new(game.name)) {
            return Ok(game.into());
        }
        if !name.exists() {
            let names: Vec<_> = BUILT_IN.iter().map(|game| game.name).collect();
            bail!("there is no game or file {name:?}; give the path of a .wasm, or one of {}", names.join(", "));
        }
        Self::read(name)
    }

    /// A game by name or path, or from the crate in a folder.
    pub fn find_or_build(path: &Path) -> Result<Self> {
        if !path.join("Cargo.toml").is_file() || BUILT_IN.iter().any(|game| path == Path::new(game.name)) {
            return Self::find(path);
        }
        Ok(Self { source: Some(path.into()), ..Self::read(&Crate::open(path)?.module()?.path)? })
    }

    pub fn read(path: &Path) -> Result<Self> {
        let module = crate::files::read(path)?;
        Ok(match BUILT_IN.iter().find(|game| game.module == module) {
            Some(game) => game.into(),
            None => Self { label: path.display().to_string(), module: module.into(), source: None, link: None },
        })
    }

    /// The game under wasmtime.
    pub fn instantiate(&self, time_limit: Duration) -> Result<Running> {
        self.instance_of(&self.compile()?, time_limit)
    }

    pub fn compile(&self) -> Result<Compiled> {
        Compiled::new(&self.module).with_context(|| self.label.clone())
    }

    /// The game under wasmtime, from what [`compile`](Self::compile) gave.
    pub fn instance_of(&self, module: &Compiled, time_limit: Duration) -> Result<Running> {
        let instance = module.instantiate(time_limit).with_context(|| self.label.clone())?;
        Ok(Running { is_module: true, ..self.running(Box::new(instance))? })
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
            id: GameId::new(&description, Digest::of(&self.module)),
            description,
            packs: Vec::new(),
            is_module: false,
        })
    }
}
