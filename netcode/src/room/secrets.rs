//! A room's passwords. They are kept hashed, beside the journal and never in it.

use std::collections::BTreeMap;

use phalanx_core::{Portable, Seat};

use crate::{Digest, MatchId};

#[derive(Clone, Debug, PartialEq, Eq, Portable)]
pub(super) struct Secrets {
    salt: MatchId,
    room: Option<Digest>,
    seats: BTreeMap<Seat, Digest>,
}

impl super::Stored {
    /// Whether this is the room's password, going by the bytes of its last [`Action::Secrets`](super::Action::Secrets).
    pub fn unlocks(secrets: &[u8], password: &str) -> bool {
        Secrets::from_bytes(secrets).is_ok_and(|secrets| secrets.room == Some(secrets.hash(password)))
    }
}

impl Secrets {
    pub fn new(salt: MatchId, room_password: Option<&String>) -> Self {
        let mut secrets = Self { salt, room: None, seats: BTreeMap::new() };
        secrets.room = room_password.map(|password| secrets.hash(password));
        secrets
    }

    pub fn is_locked(&self) -> bool {
        self.room.is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.room.is_none() && self.seats.is_empty()
    }

    pub fn check_room(&self, password: Option<&String>) -> Result<(), String> {
        match (self.room, password) {
            (Some(_), None) => Err("the room needs a password".into()),
            (Some(room), Some(given)) if room != self.hash(given) => Err("the room's password is wrong".into()),
            _ => Ok(()),
        }
    }

    pub fn guards(&self, seat: Seat) -> bool {
        self.seats.contains_key(&seat)
    }

    pub fn opens(&self, seat: Seat, password: &str) -> bool {
        self.seats.get(&seat) == Some(&self.hash(password))
    }

    /// Returns whether anything changed.
    pub fn set_seat(&mut self, seat: Seat, password: Option<&String>) -> bool {
        match password.map(|password| self.hash(password)) {
            Some(hash) => self.seats.insert(seat, hash) != Some(hash),
            None => self.seats.remove(&seat).is_some(),
        }
    }

    fn hash(&self, password: &str) -> Digest {
        Digest::of(&[&self.salt.0, password.as_bytes()].concat())
    }
}
