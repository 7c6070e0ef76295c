//! Changes to a schema, as a script in which any bytes mean something. Most changes to an encoded one only spoil it.

use phalanx_core::schema::{Body, Fields, PartInfo, PartKind, Shape, Type};

/// Less than a description may nest, so that every schema from here has an encoding.
const MAX_DEPTH: u32 = 24;
const MAX_CHANGES: usize = 24;

/// A script's bytes, and then zeros.
struct Script<'a>(std::slice::Iter<'a, u8>);

impl Script<'_> {
    fn byte(&mut self) -> u8 {
        self.0.next().copied().unwrap_or(0)
    }

    /// Mostly small, and else next to a power of two.
    fn number(&mut self) -> u32 {
        match self.byte() {
            small @ ..0xc0 => (small % 20).into(),
            large => (u32::MAX >> (large % 32)).saturating_add((large / 32 % 2).into()),
        }
    }

    fn name(&mut self, place: usize) -> String {
        match self.byte() {
            ..0x40 => place.to_string(),
            0x40..0x80 => ["id", "$slots", "", "Ant", "\n", "at", "hp", "x"][usize::from(self.byte() % 8)].into(),
            0xff => format!("{place:n<30000}"),
            _ => format!("n{place}"),
        }
    }

    fn fields(&mut self) -> Fields {
        (0..usize::from(self.byte() % 5)).map(|place| (self.name(place), self.shape(0))).collect()
    }

    fn shape(&mut self, depth: u32) -> Shape {
        use Shape::*;
        let plain = [Bool, U8, U16, U32, U64, I8, I16, I32, I64, Fix32, Fix64, Angle, Vec2, Seat, Text];
        let inner = |script: &mut Self| Box::new(script.shape(depth + 1));
        match self.byte() % 28 {
            _ if depth == MAX_DEPTH => Tuple(Vec::new()),
            kind @ ..15 => plain[usize::from(kind)].clone(),
            15 => Id(self.name(0)),
            16 => Option(inner(self)),
            17 => List(inner(self)),
            18 => Set(inner(self)),
            19 => Map(inner(self), inner(self)),
            20 | 21 => Array(inner(self), self.number()),
            22 | 23 => Tuple((0..self.byte() % 4).map(|_| *inner(self)).collect()),
            _ => Named(self.number()),
        }
    }

    fn pick<'t, T>(&mut self, items: impl IntoIterator<Item = &'t mut T>) -> Option<&'t mut T> {
        let mut items = Vec::from_iter(items);
        let place = usize::from(self.byte()).checked_rem(items.len())?;
        Some(items.swap_remove(place))
    }

    fn change(&mut self, types: &mut Vec<Type>, parts: &mut Vec<PartInfo>, others: &mut [&mut Shape]) -> Option<()> {
        let columns = parts.iter_mut().flat_map(|part| &mut part.columns);
        match self.byte() % 12 {
            0 => self.pick(columns)?.shape = self.shape(0),
            1 => self.pick(columns)?.size = Some(self.number()).filter(|&size| size != 19),
            2 => self.pick(columns)?.name = self.name(0),
            3 => **self.pick(others)? = self.shape(0),
            4 => self.pick(types)?.body = Body::Struct(self.fields()),
            5 => {
                let variants = (0..usize::from(self.byte() % 5)).map(|place| (self.name(place), self.fields()));
                let body = Body::Enum(variants.collect());
                self.pick(types)?.body = body;
            }
            6 => types.push(Type { name: self.name(0), body: Body::Struct(self.fields()) }),
            7 => {
                let fields = types.iter_mut().flat_map(|ty| match &mut ty.body {
                    Body::Struct(fields) => vec![fields],
                    Body::Enum(variants) => variants.iter_mut().map(|variant| &mut variant.1).collect(),
                });
                self.pick(fields.flatten())?.1 = self.shape(0);
            }
            8 => {
                let kinds = [PartKind::Table(self.name(0)), PartKind::Grid, PartKind::Value, PartKind::Map];
                self.pick(parts)?.kind = kinds[usize::from(self.byte() % 4)].clone();
            }
            9 => {
                let columns = &mut self.pick(parts)?.columns;
                let first = usize::from(self.byte()).checked_rem(columns.len())?;
                columns.rotate_left(first);
                columns.truncate(self.byte().into());
            }
            10 => parts.truncate(self.byte().into()),
            _ => {
                let copy = self.pick(&mut *parts)?.clone();
                *self.pick(parts)? = copy;
            }
        }
        Some(())
    }
}

/// Changes types, parts and other shapes as a script says.
pub fn reshape(script: &[u8], types: &mut Vec<Type>, parts: &mut Vec<PartInfo>, others: &mut [&mut Shape]) {
    let mut script = Script(script.iter());
    for _ in 0..MAX_CHANGES {
        if script.0.len() > 0 {
            script.change(types, parts, others);
        }
    }
}
