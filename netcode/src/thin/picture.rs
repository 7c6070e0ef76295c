//! What a thin client holds of a world. Its changes are outside input, so each is checked.

use std::collections::BTreeMap;

use phalanx_core::{
    Fault, Print,
    schema::{Description, PartInfo, PartKind, Shape},
};

use super::{
    change::{Change, Point, Runs, too_large},
    unfit,
};
use crate::limits::MAX_VIEW_BYTES;

/// What an entry of a map weighs on top of its bytes.
const ENTRY_OVERHEAD: usize = 64;

pub(super) const ID_BYTES: usize = 8;

#[derive(Clone)]
pub(super) struct Picture {
    pub turn: u64,
    pub parts: Vec<Part>,
    /// The bytes that it holds, with hidden columns counted as if they were not.
    weight: usize,
}

#[derive(Clone)]
pub(super) enum Part {
    /// The engine's own, which holds the seed.
    Withheld,
    /// Its ids, and then its fields. The id allocator is left out.
    Table(Vec<Sheet>),
    /// Its size and its cells.
    Grid(Vec<Sheet>),
    Value(Option<Vec<u8>>),
    /// Values by their piece and key.
    Map(BTreeMap<(u8, Vec<u8>), Vec<u8>>),
}

/// A column of stored forms.
#[derive(Clone)]
pub(super) struct Sheet {
    pub size: usize,
    pub rows: usize,
    pub hidden: bool,
    /// Empty while it is hidden.
    pub bytes: Vec<u8>,
    /// For a table's points: what each turn adds to each row. Empty until one has a course.
    pub courses: Option<Vec<Point>>,
}

impl Sheet {
    pub fn field(&self, row: usize) -> &[u8] {
        &self.bytes[row * self.size..][..self.size]
    }

    pub fn course(&self, row: usize) -> Point {
        self.courses.as_ref().and_then(|courses| courses.get(row).copied()).unwrap_or_default()
    }

    pub fn has_courses(&self) -> bool {
        self.courses.as_ref().is_some_and(|courses| !courses.is_empty())
    }

    fn resize(&mut self, rows: usize) {
        self.rows = rows;
        self.bytes.resize(if self.hidden { 0 } else { rows * self.size }, 0);
        self.courses.iter_mut().filter(|courses| !courses.is_empty()).for_each(|it| it.resize(rows, [0; 2]));
    }

    fn clear(&mut self) {
        self.bytes = Vec::new();
        self.courses.iter_mut().for_each(Vec::clear);
    }

    fn remove(&mut self, rows: &Runs) -> Result<(), Fault> {
        let (mut kept, mut from) = (0, 0);
        for gone in rows.below(self.rows)?.chain(std::iter::once(self.rows..self.rows)) {
            if !self.hidden {
                self.bytes.copy_within(from * self.size..gone.start * self.size, kept * self.size);
            }
            if let Some(courses) = self.courses.as_mut().filter(|courses| !courses.is_empty()) {
                courses.copy_within(from..gone.start, kept);
            }
            (kept, from) = (kept + gone.start - from, gone.end);
        }
        self.resize(kept);
        Ok(())
    }

    fn row_weight(&self) -> usize {
        self.size.max(1).saturating_mul(if self.courses.is_some() { 2 } else { 1 })
    }
}

pub(super) fn point(bytes: &[u8]) -> Point {
    std::array::from_fn(|axis| i32::from_le_bytes(std::array::from_fn(|byte| bytes[4 * axis + byte])))
}

fn shift(bytes: &mut [u8], by: Point) {
    let [x, y] = point(bytes);
    bytes[..4].copy_from_slice(&x.wrapping_add(by[0]).to_le_bytes());
    bytes[4..8].copy_from_slice(&y.wrapping_add(by[1]).to_le_bytes());
}

pub(super) fn id_at(ids: &[u8], row: usize) -> u64 {
    u64::from_le_bytes(std::array::from_fn(|byte| ids[row * ID_BYTES + byte]))
}

pub(super) fn place_of(key: Vec<u8>) -> (u8, Vec<u8>) {
    (Print::of(&key).0 as u8, key)
}

impl Part {
    fn of(info: &PartInfo) -> Option<Self> {
        let sheets = |count: usize, moving: bool| {
            let sheets = info.columns.iter().take(count).map(|column| {
                let size = column.size? as usize;
                let courses = (moving && column.shape == Shape::Vec2 && size == size_of::<Point>()).then(Vec::new);
                Some(Sheet { size, rows: 0, hidden: false, bytes: Vec::new(), courses })
            });
            sheets.collect::<Option<Vec<_>>>()
        };
        match (&info.kind, &info.columns[..]) {
            (PartKind::Table(_), [id, .., _]) if matches!(id.shape, Shape::Id(_)) && id.size == Some(8) => {
                sheets(info.columns.len() - 1, true).map(Self::Table)
            }
            (PartKind::Grid, [size, _]) if size.size == Some(4) => sheets(2, false).map(Self::Grid),
            (PartKind::Value, [_]) => Some(Self::Value(None)),
            (PartKind::Map, [_]) => Some(Self::Map(BTreeMap::new())),
            _ => None,
        }
    }

    pub fn sheets(&self) -> &[Sheet] {
        if let Self::Table(sheets) | Self::Grid(sheets) = self { sheets } else { &[] }
    }
}

fn misfit() -> Fault {
    unfit("a change does not fit its part of the world")
}

impl Picture {
    /// An empty one.
    pub fn new(game: &Description) -> Result<Self, Fault> {
        let parts = game.parts.iter().enumerate().map(|(index, info)| match index {
            0 => Ok(Part::Withheld),
            _ => {
                Part::of(info).ok_or_else(|| unfit(format_args!("the columns of {:?} do not fit its kind", info.name)))
            }
        });
        Ok(Self { turn: 0, parts: parts.collect::<Result<_, _>>()?, weight: 0 })
    }

    /// Goes on to the next turn, in which the points that have courses move.
    pub fn step(&mut self) {
        self.turn = self.turn.wrapping_add(1);
        for part in &mut self.parts {
            let Part::Table(sheets) = part else { continue };
            for Sheet { bytes, courses, .. } in sheets {
                let points = bytes.chunks_exact_mut(size_of::<Point>());
                points.zip(courses.iter().flatten()).for_each(|(point, &course)| shift(point, course));
            }
        }
    }

    pub fn apply(&mut self, change: &Change) -> Result<(), Fault> {
        let part = match *change {
            Change::Reset(turn) => {
                self.reset(turn);
                return Ok(());
            }
            Change::Leave { part, .. }
            | Change::Enter { part, .. }
            | Change::Size { part, .. }
            | Change::Hide { part, .. }
            | Change::Fields { part, .. }
            | Change::Courses { part, .. }
            | Change::Value { part, .. }
            | Change::Entries { part, .. } => self.parts.get_mut(part as usize).ok_or_else(misfit)?,
        };
        let row_weight = |sheets: &[Sheet]| sheets.iter().map(Sheet::row_weight).fold(0, usize::saturating_add);
        // Nothing is set aside before it is known to fit.
        let mut weigh = |freed: usize, count: u64, each: usize| {
            let weight = count.saturating_mul(each as u64).saturating_add((self.weight - freed) as u64);
            (weight <= MAX_VIEW_BYTES as u64).then(|| self.weight = weight as usize).ok_or_else(too_large)
        };
        match (change, part) {
            (Change::Leave { rows, .. }, Part::Table(sheets)) => {
                sheets.iter_mut().try_for_each(|sheet| sheet.remove(rows))?;
                weigh(rows.count() as usize * row_weight(sheets), 0, 0)?;
            }
            (Change::Enter { generation, slots, .. }, Part::Table(sheets)) => {
                let slots_in_order = slots.below(u32::MAX as usize)?.flatten();
                weigh(0, slots.count(), row_weight(sheets))?;
                let rows = sheets[0].rows + slots.count() as usize;
                let id = |slot: usize| (u64::from(*generation) << 32 | slot as u64).to_le_bytes();
                sheets[0].bytes.extend(slots_in_order.flat_map(id));
                sheets.iter_mut().for_each(|sheet| sheet.resize(rows));
            }
            (&Change::Size { width, height, .. }, Part::Grid(sheets)) => {
                let (cells, each) = (u64::from(width) * u64::from(height), sheets[1].row_weight());
                weigh(sheets[1].rows * each, cells, each)?;
                (sheets[0].rows, sheets[0].bytes) = (2, [width, height].map(u32::to_le_bytes).concat());
                sheets[1].clear();
                sheets[1].resize(cells as usize);
            }
            (&Change::Hide { column: column @ 1.., hidden, .. }, Part::Table(sheets) | Part::Grid(sheets)) => {
                let sheet =
                    sheets.get_mut(column as usize).filter(|sheet| sheet.hidden != hidden).ok_or_else(misfit)?;
                sheet.hidden = hidden;
                sheet.clear();
                sheet.resize(sheet.rows);
            }
            (Change::Fields { column: column @ 1.., rows, bytes, .. }, Part::Table(sheets) | Part::Grid(sheets)) => {
                let sheet = sheets.get_mut(*column as usize).filter(|sheet| !sheet.hidden).ok_or_else(misfit)?;
                let mut left = &bytes[..];
                for rows in rows.below(sheet.rows)? {
                    let fields = &mut sheet.bytes[rows.start * sheet.size..rows.end * sheet.size];
                    fields.copy_from_slice(left.split_off(..fields.len()).ok_or_else(misfit)?);
                }
            }
            (Change::Courses { column, rows, shifts, courses, .. }, Part::Table(sheets)) => {
                let sheet = sheets.get_mut(*column as usize).filter(|sheet| !sheet.hidden).ok_or_else(misfit)?;
                let held = sheet.courses.as_mut().ok_or_else(misfit)?;
                held.resize(sheet.rows, [0; 2]);
                for (row, &(jump, course)) in rows.below(sheet.rows)?.flatten().zip(courses) {
                    shift(&mut sheet.bytes[row * sheet.size..], jump.map(|bits| bits.wrapping_shl(shifts.0.into())));
                    held[row] = course.map(|bits| bits.wrapping_shl(shifts.1.into()));
                }
            }
            (Change::Value { bytes, .. }, Part::Value(value)) => {
                weigh(value.as_ref().map_or(0, Vec::len), 1, bytes.as_ref().map_or(0, Vec::len))?;
                value.clone_from(bytes);
            }
            (Change::Entries { entries, .. }, Part::Map(map)) => {
                for (key, value) in entries {
                    let weight = |value: Option<&Vec<u8>>| value.map_or(0, |it| key.len() + it.len() + ENTRY_OVERHEAD);
                    let place = place_of(key.clone());
                    weigh(weight(map.get(&place)), 1, weight(value.as_ref()))?;
                    match value {
                        Some(value) => map.insert(place, value.clone()),
                        None => map.remove(&place),
                    };
                }
            }
            _ => return Err(misfit()),
        }
        Ok(())
    }

    pub fn reset(&mut self, turn: u64) {
        (self.turn, self.weight) = (turn, 0);
        for part in &mut self.parts {
            match part {
                Part::Withheld => {}
                Part::Table(sheets) | Part::Grid(sheets) => sheets.iter_mut().for_each(|sheet| {
                    sheet.clear();
                    (sheet.rows, sheet.hidden) = (0, false);
                }),
                Part::Value(value) => *value = None,
                Part::Map(map) => map.clear(),
            }
        }
    }

    /// The changes that make any picture this one. Its ids must ascend, and be of one generation.
    pub fn whole(&self) -> Vec<Change> {
        let mut changes = vec![Change::Reset(self.turn)];
        for (held, part) in self.parts.iter().zip(0..) {
            changes.extend(match held {
                Part::Table(sheets) if sheets[0].rows > 0 => {
                    let id = |row| id_at(&sheets[0].bytes, row);
                    let slots = (0..sheets[0].rows).map(|row| id(row) as u32 as usize).collect();
                    Some(Change::Enter { part, generation: (id(0) >> 32) as u32, slots })
                }
                Part::Grid(sheets) if sheets[0].rows > 0 => {
                    let [width, height] = point(&sheets[0].bytes).map(i32::cast_unsigned);
                    Some(Change::Size { part, width, height })
                }
                Part::Value(bytes @ Some(_)) => Some(Change::Value { part, bytes: bytes.clone() }),
                Part::Map(map) => {
                    let entries = map.iter().map(|((_, key), value)| (key.clone(), Some(value.clone())));
                    Some(Change::Entries { part, entries: entries.collect() })
                }
                _ => None,
            });
            for (sheet, column) in held.sheets().iter().zip(0..).skip(1) {
                let rows = (0..sheet.rows).collect();
                changes.push(if sheet.hidden {
                    Change::Hide { part, column, hidden: true }
                } else if sheet.has_courses() {
                    let courses = (0..sheet.rows).map(|row| (point(sheet.field(row)), sheet.course(row)));
                    Change::Courses { part, column, rows, shifts: (0, 0), courses: courses.collect() }
                } else {
                    Change::Fields { part, column, rows, bytes: sheet.bytes.clone() }
                });
            }
        }
        changes
    }
}
