//! Values as short, exact text on one line.

use std::fmt::{self, Write};

use phalanx_core::{
    Angle, Fix32, Fix64,
    schema::{Shape, Type},
};

use super::datum::{Codec, Datum, Member, item_of, members};

/// A value that shows with the names of its shape.
pub(super) struct Shown<'a>(pub &'a [Type], pub &'a Shape, pub &'a Datum);

/// An encoded value as text. Bytes that are no such value, which any client can send as a command, show as hex.
pub(super) fn encoded(types: &[Type], shape: &Shape, bytes: &[u8]) -> String {
    match Codec::encoded(types).read(shape, bytes) {
        Ok(datum) => Shown(types, shape, &datum).to_string(),
        Err(_) => format!("<malformed {}>", hex::encode(bytes)),
    }
}

/// A line in which a name from a file or a module can neither break the line nor steer a terminal.
pub(super) fn harmless(line: &str) -> std::borrow::Cow<'_, str> {
    if line.contains(char::is_control) { line.replace(char::is_control, "\u{fffd}").into() } else { line.into() }
}

/// An id's slot and generation.
pub(super) fn id(bits: u64) -> impl fmt::Display {
    fmt::from_fn(move |f| if bits == 0 { f.write_str("#none") } else { write!(f, "#{}v{}", bits as u32, bits >> 32) })
}

fn separated<T>(
    f: &mut fmt::Formatter<'_>,
    [open, close]: [char; 2],
    items: impl IntoIterator<Item = T>,
    each: impl Fn(&mut fmt::Formatter<'_>, T) -> fmt::Result,
) -> fmt::Result {
    f.write_char(open)?;
    for (index, item) in items.into_iter().enumerate() {
        f.write_str(if index == 0 { "" } else { ", " })?;
        each(f, item)?;
    }
    f.write_char(close)
}

impl Shown<'_> {
    fn fields(&self, f: &mut fmt::Formatter<'_>, members: &[Member<'_>], items: &[Datum]) -> fmt::Result {
        let named = members.first().is_some_and(|member| member.0 != "0") && *self.1 != Shape::Vec2;
        separated(f, if named { ['{', '}'] } else { ['(', ')'] }, members.iter().zip(items), |f, (member, item)| {
            if named {
                write!(f, "{}: ", member.0)?;
            }
            write!(f, "{}", Shown(self.0, member.1, item))
        })
    }
}

impl fmt::Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (&Self(types, shape, datum), codec) = (self, Codec::encoded(self.0));
        match (shape, datum) {
            (Shape::Bool, &Datum::Number(bits)) => write!(f, "{}", bits != 0),
            (Shape::Fix32, &Datum::Number(bits)) => write!(f, "{}", Fix32::from_bits(bits as i32)),
            (Shape::Fix64, &Datum::Number(bits)) => write!(f, "{}", Fix64::from_bits(bits as i64)),
            (Shape::Angle, &Datum::Number(bits)) => write!(f, "{}°", Angle::from_bits(bits as u16).to_degrees()),
            (Shape::Id(_), &Datum::Number(bits)) => write!(f, "{}", id(bits as u64)),
            (_, Datum::Number(number)) => write!(f, "{number}"),
            (_, Datum::Text(text)) => write!(f, "{text:?}"),
            (Shape::Option(item), Datum::Variant(_, items)) => match items.first() {
                None => f.write_str("none"),
                Some(inner) if matches!(**item, Shape::Option(_)) => write!(f, "some({})", Shown(types, item, inner)),
                Some(inner) => write!(f, "{}", Shown(types, item, inner)),
            },
            (_, Datum::Variant(tag, items)) => {
                let (name, fields) = codec.variants(shape).and_then(|all| all.get(*tag as usize)).ok_or(fmt::Error)?;
                f.write_str(name)?;
                if items.is_empty() { Ok(()) } else { self.fields(f, &members(fields), items) }
            }
            (Shape::Map(key, item), Datum::Items(pairs)) => separated(f, ['{', '}'], pairs, |f, pair| {
                let Datum::Items(pair) = pair else { return Err(fmt::Error) };
                write!(f, "{}: {}", Shown(types, key, &pair[0]), Shown(types, item, &pair[1]))
            }),
            (_, Datum::Items(items)) => match (item_of(shape), codec.members(shape).as_deref()) {
                (Some(item), _) => {
                    separated(f, ['[', ']'], items, |f, datum| write!(f, "{}", Shown(types, &item, datum)))
                }
                (_, Some([("0", only)])) => write!(f, "{}", Shown(types, only, &items[0])),
                (_, members) => self.fields(f, members.unwrap_or_default(), items),
            },
        }
    }
}
