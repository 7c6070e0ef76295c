//! The latest stretch of a match's stream, in memory.

use std::collections::VecDeque;

use phalanx_core::Print;

use crate::{Entry, Ledger, Position, StreamError};

/// Entries are addressed by how many come before them in the whole stream.
#[derive(Clone, Debug)]
pub(crate) struct Log {
    /// The ledger before the first entry that is kept, and after the last.
    base: Ledger,
    head: Ledger,
    entries: VecDeque<Kept>,
    bytes: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Kept {
    pub entry: Entry,
    /// The chain after it.
    pub chain: Print,
    /// Roughly the memory that it takes.
    pub bytes: usize,
}

impl Log {
    pub fn new(base: Ledger) -> Self {
        Self { head: base.clone(), base, entries: VecDeque::new(), bytes: 0 }
    }

    pub fn head(&self) -> &Ledger {
        &self.head
    }

    /// The number of entries that are no longer kept.
    pub fn start(&self) -> u64 {
        self.base.entries
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn append(&mut self, entry: Entry) -> Result<(), StreamError> {
        let bytes = self.head.append(&entry)? + size_of::<Kept>() + size_of_val(entry.commands());
        self.bytes += bytes;
        self.entries.push_back(Kept { entry, chain: self.head.chain, bytes });
        Ok(())
    }

    /// The entries after the first `count`. None if some of them are no longer kept, or `count` is past the head.
    pub fn after(&self, count: u64) -> Option<impl Iterator<Item = &Kept>> {
        (self.start()..=self.head.entries)
            .contains(&count)
            .then(|| self.entries.range((count - self.start()) as usize..))
    }

    /// The entries that are kept, newest first, each with its turn and the number of entries up to its end. Those that
    /// are no turn have the turn that they open.
    pub fn backwards(&self) -> impl Iterator<Item = (u64, u64, &Entry)> {
        let counted = self.entries.iter().rev().zip((0..=self.head.entries).rev());
        counted.scan(self.head.turn + 1, |turn, (kept, count)| {
            *turn -= u64::from(matches!(kept.entry, Entry::Turn(_)));
            Some((*turn, count, &kept.entry))
        })
    }

    /// Whether a position lies on this history; none if that can no longer be told.
    pub fn holds(&self, position: &Position) -> Option<bool> {
        Some(match position.entries.checked_sub(self.start())? {
            0 => self.base.chain == position.chain,
            _ if position.entries > self.head.entries => false,
            count => self.entries[count as usize - 1].chain == position.chain,
        })
    }

    /// The ledger after the first `count` entries.
    pub fn ledger_at(&self, count: u64) -> Option<Ledger> {
        self.after(count).map(drop)?;
        let mut ledger = self.base.clone();
        let kept = self.entries.iter().take((count - self.start()) as usize);
        kept.map(|kept| ledger.append(&kept.entry)).all(|appended| appended.is_ok()).then_some(ledger)
    }

    /// Drops the oldest entries for as long as `unwanted` says so, given the number dropped and the bytes kept.
    pub fn trim(&mut self, unwanted: impl Fn(u64, usize) -> bool) {
        while unwanted(self.start(), self.bytes)
            && let Some(oldest) = self.entries.pop_front()
        {
            self.base.append(&oldest.entry).expect("the head took this entry in");
            self.bytes -= oldest.bytes;
        }
    }
}
