//! Large data as pieces that are compressed one by one, so that no step of the work delays a turn.

use phalanx_core::Portable;

use crate::limits::{CREDIT_PIECES, MAX_RECORD_BYTES, PIECE_BYTES};

/// Bytes as LZ4 blocks, each of [`PIECE_BYTES`] but the last.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
pub(crate) struct Packed {
    pub len: u64,
    pub pieces: Vec<Vec<u8>>,
}

impl Packed {
    pub fn of(bytes: &[u8]) -> Self {
        Self { len: bytes.len() as u64, pieces: bytes.chunks(PIECE_BYTES).map(pack).collect() }
    }

    /// Ready for the pieces of `len` bytes. Nothing is set aside on the sender's word.
    pub fn expecting(len: u64) -> Self {
        Self { len, pieces: Vec::new() }
    }

    pub fn is_whole(&self) -> bool {
        self.pieces.len() as u64 >= self.len.div_ceil(PIECE_BYTES as u64)
    }

    /// Takes the next piece, unless no piece could be that large.
    pub fn push(&mut self, piece: Vec<u8>) -> Result<(), &'static str> {
        if self.is_whole() || piece.len() > lz4_flex::block::get_maximum_output_size(PIECE_BYTES) {
            return Err("a piece is too large, or one too many");
        }
        self.pieces.push(piece);
        Ok(())
    }

    pub fn packed_len(&self) -> u64 {
        self.pieces.iter().map(|piece| piece.len() as u64).sum()
    }

    /// The bytes, which grow only as pieces really unpack.
    pub fn unpack(&self) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        self.pieces.iter().try_for_each(|piece| unpack(piece, self.len, &mut bytes))?;
        (bytes.len() as u64 == self.len).then_some(bytes)
    }
}

pub(crate) fn pack(piece: &[u8]) -> Vec<u8> {
    lz4_flex::block::compress(piece)
}

/// Appends the next piece of `len` bytes in all to `out`.
pub(crate) fn unpack(piece: &[u8], len: u64, out: &mut Vec<u8>) -> Option<()> {
    let len = usize::try_from(len).ok().filter(|_| len <= MAX_RECORD_BYTES as u64)?;
    let (start, size) = (out.len(), len.checked_sub(out.len()).filter(|&left| left > 0)?.min(PIECE_BYTES));
    out.try_reserve(size).ok()?;
    out.resize(start + size, 0);
    (lz4_flex::block::decompress_into(piece, &mut out[start..]).ok()? == size).then_some(())
}

/// The credit to give after receiving this many pieces: half the window at a time, so the sender never runs dry.
pub(crate) fn credit_after(pieces: usize) -> Option<u32> {
    pieces.is_multiple_of(CREDIT_PIECES as usize / 2).then_some(CREDIT_PIECES / 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_must_unpack_to_exactly_the_stated_size() {
        for len in [0, 1, PIECE_BYTES, PIECE_BYTES + 1, 5 * PIECE_BYTES - 1] {
            let bytes: Vec<u8> = (0..len).map(|at| (at / 97) as u8).collect();
            let packed = Packed::of(&bytes);
            assert_eq!(packed.unpack(), Some(bytes));
            for len in [u64::MAX, 1 << 31, packed.len + 1, packed.len.wrapping_sub(1)] {
                assert_eq!(Packed { len, ..packed.clone() }.unpack(), None);
            }
        }
    }
}
