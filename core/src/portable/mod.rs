//! The bound on everything that is saved, hashed or sent: one encoding for each value, the same on every target.

mod impls;
mod stored;

use alloc::vec::Vec;

pub use self::stored::{Stored, largest, put, take};
use crate::{
    limits::MAX_DEPTH,
    schema::{Registry, Shape},
};

/// Data that means the same on every target. Derive it.
///
/// The encoding is postcard's, but only its canonical form decodes: no padded numbers, no unsorted or repeated keys, no
/// trailing bytes. So equal values have equal bytes, and every target refuses the same bytes.
///
/// ```
/// use phalanx_core::{Portable, Vec2};
///
/// #[derive(Portable, Debug, PartialEq)]
/// enum Order {
///     Halt,
///     Move { to: Vec2 },
/// }
///
/// assert_eq!(Order::from_bytes(&Order::Halt.to_bytes()), Ok(Order::Halt));
/// assert!(Order::from_bytes(&[0x80, 0x00]).is_err());
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be part of a game's state, commands or events",
    label = "not the same on every target",
    note = "for a float use `Fix32` or `Fix64`; for `usize` or `isize` use `u32` or `i32`",
    note = "for a hash map, hash set or heap use `BTreeMap`, `BTreeSet` or a sorted `Vec`; for a pointer use an `Id`",
    note = "for a type of your own add `#[derive(Portable)]`"
)]
pub trait Portable: Sized + Send + Sync + 'static {
    /// The fewest bytes that a value takes. It bounds what a claimed length can make the decoder allocate.
    const MIN_BYTES: usize = 1;

    /// Describes the type, adding what it names to `types`.
    fn shape(types: &mut Registry) -> Shape;

    /// Appends the encoding.
    fn encode(&self, out: &mut Vec<u8>);

    /// Reads one value.
    fn decode(input: &mut Reader<'_>) -> Result<Self, DecodeError>;

    /// The encoding.
    fn to_bytes(&self) -> Vec<u8> {
        let mut out = Vec::new();
        self.encode(&mut out);
        out
    }

    /// The value whose encoding is exactly `bytes`.
    fn from_bytes(bytes: &[u8]) -> Result<Self, DecodeError> {
        let mut input = Reader::new(bytes);
        let value = Self::decode(&mut input)?;
        input.finish().map(|()| value)
    }

    #[doc(hidden)]
    fn encode_many(items: &[Self], out: &mut Vec<u8>) {
        items.iter().for_each(|item| item.encode(out));
    }

    #[doc(hidden)]
    fn decode_many(input: &mut Reader<'_>, count: usize) -> Result<Vec<Self>, DecodeError> {
        let mut items = Vec::new();
        for _ in 0..count {
            items.push(Self::decode(input)?);
        }
        Ok(items)
    }
}

/// Why bytes are not the encoding of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DecodeError {
    /// The bytes end before the value does.
    #[error("the bytes end too soon")]
    Short,
    /// The value ends before the bytes do.
    #[error("there are bytes left over")]
    Trailing,
    /// A number has needless bytes.
    #[error("a number is not in its shortest form")]
    Padded,
    /// A number, flag or text is not one that its type can hold.
    #[error("a value is out of range for its type")]
    Invalid,
    /// An enum has no variant with this index.
    #[error("there is no variant {0}")]
    UnknownVariant(u32),
    /// The keys of a map or set do not ascend.
    #[error("keys are out of order or repeated")]
    Unsorted,
    /// Values nest deeper than [`MAX_DEPTH`].
    #[error("values nest more than {MAX_DEPTH} deep")]
    TooDeep,
}

/// Bytes that are being decoded.
#[derive(Debug)]
pub struct Reader<'a> {
    rest: &'a [u8],
    depth: u32,
}

impl<'a> Reader<'a> {
    /// Starts at the first of `bytes`.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, depth: 0 }
    }

    /// Reads one value.
    pub fn read<T: Portable>(&mut self) -> Result<T, DecodeError> {
        T::decode(self)
    }

    /// Takes the next `count` bytes as they are.
    pub fn take(&mut self, count: usize) -> Result<&'a [u8], DecodeError> {
        self.rest.split_off(..count).ok_or(DecodeError::Short)
    }

    /// The bytes not yet read.
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// Checks that nothing is left.
    pub fn finish(&self) -> Result<(), DecodeError> {
        if self.rest.is_empty() { Ok(()) } else { Err(DecodeError::Trailing) }
    }

    #[doc(hidden)]
    pub fn nested<T, E: From<DecodeError>>(&mut self, read: impl FnOnce(&mut Self) -> Result<T, E>) -> Result<T, E> {
        if self.depth == MAX_DEPTH {
            return Err(DecodeError::TooDeep.into());
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }

    /// Reads the length of a list whose items take at least `item_bytes`. It is a `u32` on every target.
    pub(crate) fn count(&mut self, item_bytes: usize) -> Result<usize, DecodeError> {
        let count = self.read::<u32>()? as usize;
        if count > self.rest.len() / item_bytes { Err(DecodeError::Short) } else { Ok(count) }
    }

    fn scalar<T: serde::de::DeserializeOwned>(&mut self) -> Result<T, DecodeError> {
        let (value, rest) = postcard::take_from_bytes(self.rest).map_err(|error| match error {
            postcard::Error::DeserializeUnexpectedEnd => DecodeError::Short,
            _ => DecodeError::Invalid,
        })?;
        match self.take(self.rest.len() - rest.len())? {
            [_, .., 0] => Err(DecodeError::Padded),
            _ => Ok(value),
        }
    }
}
