//! What a thin client is not sent.

use alloc::{string::String, vec, vec::Vec};

use crate::{Cell, Column, Fix32, Grid, Map, Portable, Row, Stored, Table, Value, Vec2, world::Place};

/// Takes down what is hidden from one seat, after one turn. Whatever [`Game::sight`](crate::Game::sight) does not hide,
/// the seat sees. `E` is the game's [`Event`](crate::Game::Event).
pub struct Sight<'a, E = ()> {
    pub(crate) hidden: Vec<Hidden>,
    pub(crate) events: &'a [E],
}

/// One thing that a [`Sight`] was told. Columns are numbered across all parts, in the order of the game's description.
/// A mask has one bit for each row, lowest first, which is set if the row is hidden.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub enum Hidden {
    /// A whole column, or a value.
    Column(u32),
    /// A column and a mask. For a table's `id` column it hides whole rows, and else fields or cells.
    Rows(u32, Vec<u8>),
    /// A map's column, and the encoded keys of its hidden entries.
    Entries(u32, Vec<Vec<u8>>),
    /// A mask for the last turn's events.
    Events(Vec<u8>),
    /// A query, by name.
    Query(String),
    /// A column of points whose small errors are not sent, and how large those may be.
    Drift(u32, Fix32),
    /// A value's column, and the encoding to show in its place; or a map's, and entries to show in place of its own.
    Disguise(u32, Vec<u8>),
}

impl<E> Sight<'_, E> {
    /// Hides the rows of a table for which `hidden` is true. Wherever the seat sees the id of one, it reads as
    /// [`Id::NONE`](crate::Id::NONE), and a row that comes back into sight has a new id.
    pub fn hide_rows<R: Row>(&mut self, table: &Table<R>, hidden: impl FnMut(usize) -> bool) {
        self.mask(table.placed(), table.len(), hidden);
    }

    /// Hides the cells of a grid for which `hidden` is true. The seat keeps what it last saw there, or else zeros.
    pub fn hide_cells<T: Stored>(&mut self, grid: &Grid<T>, mut hidden: impl FnMut(Cell) -> bool) {
        let width = grid.width() as usize;
        let cell = |index: usize| Cell::new((index % width) as i32, (index / width) as i32);
        self.mask(grid.cells().placed(), grid.cells().len(), |index| hidden(cell(index)));
    }

    /// Hides one column of a table in every row: because it is secret, or because the page can work it out.
    pub fn hide_column<T: Stored>(&mut self, column: &Column<T>) {
        self.hidden.extend(column.placed().map(Hidden::Column));
    }

    /// Hides one column of a table in the rows for which `hidden` is true. There it reads as zero, `false`, `None` or
    /// an enum's first variant.
    pub fn hide_fields<T: Stored>(&mut self, column: &Column<T>, hidden: impl FnMut(usize) -> bool) {
        self.mask(column.placed(), column.len(), hidden);
    }

    /// Hides a value.
    pub fn hide_value<T: Portable + Clone>(&mut self, value: &Value<T>) {
        self.hidden.extend(value.placed().map(Hidden::Column));
    }

    /// Hides the entries of a map for which `hidden` is true.
    pub fn hide_entries<K: Portable + Ord + Clone, V: Portable + Clone>(
        &mut self,
        map: &Map<K, V>,
        mut hidden: impl FnMut(&K, &V) -> bool,
    ) {
        let keys = map.iter().filter(|(key, value)| hidden(key, value)).map(|(key, _)| key.to_bytes());
        self.hidden.extend(map.placed().map(|place| Hidden::Entries(place, keys.collect())));
    }

    /// Shows `disguise` in place of a value: a pile with its cards face down, or a struct with one field blanked.
    pub fn disguise_value<T: Portable + Clone>(&mut self, value: &Value<T>, disguise: T) {
        self.hidden.extend(value.placed().map(|place| Hidden::Disguise(place, disguise.to_bytes())));
    }

    /// Shows what `disguise` gives in place of each of a map's values, and the true one where it gives none. An entry
    /// that is also hidden stays hidden.
    pub fn disguise_entries<K: Portable + Ord + Clone, V: Portable + Clone>(
        &mut self,
        map: &Map<K, V>,
        mut disguise: impl FnMut(&K, &V) -> Option<V>,
    ) {
        let entries = map.iter().filter_map(|(key, value)| Some((key.clone(), disguise(key, value)?).to_bytes()));
        self.hidden.extend(map.placed().map(|place| Hidden::Disguise(place, entries.flatten().collect())));
    }

    /// Hides those of the turn's events for which `hidden` is true.
    pub fn hide_events(&mut self, mut hidden: impl FnMut(&E) -> bool) {
        self.hidden.push(Hidden::Events(bits(self.events.len(), |index| hidden(&self.events[index]))));
    }

    /// Refuses one of the game's queries. One that is not hidden must tell the seat that asks only what it may know.
    pub fn hide_query(&mut self, name: &str) {
        self.hidden.push(Hidden::Query(name.into()));
    }

    /// Has the client move a table's points on in straight lines by itself. A point is sent only when the client's is
    /// off by more than `tolerance` along an axis, and when it comes to rest.
    pub fn extrapolate(&mut self, column: &Column<Vec2>, tolerance: Fix32) {
        self.hidden.extend(column.placed().map(|place| Hidden::Drift(place, tolerance)));
    }

    fn mask(&mut self, place: Place, rows: usize, hidden: impl FnMut(usize) -> bool) {
        self.hidden.extend(place.map(|place| Hidden::Rows(place, bits(rows, hidden))));
    }
}

fn bits(count: usize, mut set: impl FnMut(usize) -> bool) -> Vec<u8> {
    let mut bits = vec![0; count.div_ceil(8)];
    (0..count).for_each(|index| bits[index / 8] |= u8::from(set(index)) << (index % 8));
    bits
}
