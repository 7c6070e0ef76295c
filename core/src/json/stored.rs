//! From a row's stored form to its encoding, for any described type.

use alloc::vec::Vec;

use super::{Error, MAX_VALUES_PER_BYTE, body, deeper};
use crate::{
    DecodeError, Portable, Reader, Stored,
    schema::{Body, Fields, Shape, Type},
};

/// Shapes that sizing one type may visit: far more than any row has.
const MAX_SIZING_STEPS: usize = 1 << 16;

pub(super) fn encoded(types: &[Type], shape: &Shape, bytes: &[u8]) -> Result<Vec<u8>, Error> {
    let budget = (bytes.len() + 1).saturating_mul(MAX_VALUES_PER_BYTE);
    let mut converter = Converter { types, input: Reader::new(bytes), out: Vec::new(), budget };
    converter.value(shape, 0)?;
    converter.input.finish()?;
    Ok(converter.out)
}

/// The bytes in a shape's stored form.
pub fn stored_size(types: &[Type], shape: &Shape) -> Result<usize, Error> {
    Converter { types, input: Reader::new(&[]), out: Vec::new(), budget: MAX_SIZING_STEPS }.size(shape, 0)
}

struct Converter<'a> {
    types: &'a [Type],
    input: Reader<'a>,
    out: Vec<u8>,
    /// Steps that are left. Sizing the variants of a crafted description could otherwise take for ever.
    budget: usize,
}

impl Converter<'_> {
    fn enter(&mut self, depth: u32) -> Result<u32, Error> {
        self.budget = self.budget.checked_sub(1).ok_or_else(|| Error::new("too many empty values"))?;
        deeper(depth)
    }

    fn plain<T: Stored>(&mut self) -> Result<T, Error> {
        let value = T::load(self.input.take(T::SIZE)?).ok_or_else(|| Error::new("a flag is neither 0 nor 1"))?;
        value.encode(&mut self.out);
        Ok(value)
    }

    fn value(&mut self, shape: &Shape, depth: u32) -> Result<(), Error> {
        let depth = self.enter(depth)?;
        match shape {
            Shape::Bool | Shape::U8 | Shape::I8 => self.plain::<u8>().map(drop),
            Shape::U16 | Shape::Seat | Shape::Angle => self.plain::<u16>().map(drop),
            Shape::U32 => self.plain::<u32>().map(drop),
            Shape::U64 => self.plain::<u64>().map(drop),
            Shape::I16 => self.plain::<i16>().map(drop),
            Shape::I32 | Shape::Fix32 => self.plain::<i32>().map(drop),
            Shape::I64 | Shape::Fix64 => self.plain::<i64>().map(drop),
            Shape::Vec2 => self.plain::<[i32; 2]>().map(drop),
            Shape::Id(_) => self.plain::<[u32; 2]>().map(drop),
            Shape::Option(item) if self.plain::<bool>()? => self.value(item, depth),
            Shape::Option(item) => self.size(item, depth).and_then(|size| self.skip(size)),
            Shape::Array(item, len) => (0..*len).try_for_each(|_| self.value(item, depth)),
            Shape::Tuple(items) => items.iter().try_for_each(|item| self.value(item, depth)),
            Shape::Named(index) => match body(self.types, *index)? {
                Body::Struct(fields) => fields.iter().try_for_each(|(_, item)| self.value(item, depth)),
                Body::Enum(variants) => {
                    let (size, left) = (self.size(shape, depth)?, self.input.rest().len());
                    let tag = u32::from(self.input.read::<u8>()?);
                    tag.encode(&mut self.out);
                    let (_, fields) = variants.get(tag as usize).ok_or(DecodeError::UnknownVariant(tag))?;
                    fields.iter().try_for_each(|(_, item)| self.value(item, depth))?;
                    self.skip(size.saturating_sub(left - self.input.rest().len()))
                }
            },
            _ => Err(unstorable()),
        }
    }

    fn skip(&mut self, bytes: usize) -> Result<(), Error> {
        Ok(self.input.take(bytes).map(drop)?)
    }

    fn size(&mut self, shape: &Shape, depth: u32) -> Result<usize, Error> {
        let depth = self.enter(depth)?;
        Ok(match shape {
            Shape::Bool | Shape::U8 | Shape::I8 => 1,
            Shape::U16 | Shape::I16 | Shape::Seat | Shape::Angle => 2,
            Shape::U32 | Shape::I32 | Shape::Fix32 => 4,
            Shape::U64 | Shape::I64 | Shape::Fix64 | Shape::Vec2 | Shape::Id(_) => 8,
            Shape::Option(item) => self.size(item, depth)?.saturating_add(1),
            Shape::Array(item, len) => self.size(item, depth)?.saturating_mul(*len as usize),
            Shape::Tuple(items) => self.sum(items.iter(), depth)?,
            Shape::Named(index) => {
                let types = self.types;
                let mut size = |fields: &Fields| self.sum(fields.iter().map(|field| &field.1), depth);
                match body(types, *index)? {
                    Body::Struct(fields) => size(fields)?,
                    Body::Enum(variants) => variants
                        .iter()
                        .try_fold(0, |most, variant| size(&variant.1).map(|size| size.max(most)))?
                        .saturating_add(1),
                }
            }
            _ => return Err(unstorable()),
        })
    }

    fn sum<'s>(&mut self, mut shapes: impl Iterator<Item = &'s Shape>, depth: u32) -> Result<usize, Error> {
        shapes.try_fold(0usize, |sum, shape| Ok(sum.saturating_add(self.size(shape, depth)?)))
    }
}

fn unstorable() -> Error {
    Error::new("the type has no stored form")
}
