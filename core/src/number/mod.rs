//! Numbers that give the same bits on every target. Arithmetic saturates, in every profile; angles wrap.

mod angle;
mod fixed;
mod vec2;

pub use self::angle::Angle;
pub use self::fixed::{Fix32, Fix64, ParseNumberError};
pub use self::vec2::Vec2;
