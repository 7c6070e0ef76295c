//! What a pass returns, and how the chunks' results become one.

use alloc::{collections::BTreeMap, vec::Vec};

use crate::{Fix32, Fix64, Id, Row, Vec2};

/// The result of a [pass](crate::Turn::pass). Starting from the default, each chunk's result is merged in, in chunk
/// order. Numbers add up, saturating; lists and [`Edits`] are appended; maps and tuples merge member by member.
/// Implement it for any other reduction, such as the least value.
pub trait Merge: Default + Send {
    /// Takes in the result of a later chunk.
    fn merge(&mut self, later: Self);
}

macro_rules! sums {
    ($($ty:ty: $add:expr),*) => {$(
        impl Merge for $ty {
            fn merge(&mut self, later: Self) {
                *self = $add(*self, later);
            }
        }
    )*};
}
sums!(u32: u32::saturating_add, u64: u64::saturating_add, i32: i32::saturating_add, i64: i64::saturating_add,
    Fix32: core::ops::Add::add, Fix64: core::ops::Add::add, Vec2: core::ops::Add::add);

impl<T: Send> Merge for Vec<T> {
    fn merge(&mut self, mut later: Self) {
        if self.is_empty() { *self = later } else { self.append(&mut later) }
    }
}

impl<K: Ord + Send, V: Merge> Merge for BTreeMap<K, V> {
    fn merge(&mut self, later: Self) {
        later.into_iter().for_each(|(key, value)| self.entry(key).or_default().merge(value));
    }
}

macro_rules! tuples {
    ($(($($ty:ident $index:tt),*))*) => {$(
        impl<$($ty: Merge),*> Merge for ($($ty,)*) {
            #[allow(unused_variables)]
            fn merge(&mut self, later: Self) {
                $(self.$index.merge(later.$index);)*
            }
        }
    )*};
}
tuples!(() (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));

/// Spawns and despawns that a pass asks for. Hand them to [`Table::apply`](crate::Table::apply).
#[must_use = "nothing happens until the edits are given to `Table::apply`"]
pub struct Edits<R> {
    pub(crate) spawns: Vec<R>,
    pub(crate) despawns: Vec<Id<R>>,
}

impl<R> Default for Edits<R> {
    fn default() -> Self {
        Self { spawns: Vec::new(), despawns: Vec::new() }
    }
}

impl<R: Row> Edits<R> {
    /// Asks for a new entity. It gets its id when the edits are applied.
    pub fn spawn(&mut self, row: R) {
        self.spawns.push(row);
    }

    /// Asks for an entity's removal.
    pub fn despawn(&mut self, id: Id<R>) {
        self.despawns.push(id);
    }
}

impl<R: Row> Merge for Edits<R> {
    fn merge(&mut self, later: Self) {
        self.spawns.merge(later.spawns);
        self.despawns.merge(later.despawns);
    }
}
