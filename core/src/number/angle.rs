//! Angles and trigonometry, in integers alone. The methods here are frozen: prints depend on them.

use core::ops::{Add, AddAssign, Neg, Sub, SubAssign};

use bytemuck::{Pod, Zeroable};

use super::{Fix32, Vec2, fixed::assign_ops};

/// A direction in 65,536ths of a full turn, from the x axis towards the y axis. It wraps, so 0° and 360° are one value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
pub struct Angle(u16);

/// The sine's Taylor series over a quarter turn: (π/2)ⁿ / n! for n = 15, 13, … 1, in steps of 2⁻⁴⁰.
const SINE_TERMS: [i64; 8] =
    [735, 62_586, 3_956_970, 176_406_948, 5_147_643_110, 87_622_969_206, 710_245_036_334, 1_727_108_826_179];

/// atan(2⁻ⁿ) in steps of 2⁻⁴⁰ of a full turn.
const ARCTANGENTS: [i64; 32] = [
    137_438_953_472,
    81_134_951_838,
    42_869_480_287,
    21_761_217_566,
    10_922_836_750,
    5_466_743_129,
    2_734_038_620,
    1_367_102_738,
    683_561_799,
    341_782_203,
    170_891_265,
    85_445_653,
    42_722_829,
    21_361_415,
    10_680_707,
    5_340_354,
    2_670_177,
    1_335_088,
    667_544,
    333_772,
    166_886,
    83_443,
    41_722,
    20_861,
    10_430,
    5_215,
    2_608,
    1_304,
    652,
    326,
    163,
    81,
];

impl Angle {
    /// Along the x axis.
    pub const ZERO: Self = Self(0);
    /// 90°.
    pub const QUARTER: Self = Self(1 << 14);
    /// 180°.
    pub const HALF: Self = Self(1 << 15);

    /// An angle in 65,536ths of a full turn.
    pub const fn from_bits(bits: u16) -> Self {
        Self(bits)
    }

    /// This angle in 65,536ths of a full turn.
    pub const fn to_bits(self) -> u16 {
        self.0
    }

    /// The angle nearest to a number of degrees.
    pub const fn degrees(degrees: Fix32) -> Self {
        Self((degrees.to_bits() as i64 + 180).div_euclid(360) as u16)
    }

    /// This angle in degrees, exactly: from 0 to below 360.
    pub const fn to_degrees(self) -> Fix32 {
        Fix32::from_bits(self.0 as i32 * 360)
    }

    /// The angle nearest to the direction of the point (`x`, `y`).
    pub fn atan2(y: Fix32, x: Fix32) -> Self {
        let (x, y) = (i64::from(x.to_bits()), i64::from(y.to_bits()));
        let largest = x.unsigned_abs().max(y.unsigned_abs());
        if largest == 0 {
            return Self::ZERO;
        }
        // CORDIC: turn the point onto the x axis in ever smaller steps. It grows by 2.4 at most, so leave room.
        let shift = largest.leading_zeros() - 4;
        let (x, y) = (x << shift, y << shift);
        let (mut x, mut y, mut angle) = if x < 0 { (-x, -y, 1 << 39) } else { (x, y, 0) };
        for (n, step) in ARCTANGENTS.into_iter().enumerate() {
            let side = if y > 0 { 1 } else { -1 };
            (x, y, angle) = (x + side * (y >> n), y - side * (x >> n), angle + side * step);
        }
        Self(((angle + (1 << 23)) >> 24) as u16)
    }

    /// The sine, rounded to the nearest value.
    pub fn sin(self) -> Fix32 {
        let in_half = i64::from(self.0 & 0x7fff);
        let x = in_half.min((1 << 15) - in_half);
        let series = SINE_TERMS.into_iter().fold(0, |sum, term| term - ((((sum * x) >> 14) * x) >> 14));
        let size = ((series * x + (1 << 37)) >> 38) as i32;
        Fix32::from_bits(if self >= Self::HALF { -size } else { size })
    }

    /// The cosine, rounded to the nearest value.
    pub fn cos(self) -> Fix32 {
        (self + Self::QUARTER).sin()
    }

    /// The vector of length 1 in this direction.
    pub fn direction(self) -> Vec2 {
        Vec2::new(self.cos(), self.sin())
    }

    /// This angle turned by at most `step` towards `goal`, the short way round.
    pub fn towards(self, goal: Self, step: Self) -> Self {
        let (gap, step) = (i32::from((goal - self).0.cast_signed()), i32::from(step.0));
        self + Self(gap.clamp(-step, step) as u16)
    }
}

impl Add for Angle {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0.wrapping_add(other.0))
    }
}

impl Sub for Angle {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0.wrapping_sub(other.0))
    }
}

impl Neg for Angle {
    type Output = Self;
    fn neg(self) -> Self {
        Self(self.0.wrapping_neg())
    }
}

assign_ops!(Angle: AddAssign add_assign + Self, SubAssign sub_assign - Self);
