//! What it takes to get past the compiler: it refuses an atomic in a world unless `Portable` is written by hand.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use phalanx_core::{
    DecodeError, Portable, Reader,
    schema::{Registry, Shape},
};

/// A count that changes through a shared reference, and one that is left out of the encoding.
#[derive(Default)]
pub struct Hits {
    count: AtomicU32,
    pub unsaved: u32,
}

impl Hits {
    pub fn add(&self) {
        self.count.fetch_add(1, Relaxed);
    }
}

impl Clone for Hits {
    fn clone(&self) -> Self {
        Self { count: self.count.load(Relaxed).into(), unsaved: self.unsaved }
    }
}

impl Portable for Hits {
    fn shape(types: &mut Registry) -> Shape {
        u32::shape(types)
    }

    fn encode(&self, out: &mut Vec<u8>) {
        self.count.load(Relaxed).encode(out);
    }

    fn decode(input: &mut Reader<'_>) -> Result<Self, DecodeError> {
        Ok(Self { count: input.read::<u32>()?.into(), unsaved: 0 })
    }
}
