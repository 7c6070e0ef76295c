//! The values of a data pack that hold no others.

use alloc::vec::Vec;
use core::{fmt::Display, str::FromStr};

use super::{Item, Key, Mistake};
use crate::{Angle, Fix32, Fix64, Portable, schema::Shape};

/// Appends `item` as a value of `shape`.
pub(super) fn encode(shape: &Shape, item: &Item, at: &Key, out: &mut Vec<u8>) -> Result<(), Mistake> {
    macro_rules! whole {
        ($ty:ty) => {
            number::<$ty>(item, format_args!("a whole number from {} to {}", <$ty>::MIN, <$ty>::MAX), at)?.encode(out)
        };
    }
    const FIX32: &str = "a number from -32768 to below 32768";
    match (shape, item) {
        (Shape::Bool, Item::Bool(value)) => value.encode(out),
        (Shape::Bool, _) => return Err(item.unexpected("true or false", at)),
        (Shape::Text, Item::Text(text)) => text.encode(out),
        (Shape::Text, _) => return Err(item.unexpected("a string", at)),
        (Shape::U8, _) => whole!(u8),
        (Shape::U16 | Shape::Seat, _) => whole!(u16),
        (Shape::U32, _) => whole!(u32),
        (Shape::U64, _) => whole!(u64),
        (Shape::I8, _) => whole!(i8),
        (Shape::I16, _) => whole!(i16),
        (Shape::I32, _) => whole!(i32),
        (Shape::I64, _) => whole!(i64),
        (Shape::Fix32, _) => number::<Fix32>(item, FIX32, at)?.encode(out),
        (Shape::Fix64, _) => number::<Fix64>(item, "a number from -2147483648 to below 2147483648", at)?.encode(out),
        (Shape::Angle, _) => Angle::degrees(number(item, FIX32, at)?).encode(out),
        _ => return Err(at.mistake("a pack cannot set this")),
    }
    Ok(())
}

fn number<T: FromStr>(item: &Item, wanted: impl Display, at: &Key) -> Result<T, Mistake> {
    let parsed = if let Item::Number(text) = item { text.parse().ok() } else { None };
    parsed.ok_or_else(|| item.unexpected(wanted, at))
}
