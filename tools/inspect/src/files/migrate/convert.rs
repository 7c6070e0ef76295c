//! Carrying one value from its old type to its new one, by the names of fields and variants.

use std::collections::BTreeMap;

use phalanx_core::{
    DecodeError, Layout,
    schema::{Fields, PartKind, Shape, alike},
};

use super::Effect;
use crate::files::datum::{Bits, Codec, Datum, Member, item_of, members};

type Converted = Result<Datum, DecodeError>;

pub(super) struct Converter<'a> {
    old: Codec<'a>,
    new: Codec<'a>,
    /// The names of the rows of tables that are the same table, old and new.
    rows: Vec<(&'a str, &'a str)>,
    /// Where the value at hand lies, such as `units.order.Move.to`.
    path: String,
    /// How many values each thing happened to, by path.
    pub seen: BTreeMap<(String, Effect), u64>,
    depth: u32,
}

/// Wrappers that may be put round a value, or taken off it. A type that wraps itself would otherwise never end.
const MAX_DEPTH: u32 = 512;

/// The bits after the point, for the numbers that turn into one another.
fn fraction(shape: &Shape) -> Option<u32> {
    match shape {
        Shape::Fix32 => Some(16),
        Shape::Fix64 => Some(32),
        Shape::Bool | Shape::Seat | Shape::Angle | Shape::Id(_) => None,
        _ => Bits::of(shape).map(|_| 0),
    }
}

impl<'a> Converter<'a> {
    pub fn new(old: Codec<'a>, new: Codec<'a>, layouts: [&'a Layout; 2]) -> Self {
        let rows = layouts[0].parts.iter().filter_map(|old| {
            match (&old.kind, &layouts[1].parts.iter().find(|new| new.name == old.name)?.kind) {
                (PartKind::Table(old), PartKind::Table(new)) => Some((old.as_str(), new.as_str())),
                _ => None,
            }
        });
        Self { old, new, rows: rows.collect(), path: String::new(), seen: BTreeMap::new(), depth: 0 }
    }

    /// Whether values of one shape are values of the other, byte for byte.
    pub fn keeps(&self, from: &Shape, to: &Shape) -> bool {
        alike((self.old.types, from), (self.new.types, to), &|old, new| old == new || self.rows.contains(&(old, new)))
    }

    /// Converts a value that is known as `name`. What it lacks comes from `start`, its value in a new match, if that is
    /// given, and is else zero.
    pub fn convert(&mut self, name: &str, shapes: [&Shape; 2], datum: Datum, start: Option<&Datum>) -> Converted {
        name.clone_into(&mut self.path);
        self.value(shapes, datum, start)
    }

    pub fn note(&mut self, path: String, effect: Effect, values: u64) {
        *self.seen.entry((path, effect)).or_default() += values;
    }

    /// The number of values that were dropped so far.
    pub fn dropped(&self) -> u64 {
        self.seen.iter().filter(|((_, effect), _)| effect.drops()).map(|(_, values)| values).sum()
    }

    fn here(&mut self, effect: Effect) {
        self.note(self.path.clone(), effect, 1);
    }

    fn within<T>(&mut self, name: &str, work: impl FnOnce(&mut Self) -> T) -> T {
        let len = self.path.len();
        self.path.extend([".", name]);
        let result = work(self);
        self.path.truncate(len);
        result
    }

    /// The default for a value that is missing or lost.
    fn replace(&mut self, effect: Effect, to: &Shape, start: Option<&Datum>) -> Converted {
        self.here(effect);
        start.map_or_else(|| self.new.zero(to), |start| Ok(start.clone()))
    }

    fn value(&mut self, shapes: [&Shape; 2], datum: Datum, start: Option<&Datum>) -> Converted {
        if self.keeps(shapes[0], shapes[1]) {
            return Ok(datum);
        }
        self.depth = Some(self.depth + 1).filter(|&depth| depth < MAX_DEPTH).ok_or(DecodeError::TooDeep)?;
        let converted = self.changed(shapes, datum, start);
        self.depth -= 1;
        converted
    }

    fn changed(&mut self, [from, to]: [&Shape; 2], datum: Datum, start: Option<&Datum>) -> Converted {
        let (old, new) = (self.old.members(from), self.new.members(to));
        let lists = item_of(from).zip(item_of(to));
        let enums = self.old.variants(from).zip(self.new.variants(to));
        match (from, to, datum, old.as_deref(), new.as_deref()) {
            (Shape::Option(from), Shape::Option(to), Datum::Variant(tag, inner), ..) => {
                let inner = inner.into_iter().map(|inner| self.value([from, to], inner, None));
                Ok(Datum::Variant(tag, inner.collect::<Result<_, _>>()?))
            }
            (_, Shape::Option(to), datum, ..) => Ok(Datum::Variant(1, vec![self.value([from, to], datum, None)?])),
            (Shape::Option(from), _, Datum::Variant(_, mut inner), ..) => match inner.pop() {
                Some(inner) => self.value([from, to], inner, start),
                None => self.replace(Effect::DoesNotFit, to, start),
            },
            // A wrapper with one unnamed field, such as `Gold(u32)`, may come or go.
            (_, _, Datum::Items(mut items), Some([("0", inner)]), new) if !matches!(new, Some([("0", _), ..])) => {
                self.value([inner, to], items.remove(0), start)
            }
            (_, _, datum, old, Some([("0", inner)])) if !matches!(old, Some([("0", _), ..])) => {
                Ok(Datum::Items(vec![self.value([from, inner], datum, item(start, 0))?]))
            }
            (_, _, Datum::Items(items), Some(old), Some(new)) => {
                self.fields([old, new], items, start).map(Datum::Items)
            }
            (_, _, datum, ..) => match (datum, lists, enums, fraction(from).zip(fraction(to))) {
                (Datum::Items(items), Some((old, new)), ..) => self.items([&old, &new], to, items, start),
                (Datum::Variant(tag, items), _, Some((old, new)), _) => {
                    self.variant(&old[tag as usize], items, to, new)
                }
                (Datum::Number(bits), .., Some((old, new))) => {
                    let scaled = bits << new >> old;
                    if scaled << old != bits << new || !Bits::of(to).is_some_and(|to| to.holds(scaled)) {
                        return self.replace(Effect::DoesNotFit, to, start);
                    }
                    self.here(Effect::Converted);
                    Ok(Datum::Number(scaled))
                }
                _ => self.replace(Effect::OtherType, to, start),
            },
        }
    }

    /// Finds a variant among the `new` ones of the enum `to`.
    fn variant(
        &mut self,
        old: &(String, Fields),
        items: Vec<Datum>,
        to: &Shape,
        new: &[(String, Fields)],
    ) -> Converted {
        self.within(&old.0, |this| match new.iter().position(|variant| variant.0 == old.0) {
            Some(tag) => {
                let items = this.fields([&members(&old.1), &members(&new[tag].1)], items, None)?;
                Ok(Datum::Variant(tag as u32, items))
            }
            None => this.replace(Effect::Removed, to, None),
        })
    }

    fn fields(
        &mut self,
        [old, new]: [&[Member<'_>]; 2],
        items: Vec<Datum>,
        start: Option<&Datum>,
    ) -> Result<Vec<Datum>, DecodeError> {
        let mut left = Vec::from_iter(old.iter().zip(items));
        let mut fields = Vec::new();
        for (index, &(name, to)) in new.iter().enumerate() {
            let found = left.iter().position(|(old, _)| old.0 == name).map(|at| left.remove(at));
            fields.push(self.within(name, |this| match found {
                Some((old, datum)) => this.value([old.1, to], datum, item(start, index)),
                None => this.replace(Effect::Added, to, item(start, index)),
            })?);
        }
        left.iter().for_each(|(old, _)| self.within(old.0, |this| this.here(Effect::Removed)));
        Ok(fields)
    }

    /// Converts the items of a list, set, array or map, for one that has the shape `whole`.
    fn items(&mut self, shapes: [&Shape; 2], whole: &Shape, mut items: Vec<Datum>, start: Option<&Datum>) -> Converted {
        let (len, start) = if let Shape::Array(_, len) = whole { (Some(*len as usize), start) } else { (None, None) };
        let surplus = items.split_off(len.unwrap_or(usize::MAX).min(items.len()));
        surplus.iter().for_each(|_| self.here(Effect::DoesNotFit));
        let items = items.into_iter().enumerate().map(|(at, datum)| self.value(shapes, datum, item(start, at)));
        let mut items = items.collect::<Result<Vec<_>, _>>()?;
        for at in items.len()..len.unwrap_or(0) {
            items.push(self.replace(Effect::Added, shapes[1], item(start, at))?);
        }
        match whole {
            Shape::Set(_) => self.sort(&mut items, |item| item),
            Shape::Map(..) if !self.keeps_keys(shapes) => self.sort(&mut items, key),
            _ => {}
        }
        Ok(Datum::Items(items))
    }

    /// Whether the keys of these two shapes of pair are alike. If so, they keep their order, whatever their `Ord`.
    pub fn keeps_keys(&self, pairs: [&Shape; 2]) -> bool {
        matches!(pairs, [Shape::Tuple(old), Shape::Tuple(new)]
            if old.first().zip(new.first()).is_some_and(|(old, new)| self.keeps(old, new)))
    }

    /// Orders keys as a derived `Ord` would. Of those that have become equal, the first stays.
    pub fn sort(&mut self, items: &mut Vec<Datum>, key: fn(&Datum) -> &Datum) {
        let before = items.len();
        items.sort_by(|a, b| key(a).cmp(key(b)));
        items.dedup_by(|a, b| key(a) == key(b));
        (items.len()..before).for_each(|_| self.here(Effect::SameKey));
    }
}

fn item(of: Option<&Datum>, index: usize) -> Option<&Datum> {
    if let Datum::Items(items) = of? { items.get(index) } else { None }
}

/// The key of a map's pair.
pub(super) fn key(pair: &Datum) -> &Datum {
    item(Some(pair), 0).unwrap_or(pair)
}
