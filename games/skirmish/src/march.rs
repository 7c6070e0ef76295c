//! How one unit walks: along its flow field, through the crowd, and not into rock.
//!
//! This runs for every unit in every turn, so it works on the bits of its numbers and takes no square root.

use phalanx_core::*;

use crate::{island::Ground, ways::Ways};

/// Units nearer to each other than this are pushed apart.
const ELBOW_ROOM: Fix32 = Fix32::ONE;
/// A unit slows for each one ahead that is nearer than this. That keeps a crowd from packing ever tighter.
const TOUCHING: Fix32 = Fix32::lit("0.85");
/// The most neighbours that push one unit, itself included, which bounds the cost of a heap of units on one spot.
const MAX_NEIGHBOURS: usize = 8;
/// The furthest that a crowd moves a unit along an axis in a turn.
const MAX_PUSH: i32 = Fix32::lit("0.2").to_bits();

/// What a unit walks on and among.
pub(crate) struct Field<'a> {
    ground: Ground<'a>,
    ways: &'a Ways,
    crowd: SpatialIndex,
}

/// Where a step ended, and what was in its way.
pub(crate) struct Step {
    pub(crate) to: Vec2,
    pub(crate) met_unit: bool,
    pub(crate) met_wall: bool,
}

/// The length of (`x`, `y`) to within 7%.
#[inline]
fn rough_length(x: i32, y: i32) -> i32 {
    let (x, y) = (x.abs(), y.abs());
    x.max(y) + x.min(y) * 3 / 8
}

/// A step of about `speed` in a direction, or the whole of `direction` if that is shorter.
#[inline]
pub(crate) fn stride(direction: Vec2, speed: Fix32) -> Vec2 {
    let (x, y) = (direction.x.to_bits(), direction.y.to_bits());
    let length = rough_length(x, y);
    if length <= speed.to_bits().max(0) {
        return direction;
    }
    let share = (i64::from(speed.to_bits()) << 24) / i64::from(length);
    let scaled = |bits: i32| Fix32::from_bits((i64::from(bits) * share / (1 << 24)) as i32);
    Vec2::new(scaled(x), scaled(y))
}

impl<'a> Field<'a> {
    pub(crate) fn new(ground: Ground<'a>, ways: &'a Ways, units: &[Vec2]) -> Self {
        Self { ground, ways, crowd: SpatialIndex::new(ELBOW_ROOM, units.iter().copied().enumerate()) }
    }

    /// The direction of the flow field to `way`. None once the unit is among its group there, and can walk straight.
    #[inline]
    pub(crate) fn flow(&self, pos: Vec2, goal: Vec2, way: Cell) -> Option<Vec2> {
        let centre = self.ground.centre(way);
        let spread = rough_length((goal.x - centre.x).to_bits(), (goal.y - centre.y).to_bits());
        if pos.within(centre, Fix32::from_bits(spread + spread / 16) + ELBOW_ROOM) {
            return None;
        }
        self.ways.step(self.ground.tiles, self.ground.cell(pos), way).map(|(dx, dy)| Vec2::int(dx, dy))
    }

    /// Whether a unit is among a group that needs `room` at `way`, even if rock or sea take up half of that.
    #[inline]
    pub(crate) fn near_end(&self, pos: Vec2, way: Cell, room: Fix32) -> bool {
        pos.within(self.ground.centre(way), room + room / 2 + Fix32::int(self.ground.tile))
    }

    /// The push of a unit's neighbours along each axis, and how many of them block its step (`x`, `y`).
    /// Never inlined: wasmtime keeps far more in registers in a small function.
    #[inline(never)]
    fn jostle(&self, row: usize, pos: Vec2, x: i32, y: i32) -> (i32, i32, i32) {
        let (mut push_x, mut push_y, mut in_the_way) = (0, 0, 0);
        for (other, at) in self.crowd.within(pos, ELBOW_ROOM).take(MAX_NEIGHBOURS).filter(|near| near.0 != row) {
            // The row breaks the tie between two on one spot.
            let nudge = if at == pos { (row as i32 - other as i32).clamp(-9, 9) << 10 } else { 0 };
            let dx = pos.x.to_bits() - at.x.to_bits() + nudge;
            let dy = pos.y.to_bits() - at.y.to_bits() + nudge * (((row + other) & 3) as i32 - 1);
            let distance = rough_length(dx, dy);
            let overlap = (ELBOW_ROOM.to_bits() - distance).max(0) >> 4;
            push_x += dx * overlap / (1 << 13);
            push_y += dy * overlap / (1 << 13);
            let ahead = (dx / 16) * (x / 16) + (dy / 16) * (y / 16) < 0;
            in_the_way += i32::from(ahead & (distance < TOUCHING.to_bits()));
        }
        (push_x, push_y, in_the_way)
    }

    /// Moves the unit in `row` by `wish`, as far as its neighbours and the ground allow.
    #[inline]
    pub(crate) fn walk(&self, row: usize, id: u64, pos: Vec2, wish: Vec2) -> Step {
        let (mut x, mut y) = (wish.x.to_bits(), wish.y.to_bits());
        let (push_x, push_y, in_the_way) = self.jostle(row, pos, x, y);
        let met_unit = in_the_way > 0;
        if met_unit {
            // Half of the units go round to the left, and half to the right.
            let (side_x, side_y) = if id & 1 == 0 { (y, -x) } else { (-y, x) };
            let onward = (3 - in_the_way).max(0);
            (x, y) = ((x * onward + side_x) / 3, (y * onward + side_y) / 3);
        }
        let moved = |from: Fix32, by: i32, push: i32| from + Fix32::from_bits(by + push.clamp(-MAX_PUSH, MAX_PUSH));
        let to = Vec2::new(moved(pos.x, x, push_x), moved(pos.y, y, push_y));
        if to == pos || self.ground.is_open(to) {
            return Step { to, met_unit, met_wall: false };
        }
        let slides = [Vec2::new(to.x, pos.y), Vec2::new(pos.x, to.y)];
        let to = slides.into_iter().find(|&slide| self.ground.is_open(slide)).unwrap_or(pos);
        Step { to, met_unit, met_wall: true }
    }
}
