//! Entities of one kind, stored column by column.

use alloc::{vec, vec::Vec};
use core::ops::{Deref, DerefMut};

use super::{Id, Ids, Invalid, Part, Rows, Track, ids::Slot};
use crate::{
    __private::column,
    Edits,
    schema::{ColumnInfo, PartInfo, PartKind, Registry},
};

/// The fields of one kind of entity. Derive it; every field must be [`Stored`](crate::Stored).
#[diagnostic::on_unimplemented(message = "`{Self}` is not a row", note = "add `#[derive(Row)]`")]
pub trait Row: Sized + Send + Sync + 'static {
    /// A struct with a [`Column`](super::Column) for each field. The derive names it `<Row>Columns`.
    type Columns: Default + Send + Sync;

    #[doc(hidden)]
    const NAME: &'static str;
    #[doc(hidden)]
    fn describe(types: &mut Registry, out: &mut Vec<ColumnInfo>);
    #[doc(hidden)]
    fn read(columns: &Self::Columns, row: usize) -> Self;
    #[doc(hidden)]
    fn write(self, columns: &mut Self::Columns, row: usize);
    #[doc(hidden)]
    fn stage(self, columns: &mut Self::Columns);
    #[doc(hidden)]
    fn each<'a>(columns: &'a mut Self::Columns, visit: &mut dyn FnMut(&'a mut dyn Rows));
}

/// Entities of one kind. Each field of the row is a [`Column`](super::Column) of the table: `units.hp[row]`.
///
/// In a turn, rows stay where they are: spawns and despawns wait for the turn's end. Then spawns are appended in
/// order, and despawned rows go from the highest down, each replaced by the last row. In
/// [`Game::start`](crate::Game::start) there is no turn yet, and both take effect at once.
///
/// ```
/// use phalanx_core::{Row, Table};
///
/// #[derive(Row)]
/// struct Unit { hp: i32, armour: i32 }
///
/// let mut units = Table::<Unit>::new();
/// let id = units.spawn(Unit { hp: 10, armour: 2 });
/// let row = units.row(id).unwrap();
/// units.hp[row] -= 5 - units.armour[row];
/// assert_eq!(units.get(id).unwrap().hp, 7);
/// ```
pub struct Table<R: Row> {
    ids: Ids<R>,
    columns: R::Columns,
    doomed: Vec<u32>,
}

impl<R: Row> Default for Table<R> {
    fn default() -> Self {
        Self { ids: Ids::default(), columns: R::Columns::default(), doomed: Vec::new() }
    }
}

impl<R: Row> Table<R> {
    /// An empty table.
    pub fn new() -> Self {
        Self::default()
    }

    /// The number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    /// Makes room for more rows, which saves a large table from growing by copying.
    pub fn reserve(&mut self, rows: usize) {
        self.each(&mut |column| column.reserve(rows + 1));
    }

    /// Each row's id.
    #[inline]
    pub fn ids(&self) -> &Ids<R> {
        &self.ids
    }

    /// The row of a living entity. Rows move at turn boundaries, so keep ids and not rows.
    #[inline]
    pub fn row(&self, id: Id<R>) -> Option<usize> {
        self.ids.row(id)
    }

    /// A copy of a living entity.
    #[inline]
    pub fn get(&self, id: Id<R>) -> Option<R> {
        self.row(id).map(|row| self.at(row))
    }

    /// A copy of a row.
    #[inline]
    pub fn at(&self, row: usize) -> R {
        R::read(&self.columns, row)
    }

    /// Overwrites a whole row. This marks every column, so write single columns where you can.
    pub fn put(&mut self, row: usize, value: R) {
        value.write(&mut self.columns, row);
    }

    /// A copy of every entity, in the order of the rows.
    pub fn iter(&self) -> impl Iterator<Item = (Id<R>, R)> {
        self.ids.iter().enumerate().map(|(row, &id)| (id, self.at(row)))
    }

    /// The ids and the columns apart, so that several columns can be borrowed at once.
    #[inline]
    pub fn split(&mut self) -> (&Ids<R>, &mut R::Columns) {
        (&self.ids, &mut self.columns)
    }

    /// Adds an entity at the end of the turn, and returns its id now.
    pub fn spawn(&mut self, row: R) -> Id<R> {
        let id = self.stage(row);
        self.commit_if_outside();
        id
    }

    /// Removes an entity at the end of the turn. Returns whether the id named one; naming it twice does no harm.
    pub fn despawn(&mut self, id: Id<R>) -> bool {
        let row = self.ids.staged_row(id);
        self.doomed.extend(row);
        self.commit_if_outside();
        row.is_some()
    }

    /// Despawns every entity, also those spawned so far in this turn.
    pub fn clear(&mut self) {
        self.doomed.extend(0..self.ids.ids.with_staged().len() as u32);
        self.commit_if_outside();
    }

    /// Carries out the spawns and despawns that a [pass](crate::Turn::pass) asked for.
    pub fn apply(&mut self, edits: Edits<R>) {
        self.doomed.extend(edits.despawns.into_iter().filter_map(|id| self.ids.staged_row(id)));
        self.extend(edits.spawns);
    }

    /// Hands each message to `write` with the row of its entity, in order. Those for the dead are dropped.
    /// This is how a [pass](crate::Turn::pass) writes to entities outside its chunk.
    pub fn deliver<M>(
        &mut self,
        messages: impl IntoIterator<Item = (Id<R>, M)>,
        mut write: impl FnMut(&mut R::Columns, usize, M),
    ) {
        for (id, message) in messages {
            if let Some(row) = self.ids.row(id) {
                write(&mut self.columns, row, message);
            }
        }
    }

    pub(crate) fn placed(&self) -> super::Place {
        self.ids.ids.placed()
    }

    fn stage(&mut self, row: R) -> Id<R> {
        row.stage(&mut self.columns);
        self.ids.allocate()
    }

    fn commit_if_outside(&mut self) {
        if self.placed().is_none() {
            self.commit();
        }
    }

    #[inline(never)]
    fn each<'a>(&'a mut self, visit: &mut dyn FnMut(&'a mut dyn Rows)) {
        visit(&mut self.ids.ids);
        R::each(&mut self.columns, visit);
        visit(&mut self.ids.slots);
    }
}

impl<R: Row> Extend<R> for Table<R> {
    fn extend<I: IntoIterator<Item = R>>(&mut self, rows: I) {
        rows.into_iter().for_each(|row| _ = self.stage(row));
        self.commit_if_outside();
    }
}

impl<R: Row> FromIterator<R> for Table<R> {
    fn from_iter<I: IntoIterator<Item = R>>(rows: I) -> Self {
        let (rows, mut table) = (rows.into_iter(), Self::new());
        table.reserve(rows.size_hint().0);
        table.extend(rows);
        table
    }
}

impl<R: Row> Deref for Table<R> {
    type Target = R::Columns;

    #[inline]
    fn deref(&self) -> &R::Columns {
        &self.columns
    }
}

impl<R: Row> DerefMut for Table<R> {
    #[inline]
    fn deref_mut(&mut self) -> &mut R::Columns {
        &mut self.columns
    }
}

impl<R: Row> Part for Table<R> {
    fn describe(name: &str, types: &mut Registry) -> Option<PartInfo> {
        let mut columns = vec![column::<Id<R>>("id", types)];
        R::describe(types, &mut columns);
        columns.push(column::<Slot>("$slots", types));
        Some(PartInfo { name: name.into(), kind: PartKind::Table(R::NAME.into()), columns })
    }

    fn unloaded() -> Self {
        Self::new()
    }

    fn tracks<'a>(&'a mut self, out: &mut Vec<&'a mut dyn Track>) {
        self.each(&mut |column| out.push(column));
    }

    fn validate(&mut self) -> Result<(), Invalid> {
        let (rows, mut even) = (self.len() as u32, true);
        R::each(&mut self.columns, &mut |column| even &= column.rows(0) == rows);
        if even { self.ids.validate() } else { Err("its columns differ in length") }
    }

    fn commit(&mut self) {
        self.each(&mut |column| column.reveal());
        if !self.doomed.is_empty() {
            self.doomed.sort_unstable();
            self.doomed.dedup();
            self.doomed.reverse();
            R::each(&mut self.columns, &mut |column| column.swap_remove(&self.doomed));
            self.ids.release(&self.doomed);
            self.doomed.clear();
        }
    }

    fn discard(&mut self) {
        self.each(&mut |column| column.unstage());
        self.doomed.clear();
    }
}
