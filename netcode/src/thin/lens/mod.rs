//! One seat's view of the world, as the referee keeps it.
//!
//! The changes that a lens gives depend only on what its seat sees and has seen. What is hidden may decide how much
//! work is passed over, and never what is sent.

mod names;
mod steer;
mod veils;

use std::collections::BTreeMap;

use phalanx_core::{Fault, Hidden, Print, limits::PIECE_ROWS, schema::Shape};

use self::{names::Names, veils::Veils};
use super::{
    Scene, Translator,
    change::{self, Change},
    ids::Rename,
    picture::{Part, Picture, id_at, place_of, point},
    scene::Column,
    unfit,
};

pub(crate) struct Lens {
    picture: Picture,
    /// For each part that is a table.
    names: Vec<Names>,
    veils: Veils,
    /// The scene's stamp at the last look; none if the picture has to be made anew.
    seen: Option<u64>,
    /// Breaks ties among rows that look alike, so that their order tells nothing. The seat must not know it.
    secret: u64,
}

/// What one look has to go by.
struct Look<'a> {
    scene: &'a Scene,
    translator: &'a Translator,
    veils: &'a Veils,
    /// The veils and the stamp of the last look.
    before: Option<(&'a Veils, u64)>,
}

impl Look<'_> {
    /// Whether a column may look different, leaving aside the rows that came and went.
    fn differs(&self, part: usize, column: usize) -> bool {
        self.before.is_none_or(|(veils, seen)| {
            self.scene.parts[part][column].stamp > seen || veils.of(part, column) != self.veils.of(part, column)
        })
    }

    /// The pieces of a value or a map, and then its disguises. What comes later covers what came before.
    fn pieces(&self, part: usize) -> impl Iterator<Item = &[u8]> {
        let own = self.scene.parts[part][0].pieces.iter().map(|piece| &piece.bytes[..]);
        own.chain(self.veils.of(part, 0).disguises.iter().map(Vec::as_slice))
    }

    /// Appends a field as the seat sees it.
    fn field(
        &self,
        (part, column): (usize, usize),
        row: usize,
        rename: Rename<'_>,
        out: &mut Vec<u8>,
    ) -> Result<(), Fault> {
        let (field, at) = (self.scene.parts[part][column].field(row), out.len());
        if self.veils.of(part, column).hides(row) {
            out.resize(at + field.len(), 0);
            return Ok(());
        }
        out.extend_from_slice(field);
        self.translator.stored(&self.translator.columns[part][column], &mut out[at..], rename)
    }
}

fn outward(names: &[Names]) -> impl Fn(usize, u64) -> u64 {
    |part, id| names[part].own(id)
}

impl Lens {
    /// A lens that has seen nothing. No other of this seat's, before or after it, may have its `generation`.
    pub fn new(translator: &Translator, generation: u32, secret: u64) -> Result<Self, Fault> {
        let picture = Picture::new(&translator.game)?;
        let names = picture.parts.iter().map(|_| Names::new(generation)).collect();
        Ok(Self { picture, names, veils: Veils::new(&translator.game, Vec::new()), seen: None, secret })
    }

    /// Whether it holds a picture, which then must be shown every change of the world.
    pub fn is_open(&self) -> bool {
        self.seen.is_some()
    }

    /// Drops the picture. The ids that it gave out will never name anything again.
    pub fn close(&mut self) {
        self.seen = None;
        self.picture.reset(0);
        self.names.iter_mut().for_each(Names::clear);
    }

    /// The bytes of a full sync.
    pub fn whole(&self) -> Result<Vec<u8>, Fault> {
        change::encode(self.picture.whole())
    }

    pub fn hides_query(&self, name: &str) -> bool {
        self.veils.queries.iter().any(|hidden| hidden == name)
    }

    /// A value of the seat's, with the world's ids.
    pub fn inward(&self, translator: &Translator, shape: &Shape, bytes: &[u8]) -> Result<Vec<u8>, Fault> {
        translator.encoded(shape, bytes, &|part, id| self.names[part].real(id))
    }

    /// A value of the world's, with the seat's ids.
    pub fn outward(&self, translator: &Translator, shape: &Shape, bytes: &[u8]) -> Result<Vec<u8>, Fault> {
        translator.encoded(shape, bytes, &outward(&self.names))
    }

    /// Brings the picture up to the scene. Returns the bytes of the changes, and those of `events` that the seat sees.
    /// After an error, the lens must be closed.
    pub fn look(
        &mut self,
        scene: &Scene,
        translator: &Translator,
        hidden: Vec<Hidden>,
        events: &[Vec<u8>],
    ) -> Result<(Vec<u8>, Vec<Vec<u8>>), Fault> {
        let stepped = self.is_open() && self.picture.turn != scene.turn;
        if stepped {
            self.picture.step();
        }
        self.picture.turn = scene.turn;
        let (veils, before) = (Veils::new(&translator.game, hidden), std::mem::take(&mut self.veils));
        let look = Look { scene, translator, veils: &veils, before: self.seen.map(|seen| (&before, seen)) };

        let (mut changes, mut moved) = (Vec::new(), vec![false; self.names.len()]);
        for (part, moved) in moved.iter_mut().enumerate() {
            if matches!(self.picture.parts[part], Part::Table(_)) {
                *moved = self.find_rows(&look, part, &mut changes)?;
            }
        }
        // Rows that have just gone still have their ids here, so an event can tell of their end.
        let seen = events.iter().enumerate().filter(|&(index, _)| !veils.events.hides(index));
        let events = seen.map(|(_, event)| self.outward(translator, &translator.game.event, event));
        let events = events.collect::<Result<_, _>>()?;
        self.names.iter_mut().for_each(Names::forget_gone);

        let renamed = !changes.is_empty();
        for (part, moved) in moved.into_iter().enumerate() {
            let stale = |column: usize| look.differs(part, column) || (renamed && translator.columns[part][column].any);
            match &self.picture.parts[part] {
                Part::Table(sheets) => {
                    for column in 1..sheets.len() {
                        if self.unveil(&look, (part, column), &mut changes)? {
                            let change = self.column(&look, (part, column), moved || stale(column), stepped)?;
                            self.change(change, &mut changes)?;
                        }
                    }
                }
                Part::Grid(_) => self.grid(&look, part, renamed, &mut changes)?,
                Part::Value(_) if stale(0) => self.change(self.value(&look, part)?, &mut changes)?,
                Part::Map(held) if stale(0) => self.change(self.map(&look, part, held)?, &mut changes)?,
                _ => {}
            }
        }
        (self.seen, self.veils) = (Some(scene.stamp), veils);
        Ok((change::encode(changes)?, events))
    }

    fn change(&mut self, new: impl IntoIterator<Item = Change>, changes: &mut Vec<Change>) -> Result<(), Fault> {
        new.into_iter().try_for_each(|change| self.picture.apply(&change).map(|()| changes.push(change)))
    }

    /// Sees which rows of a table have left and entered sight. Returns whether any row may have moved.
    fn find_rows(&mut self, look: &Look<'_>, part: usize, changes: &mut Vec<Change>) -> Result<bool, Fault> {
        let (columns, veil) = (&look.scene.parts[part], look.veils.of(part, 0));
        let fields = 1..columns.len() - 1;
        if columns[fields.clone()].iter().any(|column| column.rows != columns[0].rows) {
            return Err(unfit("a table's columns differ in length"));
        } else if !look.differs(part, 0) {
            return Ok(false);
        }
        let id = |row| id_at(columns[0].field(row), 0);
        let visible = (0..columns[0].rows).filter(|&row| !veil.hides(row));
        let (left, mut entering) = self.names[part].follow(visible.map(|row| (row, id(row))));
        if veil.is_used() {
            // The world's order of rows follows from hidden births and deaths.
            let mut keyed = Vec::new();
            for row in entering {
                let mut key = Vec::new();
                for column in fields.clone() {
                    look.field((part, column), row, &outward(&self.names), &mut key)?;
                }
                let tie = Print::of(&[self.secret, look.scene.turn, id(row)].map(u64::to_le_bytes).concat());
                keyed.push((key, tie.0, row));
            }
            keyed.sort_unstable();
            entering = keyed.into_iter().map(|(.., row)| row).collect();
        }
        let (generation, slots) = self.names[part].admit(entering.into_iter().map(|row| (row, id(row))))?;
        let part = part as u32;
        self.change((!left.is_empty()).then_some(Change::Leave { part, rows: left }), changes)?;
        self.change((!slots.is_empty()).then_some(Change::Enter { part, generation, slots }), changes)?;
        Ok(true)
    }

    /// Hides or shows a whole column, and returns whether it is in sight.
    fn unveil(&mut self, look: &Look<'_>, at: (usize, usize), changes: &mut Vec<Change>) -> Result<bool, Fault> {
        let hidden = look.veils.of(at.0, at.1).whole;
        if self.picture.parts[at.0].sheets()[at.1].hidden != hidden {
            self.names[at.0].trails.remove(&at.1);
            self.change(Some(Change::Hide { part: at.0 as u32, column: at.1 as u32, hidden }), changes)?;
        }
        Ok(!hidden)
    }

    fn column(
        &mut self,
        look: &Look<'_>,
        at: (usize, usize),
        stale: bool,
        stepped: bool,
    ) -> Result<Vec<Change>, Fault> {
        let (sheet, veil) = (&self.picture.parts[at.0].sheets()[at.1], look.veils.of(at.0, at.1));
        if sheet.has_courses() || (sheet.courses.is_some() && veil.drift.is_some()) {
            let (column, names) = (&look.scene.parts[at.0][at.1], &mut self.names[at.0]);
            let points =
                names.rows.iter().map(|row| (!veil.hides(row.source)).then(|| point(column.field(row.source))));
            let trails = names.trails.entry(at.1).or_default();
            return Ok(steer::steer((at.0 as u32, at.1 as u32), sheet, points, trails, veil.drift, stepped));
        }
        let rows = self.names[at.0].rows.iter().map(|row| row.source).enumerate();
        if stale { self.fields(look, at, rows).map(Vec::from_iter) } else { Ok(Vec::new()) }
    }

    /// The change for those of some rows that differ. Each is given as a row of the picture and one of the world.
    fn fields(
        &self,
        look: &Look<'_>,
        at: (usize, usize),
        rows: impl Iterator<Item = (usize, usize)>,
    ) -> Result<Option<Change>, Fault> {
        let (sheet, rename) = (&self.picture.parts[at.0].sheets()[at.1], outward(&self.names));
        let (mut changed, mut bytes) = (Vec::new(), Vec::new());
        for (row, source) in rows {
            let start = bytes.len();
            look.field(at, source, &rename, &mut bytes)?;
            if bytes[start..] == *sheet.field(row) { bytes.truncate(start) } else { changed.push(row) }
        }
        let (part, column, rows) = (at.0 as u32, at.1 as u32, change::Runs::from_iter(changed));
        Ok((!rows.is_empty()).then_some(Change::Fields { part, column, rows, bytes }))
    }

    fn grid(&mut self, look: &Look<'_>, part: usize, renamed: bool, changes: &mut Vec<Change>) -> Result<(), Fault> {
        let (size, cells): (&Column, &Column) = (&look.scene.parts[part][0], &look.scene.parts[part][1]);
        let stated = (size.rows == 2).then(|| point(&size.pieces[0].bytes).map(i32::cast_unsigned));
        let fits = |&[width, height]: &[u32; 2]| u64::from(width) * u64::from(height) == cells.rows as u64;
        let [width, height] =
            stated.filter(fits).ok_or_else(|| unfit("a grid has not the cells that its size says"))?;
        let resized = self.picture.parts[part].sheets()[0].bytes != size.pieces[0].bytes;
        self.change(resized.then_some(Change::Size { part: part as u32, width, height }), changes)?;
        if !self.unveil(look, (part, 1), changes)? {
            return Ok(());
        }
        let veil = look.veils.of(part, 1);
        let before = look.before.filter(|_| !(resized || (renamed && look.translator.columns[part][1].any)));
        let stale = cells.pieces.iter().enumerate().filter(|&(index, piece)| {
            before.is_none_or(|(veils, seen)| piece.stamp > seen || !veils.of(part, 1).is_alike_in(index, veil))
        });
        let rows = stale.flat_map(|(index, _)| index * PIECE_ROWS..cells.rows.min((index + 1) * PIECE_ROWS));
        let change = self.fields(look, (part, 1), rows.filter(|&row| !veil.hides(row)).map(|row| (row, row)))?;
        self.change(change, changes)
    }

    fn value(&self, look: &Look<'_>, part: usize) -> Result<Option<Change>, Fault> {
        let (shape, veil) = (&look.translator.game.parts[part].columns[0].shape, look.veils.of(part, 0));
        let piece = look.pieces(part).last().filter(|_| !veil.whole);
        let bytes = piece.map(|piece| self.outward(look.translator, shape, piece)).transpose()?;
        let same = matches!(&self.picture.parts[part], Part::Value(held) if *held == bytes);
        Ok((!same).then_some(Change::Value { part: part as u32, bytes }))
    }

    fn map(
        &self,
        look: &Look<'_>,
        part: usize,
        held: &BTreeMap<(u8, Vec<u8>), Vec<u8>>,
    ) -> Result<Option<Change>, Fault> {
        let (shape, veil) = (&look.translator.game.parts[part].columns[0].shape, look.veils.of(part, 0));
        let (rename, mut now) = (outward(&self.names), BTreeMap::new());
        for piece in look.pieces(part).filter(|_| !veil.whole) {
            look.translator.entries(shape, piece, &rename, |old, key, value| {
                now.extend((!veil.keys.contains(old)).then(|| (place_of(key), value)));
            })?;
        }
        let gone = held.keys().filter(|place| !now.contains_key(place)).map(|(_, key)| (key.clone(), None));
        let new = now.iter().filter(|&(place, value)| held.get(place) != Some(value));
        let entries = Vec::from_iter(gone.chain(new.map(|((_, key), value)| (key.clone(), Some(value.clone())))));
        Ok((!entries.is_empty()).then_some(Change::Entries { part: part as u32, entries }))
    }
}
