//! The read side of a game: queries, the outcome, and what each seat may see.

use alloc::{
    boxed::Box,
    collections::{BTreeMap, BTreeSet},
    vec,
    vec::Vec,
};

use super::Seat;
use crate::{
    Cell, Column, DecodeError, Grid, Map, Portable, Row, Stored, Table, Value,
    schema::{QueryInfo, Registry},
    world::Place,
};

/// How a match ended.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub struct Outcome {
    /// The seats that won; none in a draw.
    pub winners: Vec<Seat>,
}

impl Outcome {
    /// A match won by these seats.
    pub fn won_by(winners: impl IntoIterator<Item = Seat>) -> Self {
        Self { winners: winners.into_iter().collect() }
    }
}

type Answer<G> = Box<dyn Fn(&G, Seat, &[u8]) -> Result<Vec<u8>, DecodeError> + Send + Sync>;

/// The questions that a world answers, such as "can I build here?". See [`Game::queries`](crate::Game::queries).
pub struct Queries<G> {
    pub(crate) types: Registry,
    pub(crate) infos: Vec<QueryInfo>,
    pub(crate) answers: Vec<Answer<G>>,
}

impl<G: 'static> Queries<G> {
    /// Adds a question. `answer` gets the world, the seat that asks, and what it asks about.
    pub fn add<Q: Portable, A: Portable>(&mut self, name: &str, answer: fn(&G, Seat, Q) -> A) {
        let (question, shape) = (Q::shape(&mut self.types), A::shape(&mut self.types));
        self.infos.push(QueryInfo { name: name.into(), question, answer: shape });
        self.answers
            .push(Box::new(move |world, seat, bytes| Ok(answer(world, seat, Q::from_bytes(bytes)?).to_bytes())));
    }
}

/// What is hidden from one seat. Whatever [`Game::sight`](crate::Game::sight) does not hide, the seat sees.
///
/// Columns are numbered across all parts, in the order of the game's description.
#[derive(Clone, Debug, Default, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub struct Sight {
    /// Columns that are hidden whole.
    pub columns: BTreeSet<u32>,
    /// For a table's `id` column or a grid's `cells`: one bit for each row, lowest first, set if the row is hidden.
    pub rows: BTreeMap<u32, Vec<u8>>,
    /// For a map's column: the encoded keys of its hidden entries.
    pub entries: BTreeMap<u32, BTreeSet<Vec<u8>>>,
}

impl Sight {
    /// Hides the rows of a table for which `hidden` is true.
    pub fn hide_rows<R: Row>(&mut self, table: &Table<R>, hidden: impl FnMut(usize) -> bool) {
        self.mask(table.placed(), table.len(), hidden);
    }

    /// Hides the cells of a grid for which `hidden` is true.
    pub fn hide_cells<T: Stored>(&mut self, grid: &Grid<T>, mut hidden: impl FnMut(Cell) -> bool) {
        let width = grid.width() as usize;
        let cell = |index: usize| Cell::new((index % width) as i32, (index / width) as i32);
        self.mask(grid.cells().placed(), grid.cells().len(), |index| hidden(cell(index)));
    }

    /// Hides one column of a table, in every row.
    pub fn hide_column<T: Stored>(&mut self, column: &Column<T>) {
        self.columns.extend(column.placed());
    }

    /// Hides a value.
    pub fn hide_value<T: Portable + Clone>(&mut self, value: &Value<T>) {
        self.columns.extend(value.placed());
    }

    /// Hides the entries of a map for which `hidden` is true.
    pub fn hide_entries<K: Portable + Ord + Clone, V: Portable + Clone>(
        &mut self,
        map: &Map<K, V>,
        mut hidden: impl FnMut(&K, &V) -> bool,
    ) {
        if let Some(place) = map.placed() {
            let keys = map.iter().filter(|(key, value)| hidden(key, value)).map(|(key, _)| key.to_bytes());
            self.entries.entry(place).or_default().extend(keys);
        }
    }

    fn mask(&mut self, place: Place, rows: usize, mut hidden: impl FnMut(usize) -> bool) {
        if let Some(place) = place {
            let bits = self.rows.entry(place).or_insert_with(|| vec![0; rows.div_ceil(8)]);
            (0..rows).for_each(|row| bits[row / 8] |= u8::from(hidden(row)) << (row % 8));
        }
    }
}
