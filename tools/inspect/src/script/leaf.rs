//! The shapes that hold no others, apart from text. Each value is one number, and the numbers ascend as the values do.

use std::ops::RangeInclusive;

use phalanx_core::{Portable, Reader, Rolls, limits::MAX_GENERATION, schema::Shape};

/// The values of a shape, if it is a leaf. Those of a `Vec2` are those of each coordinate.
pub(super) fn range(shape: &Shape) -> Option<RangeInclusive<i128>> {
    let (unsigned, signed) = (|bits: u32| 0..=(1 << bits) - 1, |bits: u32| -(1 << (bits - 1))..=(1 << (bits - 1)) - 1);
    Some(match shape {
        Shape::Bool => unsigned(1),
        Shape::U8 => unsigned(8),
        Shape::U16 | Shape::Seat | Shape::Angle => unsigned(16),
        Shape::U32 => unsigned(32),
        Shape::U64 => unsigned(64),
        Shape::I8 => signed(8),
        Shape::I16 => signed(16),
        Shape::I32 | Shape::Fix32 | Shape::Vec2 => signed(32),
        Shape::I64 | Shape::Fix64 => signed(64),
        Shape::Id(_) => unsigned(32 + MAX_GENERATION.count_ones()),
        _ => return None,
    })
}

fn point(x: i32, y: i32) -> i128 {
    (i128::from(x) << 32) + i128::from(y) - i128::from(i32::MIN)
}

pub(super) fn encode(shape: &Shape, value: i128, out: &mut Vec<u8>) {
    match shape {
        Shape::Bool | Shape::U8 | Shape::I8 => out.push(value as u8),
        Shape::Vec2 => ((value >> 32) as i32, (value as i32) ^ i32::MIN).encode(out),
        Shape::Id(_) => (value as u32, (value >> 32) as u32).encode(out),
        // A varint is the same whatever the width of its type.
        _ if is_signed(shape) => (value as i64).encode(out),
        _ => (value as u64).encode(out),
    }
}

pub(super) fn decode(shape: &Shape, input: &mut Reader<'_>) -> Option<i128> {
    match shape {
        Shape::Bool | Shape::U8 | Shape::I8 => return stored(shape, input.take(1).ok()?),
        Shape::Vec2 => input.read().map(|(x, y)| point(x, y)),
        Shape::Id(_) => {
            input.read().map(|(slot, generation): (u32, u32)| i128::from(generation) << 32 | i128::from(slot))
        }
        _ if is_signed(shape) => input.read::<i64>().map(i128::from),
        _ => input.read::<u64>().map(i128::from),
    }
    .ok()
}

/// The value with this stored form.
pub(super) fn stored(shape: &Shape, bytes: &[u8]) -> Option<i128> {
    let mut wide = [if is_signed(shape) && *bytes.last()? >= 0x80 { 0xff } else { 0 }; 16];
    wide.get_mut(..bytes.len())?.copy_from_slice(bytes);
    let value = i128::from_le_bytes(wide);
    Some(if *shape == Shape::Vec2 { point(value as i32, (value >> 32) as i32) } else { value })
}

fn is_signed(shape: &Shape) -> bool {
    range(shape).is_some_and(|range| *range.start() < 0)
}

/// A value from `number`, which is called for each coordinate of a `Vec2`, and held to the shape's range.
fn within(shape: &Shape, mut number: impl FnMut(i128, i128) -> i128) -> i128 {
    let (least, most) = range(shape).map_or((0, 0), RangeInclusive::into_inner);
    let mut number = || number(least, most).clamp(least, most);
    if *shape == Shape::Vec2 { point(number() as i32, number() as i32) } else { number() }
}

/// A value such as a player would choose: mostly a small one, and seldom negative.
pub(super) fn plausible(shape: &Shape, rolls: &mut Rolls) -> i128 {
    let fraction_bits = match shape {
        Shape::Bool => return rolls.below(2).into(),
        Shape::Angle => return rolls.below(1 << 16).into(),
        Shape::Fix32 | Shape::Vec2 => 16,
        Shape::Fix64 => 32,
        _ => 0,
    };
    within(shape, |least, _| {
        let end = [4, 4, 16, 16, 100, 1000][rolls.below(6) as usize];
        let value = (i128::from(rolls.below(end)) << 32 | i128::from(rolls.word() as u32)) >> (32 - fraction_bits);
        if least < 0 && rolls.chance(1, 8) { -value } else { value }
    })
}

/// A value at an end of the range, beside a power of two, or anywhere.
pub(super) fn extreme(shape: &Shape, rolls: &mut Rolls) -> i128 {
    within(shape, |least, most| match rolls.below(5) {
        0 => least,
        1 => most,
        2 => rolls.between(-1, 1).into(),
        3 => (1 << rolls.below(most.count_ones())) - i128::from(rolls.below(2)),
        _ => least + i128::from(rolls.word()) % (most - least + 1),
    })
}
