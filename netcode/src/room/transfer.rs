//! The room's end of a bulk link.

use std::sync::Arc;

use super::Link;
use crate::{
    bulk::{Packed, credit_after},
    file::Snapshot,
    limits::CREDIT_PIECES,
    wire::{Cargo, Down},
};

pub(super) struct Transfer {
    /// The main link of the client that opened it.
    pub owner: Link,
    pub flow: Flow,
}

pub(super) enum Flow {
    /// A snapshot going out, and how many of its pieces have gone.
    Out(Arc<Snapshot>, usize),
    In(Cargo, Packed),
}

impl Flow {
    /// The pieces that `credit` allows.
    pub fn grant(&mut self, credit: u32) -> Result<Vec<Down>, &'static str> {
        let Self::Out(snapshot, sent) = self else { return Err("credit came from a sender") };
        let pieces = snapshot.packed.pieces.iter().skip(*sent).take(credit.min(CREDIT_PIECES) as usize);
        let pieces: Vec<_> = pieces.cloned().map(Down::Piece).collect();
        *sent += pieces.len();
        Ok(pieces)
    }

    /// Takes a piece, and returns any credit for more.
    pub fn receive(&mut self, piece: Vec<u8>) -> Result<Vec<Down>, &'static str> {
        let Self::In(_, packed) = self else { return Err("a piece came from a receiver") };
        packed.push(piece)?;
        Ok(credit_after(packed.pieces.len()).map(Down::Credit).into_iter().collect())
    }

    pub fn has_arrived(&self) -> bool {
        matches!(self, Self::In(_, packed) if packed.is_whole())
    }
}
