//! Worlds that come out the same, bit for bit, in browsers, under wasmtime, and natively.
//!
//! A game is a [`World`] of [`Table`]s, [`Grid`]s, [`Value`]s and [`Map`]s that implements [`Game`]. The [`Engine`]
//! plays it, and fingerprints, saves and rolls it back at a cost that follows what changed.
//!
//! ```
//! use phalanx_core::*;
//!
//! #[derive(World, Default)]
//! struct Tally { total: Value<i64> }
//!
//! impl Game for Tally {
//!     const NAME: &str = "tally";
//!     type Command = i32;
//!     type Event = ();
//!
//!     fn start(_: &Setup) -> Result<Self, SetupError> { Ok(Self::default()) }
//!     fn command(&mut self, _: Seat, add: i32, _: &mut Turn) -> Result<(), Refusal> {
//!         *self.total += i64::from(add);
//!         Ok(())
//!     }
//!     fn step(&mut self, _: &mut Turn) {}
//! }
//!
//! let mut engine = Engine::<Tally>::new();
//! engine.start(&Setup::new(7, 2))?;
//! engine.command(Seat(0), &5.to_bytes())?;
//! let turn = engine.step()?.turn;
//! println!("{turn} {}", engine.print(turn)?);
//! assert_eq!(*engine.world().unwrap().total, 5);
//! # Ok::<(), Fault>(())
//! ```
#![no_std]

extern crate alloc;
// Lets the derives name this crate from inside it.
extern crate self as phalanx_core;

#[doc(hidden)]
pub mod abi;
mod calendar;
#[cfg(feature = "json")]
#[doc(hidden)]
pub mod compare;
mod dice;
mod engine;
mod game;
#[cfg(feature = "json")]
pub mod json;
pub mod limits;
mod number;
pub mod pack;
mod portable;
mod print;
mod schedule;
pub mod schema;
mod simulation;
mod space;
mod world;

pub use phalanx_derive::{Portable, Row, World};

pub use self::{
    calendar::{Calendar, Date},
    dice::{Dice, Roller, Rolls},
    engine::Engine,
    game::{
        Constants, Game, Hidden, Holder, Migration, Outcome, Queries, Refusal, Rule, Seat, SeatChange, SeatInfo,
        SeatOption, Setup, SetupError, Sight, Turn,
    },
    number::{Angle, Fix32, Fix64, ParseNumberError, Vec2},
    portable::{DecodeError, Portable, Reader, Stored},
    print::Print,
    schedule::{Chunk, Edits, Lanes, Merge, Workers},
    simulation::{Branch, Fault, Node, Patch, PieceId, Retention, Simulation, Spot, Stepped},
    space::{FlowField, SpatialIndex, Terrain},
    world::{Cache, Cell, Column, Grid, Id, Ids, Map, Row, Sparse, SparseChunk, Table, Value, World},
};
// For the engine's own hosts and tools.
#[doc(hidden)]
pub use self::{
    engine::{Image, Layout},
    game::{Handover, Leftover},
};

/// The engine's version.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// What the derives and macros expand to. Not part of the public interface.
#[doc(hidden)]
pub mod __private {
    pub use alloc::{string::String, vec::Vec};

    use crate::{
        Column, Stored,
        schema::{Body, ColumnInfo, Fields, Registry, Shape},
    };
    pub use crate::{
        portable::{largest, put, take},
        world::{Part, Rows},
    };

    /// A field's name, and what gives its shape. Lists of these are data in a module, where calls would be code.
    pub type Field<'a> = (&'a str, fn(&mut Registry) -> Shape);

    #[inline(never)]
    pub fn fields(fields: &[Field<'_>], types: &mut Registry) -> Fields {
        fields.iter().map(|&(name, shape)| (name.into(), shape(types))).collect()
    }

    #[inline(never)]
    pub fn variants(variants: &[(&str, &[Field<'_>])], types: &mut Registry) -> Body {
        Body::Enum(variants.iter().map(|&(name, variant)| (name.into(), fields(variant, types))).collect())
    }

    #[inline(never)]
    pub fn column<T: Stored>(name: &str, types: &mut Registry) -> ColumnInfo {
        ColumnInfo { name: name.into(), shape: T::shape(types), size: Some(T::SIZE as u32) }
    }

    #[inline]
    pub fn stage<T: Stored>(column: &mut Column<T>, value: T) {
        column.stage(value);
    }
}
