//! Questions about numbers, vectors and angles.

use phalanx_core::{Angle, Fix32, Fix64, Print, Vec2};

use crate::{Arguments, list};

impl Arguments<'_> {
    fn fix32(&mut self) -> Option<Fix32> {
        self.next().map(Fix32::from_bits)
    }

    fn fix64(&mut self) -> Option<Fix64> {
        self.next().map(Fix64::from_bits)
    }

    fn vec2(&mut self) -> Option<Vec2> {
        Some(Vec2::new(self.fix32()?, self.fix32()?))
    }

    fn angle(&mut self) -> Option<Angle> {
        self.next().map(Angle::from_bits)
    }
}

macro_rules! fixed_point {
    ($read:ident, $ty:ty, $narrow:expr) => {
        pub fn $read(name: &str, given: &mut Arguments<'_>) -> Option<String> {
            let bits = |value: $ty| value.to_bits().to_string();
            Some(match name {
                "add" => bits(given.$read()? + given.$read()?),
                "sub" => bits(given.$read()? - given.$read()?),
                "mul" => bits(given.$read()? * given.$read()?),
                "div" => bits(given.$read()? / given.$read()?),
                "mul_rate" => bits(given.$read()? * given.fix32()?),
                "mul_int" => bits(given.$read()? * given.next::<i32>()?),
                "div_int" => bits(given.$read()? / given.next::<i32>()?),
                "sqrt" => bits(given.$read()?.sqrt()),
                "narrow" => $narrow(given.$read()?).to_bits().to_string(),
                "whole" => given.$read().map(|value| list([value.floor(), value.round(), value.ceil()]))?,
                "parse" => given.next::<String>()?.parse().map_or("refused".into(), bits),
                "show" => given.$read()?.to_string(),
                _ => return None,
            })
        }
    };
}
fixed_point!(fix32, Fix32, std::convert::identity);
fixed_point!(fix64, Fix64, Fix64::narrow);

pub fn vec2(name: &str, given: &mut Arguments<'_>) -> Option<String> {
    let (first, bits) = (given.vec2()?, |point: Vec2| list([point.x.to_bits(), point.y.to_bits()]));
    Some(match name {
        "dot" => first.dot(given.vec2()?).to_bits().to_string(),
        "cross" => first.cross(given.vec2()?).to_bits().to_string(),
        "distance" => first.distance(given.vec2()?).to_bits().to_string(),
        "distance_squared" => first.distance_squared(given.vec2()?).to_bits().to_string(),
        "within" => first.within(given.vec2()?, given.fix32()?).to_string(),
        "towards" => bits(first.towards(given.vec2()?, given.fix32()?)),
        "with_length" => bits(first.with_length(given.fix32()?)),
        "rotated" => bits(first.rotated(given.angle()?)),
        _ => return None,
    })
}

pub fn angle(name: &str, given: &mut Arguments<'_>) -> Option<String> {
    Some(match name {
        "sin" => given.angle()?.sin().to_bits().to_string(),
        "cos" => given.angle()?.cos().to_bits().to_string(),
        "atan2" => Angle::atan2(given.fix32()?, given.fix32()?).to_bits().to_string(),
        "degrees" => Angle::degrees(given.fix32()?).to_bits().to_string(),
        "sines" => {
            let sines =
                (0..given.count()?).flat_map(|bits| Angle::from_bits(bits as u16).sin().to_bits().to_le_bytes());
            Print::of(&sines.collect::<Vec<_>>()).to_string()
        }
        _ => return None,
    })
}
