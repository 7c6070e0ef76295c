//! A value of any described type, read from either of its forms and written to either.

use phalanx_core::{
    DecodeError, Portable, Reader, json,
    schema::{Body, Fields, Shape, Type},
};

/// Shapes within shapes. A description is outside input, and following it recurses.
const MAX_NESTING: u32 = 256;

/// Values that each byte may bring with it. Without a bound, a few bytes and a crafted description could fill the memory.
const MAX_VALUES_PER_BYTE: usize = 256;

/// Bytes of a name that count as one such value. A value's text repeats the names in it.
const NAME_BYTES_PER_VALUE: usize = 32;

/// The bytes of the largest default: an array of a million numbers.
const MAX_DEFAULT_BYTES: usize = 1 << 20;

/// A value without its names, which its shape has. Values of one shape are ordered as a derived `Ord` orders them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Datum {
    /// The bits of a flag, number, angle, seat or id.
    Number(i128),
    Text(String),
    /// The fields of a struct, tuple or vector, the items of a list, or the pairs of a map.
    Items(Vec<Datum>),
    /// A variant of an enum or an option, with its fields.
    Variant(u32, Vec<Datum>),
}

/// How the bits of a [`Datum::Number`] lie.
#[derive(Clone, Copy)]
pub(super) struct Bits {
    bytes: usize,
    signed: bool,
}

impl Bits {
    pub fn of(shape: &Shape) -> Option<Self> {
        let (bytes, signed) = match shape {
            Shape::Bool | Shape::U8 => (1, false),
            Shape::U16 | Shape::Seat | Shape::Angle => (2, false),
            Shape::U32 => (4, false),
            Shape::U64 | Shape::Id(_) => (8, false),
            Shape::I8 => (1, true),
            Shape::I16 => (2, true),
            Shape::I32 | Shape::Fix32 => (4, true),
            Shape::I64 | Shape::Fix64 => (8, true),
            _ => return None,
        };
        Some(Self { bytes, signed })
    }

    pub fn holds(self, number: i128) -> bool {
        self.wrap(number) == number
    }

    fn wrap(self, number: i128) -> i128 {
        let unused = 128 - 8 * self.bytes;
        if self.signed { number << unused >> unused } else { ((number << unused).cast_unsigned() >> unused) as i128 }
    }
}

/// Reads and writes values in one form.
#[derive(Clone, Copy)]
pub(super) struct Codec<'a> {
    pub types: &'a [Type],
    /// Whether the form is that of rows, and not the encoding.
    pub stored: bool,
}

struct Input<'a> {
    bytes: Reader<'a>,
    budget: usize,
}

impl Input<'_> {
    fn spend(&mut self, values: usize) -> Result<(), DecodeError> {
        self.budget.checked_sub(values).map(|left| self.budget = left).ok_or(DecodeError::TooDeep)
    }
}

fn budget(bytes: usize) -> usize {
    (bytes + 1).saturating_mul(MAX_VALUES_PER_BYTE)
}

impl<'a> Codec<'a> {
    pub fn encoded(types: &'a [Type]) -> Self {
        Self { types, stored: false }
    }

    pub fn body(self, index: u32) -> Result<&'a Body, DecodeError> {
        self.types.get(index as usize).map(|ty| &ty.body).ok_or(DecodeError::Invalid)
    }

    /// The value that is exactly these bytes.
    pub fn read(self, shape: &Shape, mut bytes: &[u8]) -> Result<Datum, DecodeError> {
        let datum = self.read_next(shape, &mut bytes)?;
        bytes.is_empty().then_some(datum).ok_or(DecodeError::Trailing)
    }

    /// The value at the front of `bytes`, which move past it.
    pub fn read_next(self, shape: &Shape, bytes: &mut &[u8]) -> Result<Datum, DecodeError> {
        let (len, mut input) = (bytes.len(), Input { bytes: Reader::new(bytes), budget: budget(bytes.len()) });
        let datum = self.value(shape, &mut input, 0)?;
        *bytes = input.bytes.rest();
        // The bytes that follow will pay for other values, so they cannot pay for this one too.
        (budget(len) - input.budget <= budget(len - bytes.len())).then_some(datum).ok_or(DecodeError::TooDeep)
    }

    /// Zero, false, none, empty, or the first variant: the value whose encoding is all zeros.
    pub fn zero(self, shape: &Shape) -> Result<Datum, DecodeError> {
        static ZEROS: std::sync::LazyLock<Vec<u8>> = std::sync::LazyLock::new(|| vec![0; MAX_DEFAULT_BYTES]);
        let mut input = Input { bytes: Reader::new(&ZEROS), budget: 2 * MAX_DEFAULT_BYTES };
        Self::encoded(self.types).value(shape, &mut input, 0)
    }

    fn value(self, shape: &Shape, input: &mut Input<'_>, depth: u32) -> Result<Datum, DecodeError> {
        if depth >= MAX_NESTING {
            return Err(DecodeError::TooDeep);
        }
        input.spend(1)?;
        if let Some(bits) = Bits::of(shape) {
            return self.number(shape, bits, &mut input.bytes).map(Datum::Number);
        }
        let all = |shapes: &mut dyn Iterator<Item = &Shape>, input: &mut Input<'_>| {
            shapes.map(|shape| self.value(shape, input, depth + 1)).collect::<Result<Vec<_>, _>>()
        };
        let many = |item, count: u32, input: &mut Input<'_>| all(&mut (0..count).map(|_| item), input);
        let fields = |fields: &Fields, input: &mut Input<'_>| {
            input.spend(fields.iter().map(|field| field.0.len() / NAME_BYTES_PER_VALUE).sum())?;
            all(&mut fields.iter().map(|field| &field.1), input)
        };
        let left = input.bytes.rest().len();
        let datum = match shape {
            Shape::Text => Datum::Text(input.bytes.read()?),
            Shape::Vec2 => Datum::Items(many(&Shape::Fix32, 2, input)?),
            Shape::Array(item, len) => Datum::Items(many(item, *len, input)?),
            Shape::List(item) | Shape::Set(item) => Datum::Items(many(item, input.bytes.read()?, input)?),
            Shape::Map(key, item) => {
                let pairs = (0..input.bytes.read::<u32>()?).map(|_| all(&mut [&**key, item].into_iter(), input));
                Datum::Items(pairs.map(|pair| pair.map(Datum::Items)).collect::<Result<_, _>>()?)
            }
            Shape::Tuple(items) => Datum::Items(all(&mut items.iter(), input)?),
            Shape::Option(item) => {
                let tag = input.bytes.read::<bool>()?.into();
                Datum::Variant(tag, many(item, tag, input)?)
            }
            Shape::Named(index) => match self.body(*index)? {
                Body::Struct(own) => Datum::Items(fields(own, input)?),
                Body::Enum(variants) => {
                    let tag = if self.stored { input.bytes.read::<u8>()?.into() } else { input.bytes.read()? };
                    let (name, own) = variants.get(tag as usize).ok_or(DecodeError::UnknownVariant(tag))?;
                    input.spend(name.len() / NAME_BYTES_PER_VALUE)?;
                    Datum::Variant(tag, fields(own, input)?)
                }
            },
            _ => return Err(DecodeError::Invalid),
        };
        input.bytes.take(self.padding(shape, &datum, left - input.bytes.rest().len())?)?;
        Ok(datum)
    }

    fn number(self, shape: &Shape, bits: Bits, input: &mut Reader<'_>) -> Result<i128, DecodeError> {
        let number = match shape {
            Shape::Bool => input.read::<bool>()?.into(),
            _ if self.stored || bits.bytes == 1 => {
                bits.wrap(input.take(bits.bytes)?.iter().rev().fold(0, |high, &byte| high << 8 | i128::from(byte)))
            }
            Shape::Id(_) => i128::from(input.read::<u32>()?) | i128::from(input.read::<u32>()?) << 32,
            _ if bits.signed => input.read::<i64>()?.into(),
            _ => input.read::<u64>()?.into(),
        };
        bits.holds(number).then_some(number).ok_or(DecodeError::Invalid)
    }

    /// The zeros after a stored variant of which so many bytes are used.
    fn padding(self, shape: &Shape, datum: &Datum, used: usize) -> Result<usize, DecodeError> {
        if !self.stored || !matches!(datum, Datum::Variant(..)) {
            return Ok(0);
        }
        json::stored_size(self.types, shape).ok().and_then(|size| size.checked_sub(used)).ok_or(DecodeError::Invalid)
    }

    /// Appends a value's bytes.
    pub fn write(self, shape: &Shape, datum: &Datum, out: &mut Vec<u8>) -> Result<(), DecodeError> {
        let all = |shapes: &mut dyn Iterator<Item = &Shape>, items: &[Datum], out: &mut Vec<u8>| {
            items.iter().zip(shapes).try_for_each(|(item, shape)| self.write(shape, item, out))
        };
        let start = out.len();
        match (shape, datum) {
            (_, &Datum::Number(number)) => match Bits::of(shape).ok_or(DecodeError::Invalid)? {
                Bits { bytes, .. } if self.stored || bytes == 1 => out.extend(&number.to_le_bytes()[..bytes]),
                _ if matches!(shape, Shape::Id(_)) => (number as u32, (number >> 32) as u32).encode(out),
                Bits { signed: true, .. } => (number as i64).encode(out),
                Bits { signed: false, .. } => (number as u64).encode(out),
            },
            (_, Datum::Text(text)) => text.encode(out),
            (Shape::Option(item), Datum::Variant(tag, items)) => {
                out.push(*tag as u8);
                all(&mut [&**item].into_iter(), items, out)?;
            }
            (Shape::Named(index), Datum::Variant(tag, items)) => {
                if self.stored {
                    out.push(*tag as u8)
                } else {
                    tag.encode(out)
                }
                all(&mut self.variant(*index, *tag)?.1.iter().map(|field| &field.1), items, out)?;
            }
            (_, Datum::Items(items)) => {
                if let Shape::List(_) | Shape::Set(_) | Shape::Map(..) = shape {
                    (items.len() as u32).encode(out);
                }
                match (item_of(shape), self.members(shape)) {
                    (Some(item), _) => all(&mut std::iter::repeat(&item), items, out)?,
                    (_, members) => all(&mut members.iter().flatten().map(|member| member.1), items, out)?,
                }
            }
            _ => return Err(DecodeError::Invalid),
        }
        out.resize(out.len() + self.padding(shape, datum, out.len() - start)?, 0);
        Ok(())
    }

    /// The variants of an enum.
    pub fn variants(self, shape: &Shape) -> Option<&'a [(String, Fields)]> {
        let Shape::Named(index) = shape else { return None };
        if let Body::Enum(variants) = self.body(*index).ok()? { Some(variants) } else { None }
    }

    pub fn variant(self, index: u32, tag: u32) -> Result<&'a (String, Fields), DecodeError> {
        self.variants(&Shape::Named(index))
            .and_then(|all| all.get(tag as usize))
            .ok_or(DecodeError::UnknownVariant(tag))
    }

    /// The names and shapes of the fields of a struct, tuple or vector.
    pub fn members<'s>(self, shape: &'s Shape) -> Option<Vec<Member<'s>>>
    where
        'a: 's,
    {
        const PLACES: [&str; 12] = ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11"];
        match shape {
            Shape::Vec2 => Some(vec![("x", &Shape::Fix32), ("y", &Shape::Fix32)]),
            Shape::Tuple(items) => Some(PLACES.into_iter().chain(std::iter::repeat("")).zip(items).collect()),
            Shape::Named(index) => match self.body(*index).ok()? {
                Body::Struct(fields) => Some(members(fields)),
                Body::Enum(_) => None,
            },
            _ => None,
        }
    }
}

/// A field's name and shape.
pub(super) type Member<'a> = (&'a str, &'a Shape);

pub(super) fn members(fields: &Fields) -> Vec<Member<'_>> {
    fields.iter().map(|(name, shape)| (name.as_str(), shape)).collect()
}

/// The shape of each item of a list, set or array, or of each pair of a map.
pub(super) fn item_of(shape: &Shape) -> Option<Shape> {
    match shape {
        Shape::List(item) | Shape::Set(item) | Shape::Array(item, _) => Some((**item).clone()),
        Shape::Map(key, item) => Some(Shape::Tuple(vec![(**key).clone(), (**item).clone()])),
        _ => None,
    }
}
