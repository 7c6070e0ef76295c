//! A game's module under wasmtime.

use std::{
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError},
    thread,
    time::{Duration, Instant},
};

use phalanx_core::{
    Fault,
    abi::{self, Instance, Module, Op, Reply},
};
use wasmtime::{Config, Engine, Memory, ResourceLimiter, Store, Trap, TypedFunc, WasmParams, WasmResults};

/// How long one call may run. Making the largest worlds takes a few seconds, and a step should take far less.
pub const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(10);

/// How often running modules look at their time limit.
const TICK: Duration = Duration::from_millis(100);

/// Entries in a module's table of functions, each of which takes the host's memory. The largest games have thousands.
const MAX_TABLE_ENTRIES: usize = 1 << 20;

/// The process's one wasmtime, with the thread that keeps its time.
fn engine() -> Result<&'static Engine, Fault> {
    static ENGINE: OnceLock<Result<Engine, Fault>> = OnceLock::new();
    let engine = ENGINE.get_or_init(|| {
        let mut config = Config::new();
        // What may differ between hosts is off, or pinned down.
        config.wasm_relaxed_simd(false).wasm_threads(false).cranelift_nan_canonicalization(true);
        config.epoch_interruption(true).wasm_backtrace_max_frames(None);
        let engine = Engine::new(&config).map_err(|error| host("wasmtime cannot start", error))?;
        let ticking = engine.clone();
        let tick = move || loop {
            thread::sleep(TICK);
            ticking.increment_epoch();
        };
        thread::Builder::new()
            .name("phalanx-clock".into())
            .spawn(tick)
            .map_err(|error| host("cannot start a thread", error))?;
        Ok(engine)
    });
    engine.as_ref().map_err(Fault::clone)
}

fn host(what: &str, error: impl std::fmt::Display) -> Fault {
    Fault::Host(format!("{what}: {error:#}"))
}

/// The most bytes that a capped module may answer a call with. Decoded, they take many times as much of the host's memory.
fn longest_answer(op: Op) -> usize {
    match op {
        // These are not decoded, and were in the module's own memory.
        Op::Save | Op::Piece => usize::MAX,
        // A bit or a print for each of a large world's rows or pieces.
        Op::Sight | Op::Branch => 8 << 20,
        _ => SHORT_ANSWER,
    }
}

/// Enough for a description, a turn's events, an answer to a query, or a fault.
const SHORT_ANSWER: usize = 1 << 20;

/// What an instance may take.
#[derive(Clone)]
pub(crate) struct Caps {
    pub call_time: Duration,
    pub memory_bytes: Option<usize>,
    /// What the calls that play and read a turn share, in place of a time for each.
    pub meter: Option<Meter>,
}

/// The time that is left of a turn's.
#[derive(Clone)]
pub(crate) struct Meter {
    full: Duration,
    left: Arc<Mutex<Duration>>,
}

impl Meter {
    pub fn new(full: Duration) -> Self {
        Self { full, left: Arc::new(Mutex::new(full)) }
    }

    pub fn refill(&self) {
        *self.left() = self.full;
    }

    fn left(&self) -> MutexGuard<'_, Duration> {
        self.left.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Stops a module that grows past its cap. A refusal that it could see would make its turn differ from other hosts'.
struct Growth(Option<usize>);

#[derive(Debug, thiserror::Error)]
enum Excess {
    #[error("the game needed more than {} MiB of memory, and was stopped", .0 >> 20)]
    Memory(usize),
    #[error("the game gave an answer of more than {} MiB, and was stopped", .0 >> 20)]
    Answer(usize),
}

impl ResourceLimiter for Growth {
    fn memory_growing(&mut self, _: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        self.0.filter(|&cap| desired > cap).map_or(Ok(true), |cap| Err(Excess::Memory(cap).into()))
    }

    fn table_growing(&mut self, _: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(desired <= MAX_TABLE_ENTRIES)
    }

    fn memories(&self) -> usize {
        1
    }

    fn tables(&self) -> usize {
        1
    }
}

/// A module that is running under wasmtime. It is a [`Simulation`](phalanx_core::Simulation).
pub type WasmGame = Module<WasmInstance>;

/// A module that is compiled, and ready to run any number of matches.
#[derive(Clone)]
pub struct Compiled {
    module: wasmtime::Module,
}

impl Compiled {
    /// Compiles a module, and checks that it has no imports.
    pub fn new(bytes: &[u8]) -> Result<Self, Fault> {
        if !bytes.starts_with(b"\0asm") {
            return Err(Fault::Host("it is no WebAssembly module".into()));
        }
        let module = wasmtime::Module::new(engine()?, bytes).map_err(|error| host("the module is not valid", error))?;
        if let Some(import) = module.imports().next() {
            return Err(abi::refuse_import(import.module(), import.name()));
        }
        Ok(Self { module })
    }

    /// A fresh instance, each of whose calls is stopped after `time_limit`.
    pub fn instantiate(&self, time_limit: Duration) -> Result<WasmGame, Fault> {
        self.instance(Caps { call_time: time_limit, memory_bytes: None, meter: None }).map(Module::new)
    }

    pub(crate) fn instance(&self, caps: Caps) -> Result<WasmInstance, Fault> {
        let (mut store, time_limit) = (Store::new(self.module.engine(), Growth(caps.memory_bytes)), caps.call_time);
        store.limiter(|growth| growth);
        set_deadline(&mut store, time_limit);
        let stopped = |error| stopped(&error, time_limit);
        let instance = wasmtime::Instance::new(&mut store, &self.module, &[]).map_err(stopped)?;
        let version: TypedFunc<(), u32> = export(&mut store, instance, "phalanx_abi_version")?;
        abi::check_version(version.call(&mut store, ()).map_err(stopped)?)?;
        Ok(WasmInstance {
            compiled: self.clone(),
            memory: instance.get_memory(&mut store, "memory").ok_or_else(|| abi::missing_export("memory"))?,
            input: export(&mut store, instance, "phalanx_input")?,
            call: export(&mut store, instance, "phalanx_call")?,
            output: export(&mut store, instance, "phalanx_output")?,
            output_len: export(&mut store, instance, "phalanx_output_len")?,
            store,
            caps,
        })
    }
}

fn export<P: WasmParams, R: WasmResults>(
    store: &mut Store<Growth>,
    instance: wasmtime::Instance,
    name: &str,
) -> Result<TypedFunc<P, R>, Fault> {
    instance.get_typed_func(store, name).map_err(|_| abi::missing_export(name))
}

fn set_deadline(store: &mut Store<Growth>, time_limit: Duration) {
    store.set_epoch_deadline((time_limit.as_millis() / TICK.as_millis()).min(u32::MAX.into()) as u64 + 1);
}

fn stopped(error: &wasmtime::Error, time_limit: Duration) -> Fault {
    match (error.downcast_ref(), error.downcast_ref::<Excess>()) {
        (Some(Trap::Interrupt), _) => abi::out_of_time(time_limit),
        (_, Some(excess)) => Fault::Host(excess.to_string()),
        _ => host("the game trapped, as when it runs out of stack or memory", error),
    }
}

/// A module that is running under wasmtime.
pub struct WasmInstance {
    compiled: Compiled,
    store: Store<Growth>,
    memory: Memory,
    input: TypedFunc<u32, u32>,
    call: TypedFunc<u32, u32>,
    output: TypedFunc<(), u32>,
    output_len: TypedFunc<(), u32>,
    caps: Caps,
}

impl WasmInstance {
    fn try_call(&mut self, op: Op, input: &[u8]) -> wasmtime::Result<Reply> {
        let at = self.input.call(&mut self.store, input.len().try_into()?)?;
        self.memory.write(&mut self.store, at as usize, input)?;
        let failed = self.call.call(&mut self.store, op as u32)? != 0;
        Ok(Reply { failed, bytes: self.read_output(if failed { SHORT_ANSWER } else { longest_answer(op) })? })
    }

    fn read_output(&mut self, longest: usize) -> wasmtime::Result<Vec<u8>> {
        let (at, len) = (self.output.call(&mut self.store, ())?, self.output_len.call(&mut self.store, ())?);
        if self.caps.memory_bytes.is_some() && len as usize > longest {
            return Err(Excess::Answer(longest).into());
        }
        let bytes = self.memory.data(&self.store).get(at as usize..).and_then(|rest| rest.get(..len as usize));
        Ok(bytes.ok_or(Trap::MemoryOutOfBounds)?.to_vec())
    }
}

impl Instance for WasmInstance {
    fn call(&mut self, op: Op, input: &[u8]) -> Result<Reply, Fault> {
        let whole_world = matches!(op, Op::Start | Op::Load | Op::Save | Op::UsePacks);
        let meter = self.caps.meter.clone().filter(|_| !whole_world);
        let (limit, left) =
            meter.as_ref().map_or((self.caps.call_time, self.caps.call_time), |it| (it.full, *it.left()));
        set_deadline(&mut self.store, left);
        let began = meter.as_ref().map(|meter| (meter, Instant::now()));
        let reply = self.try_call(op, input).map_err(|error| match stopped(&error, limit) {
            // What a capped module left in its output is no panic's message.
            fault if error.is::<Excess>() => fault,
            fault => match self.read_output(SHORT_ANSWER) {
                Ok(message) if !message.is_empty() => Fault::Panic(String::from_utf8_lossy(&message).into()),
                _ => fault,
            },
        })?;
        if let Some((meter, began)) = began {
            *meter.left() = left.checked_sub(began.elapsed()).ok_or_else(|| abi::out_of_time(limit))?;
        }
        Ok(reply)
    }

    fn twin(&self) -> Result<Self, Fault> {
        self.compiled.instance(self.caps.clone())
    }
}
