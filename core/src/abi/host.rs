//! The host's side of the ABI, shared by wasmtime and browsers.

use alloc::{boxed::Box, format, string::String, vec::Vec};

use super::{Op, Reply, VERSION};
use crate::{
    Branch, Fault, Handover, Hidden, Node, Patch, PieceId, Portable, Print, Refusal, Retention, Seat, SeatChange,
    SeatOption, Setup, Simulation, Spot, Stepped, schema::Description,
};

/// A running module, as far as moving bytes in and out of it.
pub trait Instance: Sized + 'static {
    /// Makes one call. An error means that the module trapped or was stopped, and must not be called again.
    fn call(&mut self, op: Op, input: &[u8]) -> Result<Reply, Fault>;

    /// Another instance of the same module, as it is before any call.
    fn twin(&self) -> Result<Self, Fault> {
        Err(Fault::Unsupported)
    }
}

/// Refuses a module that was built for another version of the ABI.
pub fn check_version(version: u32) -> Result<(), Fault> {
    if version == VERSION {
        return Ok(());
    }
    Err(Fault::Host(format!("the module has ABI version {version}, and this host runs version {VERSION}")))
}

/// The refusal of a module that imports something.
pub fn refuse_import(module: &str, name: &str) -> Fault {
    Fault::Host(format!(
        "the module imports {name:?} from {module:?}, but a game may have no imports: \
         no clock, file or random source may reach it"
    ))
}

/// The refusal of a module that lacks one of the ABI's exports.
pub fn missing_export(name: &str) -> Fault {
    Fault::Host(format!("the module is no Phalanx game: it does not export `{name}` as `export_game!` would"))
}

/// The fault of a call that the host stopped.
pub fn out_of_time(limit: core::time::Duration) -> Fault {
    Fault::Host(format!("the game ran for more than {limit:?} in one call, and was stopped; does it loop for ever?"))
}

/// A [`Simulation`] that runs in a module.
pub struct Module<I> {
    instance: I,
    /// What stopped the instance. Every later call gives it again.
    broken: Option<Fault>,
    /// The packs that it last took, for a twin.
    packs: Vec<Vec<u8>>,
}

impl<I: Instance> Module<I> {
    /// Wraps a fresh instance.
    pub fn new(instance: I) -> Self {
        Self { instance, broken: None, packs: Vec::new() }
    }

    /// Gives the instance back.
    pub fn into_inner(self) -> I {
        self.instance
    }

    fn raw(&mut self, op: Op, input: &[u8]) -> Result<Vec<u8>, Fault> {
        self.broken.clone().map_or(Ok(()), Err)?;
        match self.instance.call(op, input).inspect_err(|fault| self.broken = Some(fault.clone()))? {
            Reply { failed: false, bytes } => Ok(bytes),
            Reply { failed: true, bytes } => Err(decode(op, &bytes)?),
        }
    }

    fn ask<T: Portable>(&mut self, op: Op, arguments: &impl Portable) -> Result<T, Fault> {
        decode(op, &self.raw(op, &arguments.to_bytes())?)
    }
}

fn decode<T: Portable>(op: Op, bytes: &[u8]) -> Result<T, Fault> {
    T::from_bytes(bytes).map_err(|error| Fault::Host(format!("the module's answer to {op:?} is malformed: {error}")))
}

impl<I: Instance> Simulation for Module<I> {
    fn start(&mut self, setup: &Setup) -> Result<(), Fault> {
        self.ask(Op::Start, setup)
    }

    fn command(&mut self, seat: Seat, command: &[u8]) -> Result<Option<Refusal>, Fault> {
        self.ask(Op::Command, &(seat, command.to_vec()))
    }

    fn step(&mut self) -> Result<Stepped, Fault> {
        self.ask(Op::Step, &())
    }

    fn save(&mut self, turn: u64) -> Result<Vec<u8>, Fault> {
        self.raw(Op::Save, &turn.to_bytes())
    }

    fn load(&mut self, snapshot: &[u8]) -> Result<u64, Fault> {
        decode(Op::Load, &self.raw(Op::Load, snapshot)?)
    }

    fn print(&mut self, turn: u64) -> Result<Print, Fault> {
        self.ask(Op::Print, &turn)
    }

    fn change_seat(&mut self, change: SeatChange) -> Result<(), Fault> {
        self.ask(Op::ChangeSeat, &change)
    }

    fn suggest(&mut self, seat: Seat) -> Result<Vec<Vec<u8>>, Fault> {
        self.ask(Op::Suggest, &seat)
    }

    fn seat_options(&mut self, setup: &Setup) -> Result<Vec<SeatOption>, Fault> {
        self.ask(Op::SeatOptions, setup)
    }

    fn use_packs(&mut self, packs: &[Vec<u8>]) -> Result<(), Fault> {
        let packs = packs.to_vec();
        self.ask(Op::UsePacks, &packs).map(|()| self.packs = packs)
    }

    fn describe(&mut self) -> Result<Description, Fault> {
        self.ask(Op::Describe, &())
    }

    fn data(&mut self) -> Result<Vec<u8>, Fault> {
        self.ask(Op::Data, &())
    }

    fn constants(&mut self) -> Result<Vec<u8>, Fault> {
        self.raw(Op::Constants, &[])
    }

    fn is_busy(&mut self) -> Result<bool, Fault> {
        self.ask(Op::IsBusy, &())
    }

    fn query(&mut self, name: &str, seat: Seat, question: &[u8]) -> Result<Vec<u8>, Fault> {
        self.raw(Op::Query, &(String::from(name), seat, question.to_vec()).to_bytes())
    }

    fn sight(&mut self, seat: Option<Seat>) -> Result<Vec<Hidden>, Fault> {
        self.ask(Op::Sight, &seat)
    }

    fn keep_checkpoints(&mut self, retention: Retention) -> Result<(), Fault> {
        self.ask(Op::KeepCheckpoints, &retention)
    }

    fn restore(&mut self, turn: u64) -> Result<(), Fault> {
        self.ask(Op::Restore, &turn)
    }

    fn branch(&mut self, turn: u64, node: Node) -> Result<Branch, Fault> {
        self.ask(Op::Branch, &(turn, node))
    }

    fn piece(&mut self, turn: u64, piece: PieceId) -> Result<Vec<u8>, Fault> {
        self.raw(Op::Piece, &(turn, piece).to_bytes())
    }

    fn patch(&mut self, turn: u64, patch: &Patch) -> Result<(), Fault> {
        self.ask(Op::Patch, &(turn, patch.clone()))
    }

    fn drop_caches(&mut self) -> Result<(), Fault> {
        self.ask(Op::DropCaches, &())
    }

    fn corrupt(&mut self, spot: Spot) -> Result<(), Fault> {
        self.ask(Op::Corrupt, &spot)
    }

    fn migrate(&mut self, snapshot: &[u8], old: &Handover) -> Result<Vec<String>, Fault> {
        decode(Op::Migrate, &self.raw(Op::Migrate, &[&old.to_bytes(), snapshot].concat())?)
    }

    fn twin(&mut self) -> Result<Box<dyn Simulation>, Fault> {
        let mut twin = Self::new(self.instance.twin()?);
        twin.use_packs(&self.packs)?;
        Ok(Box::new(twin))
    }
}
