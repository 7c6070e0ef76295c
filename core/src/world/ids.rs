//! Generational ids, and the allocator that hands them out. The allocator is state like any other.

use alloc::vec::Vec;
use core::{cmp::Ordering, fmt, marker::PhantomData, ops::Deref};

use bytemuck::{Pod, Zeroable};

use super::{Column, Invalid, Row, Rows};
use crate::{
    DecodeError, Portable, Reader,
    limits::MAX_GENERATION,
    schema::{Registry, Shape},
};

/// Names one entity of a [`Table`](super::Table) for as long as it lives, and no other ever after.
#[repr(transparent)]
pub struct Id<R> {
    /// The slot in the low half, and the slot's generation in the high half.
    bits: u64,
    row: PhantomData<fn() -> R>,
}

#[allow(unsafe_code)]
// SAFETY: `Id` is a transparent `u64`, so all zeros are a value.
unsafe impl<R> Zeroable for Id<R> {}

#[allow(unsafe_code)]
// SAFETY: `Id` is a transparent `u64`: it is `Copy`, has no padding, and every bit pattern is a value.
unsafe impl<R: 'static> Pod for Id<R> {}

impl<R> Id<R> {
    /// An id that names nothing, and the default. It takes less room in a column than an `Option`.
    pub const NONE: Self = Self::from_bits(0);

    /// The id with this number. Any number will do: one that was never handed out names nothing.
    pub const fn from_bits(bits: u64) -> Self {
        Self { bits, row: PhantomData }
    }

    /// This id as a number, below 2⁵³ for any that a table hands out.
    pub const fn to_bits(self) -> u64 {
        self.bits
    }

    fn new(slot: u32, generation: u32) -> Self {
        Self::from_bits(u64::from(generation) << 32 | u64::from(slot))
    }

    fn slot(self) -> usize {
        self.bits as u32 as usize
    }

    fn generation(self) -> u32 {
        (self.bits >> 32) as u32
    }
}

impl<R> Clone for Id<R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R> Copy for Id<R> {}

impl<R> Default for Id<R> {
    fn default() -> Self {
        Self::NONE
    }
}

impl<R> PartialEq for Id<R> {
    fn eq(&self, other: &Self) -> bool {
        self.bits == other.bits
    }
}

impl<R> Eq for Id<R> {}

impl<R> PartialOrd for Id<R> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<R> Ord for Id<R> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.bits.cmp(&other.bits)
    }
}

impl<R> fmt::Debug for Id<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}v{}", self.slot(), self.generation())
    }
}

impl<R: Row> Portable for Id<R> {
    const MIN_BYTES: usize = 2;

    fn shape(_: &mut Registry) -> Shape {
        Shape::Id(R::NAME.into())
    }

    fn encode(&self, out: &mut Vec<u8>) {
        (self.slot() as u32, self.generation()).encode(out);
    }

    fn decode(input: &mut Reader<'_>) -> Result<Self, DecodeError> {
        input.read().map(|(slot, generation)| Self::new(slot, generation))
    }
}

/// A slot: its row and its generation. In place of a row, a free slot has [`FREE`] and the next free slot.
/// Slot 0 is never handed out: it heads the free list, and a link to it ends the list.
pub(super) type Slot = [u32; 2];
const FREE: u32 = 1 << 31;
/// A slot whose generations are used up.
const RETIRED: u32 = u32::MAX;

/// A table's ids. It reads as a slice with each row's id, and finds the row of an id.
pub struct Ids<R> {
    pub(super) ids: Column<Id<R>>,
    pub(super) slots: Column<Slot>,
}

impl<R> Default for Ids<R> {
    fn default() -> Self {
        Self { ids: Column::default(), slots: Column::default() }
    }
}

impl<R> Deref for Ids<R> {
    type Target = [Id<R>];

    #[inline]
    fn deref(&self) -> &[Id<R>] {
        &self.ids
    }
}

impl<R: Row> Ids<R> {
    /// The row of a living entity. Rows move at turn boundaries, so keep ids and not rows.
    #[inline]
    pub fn row(&self, id: Id<R>) -> Option<usize> {
        let &[row, generation] = self.slots.get(id.slot())?;
        (generation == id.generation() && (row as usize) < self.ids.len()).then_some(row as usize)
    }

    /// The row of an entity that lives, or was spawned in this turn.
    pub(super) fn staged_row(&self, id: Id<R>) -> Option<u32> {
        let &[row, generation] = self.slots.with_staged().get(id.slot())?;
        (generation == id.generation() && row < FREE).then_some(row)
    }

    /// Hands out the id of the next staged row. The slot freed last is used first.
    pub(super) fn allocate(&mut self) -> Id<R> {
        if self.slots.with_staged().is_empty() {
            self.slots.stage([FREE, 0]);
        }
        let row = self.ids.with_staged().len() as u32;
        let id = match self.slots.with_staged()[0][0] & !FREE {
            0 => {
                self.slots.stage([row, 0]);
                Id::new(self.slots.with_staged().len() as u32 - 1, 0)
            }
            slot => {
                let [next, generation] = self.slots[slot as usize];
                self.slots[0][0] = next;
                self.slots[slot as usize][0] = row;
                Id::new(slot, generation)
            }
        };
        self.ids.stage(id);
        id
    }

    /// Frees the ids of `rows`, which descend, and moves the last row into each gap.
    pub(super) fn release(&mut self, rows: &[u32]) {
        for &row in rows {
            let (gone, moved) = (self.ids[row as usize], self.ids[self.ids.len() - 1]);
            self.ids.swap_remove(&[row]);
            self.slots[moved.slot()][0] = row;
            self.slots[gone.slot()] = if gone.generation() == MAX_GENERATION {
                [RETIRED, MAX_GENERATION]
            } else {
                [core::mem::replace(&mut self.slots[0][0], FREE | gone.slot() as u32), gone.generation() + 1]
            };
        }
    }

    /// Checks that every slot is a row's, on the free list, or retired, and is so exactly once.
    pub(super) fn validate(&self) -> Result<(), Invalid> {
        let slots = &*self.slots;
        let owned = |(&id, row): (&Id<R>, u32)| {
            id.generation() <= MAX_GENERATION && slots.get(id.slot()) == Some(&[row, id.generation()])
        };
        if !self.ids.iter().zip(0..).all(owned) {
            return Err("an id does not match its slot");
        }
        let mut accounted = self.ids.len() + slots.iter().filter(|&&slot| slot == [RETIRED, MAX_GENERATION]).count();
        let mut next = 0;
        while accounted < slots.len() {
            match slots.get(next) {
                Some(&[link, generation]) if link >= FREE && link != RETIRED && generation <= MAX_GENERATION => {
                    (next, accounted) = ((link & !FREE) as usize, accounted + 1);
                }
                _ => break,
            }
            if next == 0 {
                break;
            }
        }
        let headed = slots.first().is_none_or(|&[link, _]| link >= FREE && link != RETIRED);
        if headed && next == 0 && accounted == slots.len() { Ok(()) } else { Err("the list of free ids is broken") }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(crate::Row)]
    struct Thing {
        size: u8,
    }

    fn spawn(ids: &mut Ids<Thing>) -> Id<Thing> {
        let id = ids.allocate();
        ids.ids.reveal();
        ids.slots.reveal();
        id
    }

    #[test]
    fn a_slot_retires_before_its_generation_wraps() {
        let mut ids = Ids::default();
        spawn(&mut ids);
        ids.release(&[0]);
        ids.slots[1][1] = MAX_GENERATION;
        let last = spawn(&mut ids);
        assert_eq!(last.to_bits(), (1 << 53) - (1 << 32) + 1);
        ids.release(&[0]);
        assert_eq!(spawn(&mut ids), Id::new(2, 0));
        assert_eq!(ids.row(last), None);
        assert_eq!(ids.validate(), Ok(()));
    }

    #[test]
    fn a_broken_free_list_is_found() {
        for (slot, link) in [(0, FREE), (0, FREE | 3), (1, FREE | 2), (1, FREE | 1), (2, FREE | 9), (0, RETIRED)] {
            let mut ids = Ids::default();
            (0..3).for_each(|_| _ = spawn(&mut ids));
            ids.release(&[0]);
            ids.release(&[1]);
            assert_eq!(ids.validate(), Ok(()));
            ids.slots[slot][0] = link;
            assert!(ids.validate().is_err(), "slot {slot} linked to {link:x}");
        }
    }
}
