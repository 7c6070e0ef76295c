//! The module ABI: how a [`Simulation`] crosses the border of a wasm module. `docs/formats.md` specifies it.
//!
//! Games use [`export_game!`](crate::export_game), and hosts implement [`Instance`].

mod guest;
mod host;

use alloc::{format, string::String, vec::Vec};

#[doc(hidden)]
pub use self::guest::Guest;
pub use self::host::{Instance, Module, check_version, missing_export, out_of_time, refuse_import};
use crate::{DecodeError, Fault, Portable, Reader, Simulation};

/// The version of the ABI that this engine speaks.
pub const VERSION: u32 = 1;

/// The calls of [`Simulation`], by their numbers in the ABI.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is the method of the same name")]
pub enum Op {
    Describe,
    Start,
    Command,
    ChangeSeat,
    Step,
    Print,
    Save,
    Load,
    Suggest,
    Query,
    Sight,
    KeepCheckpoints,
    Restore,
    Branch,
    Piece,
    Patch,
    DropCaches,
    SeatOptions,
    UsePacks,
    Corrupt,
    Migrate,
    IsBusy,
    Data,
    Constants,
}

/// What a call returns, before it is decoded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reply {
    /// Whether the call failed, in which case the bytes are an encoded [`Fault`].
    pub failed: bool,
    /// The output.
    pub bytes: Vec<u8>,
}

/// Carries out one encoded call. Snapshots, pieces and constants go as they are; all else is [`Portable`].
pub fn serve(simulation: &mut dyn Simulation, op: u32, input: &[u8]) -> Reply {
    match Op::from_bytes(&op.to_bytes()).map_err(|_| Fault::Unsupported).and_then(|op| dispatch(simulation, op, input))
    {
        Ok(bytes) => Reply { failed: false, bytes },
        Err(fault) => Reply { failed: true, bytes: fault.to_bytes() },
    }
}

fn dispatch(simulation: &mut dyn Simulation, op: Op, input: &[u8]) -> Result<Vec<u8>, Fault> {
    fn malformed(error: DecodeError) -> Fault {
        Fault::BadCall(format!("the call's arguments are malformed: {error}"))
    }
    fn read<T: Portable>(input: &[u8]) -> Result<T, Fault> {
        T::from_bytes(input).map_err(malformed)
    }
    Ok(match op {
        Op::Describe => simulation.describe()?.to_bytes(),
        Op::Start => simulation.start(&read(input)?)?.to_bytes(),
        Op::Command => {
            let (seat, command): (_, Vec<u8>) = read(input)?;
            simulation.command(seat, &command)?.to_bytes()
        }
        Op::ChangeSeat => simulation.change_seat(read(input)?)?.to_bytes(),
        Op::Step => simulation.step()?.to_bytes(),
        Op::Print => simulation.print(read(input)?)?.to_bytes(),
        Op::Save => simulation.save(read(input)?)?,
        Op::Load => simulation.load(input)?.to_bytes(),
        Op::Suggest => simulation.suggest(read(input)?)?.to_bytes(),
        Op::Query => {
            let (name, seat, question): (String, _, Vec<u8>) = read(input)?;
            simulation.query(&name, seat, &question)?
        }
        Op::Sight => simulation.sight(read(input)?)?.to_bytes(),
        Op::KeepCheckpoints => simulation.keep_checkpoints(read(input)?)?.to_bytes(),
        Op::Restore => simulation.restore(read(input)?)?.to_bytes(),
        Op::Branch => read(input).and_then(|(turn, node)| simulation.branch(turn, node))?.to_bytes(),
        Op::Piece => read(input).and_then(|(turn, piece)| simulation.piece(turn, piece))?,
        Op::Patch => read(input).and_then(|(turn, patch)| simulation.patch(turn, &patch))?.to_bytes(),
        Op::SeatOptions => simulation.seat_options(&read(input)?)?.to_bytes(),
        Op::UsePacks => simulation.use_packs(&read::<Vec<_>>(input)?)?.to_bytes(),
        Op::Corrupt => simulation.corrupt(read(input)?)?.to_bytes(),
        Op::Migrate => {
            let mut input = Reader::new(input);
            let old = input.read().map_err(malformed)?;
            simulation.migrate(input.rest(), &old)?.to_bytes()
        }
        Op::Data => simulation.data()?.to_bytes(),
        Op::Constants => simulation.constants()?,
        Op::IsBusy => simulation.is_busy()?.to_bytes(),
        Op::DropCaches => simulation.drop_caches()?.to_bytes(),
    })
}
