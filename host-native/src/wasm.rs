//! A game's module under wasmtime.

use std::{sync::OnceLock, thread, time::Duration};

use phalanx_core::{
    Fault,
    abi::{self, Instance, Module, Op, Reply},
};
use wasmtime::{Config, Engine, Memory, Store, Trap, TypedFunc, WasmParams, WasmResults};

/// How long one call may run. Making the largest worlds takes a few seconds, and a step should take far less.
pub const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(10);

/// How often running modules look at their time limit.
const TICK: Duration = Duration::from_millis(100);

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
    pub fn instantiate(&self, time_limit: Duration) -> Result<Module<WasmInstance>, Fault> {
        self.instance(time_limit).map(Module::new)
    }

    fn instance(&self, time_limit: Duration) -> Result<WasmInstance, Fault> {
        let mut store = Store::new(self.module.engine(), ());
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
            time_limit,
        })
    }
}

fn export<P: WasmParams, R: WasmResults>(
    store: &mut Store<()>,
    instance: wasmtime::Instance,
    name: &str,
) -> Result<TypedFunc<P, R>, Fault> {
    instance.get_typed_func(store, name).map_err(|_| abi::missing_export(name))
}

fn set_deadline(store: &mut Store<()>, time_limit: Duration) {
    store.set_epoch_deadline((time_limit.as_millis() / TICK.as_millis()).min(u32::MAX.into()) as u64 + 1);
}

fn stopped(error: &wasmtime::Error, time_limit: Duration) -> Fault {
    match error.downcast_ref() {
        Some(Trap::Interrupt) => abi::out_of_time(time_limit),
        _ => host("the game trapped, as when it runs out of stack or memory", error),
    }
}

/// A module that is running under wasmtime.
pub struct WasmInstance {
    compiled: Compiled,
    store: Store<()>,
    memory: Memory,
    input: TypedFunc<u32, u32>,
    call: TypedFunc<u32, u32>,
    output: TypedFunc<(), u32>,
    output_len: TypedFunc<(), u32>,
    time_limit: Duration,
}

impl WasmInstance {
    fn try_call(&mut self, op: Op, input: &[u8]) -> wasmtime::Result<Reply> {
        set_deadline(&mut self.store, self.time_limit);
        let at = self.input.call(&mut self.store, input.len().try_into()?)?;
        self.memory.write(&mut self.store, at as usize, input)?;
        let failed = self.call.call(&mut self.store, op as u32)? != 0;
        Ok(Reply { failed, bytes: self.read_output()? })
    }

    fn read_output(&mut self) -> wasmtime::Result<Vec<u8>> {
        let (at, len) = (self.output.call(&mut self.store, ())?, self.output_len.call(&mut self.store, ())?);
        let bytes = self.memory.data(&self.store).get(at as usize..).and_then(|rest| rest.get(..len as usize));
        Ok(bytes.ok_or(Trap::MemoryOutOfBounds)?.to_vec())
    }
}

impl Instance for WasmInstance {
    fn call(&mut self, op: Op, input: &[u8]) -> Result<Reply, Fault> {
        self.try_call(op, input).map_err(|error| match self.read_output() {
            Ok(message) if !message.is_empty() => Fault::Panic(String::from_utf8_lossy(&message).into()),
            _ => stopped(&error, self.time_limit),
        })
    }

    fn twin(&self) -> Result<Self, Fault> {
        self.compiled.instance(self.time_limit)
    }
}
