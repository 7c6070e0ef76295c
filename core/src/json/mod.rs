//! JSON for any described type, so that pages and tools need no game code.
//!
//! | Shape | JSON |
//! |---|---|
//! | integers up to 32 bits, `Fix32`, seats, ids | a number |
//! | `u64`, `i64`, `Fix64` | a decimal string, as a number would lose digits; a number is accepted too |
//! | `Angle` | a number of degrees |
//! | `Vec2`, structs | an object; `()` is `null`, and a tuple struct an array, or its only field |
//! | enums | `"Halt"` for a variant without fields, else `{"Move": fields}` |
//! | options | `null` or the value; where the value could be `null` itself, `[value]` |
//! | lists, sets, arrays, tuples | an array |
//! | maps | an array of `[key, value]` |
//! | opaque bytes | an array of numbers |

mod stored;

use alloc::{
    borrow::ToOwned,
    format,
    string::{String, ToString},
    vec,
    vec::Vec,
};
use core::{iter::repeat_n, str::FromStr};

use serde_json::{Map, Value, json};

#[doc(hidden)]
pub use self::stored::stored_size;
use crate::{
    Angle, DecodeError, Fix32, Fix64, Portable, Reader,
    schema::{Body, Fields, Shape, Type},
};

/// Shapes within shapes. A description is outside input, and following it recurses.
const MAX_NESTING: u32 = 256;

/// Values with no bytes of their own, such as empty tuples, that each byte may bring with it. Without a bound, a few
/// bytes and a crafted description could fill the memory.
const MAX_VALUES_PER_BYTE: usize = 256;

/// Bytes of a name that count as one such value. Each value has its own copy of the names in it.
const NAME_BYTES_PER_VALUE: usize = 32;

/// Why bytes or JSON do not fit a shape.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{}{problem}", path.trim_start_matches('.'), if path.is_empty() { "" } else { ": " })]
pub struct Error {
    path: String,
    problem: String,
}

impl Error {
    fn new(problem: impl ToString) -> Self {
        Self { path: String::new(), problem: problem.to_string() }
    }

    fn within(mut self, step: impl core::fmt::Display) -> Self {
        self.path = format!(".{step}{}", self.path);
        self
    }
}

impl From<DecodeError> for Error {
    fn from(error: DecodeError) -> Self {
        Self::new(error)
    }
}

/// The JSON of an encoded value. `types` are those of the game's description.
pub fn decode(types: &[Type], shape: &Shape, bytes: &[u8]) -> Result<Value, Error> {
    let mut decoder = Decoder::new(types, bytes);
    let value = decoder.value(shape, 0)?;
    decoder.input.finish()?;
    Ok(value)
}

/// The JSON of each of the encoded values that follow one another in `bytes`, as in a piece of a map.
#[doc(hidden)]
pub fn decode_all(types: &[Type], shape: &Shape, bytes: &[u8]) -> Result<Vec<Value>, Error> {
    Ok(each(types, shape, bytes)?.into_iter().map(|(value, _)| value).collect())
}

/// The bytes of each of those values.
pub(crate) fn split<'a>(types: &[Type], shape: &Shape, bytes: &'a [u8]) -> Result<Vec<&'a [u8]>, Error> {
    Ok(each(types, shape, bytes)?.into_iter().map(|(_, bytes)| bytes).collect())
}

fn each<'a>(types: &[Type], shape: &Shape, bytes: &'a [u8]) -> Result<Vec<(Value, &'a [u8])>, Error> {
    let (mut decoder, mut values, mut start) = (Decoder::new(types, bytes), Vec::new(), 0);
    while start < bytes.len() {
        let (value, end) = (decoder.value(shape, 0)?, bytes.len() - decoder.input.rest().len());
        values.push((value, &bytes[core::mem::replace(&mut start, end)..end]));
    }
    Ok(values)
}

/// The JSON of one row of a table's column, or one cell of a grid, from its [stored form](crate::Stored).
#[doc(hidden)]
pub fn decode_stored(types: &[Type], shape: &Shape, bytes: &[u8]) -> Result<Value, Error> {
    decode(types, shape, &stored::encoded(types, shape, bytes)?)
}

/// The ids in an encoded value, each as its row's name and its [bits](crate::Id::to_bits).
#[doc(hidden)]
pub fn ids(types: &[Type], shape: &Shape, bytes: &[u8]) -> Result<Vec<(String, u64)>, Error> {
    let mut decoder = Decoder { ids: Some(Vec::new()), ..Decoder::new(types, bytes) };
    decoder.value(shape, 0)?;
    Ok(decoder.ids.unwrap_or_default())
}

/// The encoding of a value given as JSON. The keys of a map or set must come in ascending order, or the game refuses it.
pub fn encode(types: &[Type], shape: &Shape, value: &Value) -> Result<Vec<u8>, Error> {
    let mut encoder = Encoder { types, out: Vec::new() };
    encoder.value(shape, value, 0)?;
    Ok(encoder.out)
}

fn body(types: &[Type], index: u32) -> Result<&Body, Error> {
    types.get(index as usize).map(|ty| &ty.body).ok_or_else(|| Error::new("the description names a type that it lacks"))
}

fn deeper(depth: u32) -> Result<u32, Error> {
    if depth < MAX_NESTING {
        Ok(depth + 1)
    } else {
        Err(Error::new(format_args!("shapes nest more than {MAX_NESTING} deep")))
    }
}

/// An entry of a map.
fn pair(key: &Shape, item: &Shape) -> Shape {
    Shape::Tuple(vec![key.clone(), item.clone()])
}

fn positional(fields: &Fields) -> bool {
    fields.first().is_none_or(|(name, _)| name == "0")
}

/// Whether a shape's JSON can be `null`, so that an option of it needs wrapping.
fn nullable<'a>(types: &'a [Type], mut shape: &'a Shape) -> bool {
    for _ in 0..MAX_NESTING {
        match shape {
            Shape::Named(index) => match body(types, *index) {
                Ok(Body::Struct(fields)) if fields.len() == 1 && positional(fields) => shape = &fields[0].1,
                body => return matches!(body, Ok(Body::Struct(fields)) if fields.is_empty()),
            },
            Shape::Tuple(items) => return items.is_empty(),
            other => return matches!(other, Shape::Option(_)),
        }
    }
    false
}

/// Collecting into a map would sort first, and add that code to a page's download.
fn object<'a>(fields: impl IntoIterator<Item = (&'a String, Value)>) -> Value {
    let mut object = Map::new();
    fields.into_iter().for_each(|(name, value)| _ = object.insert(name.clone(), value));
    object.into()
}

struct Decoder<'a> {
    types: &'a [Type],
    input: Reader<'a>,
    budget: usize,
    /// The ids that were met, if they are wanted.
    ids: Option<Vec<(String, u64)>>,
}

impl<'a> Decoder<'a> {
    fn new(types: &'a [Type], bytes: &'a [u8]) -> Self {
        let budget = (bytes.len() + 1).saturating_mul(MAX_VALUES_PER_BYTE);
        Self { types, input: Reader::new(bytes), budget, ids: None }
    }

    fn spend(&mut self, values: usize) -> Result<(), Error> {
        let left = self.budget.checked_sub(values).ok_or_else(|| Error::new("too many empty values or long names"));
        left.map(|left| self.budget = left)
    }

    fn name(&mut self, name: &str) -> Result<String, Error> {
        self.spend(name.len() / NAME_BYTES_PER_VALUE).map(|()| name.into())
    }

    fn value(&mut self, shape: &Shape, depth: u32) -> Result<Value, Error> {
        let depth = deeper(depth)?;
        self.spend(1)?;
        match shape {
            Shape::Option(item) => self.option(item, depth),
            Shape::List(item) | Shape::Set(item) => self.list(item, depth),
            Shape::Map(key, item) => self.list(&pair(key, item), depth),
            Shape::Array(item, len) => self.items(repeat_n(&**item, *len as usize), depth),
            Shape::Tuple(items) if items.is_empty() => Ok(Value::Null),
            Shape::Tuple(items) => self.items(items.iter(), depth),
            Shape::Named(index) => match body(self.types, *index)? {
                Body::Struct(fields) => self.fields(fields, depth),
                Body::Enum(variants) => self.variant(variants, depth),
            },
            _ => self.plain(shape),
        }
    }

    /// A shape with no others in it. Kept out of the recursion, whose stack frames must stay small.
    #[inline(never)]
    fn plain(&mut self, shape: &Shape) -> Result<Value, Error> {
        let input = &mut self.input;
        Ok(match shape {
            Shape::Bool => input.read::<bool>()?.into(),
            Shape::U8 => input.read::<u8>()?.into(),
            Shape::U16 | Shape::Seat => input.read::<u16>()?.into(),
            Shape::U32 => input.read::<u32>()?.into(),
            Shape::I8 => input.read::<i8>()?.into(),
            Shape::I16 => input.read::<i16>()?.into(),
            Shape::I32 => input.read::<i32>()?.into(),
            Shape::U64 => input.read::<u64>()?.to_string().into(),
            Shape::I64 => input.read::<i64>()?.to_string().into(),
            Shape::Fix32 => input.read::<Fix32>()?.to_f64().into(),
            Shape::Fix64 => input.read::<Fix64>()?.to_string().into(),
            Shape::Angle => input.read::<Angle>()?.to_degrees().to_f64().into(),
            Shape::Vec2 => json!({ "x": input.read::<Fix32>()?.to_f64(), "y": input.read::<Fix32>()?.to_f64() }),
            Shape::Text => input.read::<String>()?.into(),
            Shape::Opaque => input.take(input.rest().len())?.into(),
            Shape::Id(row) => {
                let id = u64::from(input.read::<u32>()?) | u64::from(input.read::<u32>()?) << 32;
                if self.ids.is_some() {
                    let row = self.name(row)?;
                    self.ids.get_or_insert_default().push((row, id));
                }
                id.into()
            }
            _ => unreachable!("`value` takes the shapes that hold others"),
        })
    }

    fn option(&mut self, item: &Shape, depth: u32) -> Result<Value, Error> {
        match self.input.read()? {
            false => Ok(Value::Null),
            true if nullable(self.types, item) => self.items(repeat_n(item, 1), depth),
            true => self.value(item, depth),
        }
    }

    fn list(&mut self, item: &Shape, depth: u32) -> Result<Value, Error> {
        let count = self.input.count(1)?;
        self.items(repeat_n(item, count), depth)
    }

    fn items<'s>(&mut self, shapes: impl Iterator<Item = &'s Shape>, depth: u32) -> Result<Value, Error> {
        let mut values = Vec::new();
        for shape in shapes {
            values.push(self.value(shape, depth)?);
        }
        Ok(values.into())
    }

    fn variant(&mut self, variants: &[(String, Fields)], depth: u32) -> Result<Value, Error> {
        let tag: u32 = self.input.read()?;
        Ok(match variants.get(tag as usize).ok_or(DecodeError::UnknownVariant(tag))? {
            (name, fields) if fields.is_empty() => self.name(name)?.into(),
            (name, fields) => {
                self.spend(name.len() / NAME_BYTES_PER_VALUE)?;
                object([(name, self.fields(fields, depth)?)])
            }
        })
    }

    fn fields(&mut self, fields: &Fields, depth: u32) -> Result<Value, Error> {
        let mut values = Vec::new();
        for (name, shape) in fields {
            self.spend(name.len() / NAME_BYTES_PER_VALUE)?;
            values.push(self.value(shape, depth).map_err(|error| error.within(name))?);
        }
        Ok(match values.len() {
            0 | 1 if positional(fields) => values.pop().into(),
            _ if positional(fields) => values.into(),
            _ => object(fields.iter().map(|(name, _)| name).zip(values)),
        })
    }
}

struct Encoder<'a> {
    types: &'a [Type],
    out: Vec<u8>,
}

fn expected(what: impl core::fmt::Display, found: &Value) -> Error {
    Error::new(format!("expected {what}, found {found}"))
}

/// Reads a number, or a number in a string, by its text. So a decimal is rounded once, and the same everywhere.
fn number<T: FromStr>(value: &Value, what: &str) -> Result<T, Error> {
    let text = match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(decimal(&number.to_string())),
        _ => None,
    };
    text.and_then(|text| text.parse().ok()).ok_or_else(|| expected(what, value))
}

/// A JSON number with no exponent, and with no point if it is whole. A float's `Display` gives the same, but would add
/// much to a page's download.
fn decimal(json: &str) -> String {
    let (sign, unsigned) = json.split_at(usize::from(json.starts_with('-')));
    let (mantissa, exponent) = unsigned.split_once('e').unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let exponent: i32 = exponent.parse().unwrap_or(0);
    let zeros = "0".repeat(exponent.unsigned_abs() as usize);
    let (before, after) = if exponent < 0 { (&*zeros, "") } else { ("", &*zeros) };
    let digits = format!("{before}{whole}{fraction}{after}");
    let (whole, fraction) = digits.split_at(whole.len() + after.len());
    match fraction.trim_end_matches('0') {
        "" => format!("{sign}{whole}"),
        fraction => format!("{sign}{whole}.{fraction}"),
    }
}

fn array(value: &Value, len: Option<usize>) -> Result<&[Value], Error> {
    let items = value.as_array().ok_or_else(|| expected("an array", value))?;
    match len {
        Some(len) if len != items.len() => Err(expected(format_args!("an array of {len}"), value)),
        _ => Ok(items),
    }
}

impl Encoder<'_> {
    fn value(&mut self, shape: &Shape, value: &Value, depth: u32) -> Result<(), Error> {
        let depth = deeper(depth)?;
        match shape {
            Shape::Vec2 => self.fields(&["x", "y"].map(|name| (name.to_owned(), Shape::Fix32)).into(), value, depth),
            Shape::Option(item) => self.option(item, value, depth),
            Shape::List(item) | Shape::Set(item) => self.list(item, value, depth),
            Shape::Map(key, item) => self.list(&pair(key, item), value, depth),
            Shape::Array(item, len) => self.items(repeat_n(&**item, *len as usize), value, depth),
            Shape::Opaque => self.items(repeat_n(&Shape::U8, array(value, None)?.len()), value, depth),
            Shape::Tuple(items) if items.is_empty() => self.fields(&Vec::new(), value, depth),
            Shape::Tuple(items) => self.items(items.iter(), value, depth),
            Shape::Named(index) => match body(self.types, *index)? {
                Body::Struct(fields) => self.fields(fields, value, depth),
                Body::Enum(variants) => self.variant(variants, value, depth),
            },
            _ => self.plain(shape, value),
        }
    }

    /// A shape with no others in it. Kept out of the recursion, whose stack frames must stay small.
    #[inline(never)]
    fn plain(&mut self, shape: &Shape, value: &Value) -> Result<(), Error> {
        let out = &mut self.out;
        match shape {
            Shape::Bool => value.as_bool().ok_or_else(|| expected("true or false", value))?.encode(out),
            Shape::U8 => number::<u8>(value, "a u8")?.encode(out),
            Shape::U16 => number::<u16>(value, "a u16")?.encode(out),
            Shape::Seat => number::<u16>(value, "a seat")?.encode(out),
            Shape::U32 => number::<u32>(value, "a u32")?.encode(out),
            Shape::U64 => number::<u64>(value, "a u64")?.encode(out),
            Shape::I8 => number::<i8>(value, "an i8")?.encode(out),
            Shape::I16 => number::<i16>(value, "an i16")?.encode(out),
            Shape::I32 => number::<i32>(value, "an i32")?.encode(out),
            Shape::I64 => number::<i64>(value, "an i64")?.encode(out),
            Shape::Fix32 => number::<Fix32>(value, "a number within ±32768")?.encode(out),
            Shape::Fix64 => number::<Fix64>(value, "a number within ±2147483648")?.encode(out),
            Shape::Angle => Angle::degrees(number(value, "a number of degrees")?).encode(out),
            Shape::Text => value.as_str().ok_or_else(|| expected("a string", value))?.to_owned().encode(out),
            Shape::Id(_) => number::<u64>(value, "an id").map(|id| (id as u32, (id >> 32) as u32))?.encode(out),
            _ => unreachable!("`value` takes the shapes that hold others"),
        }
        Ok(())
    }

    fn option(&mut self, item: &Shape, value: &Value, depth: u32) -> Result<(), Error> {
        (!value.is_null()).encode(&mut self.out);
        match value {
            Value::Null => Ok(()),
            _ if nullable(self.types, item) => self.value(item, &array(value, Some(1))?[0], depth),
            _ => self.value(item, value, depth),
        }
    }

    fn list(&mut self, item: &Shape, value: &Value, depth: u32) -> Result<(), Error> {
        let count = array(value, None)?.len();
        (count as u32).encode(&mut self.out);
        self.items(repeat_n(item, count), value, depth)
    }

    fn items<'s>(
        &mut self,
        shapes: impl ExactSizeIterator<Item = &'s Shape>,
        value: &Value,
        depth: u32,
    ) -> Result<(), Error> {
        for (index, (value, shape)) in array(value, Some(shapes.len()))?.iter().zip(shapes).enumerate() {
            self.value(shape, value, depth).map_err(|error| error.within(index))?;
        }
        Ok(())
    }

    fn variant(&mut self, variants: &[(String, Fields)], value: &Value, depth: u32) -> Result<(), Error> {
        let chosen = match value {
            Value::String(name) => Some((name, &Value::Null)),
            Value::Object(object) if object.len() == 1 => object.iter().next(),
            _ => None,
        };
        let found = chosen.and_then(|(name, inner)| Some((variants.iter().position(|v| v.0 == *name)?, inner)));
        let names = || variants.iter().map(|variant| &*variant.0).collect::<Vec<_>>().join(", ");
        let (tag, inner) = found.ok_or_else(|| expected(format_args!("one of {}", names()), value))?;
        (tag as u32).encode(&mut self.out);
        self.fields(&variants[tag].1, inner, depth).map_err(|error| error.within(&variants[tag].0))
    }

    fn fields(&mut self, fields: &Fields, value: &Value, depth: u32) -> Result<(), Error> {
        match &fields[..] {
            [] => value.as_null().ok_or_else(|| expected("null", value)),
            [(_, only)] if positional(fields) => self.value(only, value, depth),
            _ if positional(fields) => self.items(fields.iter().map(|field| &field.1), value, depth),
            _ => {
                let object = value.as_object().ok_or_else(|| expected("an object", value))?;
                if let Some(key) = object.keys().find(|&key| fields.iter().all(|(name, _)| name != key)) {
                    return Err(Error::new("there is no such field").within(key));
                }
                fields.iter().try_for_each(|(name, shape)| {
                    self.value(shape, object.get(name).unwrap_or(&Value::Null), depth)
                        .map_err(|error| error.within(name))
                })
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use alloc::string::ToString;

    #[test]
    fn a_number_reads_as_a_float_prints() {
        for float in [0.0, -0.0, 3.0, -120.0, 0.1, -1.53e-5, 1e-7, 1.25e21, -1e16, f64::MAX, f64::MIN_POSITIVE] {
            assert_eq!(super::decimal(&serde_json::Value::from(float).to_string()), float.to_string());
        }
        assert_eq!(super::decimal("18446744073709551610"), "18446744073709551610");
    }
}
