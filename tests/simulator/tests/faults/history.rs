//! Every entry that any client played or any relay stored. Epochs make it a tree, with one stream in each.

use std::collections::BTreeMap;

use phalanx_core::{Holder, Print, Seat};
use phalanx_netcode::{
    Entry, Epoch, Header, Ledger,
    file::{Reader, Record},
};

pub type EpochId = (u32, [u8; 8]);

pub fn epoch_id(epoch: Epoch) -> EpochId {
    (epoch.number, epoch.id)
}

/// An epoch, and the number of entries since the match began.
pub type Point = (EpochId, u64);

pub fn point(ledger: &Ledger) -> Point {
    (epoch_id(ledger.epoch), ledger.entries)
}

#[derive(Default)]
pub struct History {
    /// Each entry by the point after it, with the chain there and the print if it is a compared turn.
    entries: BTreeMap<Point, (Entry, Print, Option<Print>)>,
    /// The entries in journals. A referee's snapshot can carry a client past some that no client plays.
    stored: BTreeMap<Point, Entry>,
    /// The point from which each epoch went on, and the seats that had players then.
    pub starts: BTreeMap<EpochId, (Point, Vec<Seat>)>,
}

impl History {
    /// A client at `from` played an entry, and has `ledger` now.
    pub fn played(&mut self, from: Point, entry: Entry, ledger: &Ledger, print: Option<Print>) {
        let at = point(ledger);
        assert_eq!(from.1 + 1, at.1, "one stream: a client skipped or repeated an entry");
        self.note_start(from, &entry, ledger);
        let known = self.entries.entry(at).or_insert_with(|| (entry.clone(), ledger.chain, print));
        assert!((&known.0, known.1) == (&entry, ledger.chain), "one stream: {at:?} was {:?}, now {entry:?}", known.0);
        assert!(print.is_none() || known.2 == print, "prints agree: turn {} has two", ledger.turn);
    }

    /// Takes in a journal, up to where a crash may have torn it.
    pub fn read(&mut self, journal: &[u8]) {
        let Ok(mut file) = Reader::open(journal) else { return };
        let mut from = point(file.ledger());
        while let Some(Ok(record)) = file.next() {
            if let Record::Entry(entry) = record {
                self.note_start(from, &entry, file.ledger());
                self.stored.insert(point(file.ledger()), entry);
            }
            from = point(file.ledger());
        }
    }

    fn note_start(&mut self, from: Point, entry: &Entry, ledger: &Ledger) {
        if let Entry::Epoch(_) = entry {
            let players = ledger.each_seat().filter(|(_, record)| record.holder == Holder::Player);
            self.starts.insert(epoch_id(ledger.epoch), (from, players.map(|(seat, _)| seat).collect()));
        }
    }

    /// Checks a point that was reached in another way, if any client played it.
    pub fn check(&self, what: &str, ledger: &Ledger, print: Option<Print>) {
        if let Some((_, chain, known)) = self.entries.get(&point(ledger)) {
            assert_eq!(*chain, ledger.chain, "one stream: {what} has another entry {}", ledger.entries);
            let agrees = known.zip(print).is_none_or(|(known, print)| known == print);
            assert!(agrees, "prints agree: {what} gives another for turn {}", ledger.turn);
        }
    }

    /// Whether the way to `end` has an entry that only a journal holds.
    pub fn has_unplayed(&self, end: Point) -> bool {
        self.stored.keys().any(|at| !self.entries.contains_key(at) && self.leads_to(*at, end))
    }

    /// The last point of each epoch on the way to `end`, newest first.
    fn lineage(&self, end: Point) -> impl Iterator<Item = Point> {
        std::iter::successors(Some(end), |point| self.starts.get(&point.0).map(|start| start.0))
    }

    pub fn leads_to(&self, earlier: Point, later: Point) -> bool {
        self.lineage(later).any(|end| end.0 == earlier.0 && earlier.1 <= end.1)
    }

    /// The commands on the way to `end`, by the session of the client that held their seat.
    pub fn commands(&self, header: &Header, end: Point) -> BTreeMap<u64, Vec<&[u8]>> {
        let mut sessions: BTreeMap<_, _> = header.claims.iter().map(|claim| (claim.seat, claim.session)).collect();
        let mut commands = BTreeMap::<_, Vec<_>>::new();
        let mut read = 0;
        for end in self.lineage(end).collect::<Vec<_>>().into_iter().rev() {
            for at in (std::mem::replace(&mut read, end.1) + 1..=end.1).map(|number| (end.0, number)) {
                let entry = self.entries.get(&at).map(|known| &known.0).or(self.stored.get(&at));
                let entry = entry.unwrap_or_else(|| panic!("one stream: nobody played or stored entry {at:?}"));
                if let Entry::Claim(claim) = entry {
                    sessions.insert(claim.seat, claim.session);
                }
                for command in entry.commands() {
                    commands.entry(sessions[&command.seat]).or_default().push(&command.bytes[..]);
                }
            }
        }
        commands
    }
}
