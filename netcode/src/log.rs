//! The latest stretch of a match's stream, in memory. It is most of a room's memory, so the entries stay encoded.

use std::collections::VecDeque;

use phalanx_core::{Portable, Print};

use crate::{Entry, Ledger, Position, StreamError};

/// What an entry weighs beyond its bytes: about what it takes once it is decoded, or queued as a message.
const ENTRY_OVERHEAD: usize = 96;

/// The first byte of an [`Entry::Turn`].
const TURN: u8 = 0;

/// Entries are addressed by how many come before them in the whole stream.
#[derive(Clone, Debug)]
pub(crate) struct Log {
    /// The ledger before the first entry that is kept, and after the last.
    base: Ledger,
    head: Ledger,
    /// The entries one after another. The first `dropped` bytes are no longer kept.
    encoded: Vec<u8>,
    dropped: usize,
    /// For each entry, where it ends and the chain after it.
    marks: VecDeque<(usize, Print)>,
}

#[derive(Clone, Copy)]
pub(crate) struct Kept<'a> {
    encoded: &'a [u8],
    /// The chain after it.
    pub chain: Print,
}

impl Kept<'_> {
    pub fn entry(self) -> Entry {
        Entry::from_bytes(self.encoded).unwrap_or_else(|_| unreachable!("the log encoded it"))
    }

    pub fn is_turn(self) -> bool {
        self.encoded[0] == TURN
    }

    pub fn weight(self) -> usize {
        self.encoded.len() + ENTRY_OVERHEAD
    }
}

/// Appends to a queue that stays at about one length. It grows by an eighth, since it comes to touch all that it has.
pub(crate) fn push_tightly<T>(queue: &mut VecDeque<T>, item: T) {
    if queue.len() == queue.capacity() {
        queue.reserve_exact(queue.len() / 8 + 16);
    }
    queue.push_back(item);
}

impl Log {
    pub fn new(base: Ledger) -> Self {
        Self { head: base.clone(), base, encoded: Vec::new(), dropped: 0, marks: VecDeque::new() }
    }

    pub fn head(&self) -> &Ledger {
        &self.head
    }

    /// The number of entries that are no longer kept.
    pub fn start(&self) -> u64 {
        self.base.entries
    }

    /// The last turn among them.
    pub fn start_turn(&self) -> u64 {
        self.base.turn
    }

    /// The weight of those that are kept.
    pub fn bytes(&self) -> usize {
        self.encoded.len() - self.dropped + self.marks.len() * ENTRY_OVERHEAD
    }

    pub fn append(&mut self, entry: Entry) -> Result<(), StreamError> {
        self.head.append(&entry)?;
        entry.encode(&mut self.encoded);
        push_tightly(&mut self.marks, (self.encoded.len(), self.head.chain));
        Ok(())
    }

    fn kept(&self, index: usize) -> Kept<'_> {
        let start = index.checked_sub(1).map_or(self.dropped, |before| self.marks[before].0);
        let (end, chain) = self.marks[index];
        Kept { encoded: &self.encoded[start..end], chain }
    }

    /// The entries after the first `count`. None if some of them are no longer kept, or `count` is past the head.
    pub fn after(&self, count: u64) -> Option<impl Iterator<Item = Kept<'_>>> {
        (self.start()..=self.head.entries)
            .contains(&count)
            .then(|| ((count - self.start()) as usize..self.marks.len()).map(|index| self.kept(index)))
    }

    /// The entries that are kept, newest first, each with its turn and the number of entries up to its end. Those that
    /// are no turn have the turn that they open.
    pub fn backwards(&self) -> impl Iterator<Item = (u64, u64, Kept<'_>)> {
        (0..self.marks.len()).rev().scan(self.head.turn + 1, |turn, index| {
            let kept = self.kept(index);
            *turn -= u64::from(kept.is_turn());
            Some((*turn, self.start() + index as u64 + 1, kept))
        })
    }

    /// Whether a position lies on this history; none if that can no longer be told.
    pub fn holds(&self, position: &Position) -> Option<bool> {
        Some(match position.entries.checked_sub(self.start())? {
            0 => self.base.chain == position.chain,
            _ if position.entries > self.head.entries => false,
            count => self.kept(count as usize - 1).chain == position.chain,
        })
    }

    /// The ledger after the first `count` entries.
    pub fn ledger_at(&self, count: u64) -> Option<Ledger> {
        self.after(count).map(drop)?;
        let mut ledger = self.base.clone();
        let mut indices = 0..(count - self.start()) as usize;
        indices.all(|index| ledger.append(&self.kept(index).entry()).is_ok()).then_some(ledger)
    }

    /// Drops the oldest entries for as long as `unwanted` says so, given the number dropped and the weight kept.
    pub fn trim(&mut self, unwanted: impl Fn(u64, usize) -> bool) {
        while !self.marks.is_empty() && unwanted(self.start(), self.bytes()) {
            self.drop_oldest();
        }
    }

    fn drop_oldest(&mut self) {
        self.base.append(&self.kept(0).entry()).expect("the head took this entry in");
        self.dropped = self.marks.pop_front().map_or(0, |(end, _)| end);
        if self.dropped > self.encoded.len() / 4 {
            // A new allocation gives back the memory of a burst of large commands. It has room until the next time.
            let mut encoded = Vec::with_capacity((self.encoded.len() - self.dropped) / 2 * 3);
            encoded.extend_from_slice(&self.encoded[self.dropped..]);
            self.encoded = encoded;
            self.marks.iter_mut().for_each(|(end, _)| *end -= self.dropped);
            self.dropped = 0;
        }
    }
}

#[cfg(test)]
mod tests {
    use phalanx_core::{Seat, Setup};

    use super::*;
    use crate::{Command, Digest, GameId, Header};

    #[test]
    fn entries_come_back_as_they_went_in_and_a_bursts_memory_is_given_back() {
        let (name, version, engine) = ("a".into(), "1".into(), "1".into());
        let game = GameId { name, version, engine, module: Digest::of(b""), packs: Vec::new() };
        let (mut log, mut all) = (Log::new(Ledger::new(&Header::offline(game, Setup::new(1, 1)))), Vec::new());
        for count in 1..=2000_u64 {
            let (sequence, bytes) = (log.head().seats[0].accepted + 1, vec![7; if count < 50 { 60_000 } else { 3 }]);
            let entry = match count % 5 {
                0 => Entry::Turn(vec![Command { seat: Seat(0), sequence, bytes }]),
                1 => Entry::Host(Seat(0)),
                _ => Entry::Turn(Vec::new()),
            };
            log.append(entry.clone()).unwrap();
            all.push((entry, log.head().clone()));
            log.trim(|dropped, _| dropped + 100 < count);

            let (entry, ledger) = &all[log.start() as usize];
            let (turn, entries, oldest) = log.backwards().last().unwrap();
            assert_eq!((&oldest.entry(), oldest.chain, entries), (entry, ledger.chain, ledger.entries));
            assert_eq!(oldest.is_turn(), matches!(entry, Entry::Turn(_)));
            assert!(!oldest.is_turn() || turn == ledger.turn);
            assert_eq!(log.ledger_at(count).as_ref(), Some(log.head()));
        }
        assert!(log.after(1900).unwrap().map(Kept::entry).eq(all.drain(1900..).map(|(entry, _)| entry)));
        assert!(log.after(1899).is_none());
        assert!(log.encoded.capacity() < 2000 && log.marks.capacity() < 140);
    }
}
