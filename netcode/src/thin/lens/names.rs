//! A seat's own ids for the rows of one table. They are counted out as rows come into sight, so they tell nothing of
//! rows that never did.

use std::collections::{BTreeMap, HashMap};

use phalanx_core::Fault;

use super::steer::Trail;
use crate::thin::{change::Runs, unfit};

pub(super) struct Names {
    generation: u32,
    /// The last slot that was given out. Slot 0 never is.
    last: u32,
    /// The picture's rows, whose slots ascend.
    pub rows: Vec<Row>,
    /// The slot for each of the world's ids. It is never iterated, so its order does not show.
    slots: HashMap<u64, u32>,
    /// The world's ids of rows that left sight in this look.
    gone: Vec<u64>,
    /// For each column of points that move by themselves, a trail for each row.
    pub trails: BTreeMap<usize, Vec<Option<Trail>>>,
}

pub(super) struct Row {
    slot: u32,
    /// Its id and its row in the world.
    id: u64,
    pub source: usize,
}

const NOWHERE: usize = usize::MAX;

impl Names {
    pub fn new(generation: u32) -> Self {
        Self { generation, last: 0, rows: Vec::new(), slots: HashMap::new(), gone: Vec::new(), trails: BTreeMap::new() }
    }

    pub fn clear(&mut self) {
        *self = Self { last: self.last, ..Self::new(self.generation) };
    }

    /// The seat's id for one of the world's, or 0.
    pub fn own(&self, id: u64) -> u64 {
        self.slots.get(&id).map_or(0, |&slot| u64::from(self.generation) << 32 | u64::from(slot))
    }

    /// The world's id for one of the seat's, or 0.
    pub fn real(&self, own: u64) -> u64 {
        self.row_of(own as u32).filter(|_| own >> 32 == u64::from(self.generation)).map_or(0, |row| self.rows[row].id)
    }

    fn row_of(&self, slot: u32) -> Option<usize> {
        self.rows.binary_search_by_key(&slot, |row| row.slot).ok()
    }

    /// Takes the world's visible rows with their ids. Returns the picture's rows that are not among them, which are
    /// removed, and the world's rows that are new.
    pub fn follow(&mut self, visible: impl Iterator<Item = (usize, u64)>) -> (Runs, Vec<usize>) {
        let mut entering = Vec::new();
        self.rows.iter_mut().for_each(|row| row.source = NOWHERE);
        for (source, id) in visible {
            match self.slots.get(&id).and_then(|&slot| self.row_of(slot)) {
                Some(row) => self.rows[row].source = source,
                None => entering.push(source),
            }
        }
        let left = self.rows.iter().enumerate().filter(|(_, row)| row.source == NOWHERE).map(|(at, _)| at).collect();
        for trails in self.trails.values_mut() {
            let mut rows = self.rows.iter();
            trails.retain(|_| rows.next().is_some_and(|row| row.source != NOWHERE));
        }
        self.gone.extend(self.rows.extract_if(.., |row| row.source == NOWHERE).map(|row| row.id));
        (left, entering)
    }

    /// Gives ids to some of the world's rows, and returns their generation and slots.
    pub fn admit(&mut self, entering: impl Iterator<Item = (usize, u64)>) -> Result<(u32, Runs), Fault> {
        let first = self.rows.len();
        for (source, id) in entering {
            let next = self.last.checked_add(1).filter(|&next| next < u32::MAX);
            self.last = next.ok_or_else(|| unfit("the seat has used up its ids"))?;
            self.slots.insert(id, self.last);
            self.rows.push(Row { slot: self.last, id, source });
        }
        Ok((self.generation, self.rows[first..].iter().map(|row| row.slot as usize).collect()))
    }

    /// From here on, the rows that left sight have no ids.
    pub fn forget_gone(&mut self) {
        self.gone.drain(..).for_each(|id| _ = self.slots.remove(&id));
    }
}
