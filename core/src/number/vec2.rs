//! Points and directions in the plane.

use core::ops::*;

use bytemuck::{Pod, Zeroable};

use super::{Angle, Fix32, Fix64, fixed::assign_ops};

/// A point or direction. Lengths and distances are worked out in 64 bits, so they hold across the whole range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub struct Vec2 {
    /// The first coordinate.
    pub x: Fix32,
    /// The second coordinate.
    pub y: Fix32,
}

impl Vec2 {
    /// The origin.
    pub const ZERO: Self = Self::new(Fix32::ZERO, Fix32::ZERO);

    /// A vector from its coordinates.
    #[inline]
    pub const fn new(x: Fix32, y: Fix32) -> Self {
        Self { x, y }
    }

    /// A vector with whole coordinates.
    #[inline]
    pub const fn int(x: i32, y: i32) -> Self {
        Self::new(Fix32::int(x), Fix32::int(y))
    }

    /// The dot product, exact unless it saturates.
    #[inline]
    pub fn dot(self, other: Self) -> Fix64 {
        product(self.x, other.x) + product(self.y, other.y)
    }

    /// The cross product: positive if `other` is less than half a turn ahead of this vector.
    #[inline]
    pub fn cross(self, other: Self) -> Fix64 {
        product(self.x, other.y) - product(self.y, other.x)
    }

    /// The length, rounded down.
    #[inline]
    pub fn length(self) -> Fix32 {
        self.distance(Self::ZERO)
    }

    /// The distance, rounded down. [`within`](Self::within) is much cheaper.
    #[inline]
    pub fn distance(self, other: Self) -> Fix32 {
        Fix32::saturate(self.squared_bits(other).isqrt() as i64)
    }

    /// The square of the distance, exact for distances up to 46,340 and saturated beyond.
    #[inline]
    pub fn distance_squared(self, other: Self) -> Fix64 {
        Fix64::from_bits(self.squared_bits(other).min(i64::MAX as u64) as i64)
    }

    /// Whether `other` is no further away than `radius`. Exact for any two points.
    #[inline]
    pub fn within(self, other: Self, radius: Fix32) -> bool {
        radius >= Fix32::ZERO && self.squared_bits(other) <= product(radius, radius).to_bits() as u64
    }

    /// This direction at another length. The zero vector stays as it is.
    ///
    /// Each coordinate is within [`Fix32::EPSILON`] of the true one, and one more for each 4,096 of `length`.
    #[inline]
    pub fn with_length(self, length: Fix32) -> Self {
        let (x, y) = scale(self.x.to_bits().into(), self.y.to_bits().into(), length);
        Self::new(Fix32::saturate(x), Fix32::saturate(y))
    }

    /// The point `step` nearer to `goal`, or `goal` itself if it is that close. It is as exact as
    /// [`with_length`](Self::with_length).
    #[inline]
    pub fn towards(self, goal: Self, step: Fix32) -> Self {
        if self.within(goal, step) {
            return goal;
        }
        let (x, y) = (i64::from(self.x.to_bits()), i64::from(self.y.to_bits()));
        let (dx, dy) = scale(i64::from(goal.x.to_bits()) - x, i64::from(goal.y.to_bits()) - y, step);
        Self::new(Fix32::saturate(x + dx), Fix32::saturate(y + dy))
    }

    /// The nearest point of the rectangle from `min` to `max`.
    #[inline]
    pub fn clamped(self, min: Self, max: Self) -> Self {
        Self::new(self.x.max(min.x).min(max.x), self.y.max(min.y).min(max.y))
    }

    /// This vector turned from the x axis towards the y axis.
    ///
    /// Each coordinate is within [`Fix32::EPSILON`] of the true one, and one more for each 2 of |x| + |y|.
    pub fn rotated(self, angle: Angle) -> Self {
        let (cos, sin) = (angle.cos(), angle.sin());
        Self::new(self.dot(Self::new(cos, -sin)).narrow(), self.dot(Self::new(sin, cos)).narrow())
    }

    /// The direction in which this vector points. That of the zero vector is zero.
    pub fn angle(self) -> Angle {
        Angle::atan2(self.y, self.x)
    }

    /// The squared distance in steps of 2⁻³². It saturates only above the square of any `Fix32`.
    #[inline]
    pub(crate) fn squared_bits(self, other: Self) -> u64 {
        // A difference takes 33 bits, but its square fits 64 without a sign.
        let square = |a: Fix32, b: Fix32| (i64::from(a.to_bits()) - i64::from(b.to_bits())).wrapping_pow(2) as u64;
        square(self.x, other.x).saturating_add(square(self.y, other.y))
    }
}

#[inline]
fn product(a: Fix32, b: Fix32) -> Fix64 {
    Fix64::from_bits(i64::from(a.to_bits()) * i64::from(b.to_bits()))
}

/// Scales a direction, whose coordinates take up to 33 bits, to `length`.
#[inline]
fn scale(x: i64, y: i64, length: Fix32) -> (i64, i64) {
    let largest = x.unsigned_abs().max(y.unsigned_abs());
    if largest == 0 {
        return (0, 0);
    }
    // Bring the longer coordinate to 31 bits: short vectors keep their precision and long ones cannot overflow.
    let shift = largest.leading_zeros() - 1;
    let (x, y) = ((x << shift) >> 32, (y << shift) >> 32);
    let norm = ((x * x) as u64 + (y * y) as u64).isqrt() as i64;
    let length = i64::from(length.to_bits());
    (x * length / norm, y * length / norm)
}

macro_rules! by_coordinate {
    ($($trait:ident $method:ident $op:tt $other:ident: $ty:ty => $x:expr, $y:expr;)*) => {$(
        impl $trait<$ty> for Vec2 {
            type Output = Self;
            #[inline]
            fn $method(self, $other: $ty) -> Self {
                Self::new(self.x $op $x, self.y $op $y)
            }
        }
    )*};
}

by_coordinate! {
    Add add + other: Vec2 => other.x, other.y;
    Sub sub - other: Vec2 => other.x, other.y;
    Mul mul * factor: Fix32 => factor, factor;
    Mul mul * factor: i32 => factor, factor;
    Div div / divisor: Fix32 => divisor, divisor;
    Div div / divisor: i32 => divisor, divisor;
}

assign_ops!(Vec2: AddAssign add_assign + Self, SubAssign sub_assign - Self, MulAssign mul_assign * Fix32);

impl Neg for Vec2 {
    type Output = Self;
    #[inline]
    fn neg(self) -> Self {
        Self::new(-self.x, -self.y)
    }
}
