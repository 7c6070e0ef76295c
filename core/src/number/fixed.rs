//! The two fixed-point types.

use alloc::format;
use core::{fmt, iter::Sum, ops::*, str::FromStr};

use bytemuck::{Pod, Zeroable};
use fixed::types::{I16F16, I32F32};

/// Text that is no decimal number, or one outside the type's range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected a decimal number such as -12.5, from {min} to below {end}")]
pub struct ParseNumberError {
    min: i64,
    end: i64,
}

/// Implements `+=` and its kin from the plain operators.
macro_rules! assign_ops {
    ($name:ty: $($trait:ident $method:ident $op:tt $other:ty),*) => {$(
        impl $trait<$other> for $name {
            #[inline]
            fn $method(&mut self, other: $other) {
                *self = *self $op other;
            }
        }
    )*};
}
pub(super) use assign_ops;

/// Writes `bits` / 2 to the power of `point`. The `fixed` crate's own digits do not always read back: it shows both
/// 26214/65536 and 26215/65536 as 0.4.
fn write_shortest(bits: i64, point: u32, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let (size, one) = (u128::from(bits.unsigned_abs()), 1 << point);
    let (whole, part) = (size / one, size % one);
    let (mut width, mut scale) = (0, 1);
    loop {
        let (below, rest) = (part * scale / one, part * scale % one);
        // The nearest digits, even in a tie, read back once they are less than half a step off.
        let digits = below + u128::from(2 * rest + below % 2 > one);
        if 2 * (digits * one).abs_diff(part * scale) < scale {
            let text = if width == 0 { format!("{whole}") } else { format!("{whole}.{digits:0width$}") };
            return f.pad_integral(bits >= 0, "", &text);
        }
        (width, scale) = (width + 1, scale * 10);
    }
}

macro_rules! fixed_point {
    ($(#[$about:meta])* $name:ident, $inner:ident, $bits:ident, $wide:ident, $fraction:literal) => {
        $(#[$about])*
        ///
        /// A result that does not fit saturates at [`MIN`](Self::MIN) or [`MAX`](Self::MAX). Products round down and
        /// quotients round towards zero. Dividing by zero saturates with the dividend's sign, and 0 / 0 is 0.
        /// Nothing panics.
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
        #[repr(transparent)]
        pub struct $name($bits);

        impl $name {
            /// 0.
            pub const ZERO: Self = Self(0);
            /// 1.
            pub const ONE: Self = Self(1 << $fraction);
            /// The step between neighbouring values.
            pub const EPSILON: Self = Self(1);
            /// The least value.
            pub const MIN: Self = Self($bits::MIN);
            /// The greatest value.
            pub const MAX: Self = Self($bits::MAX);

            /// The number that is `bits` steps of [`EPSILON`](Self::EPSILON).
            #[inline]
            pub const fn from_bits(bits: $bits) -> Self {
                Self(bits)
            }

            /// This number in steps of [`EPSILON`](Self::EPSILON).
            #[inline]
            pub const fn to_bits(self) -> $bits {
                self.0
            }

            /// A whole number.
            #[inline]
            pub const fn int(value: i32) -> Self {
                Self::saturate((value as $wide) << $fraction)
            }

            /// `numerator / denominator`.
            #[inline]
            pub const fn ratio(numerator: i32, denominator: i32) -> Self {
                Self::quotient(numerator as $bits, denominator as $bits)
            }

            /// The value nearest to a decimal literal, for constants. Parse outside input with [`str::parse`].
            ///
            /// # Panics
            /// If the text is no number in range, which in a constant is a compile error.
            pub const fn lit(text: &str) -> Self {
                Self($inner::lit(text).to_bits())
            }

            /// The greatest whole number that is not above this one.
            #[inline]
            pub const fn floor(self) -> i32 {
                (self.0 >> $fraction) as i32
            }

            /// The least whole number that is not below this one.
            #[inline]
            pub const fn ceil(self) -> i32 {
                self.floor().saturating_add((self.fraction().0 != 0) as i32)
            }

            /// The nearest whole number; a half goes up.
            #[inline]
            pub const fn round(self) -> i32 {
                self.floor().saturating_add((self.fraction().0 >> ($fraction - 1)) as i32)
            }

            /// What is left after [`floor`](Self::floor): from 0 to below 1.
            #[inline]
            pub const fn fraction(self) -> Self {
                Self(self.0 & (Self::ONE.0 - 1))
            }

            /// The distance from zero.
            #[inline]
            pub const fn abs(self) -> Self {
                Self(self.0.saturating_abs())
            }

            /// The square root, rounded down. That of a negative number is 0.
            #[inline]
            pub const fn sqrt(self) -> Self {
                if self.0 <= 0 {
                    return Self::ZERO;
                }
                Self(((self.0 as $wide) << $fraction).cast_unsigned().isqrt() as $bits)
            }

            /// The nearest float, for drawing. Never let it flow back into the rules.
            pub fn to_f64(self) -> f64 {
                $inner::from_bits(self.0).to_num()
            }

            #[inline]
            pub(super) const fn saturate(bits: $wide) -> Self {
                let bits = if bits > $bits::MAX as $wide { $bits::MAX as $wide } else { bits };
                Self(if bits < $bits::MIN as $wide { $bits::MIN } else { bits as $bits })
            }

            #[inline]
            const fn quotient(dividend: $bits, divisor: $bits) -> Self {
                if divisor == 0 {
                    return Self(dividend.saturating_mul($bits::MAX).saturating_mul(2));
                }
                Self::saturate(((dividend as $wide) << $fraction) / divisor as $wide)
            }
        }

        impl Add for $name {
            type Output = Self;
            #[inline]
            fn add(self, other: Self) -> Self {
                Self(self.0.saturating_add(other.0))
            }
        }

        impl Sub for $name {
            type Output = Self;
            #[inline]
            fn sub(self, other: Self) -> Self {
                Self(self.0.saturating_sub(other.0))
            }
        }

        impl Neg for $name {
            type Output = Self;
            #[inline]
            fn neg(self) -> Self {
                Self(self.0.saturating_neg())
            }
        }

        impl Div for $name {
            type Output = Self;
            #[inline]
            fn div(self, other: Self) -> Self {
                Self::quotient(self.0, other.0)
            }
        }

        impl Div<i32> for $name {
            type Output = Self;
            #[inline]
            fn div(self, other: i32) -> Self {
                if other == 0 { Self::quotient(self.0, 0) } else { Self(self.0.saturating_div($bits::from(other))) }
            }
        }

        assign_ops!($name: AddAssign add_assign + Self, SubAssign sub_assign - Self, MulAssign mul_assign * Self,
            DivAssign div_assign / Self, MulAssign mul_assign * i32, DivAssign div_assign / i32);

        impl Sum for $name {
            fn sum<I: Iterator<Item = Self>>(values: I) -> Self {
                values.fold(Self::ZERO, Add::add)
            }
        }

        /// Reads a decimal of any length as the nearest value; a tie goes to the even one.
        impl FromStr for $name {
            type Err = ParseNumberError;
            fn from_str(text: &str) -> Result<Self, ParseNumberError> {
                let error = ParseNumberError { min: Self::MIN.floor().into(), end: i64::from(Self::MAX.floor()) + 1 };
                $inner::from_str(text).map(|value| Self(value.to_bits())).map_err(|_| error)
            }
        }

        /// Writes the shortest decimal that reads back as this very value, unless a precision is given.
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match f.precision() {
                    Some(_) => fmt::Display::fmt(&$inner::from_bits(self.0), f),
                    None => write_shortest(self.0.into(), $fraction, f),
                }
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }
    };
}

fixed_point! {
    /// A number for space and rates: ±32,768 in steps of 1/65,536.
    Fix32, I16F16, i32, i64, 16
}

fixed_point! {
    /// A number for money and population: ±2,147,483,648 in steps of 1/4,294,967,296.
    Fix64, I32F32, i64, i128, 32
}

impl Mul for Fix32 {
    type Output = Self;
    #[inline]
    fn mul(self, other: Self) -> Self {
        Self::saturate((i64::from(self.0) * i64::from(other.0)) >> 16)
    }
}

impl Mul<i32> for Fix32 {
    type Output = Self;
    #[inline]
    fn mul(self, other: i32) -> Self {
        Self::saturate(i64::from(self.0) * i64::from(other))
    }
}

const LOW_HALF: i64 = 0xffff_ffff;

impl Fix64 {
    /// The nearest [`Fix32`] that is not above this number.
    #[inline]
    pub const fn narrow(self) -> Fix32 {
        Fix32::saturate(self.0 >> 16)
    }

    /// The product by its definition. In wasm an `i128` product is a library call, so the operators work on 32-bit
    /// halves, and come here only when the result may not fit.
    #[cold]
    fn wide_product(self, other: Self) -> Self {
        Self(I32F32::from_bits(self.0).saturating_mul(I32F32::from_bits(other.0)).to_bits())
    }
}

impl Mul for Fix64 {
    type Output = Self;
    #[inline]
    fn mul(self, other: Self) -> Self {
        let (a, b) = (self.0, other.0);
        let ceiling = |bits: i64| ((bits ^ (bits >> 63)) >> 32) + 1;
        if ceiling(a) * ceiling(b) >= 1 << 31 {
            return self.wide_product(other);
        }
        let low = ((a & LOW_HALF) as u64 * (b & LOW_HALF) as u64) >> 32;
        Self(a.wrapping_mul(b >> 32).wrapping_add((a >> 32) * (b & LOW_HALF)).wrapping_add(low as i64))
    }
}

/// An amount times a rate. It costs half of a product of two amounts.
impl Mul<Fix32> for Fix64 {
    type Output = Self;
    #[inline]
    fn mul(self, rate: Fix32) -> Self {
        let high = (self.0 >> 32) * i64::from(rate.0);
        if (high + (1 << 45)) as u64 >= 1 << 46 {
            return self.wide_product(rate.into());
        }
        Self((high << 16) + (((self.0 & LOW_HALF) * i64::from(rate.0)) >> 16))
    }
}

impl Mul<i32> for Fix64 {
    type Output = Self;
    #[inline]
    fn mul(self, other: i32) -> Self {
        self * Self::int(other)
    }
}

assign_ops!(Fix64: MulAssign mul_assign * Fix32);

impl From<Fix32> for Fix64 {
    #[inline]
    fn from(value: Fix32) -> Self {
        Self(i64::from(value.0) << 16)
    }
}
