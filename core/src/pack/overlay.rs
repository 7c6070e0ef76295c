//! Lays a pack's values over an encoded value, following its schema.

use alloc::{
    collections::BTreeMap,
    format,
    string::{String, ToString},
    vec,
    vec::Vec,
};

use super::{
    Entries, Item, Key, Mistake,
    content::{find, is_canonical},
    scalar,
};
use crate::{
    DecodeError, Portable, Reader,
    limits::MAX_DEPTH,
    schema::{Body, Fields, Shape, Type},
};

/// The encoding of the value so far. There is none within a new record or a list.
type Old<'a> = Option<&'a [u8]>;

/// Where a key or a set's item sorts: by number or by text.
type Rank = (i128, String);

pub(super) struct Overlay<'a> {
    types: &'a [Type],
    out: Vec<u8>,
    depth: u32,
}

/// Only a hand-written `Portable` whose shape is not its encoding leads here.
impl From<DecodeError> for Mistake {
    fn from(error: DecodeError) -> Self {
        Key::default().mistake(format_args!("the game's data does not fit its own description: {error}"))
    }
}

fn names<T>(named: &[(String, T)]) -> String {
    named.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ")
}

fn numbered<'a>(shapes: impl Iterator<Item = &'a Shape>) -> Fields {
    shapes.enumerate().map(|(index, shape)| (index.to_string(), shape.clone())).collect()
}

fn positional(fields: &Fields) -> bool {
    fields.first().is_some_and(|(name, _)| name == "0")
}

impl<'a> Overlay<'a> {
    pub fn apply(types: &'a [Type], shape: &Shape, old: &[u8], item: &Item) -> Result<Vec<u8>, Mistake> {
        let mut overlay = Self { types, out: Vec::new(), depth: 0 };
        overlay.value(shape, Some(old), item, &Key::default()).map(|()| overlay.out)
    }

    fn value(&mut self, shape: &Shape, old: Old<'_>, item: &Item, at: &Key) -> Result<(), Mistake> {
        // Options and wrappers take no step into the pack, so its depth alone does not end a type that holds itself.
        if self.depth == MAX_DEPTH {
            return Err(at.mistake(DecodeError::TooDeep));
        }
        self.depth += 1;
        match shape {
            Shape::Option(inner) => {
                true.encode(&mut self.out);
                self.value(inner, old.and_then(|old| old.strip_prefix(&[1])), item, at)
            }
            Shape::List(inner) => self.list(inner, item, at),
            Shape::Set(inner) => self.set(inner, item, at),
            Shape::Map(key, record) => self.records(key, record, old, item, at),
            Shape::Array(inner, len) => self.fields(&numbered((0..*len).map(|_| &**inner)), old, item, at),
            Shape::Tuple(shapes) => self.fields(&numbered(shapes.iter()), old, item, at),
            Shape::Vec2 => self.fields(&vec![("x".into(), Shape::Fix32), ("y".into(), Shape::Fix32)], old, item, at),
            Shape::Named(index) => match &self.types[*index as usize].body {
                Body::Struct(fields) => self.body(fields, old, item, at),
                Body::Enum(variants) => self.variant(variants, old, item, at),
            },
            _ => scalar::encode(shape, item, at, &mut self.out),
        }?;
        self.depth -= 1;
        Ok(())
    }

    /// The fields of a struct or variant. A lone unnamed one stands for itself.
    fn body(&mut self, fields: &Fields, old: Old<'_>, item: &Item, at: &Key) -> Result<(), Mistake> {
        match &fields[..] {
            [(_, only)] if positional(fields) => self.value(only, old, item, at),
            _ => self.fields(fields, old, item, at),
        }
    }

    fn fields(&mut self, fields: &Fields, old: Old<'_>, item: &Item, at: &Key) -> Result<(), Mistake> {
        let entries = match item {
            Item::Table(entries) => entries,
            Item::List(items) if positional(fields) && items.len() == fields.len() => {
                let mut pairs = fields.iter().zip(items);
                return pairs.try_for_each(|((name, shape), item)| self.value(shape, None, item, &at.join(name)));
            }
            _ if positional(fields) => return Err(item.unexpected(format_args!("an array of {}", fields.len()), at)),
            _ => return Err(item.unexpected(format_args!("a table with the keys {}", names(fields)), at)),
        };
        refuse_unknown(entries, fields, at)?;
        let mut old = old.map(Reader::new);
        for (name, shape) in fields {
            match (find(entries, name), old.as_mut().map(|old| self.take(shape, old)).transpose()?) {
                (Some(item), old) => self.value(shape, old, item, &at.join(name))?,
                (None, Some(old)) => self.out.extend_from_slice(old),
                (None, None) if matches!(shape, Shape::Option(_)) => false.encode(&mut self.out),
                (None, None) => return Err(missing(entries, fields, at)),
            }
        }
        Ok(())
    }

    fn variant(&mut self, variants: &[(String, Fields)], old: Old<'_>, item: &Item, at: &Key) -> Result<(), Mistake> {
        let nothing = Item::Table(Vec::new());
        let chosen = match item {
            Item::Text(name) => Some((name, &nothing)),
            Item::Table(entries) if entries.len() == 1 => Some((&entries[0].0, &entries[0].1)),
            _ => None,
        };
        let found = chosen.and_then(|(name, inner)| Some((variants.iter().position(|v| v.0 == *name)?, inner)));
        let (tag, inner) = found.ok_or_else(|| item.unexpected(format_args!("one of {}", names(variants)), at))?;
        let ((name, fields), tag) = (&variants[tag], (tag as u32).to_bytes());
        self.out.extend_from_slice(&tag);
        self.body(fields, old.and_then(|old| old.strip_prefix(&tag[..])), inner, &at.join(name))
    }

    fn list(&mut self, shape: &Shape, item: &Item, at: &Key) -> Result<(), Mistake> {
        let Item::List(items) = item else { return Err(item.unexpected("an array", at)) };
        (items.len() as u32).encode(&mut self.out);
        items.iter().enumerate().try_for_each(|(index, item)| self.value(shape, None, item, &at.join(index)))
    }

    fn set(&mut self, shape: &Shape, item: &Item, at: &Key) -> Result<(), Mistake> {
        let Item::List(items) = item else { return Err(item.unexpected("an array", at)) };
        let mut sorted = BTreeMap::new();
        for (index, item) in items.iter().enumerate() {
            let at = at.join(index);
            let bytes = self.apart(shape, None, item, &at)?;
            if sorted.insert(self.rank(shape, &bytes, &at)?, (bytes, Vec::new())).is_some() {
                return Err(at.mistake("it is in the array twice"));
            }
        }
        self.write(&sorted);
        Ok(())
    }

    fn records(&mut self, key: &Shape, record: &Shape, old: Old<'_>, item: &Item, at: &Key) -> Result<(), Mistake> {
        let Item::Table(entries) = item else { return Err(item.unexpected("a table", at)) };
        let (mut sorted, mut old) = (BTreeMap::new(), Reader::new(old.unwrap_or(&[0])));
        for _ in 0..old.read::<u32>()? {
            let (name, value) = (self.take(key, &mut old)?, self.take(record, &mut old)?);
            sorted.insert(self.rank(key, name, at)?, (name.to_vec(), value.to_vec()));
        }
        for (name, item) in entries {
            let at = at.join(name);
            let numeric = !matches!(key, Shape::Text | Shape::Named(_)) && is_canonical(name);
            let name = self.apart(key, None, &if numeric { Item::Number } else { Item::Text }(name.clone()), &at)?;
            let rank = self.rank(key, &name, &at)?;
            let value = self.apart(record, sorted.get(&rank).map(|(_, old)| &old[..]), item, &at)?;
            sorted.insert(rank, (name, value));
        }
        self.write(&sorted);
        Ok(())
    }

    /// Appends a map's keys and values, or a set's items.
    fn write(&mut self, sorted: &BTreeMap<Rank, (Vec<u8>, Vec<u8>)>) {
        (sorted.len() as u32).encode(&mut self.out);
        for (key, value) in sorted.values() {
            self.out.extend_from_slice(key);
            self.out.extend_from_slice(value);
        }
    }

    /// Like [`value`](Self::value), but returns the bytes.
    fn apart(&self, shape: &Shape, old: Old<'_>, item: &Item, at: &Key) -> Result<Vec<u8>, Mistake> {
        let mut overlay = Self { out: Vec::new(), ..*self };
        overlay.value(shape, old, item, at).map(|()| overlay.out)
    }

    fn rank(&self, shape: &Shape, bytes: &[u8], at: &Key) -> Result<Rank, Mistake> {
        let plain_enum = |index: u32| match &self.types[index as usize].body {
            Body::Enum(variants) => variants.iter().all(|(_, fields)| fields.is_empty()),
            Body::Struct(_) => false,
        };
        let number = match shape {
            Shape::Text => return Ok((0, String::from_bytes(bytes)?)),
            Shape::U8 => u8::from_bytes(bytes)?.into(),
            Shape::I8 => i8::from_bytes(bytes)?.into(),
            Shape::U16 | Shape::U32 | Shape::U64 | Shape::Seat => u64::from_bytes(bytes)?.into(),
            Shape::I16 | Shape::I32 | Shape::I64 => i64::from_bytes(bytes)?.into(),
            Shape::Named(index) if plain_enum(*index) => u32::from_bytes(bytes)?.into(),
            _ => return Err(at.mistake("a pack can only fill maps and sets of strings, whole numbers or plain enums")),
        };
        Ok((number, String::new()))
    }

    /// The bytes of the next value.
    fn take<'b>(&self, shape: &Shape, input: &mut Reader<'b>) -> Result<&'b [u8], DecodeError> {
        let start = input.rest();
        let skip = |shape: &Shape, input: &mut Reader<'b>| self.take(shape, input).map(drop);
        match shape {
            Shape::Bool | Shape::U8 | Shape::I8 => _ = input.take(1)?,
            Shape::Text => _ = input.read::<Vec<u8>>()?,
            Shape::Vec2 | Shape::Id(_) => _ = input.read::<(u64, u64)>()?,
            Shape::Option(inner) => (0..input.read::<u8>()?).try_for_each(|_| skip(inner, input))?,
            Shape::List(inner) | Shape::Set(inner) => (0..input.read::<u32>()?).try_for_each(|_| skip(inner, input))?,
            Shape::Map(key, value) => {
                (0..input.read::<u32>()?).try_for_each(|_| skip(key, input).and_then(|()| skip(value, input)))?;
            }
            Shape::Array(inner, len) => (0..*len).try_for_each(|_| skip(inner, input))?,
            Shape::Tuple(shapes) => shapes.iter().try_for_each(|shape| skip(shape, input))?,
            Shape::Named(index) => {
                let fields = match &self.types[*index as usize].body {
                    Body::Struct(fields) => fields,
                    Body::Enum(variants) => {
                        let tag: u32 = input.read()?;
                        &variants.get(tag as usize).ok_or(DecodeError::UnknownVariant(tag))?.1
                    }
                };
                fields.iter().try_for_each(|(_, shape)| skip(shape, input))?;
            }
            // Every other number is one varint.
            _ => _ = input.read::<u64>()?,
        }
        Ok(&start[..start.len() - input.rest().len()])
    }
}

fn refuse_unknown(entries: &Entries, fields: &Fields, at: &Key) -> Result<(), Mistake> {
    let Some((key, _)) = entries.iter().find(|(key, _)| fields.iter().all(|(name, _)| name != key)) else {
        return Ok(());
    };
    let valid = if positional(fields) { format!("0 to {}", fields.len() - 1) } else { names(fields) };
    Err(at.join(key).mistake(format_args!("there is no such key; the keys here are {valid}")))
}

fn missing(entries: &Entries, fields: &Fields, at: &Key) -> Mistake {
    let lacking =
        |(name, shape): &&(String, Shape)| find(entries, name).is_none() && !matches!(shape, Shape::Option(_));
    let lacking: Fields = fields.iter().filter(lacking).cloned().collect();
    at.mistake(format_args!("this is new, so it needs all its keys, and it lacks {}", names(&lacking)))
}
