//! How units keep out of each other's way.
//!
//! Each square pace holds the number of units in it and the sum of their places. A unit gives way to the middle of each
//! square round it. That costs the same in any crowd, has no branch, and does not depend on the order of the rows.

use phalanx_core::*;

use crate::march::rough_length;

/// Places within a square are in 256ths of a pace, which is also the room that a unit wants.
const PACE: i32 = 256;
/// A unit slows for each one ahead that is nearer than this. That keeps a crowd from packing ever tighter.
const TOUCHING: i32 = 218;
/// Units that are nearer than this are on one spot, where a push has no direction.
const ON_ONE_SPOT: i32 = 40;
/// The most units that a square counts, as its sums have twelve bits each.
const MAX_COUNT: u32 = 15;

/// Where the units stand.
pub(crate) struct Crowd {
    /// The count from bit 24, the sum of y from bit 12, and the sum of x.
    squares: Vec<u32>,
    width: usize,
}

/// What its neighbours do to a unit.
pub(crate) struct Jostle {
    /// In the bits of a `Fix32`.
    pub(crate) push: (i32, i32),
    /// How many block its step.
    pub(crate) in_the_way: i32,
    pub(crate) on_one_spot: bool,
}

impl Crowd {
    #[inline(never)]
    pub(crate) fn new(paces: i32, units: &[Vec2]) -> Self {
        let width = paces as usize;
        let mut crowd = Self { squares: vec![0; width * width], width };
        for &pos in units {
            let (index, entry) = crowd.entry(pos);
            let square = &mut crowd.squares[index];
            *square += if *square >> 24 < MAX_COUNT { entry } else { 0 };
        }
        crowd
    }

    /// A unit's square, which has others all round it, and what the unit adds to it.
    #[inline]
    fn entry(&self, pos: Vec2) -> (usize, u32) {
        let square = |paces: Fix32| paces.floor().min(self.width as i32 - 3).max(1) as usize;
        let within = |paces: Fix32| (paces.to_bits() >> 8 & 0xff).cast_unsigned();
        (square(pos.y) * self.width + square(pos.x), 1 << 24 | within(pos.y) << 12 | within(pos.x))
    }

    /// For the unit at `pos` that wants to step by (`x`, `y`), in the bits of a `Fix32`.
    /// Never inlined: wasmtime keeps far more in registers in a small function.
    #[inline(never)]
    pub(crate) fn jostle(&self, pos: Vec2, x: i32, y: i32) -> Jostle {
        // Rows of four fill SIMD registers. The fourth square is too far away to count.
        const LEFT: [i32; 12] = [1, 0, -1, -2, 1, 0, -1, -2, 1, 0, -1, -2];
        const UP: [i32; 12] = [1, 1, 1, 1, 0, 0, 0, 0, -1, -1, -1, -1];
        const OWN: [u32; 12] = [0, 0, 0, 0, 0, !0, 0, 0, 0, 0, 0, 0];
        let (index, entry) = self.entry(pos);
        let mut near = [0; 12];
        for (row, first) in near.chunks_exact_mut(4).zip([index - self.width - 1, index - 1, index + self.width - 1]) {
            row.copy_from_slice(&self.squares[first..first + 4]);
        }
        // A full square may have left this unit out, so nothing can be taken off.
        let own = if near[5] >> 24 < MAX_COUNT { entry } else { 0 };
        let (own_x, own_y, x, y) = ((entry & 0xff) as i32, (entry >> 12 & 0xff) as i32, x >> 4, y >> 4);
        let (mut push_x, mut push_y, mut in_the_way, mut on_one_spot) = (0, 0, 0, 0);
        for i in 0..12 {
            let square = (near[i] - (own & OWN[i])).cast_signed();
            // Each length here is `count` times the true one.
            let count = square >> 24;
            let dx = count * (own_x + LEFT[i] * PACE) - (square & 0xfff);
            let dy = count * (own_y + UP[i] * PACE) - (square >> 12 & 0xfff);
            let distance = rough_length(dx, dy);
            let overlap = (count * PACE - distance).max(0);
            push_x += dx * overlap;
            push_y += dy * overlap;
            in_the_way += if (dx * x + dy * y < 0) & (distance < count * TOUCHING) { count } else { 0 };
            on_one_spot |= i32::from(distance < count * ON_ONE_SPOT);
        }
        Jostle { push: (push_x / 2, push_y / 2), in_the_way, on_one_spot: on_one_spot != 0 }
    }
}
