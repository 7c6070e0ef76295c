//! The version with which a relay's stored secrets and bookings begin.

use phalanx_core::{
    DecodeError, Portable, Reader,
    schema::{Registry, Shape},
};

const VERSION: u32 = 1;

/// Encodes as the version, and decodes from no other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Format;

impl Portable for Format {
    fn shape(_: &mut Registry) -> Shape {
        Shape::U32
    }

    fn encode(&self, out: &mut Vec<u8>) {
        VERSION.encode(out);
    }

    fn decode(input: &mut Reader<'_>) -> Result<Self, DecodeError> {
        input
            .read()
            .and_then(|version| if version == VERSION { Ok(Self) } else { Err(DecodeError::UnknownVariant(version)) })
    }
}
