//! A game that is linked into this program.

use std::panic::{AssertUnwindSafe, catch_unwind};

use phalanx_core::{Engine, Fault, Game, Simulation, Workers};

/// A linked [`Game`] whose panics become [`Fault::Panic`], as a module's do. Unlike a module it has no time limit.
pub struct Linked<G: Game> {
    engine: Engine<G>,
    /// What the game panicked with. Every later call gives it again.
    broken: Option<Fault>,
}

impl<G: Game> Default for Linked<G> {
    fn default() -> Self {
        Self::with_workers(Workers::default())
    }
}

impl<G: Game> Linked<G> {
    /// The game on the caller's thread.
    pub fn new() -> Self {
        Self::default()
    }

    /// The game with threads for its passes, hashing and snapshots.
    pub fn with_workers(workers: Workers) -> Self {
        Self { engine: Engine::with_workers(workers), broken: None }
    }

    /// The world, once a match has started, and unless the game has panicked.
    pub fn world(&self) -> Option<&G> {
        self.engine.world().filter(|_| self.broken.is_none())
    }

    fn guarded<T>(&mut self, call: impl FnOnce(&mut dyn Simulation) -> Result<T, Fault>) -> Result<T, Fault> {
        self.broken.clone().map_or(Ok(()), Err)?;
        // The half-changed world is never looked at again.
        catch_unwind(AssertUnwindSafe(|| call(&mut self.engine))).unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref().copied());
            Err(self.broken.insert(Fault::Panic(text.unwrap_or("no message").into())).clone())
        })
    }
}

impl<G: Game> Simulation for Linked<G> {
    phalanx_core::forward_simulation!(|this, call| this.guarded(call));

    fn twin(&mut self) -> Result<Box<dyn Simulation>, Fault> {
        Ok(Box::new(Self { engine: self.engine.fresh(), broken: None }))
    }
}
