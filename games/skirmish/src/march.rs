//! One step of one unit: through the crowd, and not into a wall.
//!
//! This runs for every unit in every turn, so it works on the bits of its numbers and takes no square root.

use phalanx_core::*;

use crate::{crowd::Crowd, ground::Ground};

/// The furthest that a crowd moves a unit along an axis in a turn.
const MAX_PUSH: i32 = Fix32::lit("0.2").to_bits();
/// A weaker push is ignored, so that a crowd comes to rest.
const MIN_PUSH: i32 = Fix32::lit("0.012").to_bits();

/// How a unit takes to a crowd.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Manner {
    /// It is pushed about, and goes round those in its way.
    Yielding,
    /// It is fighting or at work. It hardly gives way, and slips past others, so that mines do not jam.
    Busy,
}

/// Where a step ended, and what was in its way.
pub(crate) struct Step {
    pub(crate) to: Vec2,
    pub(crate) met_unit: bool,
    pub(crate) met_wall: bool,
}

/// The length of (`x`, `y`) to within 7%.
#[inline]
pub(crate) fn rough_length(x: i32, y: i32) -> i32 {
    let (x, y) = (x.abs(), y.abs());
    x.max(y) + ((x.min(y) * 3) >> 3)
}

/// A step of about `speed` from one point towards another, or all the way if that is shorter.
#[inline]
pub(crate) fn stride(from: Vec2, to: Vec2, speed: Fix32) -> (i32, i32) {
    // In 256ths of a pace, which keeps the products within 32 bits.
    let along = |from: Fix32, to: Fix32| (to.to_bits() >> 8) - (from.to_bits() >> 8);
    let (x, y, speed) = (along(from.x, to.x), along(from.y, to.y), speed.to_bits().clamp(0, 1 << 16));
    let share = (speed << 14) / rough_length(x, y).max(speed >> 8).max(1);
    (x * share / (1 << 14), y * share / (1 << 14))
}

/// Moves a unit by `wish`, as far as its neighbours and the ground allow. `quirk` is a number of its own.
#[inline]
pub(crate) fn walk(ground: Ground<'_>, crowd: &Crowd, pos: Vec2, wish: (i32, i32), manner: Manner, quirk: u32) -> Step {
    let (mut x, mut y) = wish;
    let jostle = crowd.jostle(pos, x, y);
    let (mut push_x, mut push_y) = (jostle.push.0.clamp(-MAX_PUSH, MAX_PUSH), jostle.push.1.clamp(-MAX_PUSH, MAX_PUSH));
    if jostle.on_one_spot {
        let scatter = quirk.wrapping_mul(0x9e37_79b9).cast_signed();
        (push_x, push_y) = (push_x + (scatter >> 18), push_y + (scatter << 8 >> 18));
    }
    let met_unit = jostle.in_the_way > 0;
    if manner == Manner::Busy {
        (push_x, push_y) = (push_x / 3, push_y / 3);
    } else if met_unit {
        // Half of the units go round to the left, and half to the right.
        let (side_x, side_y) = if quirk & 1 == 0 { (y, -x) } else { (-y, x) };
        let onward = (3 - jostle.in_the_way).max(0);
        (x, y) = ((x * onward + side_x) / 3, (y * onward + side_y) / 3);
    }
    if push_x.abs() + push_y.abs() >= MIN_PUSH {
        (x, y) = (x + push_x, y + push_y);
    }
    let moved = |from: Fix32, by: i32| Fix32::from_bits(from.to_bits().wrapping_add(by));
    let (to, from) = (Vec2::new(moved(pos.x, x), moved(pos.y, y)), ground.cell(pos));
    if ground.can_step(from, ground.cell(to)) {
        return Step { to, met_unit, met_wall: false };
    }
    Step { to: slide(ground, pos, to), met_unit, met_wall: true }
}

/// As much of a blocked step as goes along the wall.
#[cold]
fn slide(ground: Ground<'_>, from: Vec2, to: Vec2) -> Vec2 {
    let (along_x, along_y) = (Vec2::new(to.x, from.y), Vec2::new(from.x, to.y));
    let slides = if (to.x - from.x).abs() > (to.y - from.y).abs() { [along_x, along_y] } else { [along_y, along_x] };
    slides.into_iter().find(|&slide| ground.is_open(slide)).unwrap_or(from)
}
