//! A room's passwords and accounts. They are kept beside the journal and never in it, and passwords only hashed.

use std::collections::{BTreeMap, BTreeSet};

use phalanx_core::{Portable, Seat};

use super::{Pass, format::Format, links::Member};
use crate::{Denial, DenialKind, Digest, MatchId};

#[derive(Clone, Debug, PartialEq, Eq, Portable)]
pub(super) struct Secrets {
    format: Format,
    salt: MatchId,
    room: Option<Digest>,
    seats: BTreeMap<Seat, Digest>,
    pub passes_only: bool,
    /// Whether the relay's operator says who plays, and not the host.
    pub managed: bool,
    accounts: BTreeMap<Seat, String>,
    /// The accounts that were kicked.
    pub barred: BTreeSet<String>,
}

impl super::Stored {
    /// Whether this is the room's password, going by the bytes of its last [`Action::Secrets`](super::Action::Secrets).
    pub fn unlocks(secrets: &[u8], password: &str) -> bool {
        Secrets::from_bytes(secrets).is_ok_and(|it| !it.passes_only && it.room == Some(it.hash(password)))
    }

    /// Whether this account has a seat, going by the same bytes.
    pub fn seats(secrets: &[u8], account: &str) -> bool {
        Secrets::from_bytes(secrets).is_ok_and(|it| it.accounts.values().any(|seated| seated == account))
    }

    /// Whether this account was kicked, likewise.
    pub fn bars(secrets: &[u8], account: &str) -> bool {
        Secrets::from_bytes(secrets).map_or(true, |it| it.barred.contains(account))
    }
}

impl Secrets {
    pub fn new(salt: MatchId, room_password: Option<&str>) -> Self {
        let (seats, accounts, barred) = Default::default();
        let mut secrets =
            Self { format: Format, salt, room: None, seats, passes_only: false, managed: false, accounts, barred };
        secrets.room = room_password.map(|password| secrets.hash(password));
        secrets
    }

    /// Those of a room that this member opens.
    pub fn opened_by(salt: MatchId, member: &Member, password: Option<&str>) -> Self {
        Self { passes_only: matches!(member.pass, Ok(Some(_))), ..Self::new(salt, password) }
    }

    pub fn is_locked(&self) -> bool {
        self.room.is_some() || self.passes_only
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::new(self.salt, None)
    }

    /// Lets in a member who has no seat here yet, and returns its pass.
    pub fn check_entry<'a>(&self, member: &'a Member) -> Result<Option<&'a Pass>, Denial> {
        let (kind, reason) = match (member.pass.as_ref().map_err(Denial::clone)?, &member.join.wish.password) {
            (Some(pass), _) if self.barred.contains(&pass.account) => {
                (DenialKind::Removed, "you were removed from the room")
            }
            (Some(pass), _) => return Ok(Some(pass)),
            _ if self.passes_only => (DenialKind::Ticket, "the room needs a ticket"),
            (_, None) if self.room.is_some() => (DenialKind::PasswordNeeded, "the room needs a password"),
            (_, Some(given)) if self.room.is_some_and(|room| room != self.hash(given)) => {
                (DenialKind::WrongPassword, "the room's password is wrong")
            }
            _ => return Ok(None),
        };
        Err(Denial::new(kind, reason))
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

    pub fn account(&self, seat: Seat) -> Option<&str> {
        self.accounts.get(&seat).map(String::as_str)
    }

    pub fn seat_of(&self, pass: &Pass) -> Option<Seat> {
        self.accounts.iter().find(|(_, account)| **account == pass.account).map(|(&seat, _)| seat)
    }

    /// Returns whether anything changed.
    pub fn set_account(&mut self, seat: Seat, pass: Option<&Pass>) -> bool {
        match pass {
            Some(pass) => self.accounts.insert(seat, pass.account.clone()).as_ref() != Some(&pass.account),
            None => self.accounts.remove(&seat).is_some(),
        }
    }

    /// Takes a seat from its account, for good, and from its password. Returns whether anything changed.
    pub fn bar(&mut self, seat: Seat) -> bool {
        let account = self.accounts.remove(&seat);
        let changed = self.set_seat(seat, None) || account.is_some();
        self.barred.extend(account);
        changed
    }

    fn hash(&self, password: &str) -> Digest {
        Digest::of(&[&self.salt.0, password.as_bytes()].concat())
    }
}
