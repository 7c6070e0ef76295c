//! Fixed point, vectors and angles against exact arithmetic.

use std::f64::consts::TAU;

use phalanx_core::{Angle, Fix32, Fix64, Vec2};
use proptest::prelude::*;

use crate::{fails_with, for_all};

/// Values of every magnitude, and those beside each power of two, where fast paths end.
fn bits(width: u32) -> impl Strategy<Value = i128> {
    let any_size = (any::<i64>(), 64 - width..64).prop_map(|(bits, shift)| i128::from(bits >> shift));
    let edge = (0..width, -1..=1, -1i128..=1).prop_map(|(power, sign, off)| (i128::from(sign) << power) + off);
    prop_oneof![3 => any_size, 1 => edge].prop_map(move |bits| fit(bits, width))
}

fn fit(value: i128, width: u32) -> i128 {
    value.clamp(-(1 << (width - 1)), (1 << (width - 1)) - 1)
}

macro_rules! exact {
    ($module:ident, $ty:ident, $width:literal) => {
        mod $module {
            use super::*;

            const POINT: u32 = $width / 2;

            fn number(bits: i128) -> $ty {
                $ty::from_bits(fit(bits, $width) as _)
            }

            fn quotient(dividend: i128, divisor: i128) -> $ty {
                number(dividend.checked_div(divisor).unwrap_or(dividend.signum() << 100))
            }

            #[test]
            fn arithmetic_is_exact_then_rounded_and_saturated() {
                for_all(6000, (bits($width), bits($width), bits(32)), |(a, b, n)| {
                    let (x, y) = (number(a), number(b));
                    assert_eq!([x + y, x - y, -x, x.abs()], [a + b, a - b, -a, a.abs()].map(number));
                    assert_eq!((x * y, x / y), (number((a * b) >> POINT), quotient(a << POINT, b)));
                    assert_eq!((x * n as i32, x / n as i32), (number(a * n), quotient(a, n)));
                    assert_eq!($ty::int(n as i32), number(n << POINT));
                    assert_eq!($ty::ratio(n as i32, b as i32), quotient(n << POINT, (b as i32).into()));
                    assert_eq!([x, y].into_iter().sum::<$ty>(), x + y);
                });
            }

            #[test]
            fn roots_and_whole_parts_round_as_documented() {
                for_all(2000, bits($width), |a| {
                    let (x, one) = (number(a), 1 << POINT);
                    let root = i128::from(x.sqrt().to_bits());
                    assert!((root * root..(root + 1) * (root + 1)).contains(&(a.max(0) << POINT)));
                    let whole = [a, a + one / 2, a + one - 1].map(|a| fit(a >> POINT, 32) as i32);
                    assert_eq!([x.floor(), x.round(), x.ceil()], whole);
                    assert_eq!(x.fraction(), number(a.rem_euclid(one)));
                });
            }

            #[test]
            fn decimal_text_converts_exactly_both_ways() {
                for_all(2000, bits($width), |a| {
                    assert_eq!(number(a).to_string().parse(), Ok(number(a)));
                    let (whole, part) = (a.abs() >> POINT, (a.abs() % (1 << POINT)) * 5i128.pow(POINT));
                    let exact =
                        format!("{}{whole}.{part:0digits$}", if a < 0 { "-" } else { "" }, digits = POINT as usize);
                    assert_eq!(exact.parse(), Ok(number(a)));
                });
                for text in ["", "-", ".", "1,5", "1.2.3", " 1", "NaN", "inf", "٣", "2147483648"] {
                    fails_with(text.parse::<$ty>(), "expected a decimal number");
                }
            }
        }
    };
}
exact!(fix32, Fix32, 32);
exact!(fix64, Fix64, 64);

fn fix32(bits: i128) -> Fix32 {
    Fix32::from_bits(fit(bits, 32) as i32)
}

fn fix64(bits: i128) -> Fix64 {
    Fix64::from_bits(fit(bits, 64) as i64)
}

#[test]
fn every_fraction_reads_back_from_its_text() {
    for value in (0..1 << 16).map(Fix32::from_bits) {
        assert_eq!(value.to_string().parse().map(Fix32::to_bits), Ok(value.to_bits()));
    }
    // Values beside short decimals are the ones that a rounded error bound gets wrong.
    for bits in (0..1000).flat_map(|n| (-1..=1).map(move |off| Fix64::ratio(n, 1000).to_bits() + off)) {
        assert_eq!(Fix64::from_bits(bits).to_string().parse().map(Fix64::to_bits), Ok(bits));
    }
    let value = Fix32::lit("2.375");
    assert_eq!(format!("{value:+} {:07} {value:>6} {value:.1}", -value), "+2.375 -02.375  2.375 2.4");
}

#[test]
fn the_two_widths_mix_exactly() {
    for_all(6000, (bits(64), bits(32)), |(amount, rate)| {
        assert_eq!(fix64(amount) * fix32(rate), fix64((amount * rate) >> 16));
        assert_eq!(fix64(amount).narrow(), fix32(amount >> 16));
        assert_eq!(Fix64::from(fix32(rate)), fix64(rate << 16));
    });
}

fn point((x, y): (i128, i128)) -> Vec2 {
    Vec2::new(fix32(x), fix32(y))
}

#[test]
fn distances_and_products_hold_across_the_whole_range() {
    for_all(3000, ((bits(32), bits(32)), (bits(32), bits(32)), bits(32)), |(a, b, radius)| {
        let (p, q, squared) = (point(a), point(b), (a.0 - b.0).pow(2) + (a.1 - b.1).pow(2));
        assert_eq!((p.dot(q), p.cross(q)), (fix64(a.0 * b.0 + a.1 * b.1), fix64(a.0 * b.1 - a.1 * b.0)));
        assert_eq!((p.distance(q), p.distance_squared(q)), (fix32(squared.isqrt()), fix64(squared)));
        assert_eq!(p.within(q, fix32(radius)), radius >= 0 && squared <= radius * radius);
        assert_eq!((p + q, p - q), (point((a.0 + b.0, a.1 + b.1)), point((a.0 - b.0, a.1 - b.1))));
    });
}

/// Asserts that each coordinate is within `steps` of 2⁻¹⁶ of the true one.
#[track_caller]
fn assert_near(found: Vec2, (x, y): (f64, f64), steps: f64) {
    for (found, truth) in [(found.x, x), (found.y, y)] {
        let truth = truth.clamp(i32::MIN.into(), i32::MAX.into());
        assert!((f64::from(found.to_bits()) - truth).abs() <= steps, "{} for {truth}", found.to_bits());
    }
}

#[test]
fn scaling_a_direction_stays_within_its_documented_error() {
    for_all(3000, ((bits(32), bits(32)), (bits(32), bits(32)), bits(32)), |(a, b, length)| {
        let scaled = |x: i128, y: i128, length: i128| {
            let factor = length as f64 / (x as f64).hypot(y as f64).max(1.0);
            (x as f64 * factor, y as f64 * factor)
        };
        let error = 1.0 + length.abs() as f64 / f64::from(1 << 28);
        assert_near(point(a).with_length(fix32(length)), scaled(a.0, a.1, length), error);

        let step = fit(length.abs(), 32);
        let (moved, (dx, dy)) = (point(a).towards(point(b), fix32(step)), scaled(b.0 - a.0, b.1 - a.1, step));
        if point(a).within(point(b), fix32(step)) {
            assert_eq!(moved, point(b));
        } else {
            assert_near(moved, (a.0 as f64 + dx, a.1 as f64 + dy), error);
        }
    });
}

fn radians(angle: u16) -> f64 {
    f64::from(angle) * TAU / 65_536.0
}

#[test]
fn rotation_stays_within_its_documented_error() {
    for_all(2000, (bits(32), bits(32), any::<u16>()), |(x, y, angle)| {
        let (rotated, (sin, cos)) = (point((x, y)).rotated(Angle::from_bits(angle)), radians(angle).sin_cos());
        let (x, y) = (x as f64, y as f64);
        assert_near(rotated, (x * cos - y * sin, x * sin + y * cos), 1.0 + (x.abs() + y.abs()) / 131_072.0);
    });
}

#[test]
fn every_sine_and_cosine_is_the_nearest_value() {
    for bits in 0..=u16::MAX {
        let (angle, (sin, cos)) = (Angle::from_bits(bits), radians(bits).sin_cos());
        let nearest = [sin, cos].map(|value| (value * 65_536.0).round() as i32);
        assert_eq!([angle.sin().to_bits(), angle.cos().to_bits()], nearest, "angle {bits}");
        assert_eq!(Angle::degrees(angle.to_degrees()), angle);
    }
}

#[test]
fn atan2_is_the_nearest_angle() {
    for_all(4000, (bits(32), bits(32)), |(x, y)| {
        let truth = (y as f64).atan2(x as f64) / TAU * 65_536.0;
        let gap = (f64::from(point((x, y)).angle().to_bits()) - truth).rem_euclid(65_536.0);
        assert!(gap.min(65_536.0 - gap) <= 0.5001, "off by {gap}");
    });
}

#[test]
fn angles_wrap_and_turn_the_short_way() {
    let degrees = |degrees| Angle::degrees(Fix32::int(degrees));
    assert_eq!((degrees(360), degrees(-180), degrees(450)), (Angle::ZERO, Angle::HALF, Angle::QUARTER));
    assert_eq!(degrees(45).towards(degrees(270), degrees(90)), degrees(315));
    assert_eq!(degrees(315).towards(degrees(90), degrees(45)), Angle::ZERO);
    assert_eq!(degrees(315).towards(degrees(45), Angle::HALF), degrees(45));
}
