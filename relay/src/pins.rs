//! Guards that keep a stored file from being deleted, and a match's id from being taken.

use std::{
    collections::{BTreeMap, btree_map},
    sync::{Arc, Mutex},
};

use phalanx_netcode::MatchId;

use crate::{Key, lock};

pub(crate) type Pins = Arc<Mutex<BTreeMap<Key, usize>>>;

/// While it lives, an asset is not deleted, nor a journal and what belongs to that.
pub(crate) struct Pin {
    pub pins: Pins,
    pub key: Key,
}

impl Drop for Pin {
    fn drop(&mut self) {
        if let btree_map::Entry::Occupied(mut pins) = lock(&self.pins).entry(self.key) {
            *pins.get_mut() -= 1;
            if *pins.get() == 0 {
                pins.remove();
            }
        }
    }
}

pub(crate) type Reserved = Arc<Mutex<BTreeMap<MatchId, Arc<str>>>>;

/// While it lives, no other room can begin a match with this id.
pub(crate) struct Reservation {
    pub reserved: Reserved,
    pub id: MatchId,
}

impl Drop for Reservation {
    fn drop(&mut self) {
        lock(&self.reserved).remove(&self.id);
    }
}
