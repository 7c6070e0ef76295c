//! Referees that run their rooms' modules under wasmtime, each on a thread of its own.

use std::{
    collections::VecDeque,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc, Mutex, OnceLock, PoisonError,
        mpsc::{Receiver, TryRecvError},
    },
    thread,
    time::Duration,
};

use phalanx_core::{Fault, SeatOption, Setup, Simulation, abi::Module};
use phalanx_netcode::{Digest, FromReferee, GameId, Platform, Referee, Referees, ToReferee};

use crate::{
    Compiled, DEFAULT_TIME_LIMIT,
    wasm::{Caps, Meter},
};

/// Compiled modules that are kept for the next room. A room keeps its own for as long as it runs.
const CACHED_MODULES: usize = 32;

/// Bytes in a module that a referee compiles. Compiling cannot be stopped, and takes seconds and some tens of times the
/// memory for each MiB. The demo games have less than one.
const MAX_MODULE_BYTES: usize = 16 << 20;

/// The share of a referee's memory that may go to checkpoints, from which it repairs odd clients.
const CHECKPOINT_SHARE: usize = 4;

/// What a referee's module may take. One that takes more is stopped, and its room goes on without a referee.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RefereeLimits {
    /// The time for one turn: its commands, its step, its print, and what every thin client sees. It is measured by the
    /// clock, so it leaves room for a busy machine. Making, loading or saving a world may take ten times as long, or
    /// [`DEFAULT_TIME_LIMIT`].
    pub turn_time: Duration,
    /// The module's memory. The default holds a world of some millions of entities with its checkpoints.
    pub memory_bytes: usize,
}

impl Default for RefereeLimits {
    fn default() -> Self {
        Self { turn_time: Duration::from_secs(1), memory_bytes: 1 << 30 }
    }
}

/// Gives a relay's rooms their referees. Each module is compiled once.
#[derive(Clone, Default)]
pub struct WasmReferees {
    limits: RefereeLimits,
    /// The most recently used is last.
    cache: Arc<Mutex<VecDeque<(Digest, Compilation)>>>,
    /// Held while compiling. One module at a time keeps every core busy, and more would only add to the memory.
    compiler: Arc<Mutex<()>>,
}

type Compilation = Arc<OnceLock<Result<Compiled, Fault>>>;

impl WasmReferees {
    /// Referees with these limits.
    pub fn new(limits: RefereeLimits) -> Self {
        Self { limits, ..Self::default() }
    }

    /// Compiles a module, unless it is in the cache. This blocks, also while another thread compiles.
    pub fn compile(&self, module: &[u8]) -> Result<Compiled, Fault> {
        if module.len() > MAX_MODULE_BYTES {
            return Err(Fault::Host(format!("a referee takes no module of more than {} MiB", MAX_MODULE_BYTES >> 20)));
        }
        let digest = Digest::of(module);
        let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        let known = cache.iter().position(|(known, _)| *known == digest).and_then(|index| cache.remove(index));
        let compilation = known.map(|(_, compilation)| compilation).unwrap_or_default();
        if cache.len() == CACHED_MODULES {
            cache.pop_front();
        }
        cache.push_back((digest, compilation.clone()));
        drop(cache);
        let compile = || {
            let _turn = self.compiler.lock().unwrap_or_else(PoisonError::into_inner);
            Compiled::new(module)
        };
        compilation.get_or_init(compile).clone()
    }

    /// What the relay's admin API asks about a booking: which game a module is with these packs, and what its seats may
    /// choose. It fails if the game refuses the packs or the setup. This blocks while it makes the starting world.
    pub fn examine(
        &self,
        module: &[u8],
        packs: &[(String, Vec<u8>)],
        setup: &Setup,
    ) -> Result<(GameId, Vec<SeatOption>), Fault> {
        let mut game = self.compile(module)?.instantiate(DEFAULT_TIME_LIMIT)?;
        let description = game.describe()?;
        let id = GameId::new(&description, Digest::of(module));
        game.use_packs(&Vec::from_iter(packs.iter().map(|(_, bytes)| bytes.clone())))?;
        let setup = setup.clone().checked(&description)?;
        let options = game.seat_options(&setup)?;
        // Only the game knows all that it refuses, and the matchmaker should hear of that before the players do.
        game.start(&setup)?;
        Ok((packs.iter().fold(id, |id, (name, bytes)| id.with_pack(name, bytes)), options))
    }

    fn run(
        &self,
        game: GameId,
        mut assets: Vec<Vec<u8>>,
        inbox: &Receiver<ToReferee>,
        reply: &mut dyn FnMut(FromReferee) -> bool,
    ) -> Result<(), Fault> {
        if !assets.iter().map(|asset| Digest::of(asset)).eq(game.assets()) {
            return Err(Fault::Host("the module or a pack does not have its digest".into()));
        }
        let RefereeLimits { turn_time, memory_bytes } = self.limits;
        let (meter, call_time) = (Meter::new(turn_time), DEFAULT_TIME_LIMIT.max(turn_time.saturating_mul(10)));
        let caps = Caps { call_time, memory_bytes: Some(memory_bytes), meter: Some(meter.clone()) };
        let mut world = Module::new(self.compile(&assets.remove(0))?.instance(caps)?);
        world.use_packs(&assets)?;
        drop(assets);
        let name = format!("wasmtime on {} {}", std::env::consts::ARCH, std::env::consts::OS);
        let checkpoint_bytes = (memory_bytes / CHECKPOINT_SHARE) as u64;
        let mut referee = Referee::new(world, game, Platform { name, module: true }, checkpoint_bytes);
        loop {
            meter.refill();
            let worked = referee.work();
            if !std::iter::from_fn(|| referee.poll()).all(&mut *reply) || referee.has_failed() {
                return Ok(());
            }
            // One at a time, so that what waits stays in the inbox and a room that has gone is noticed at once.
            match if worked { inbox.try_recv() } else { inbox.recv().map_err(TryRecvError::from) } {
                Ok(message) => {
                    meter.refill();
                    referee.handle(message);
                }
                Err(TryRecvError::Empty) => {}
                Err(TryRecvError::Disconnected) => return Ok(()),
            }
        }
    }
}

impl Referees for WasmReferees {
    fn call(
        &self,
        room: &str,
        game: GameId,
        assets: Vec<Vec<u8>>,
        inbox: Receiver<ToReferee>,
        mut reply: Box<dyn FnMut(FromReferee) -> bool + Send>,
    ) {
        let this = self.clone();
        let work = move || {
            give_way();
            let ran = catch_unwind(AssertUnwindSafe(|| this.run(game, assets, &inbox, &mut reply)));
            if let Err(fault) = ran.unwrap_or_else(|_| Err(Fault::Host("a fault in the engine".into()))) {
                reply(FromReferee::failed(fault));
            }
        };
        // The room learns of a failure here as the link closes.
        if let Err(error) = thread::Builder::new().name("phalanx-referee".into()).spawn(work) {
            tracing::error!(room, %error, "cannot start a thread for the referee");
        }
    }
}

/// Lets the relay's threads go first, so that busy modules cannot delay other rooms' turns. Only Linux has a priority
/// for each thread that can be lowered this simply.
fn give_way() {
    #[cfg(target_os = "linux")]
    {
        const NICENESS: i32 = 5;
        _ = rustix::process::setpriority_process(Some(rustix::thread::gettid()), NICENESS);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use phalanx_core::schema::Description;

    use super::*;

    /// Why a referee of this module stops.
    fn fault(module: Vec<u8>) -> String {
        let game = GameId::new(&Description::new("any", "1"), Digest::of(&module));
        WasmReferees::default().run(game, vec![module], &mpsc::channel().1, &mut |_| true).unwrap_err().to_string()
    }

    #[test]
    fn a_huge_module_is_not_compiled() {
        assert_eq!(fault(vec![0; MAX_MODULE_BYTES + 1]), "a referee takes no module of more than 16 MiB");
        assert!(fault(vec![0; MAX_MODULE_BYTES]).contains("no WebAssembly module"));
    }

    #[test]
    fn a_huge_answer_is_not_read() {
        let answering = |bytes: usize| {
            let text = format!(
                r#"(module (memory (export "memory") 64)
                (func (export "phalanx_abi_version") (result i32) i32.const 1)
                (func (export "phalanx_input") (param i32) (result i32) i32.const 0)
                (func (export "phalanx_call") (param i32) (result i32) i32.const 0)
                (func (export "phalanx_output") (result i32) i32.const 0)
                (func (export "phalanx_output_len") (result i32) i32.const {bytes}))"#
            );
            fault(wat::parse_str(text).unwrap())
        };
        assert!(answering(1 << 20).contains("is malformed"), "{}", answering(1 << 20));
        assert_eq!(answering((1 << 20) + 1), "the game gave an answer of more than 1 MiB, and was stopped");
    }
}
