//! Rewrites the ids within any described value, from the world's to a seat's or back.

use std::collections::{BTreeMap, BTreeSet};

use phalanx_core::{
    Fault, Portable, Reader, json,
    schema::{Body, Description, Fields, PartKind, Shape, Type},
};

use super::{picture::id_at, unfit};

/// Shapes within shapes. A description is outside input, and following it recurses.
const MAX_NESTING: u32 = 256;

/// Shapes that may be visited for each byte of a value, and for all of a game's stored forms. Some have no bytes of their own.
const STEPS_PER_BYTE: usize = 256;
const MAX_PLANNING_STEPS: usize = 1 << 20;

/// Gives the other side's id for an id of the table that is this part of the world, or else 0.
pub(super) type Rename<'a> = &'a dyn Fn(usize, u64) -> u64;

/// Knows where a game's types hold ids.
pub(crate) struct Translator {
    pub(super) game: Description,
    tables: Tables,
    /// For each part and column.
    pub(super) columns: Vec<Vec<Ids>>,
}

/// For each row's name, the part that is its table; none if there are several.
type Tables = BTreeMap<String, Option<usize>>;

/// The ids in a column.
#[derive(Default)]
pub(super) struct Ids {
    pub any: bool,
    /// Where they are in a stored form.
    spots: Vec<Spot>,
}

enum Spot {
    /// At this offset, with what [`Tables`] has for its row.
    Id(usize, Option<Option<usize>>),
    /// The byte at this offset chooses among these.
    Choice(usize, Vec<Vec<Spot>>),
}

fn body(types: &[Type], index: u32) -> Result<&Body, Fault> {
    types.get(index as usize).map(|ty| &ty.body).ok_or_else(|| unfit("the description names a type that it lacks"))
}

fn spend(steps: &mut usize, depth: u32) -> Result<u32, Fault> {
    *steps = steps.checked_sub(1).filter(|_| depth < MAX_NESTING).ok_or_else(|| unfit("a type is too involved"))?;
    Ok(depth + 1)
}

fn shapes(fields: &Fields) -> impl Iterator<Item = &Shape> {
    fields.iter().map(|field| &field.1)
}

fn holds_ids(types: &[Type], shape: &Shape) -> bool {
    let (mut left, mut seen) = (vec![shape], BTreeSet::new());
    while let Some(shape) = left.pop() {
        match shape {
            Shape::Id(_) => return true,
            Shape::Option(item) | Shape::List(item) | Shape::Set(item) | Shape::Array(item, _) => left.push(item),
            Shape::Map(key, value) => left.extend([&**key, value]),
            Shape::Tuple(items) => left.extend(items),
            &Shape::Named(index) if seen.insert(index) => match body(types, index) {
                Ok(Body::Struct(fields)) => left.extend(shapes(fields)),
                Ok(Body::Enum(variants)) => left.extend(variants.iter().flat_map(|variant| shapes(&variant.1))),
                Err(_) => {}
            },
            _ => {}
        }
    }
    false
}

fn rewrite(table: Option<Option<usize>>, id: u64, rename: Rename<'_>) -> Result<u64, Fault> {
    match table.filter(|_| id != 0) {
        None => Ok(0),
        Some(Some(part)) => Ok(rename(part, id)),
        Some(None) => Err(unfit("several tables have rows of one type, so it is unclear what its ids name")),
    }
}

/// Finds the ids in a stored form.
struct Planner<'a> {
    types: &'a [Type],
    tables: &'a Tables,
    steps: usize,
}

impl Planner<'_> {
    /// Adds the spots of some shapes that follow one another from `at`, and returns where they end.
    fn plan(
        &mut self,
        items: &mut dyn Iterator<Item = &Shape>,
        mut at: usize,
        depth: u32,
        spots: &mut Vec<Spot>,
    ) -> Result<usize, Fault> {
        for shape in items {
            let depth = spend(&mut self.steps, depth)?;
            let mut choice = |this: &mut Self, options: Vec<Vec<&Shape>>| {
                let (mut plans, mut end) = (Vec::new(), at.saturating_add(1));
                for option in options {
                    spend(&mut this.steps, depth)?;
                    let mut plan = Vec::new();
                    end = end.max(this.plan(&mut option.into_iter(), at.saturating_add(1), depth, &mut plan)?);
                    plans.push(plan);
                }
                spots.push(Spot::Choice(at, plans));
                Ok::<_, Fault>(end)
            };
            at = match shape {
                Shape::Option(item) => choice(self, vec![Vec::new(), vec![item]])?,
                Shape::Named(index) => match body(self.types, *index)? {
                    Body::Enum(variants) => choice(self, variants.iter().map(|it| shapes(&it.1).collect()).collect())?,
                    Body::Struct(fields) => self.plan(&mut shapes(fields), at, depth, spots)?,
                },
                Shape::Array(item, len) => {
                    self.plan(&mut std::iter::repeat_n(&**item, *len as usize), at, depth, spots)?
                }
                Shape::Tuple(items) => self.plan(&mut items.iter(), at, depth, spots)?,
                _ => {
                    spots.extend(if let Shape::Id(row) = shape {
                        Some(Spot::Id(at, self.tables.get(row).copied()))
                    } else {
                        None
                    });
                    at.saturating_add(json::stored_size(self.types, shape).map_err(unfit)?)
                }
            };
        }
        Ok(at)
    }
}

impl Translator {
    pub fn new(game: Description) -> Result<Self, Fault> {
        let (mut tables, mut columns) = (BTreeMap::new(), Vec::new());
        for (index, part) in game.parts.iter().enumerate() {
            if let PartKind::Table(row) = &part.kind {
                tables.entry(row.clone()).and_modify(|table| *table = None).or_insert(Some(index));
            }
        }
        let mut planner = Planner { types: &game.types, tables: &tables, steps: MAX_PLANNING_STEPS };
        for part in &game.parts {
            let ids = part.columns.iter().map(|column| {
                let mut ids = Ids { any: holds_ids(&game.types, &column.shape), spots: Vec::new() };
                if let Some(size) = column.size.filter(|_| ids.any)
                    && planner.plan(&mut std::iter::once(&column.shape), 0, 0, &mut ids.spots)? != size as usize
                {
                    return Err(unfit(format_args!("the column {:?} has not the size of its type", column.name)));
                }
                Ok(ids)
            });
            columns.push(ids.collect::<Result<_, _>>()?);
        }
        Ok(Self { game, tables, columns })
    }

    /// What the game says about itself.
    pub fn game(&self) -> &Description {
        &self.game
    }

    /// Rewrites a stored form in place.
    pub(super) fn stored(&self, ids: &Ids, field: &mut [u8], rename: Rename<'_>) -> Result<(), Fault> {
        self.spots(&ids.spots, field, rename)
    }

    fn spots(&self, spots: &[Spot], field: &mut [u8], rename: Rename<'_>) -> Result<(), Fault> {
        spots.iter().try_for_each(|spot| match spot {
            Spot::Id(at, table) => rewrite(*table, id_at(&field[*at..], 0), rename).map(|id| {
                field[*at..][..size_of::<u64>()].copy_from_slice(&id.to_le_bytes());
            }),
            Spot::Choice(at, plans) => {
                self.spots(plans.get(usize::from(field[*at])).map_or(&[], |it| it), field, rename)
            }
        })
    }

    /// Rewrites an encoded value. A set or map loses the entries whose keys name what the other side has no id for.
    pub(super) fn encoded(&self, shape: &Shape, bytes: &[u8], rename: Rename<'_>) -> Result<Vec<u8>, Fault> {
        if !holds_ids(&self.game.types, shape) {
            return Ok(bytes.into());
        }
        let mut copier = Copier::new(self, bytes, rename);
        let value = copier.take(shape, 0, false)?;
        copier.input.finish().map_err(unfit).map(|()| value.bytes)
    }

    /// Rewrites the entries in a piece of a map, and hands on each that is not lost: its old key, its key and its value.
    pub(super) fn entries<'a>(
        &'a self,
        entry: &Shape,
        piece: &'a [u8],
        rename: Rename<'a>,
        mut each: impl FnMut(&[u8], Vec<u8>, Vec<u8>),
    ) -> Result<(), Fault> {
        let Shape::Tuple(pair) = entry else { return Err(unfit("a map's entries are no pairs")) };
        let [key, value] = &pair[..] else { return Err(unfit("a map's entries are no pairs")) };
        let mut copier = Copier::new(self, piece, rename);
        while let rest @ [_, ..] = copier.input.rest() {
            let key = copier.take(key, 0, false)?;
            let old = &rest[..rest.len() - copier.input.rest().len()];
            let value = copier.take(value, 0, false)?;
            if !key.lost {
                each(old, key.bytes, value.bytes);
            }
        }
        Ok(())
    }
}

/// A value that has been rewritten.
#[derive(Default)]
struct Copied {
    bytes: Vec<u8>,
    /// For a key or a part of one: numbers that compare as it does by its derived order.
    order: Option<Vec<i128>>,
    /// Whether an id in it has no counterpart.
    lost: bool,
}

impl Copied {
    fn rank(&mut self, numbers: impl IntoIterator<Item = i128>) {
        if let Some(order) = &mut self.order {
            order.extend(numbers);
        }
    }
}

struct Copier<'a> {
    translator: &'a Translator,
    rename: Rename<'a>,
    input: Reader<'a>,
    steps: usize,
    out: Copied,
}

impl<'a> Copier<'a> {
    fn new(translator: &'a Translator, bytes: &'a [u8], rename: Rename<'a>) -> Self {
        let steps = (bytes.len() + 1).saturating_mul(STEPS_PER_BYTE);
        Self { translator, rename, input: Reader::new(bytes), steps, out: Copied::default() }
    }

    /// Copies one value apart from the output so far.
    fn take(&mut self, shape: &Shape, depth: u32, ordered: bool) -> Result<Copied, Fault> {
        let outer = std::mem::replace(&mut self.out, Copied { order: ordered.then(Vec::new), ..Copied::default() });
        self.value(shape, depth).map(|()| std::mem::replace(&mut self.out, outer))
    }

    fn number<T: Portable + Copy + Into<i128>>(&mut self) -> Result<T, Fault> {
        let number = self.input.read::<T>().map_err(unfit)?;
        number.encode(&mut self.out.bytes);
        self.out.rank([number.into()]);
        Ok(number)
    }

    /// Reads a list's length, which no more than the bytes that are left can bear out.
    fn count(&mut self) -> Result<u32, Fault> {
        let count = self.input.read::<u32>().map_err(unfit)?;
        (count as usize <= self.input.rest().len()).then_some(count).ok_or_else(|| unfit("a list ends too soon"))
    }

    fn value(&mut self, shape: &Shape, depth: u32) -> Result<(), Fault> {
        let depth = spend(&mut self.steps, depth)?;
        match shape {
            Shape::Bool | Shape::U8 => self.number::<u8>().map(drop),
            Shape::I8 => self.number::<i8>().map(drop),
            Shape::U16 | Shape::U32 | Shape::U64 | Shape::Seat | Shape::Angle => self.number::<u64>().map(drop),
            Shape::I16 | Shape::I32 | Shape::I64 | Shape::Fix32 | Shape::Fix64 => self.number::<i64>().map(drop),
            Shape::Vec2 => self.number::<i64>().and_then(|_| self.number::<i64>()).map(drop),
            Shape::Id(row) => {
                let (slot, generation) = self.input.read::<(u32, u32)>().map_err(unfit)?;
                let old = u64::from(generation) << 32 | u64::from(slot);
                let id = rewrite(self.translator.tables.get(row).copied(), old, self.rename)?;
                (id as u32, (id >> 32) as u32).encode(&mut self.out.bytes);
                self.out.rank([id.into()]);
                self.out.lost |= id == 0 && old != 0;
                Ok(())
            }
            Shape::Option(item) if self.number::<bool>()? => self.value(item, depth),
            Shape::Option(_) => Ok(()),
            Shape::Text => self.list(&Shape::U8, depth),
            Shape::List(item) => self.list(item, depth),
            Shape::Set(key) => self.sorted(key, &Shape::Tuple(Vec::new()), depth),
            Shape::Map(key, value) => self.sorted(key, value, depth),
            Shape::Array(item, len) => (0..*len).try_for_each(|_| self.value(item, depth)),
            Shape::Tuple(items) => items.iter().try_for_each(|item| self.value(item, depth)),
            Shape::Named(index) => {
                let fields = match body(&self.translator.game.types, *index)? {
                    Body::Struct(fields) => fields,
                    Body::Enum(variants) => {
                        let variant = variants.get(self.number::<u32>()? as usize);
                        &variant.ok_or_else(|| unfit("there is no such variant"))?.1
                    }
                };
                shapes(fields).try_for_each(|item| self.value(item, depth))
            }
            _ => Err(unfit("a type is unknown to this build")),
        }
    }

    /// In the order, each item has a 1 before it and the last a 0 after it, so that a shorter list comes first.
    fn list(&mut self, item: &Shape, depth: u32) -> Result<(), Fault> {
        let count = self.count()?;
        count.encode(&mut self.out.bytes);
        for _ in 0..count {
            self.out.rank([1]);
            self.value(item, depth)?;
        }
        self.out.rank([0]);
        Ok(())
    }

    /// Keys that hold ids are sorted anew: the game accepts no other order, and the old one would betray the old ids.
    fn sorted(&mut self, key: &Shape, value: &Shape, depth: u32) -> Result<(), Fault> {
        let (count, within_key, mut entries) = (self.count()?, self.out.order.is_some(), Vec::new());
        let resorts = count > 1 && holds_ids(&self.translator.game.types, key);
        for _ in 0..count {
            let entry = (self.take(key, depth, within_key || resorts)?, self.take(value, depth, within_key)?);
            entries.extend((!entry.0.lost).then_some(entry));
        }
        if resorts {
            entries.sort_by(|a, b| a.0.order.cmp(&b.0.order));
        }
        (entries.len() as u32).encode(&mut self.out.bytes);
        for (key, value) in entries {
            self.out.bytes.extend([key.bytes, value.bytes].concat());
            self.out.rank([Some(vec![1]), key.order, value.order].into_iter().flatten().flatten());
        }
        self.out.rank([0]);
        Ok(())
    }
}
