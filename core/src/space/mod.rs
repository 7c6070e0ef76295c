//! Finding neighbours and ways. Every tie is broken by a fixed rule, so every target finds the same.

mod index;
mod path;

pub use self::{
    index::SpatialIndex,
    path::{FlowField, Terrain},
};
