//! The fingerprint of a world. `docs/print.md` specifies the method, which is frozen.

use alloc::vec::Vec;
use core::fmt;

use twox_hash::XxHash3_64;

use crate::Portable;

/// A 64-bit fingerprint. It shows as 16 hex digits.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Print(pub u64);

impl Print {
    /// The print of plain bytes: XXH3-64 with seed 0.
    pub fn of(bytes: &[u8]) -> Self {
        Self(hash(bytes))
    }
}

impl fmt::Display for Print {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl fmt::Debug for Print {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Eight plain bytes, as a varint would take nine or ten.
impl Portable for Print {
    const MIN_BYTES: usize = 8;

    fn shape(types: &mut crate::schema::Registry) -> crate::schema::Shape {
        <[u8; 8]>::shape(types)
    }

    fn encode(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.0.to_le_bytes());
    }

    fn decode(input: &mut crate::Reader<'_>) -> Result<Self, crate::DecodeError> {
        input.take(8).map(|bytes| Self(bytemuck::pod_read_unaligned(bytes)))
    }
}

pub(crate) fn hash(bytes: &[u8]) -> u64 {
    XxHash3_64::oneshot(bytes)
}

/// The print of a node of the tree, from its words.
pub(crate) fn join(words: &[u64]) -> u64 {
    hash(bytemuck::cast_slice(words))
}
