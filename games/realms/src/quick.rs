//! Fixed-point arithmetic that compiles to SIMD.

use std::ops::{Add, Mul, Sub};

use phalanx_core::Fix32;

/// A [`Fix32`] that wraps, as saturating would keep a loop from using SIMD. A pop's values stay far from the limits.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Quick(pub i32);

pub const fn quick(value: Fix32) -> Quick {
    Quick(value.to_bits())
}

impl Quick {
    pub fn fix(self) -> Fix32 {
        Fix32::from_bits(self.0)
    }
}

impl Add for Quick {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        Self(self.0.wrapping_add(other.0))
    }
}

impl Sub for Quick {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0.wrapping_sub(other.0))
    }
}

/// In 16-bit halves, as neither wasm nor plain x86_64 has a quick SIMD product of 64 bits.
impl Mul for Quick {
    type Output = Self;
    #[inline]
    fn mul(self, other: Self) -> Self {
        let (a, b) = (self.0, other.0);
        let low = ((a & 0xffff) as u32 * (b & 0xffff) as u32) >> 16;
        Self(a.wrapping_mul(b >> 16).wrapping_add((a >> 16).wrapping_mul(b & 0xffff)).wrapping_add(low as i32))
    }
}

#[cfg(test)]
mod tests {
    use phalanx_core::Dice;

    use super::*;

    #[test]
    fn results_that_fit_are_those_of_fix32() {
        let mut rolls = Dice::new(1, 1, "quick").of(0);
        for bits in (0..10_000).map(|case| 16 + case % 15) {
            let [a, b] =
                [bits, 46 - bits].map(|bits| Fix32::from_bits(rolls.between(1 - (1 << bits), (1 << bits) - 1)));
            let results = [quick(a) + quick(b), quick(a) - quick(b), quick(a) * quick(b)];
            assert_eq!(results.map(Quick::fix), [a + b, a - b, a * b], "{a} and {b}");
        }
    }
}
