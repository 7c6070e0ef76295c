//! The scheduler: passes over chunks, whose results merge in chunk order. Nothing else in a game starts threads.

mod lanes;
mod merge;
mod workers;

use alloc::vec::Vec;

pub use self::{
    lanes::Lanes,
    merge::{Edits, Merge},
    workers::Workers,
};
use crate::limits::CHUNK_ROWS;

/// The chunk that one call of a [pass](crate::Turn::pass) works on.
pub struct Chunk<E> {
    start: usize,
    len: usize,
    events: Vec<E>,
}

impl<E> Chunk<E> {
    /// The table's rows that this chunk holds. Item `i` of each slice is row `rows().start + i`.
    #[inline]
    pub fn rows(&self) -> core::ops::Range<usize> {
        self.start..self.start + self.len
    }

    /// Emits an event. Events of a pass come out in chunk order.
    pub fn emit(&mut self, event: E) {
        self.events.push(event);
    }
}

/// Keeps a pass's loop out of the step's function. wasmtime keeps far more in registers in a small one.
#[inline(never)]
fn apart<R>(work: impl FnOnce() -> R) -> R {
    work()
}

pub(crate) fn pass<L: Lanes, M: Merge, E: Send>(
    workers: &Workers,
    events: &mut Vec<E>,
    lanes: L,
    work: impl Fn(&mut Chunk<E>, L::Slices) -> M + Sync,
) -> M {
    let rows = lanes.rows();
    let results = workers.map(lanes.split().enumerate().collect(), |(index, lanes)| {
        let start = index * CHUNK_ROWS;
        let mut chunk = Chunk { start, len: CHUNK_ROWS.min(rows - start), events: Vec::new() };
        (apart(|| work(&mut chunk, L::open(lanes))), chunk.events)
    });
    results.into_iter().fold(M::default(), |mut merged, (result, emitted)| {
        events.extend(emitted);
        merged.merge(result);
        merged
    })
}
