//! A match file by turn: what each holds, and the way to the world after any of them.

mod index;
mod playhead;
mod report;

use std::{borrow::Cow, ops::Range};

use phalanx_core::{Portable, Print};

use self::index::World;
pub use self::playhead::{Playhead, ReplayError, Replayed};
pub(super) use self::{index::Index, playhead::check};
use super::{Ending, Error, Reader, Record, Snapshot};
use crate::{Entry, GameId, Header, Ledger};

/// A replay, save, journal or report, by turn. It borrows the file's bytes, or owns them as a `Timeline<'static>`.
///
/// It shows the one history that the file ends with. A rebase that goes back in the stream supersedes what came after
/// its turn, and one that jumps ahead leaves a gap of turns that the file does not [hold](Self::holds).
#[derive(Clone, Debug)]
pub struct Timeline<'a> {
    bytes: Cow<'a, [u8]>,
    header: Header,
    index: Index,
}

/// A world that a file holds as a snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Landmark {
    /// The turn after which it was taken.
    pub turn: u64,
    /// Its print.
    pub print: Print,
    /// Whether the stream goes on from it, whatever came before.
    pub rebase: bool,
}

impl<'a> Timeline<'a> {
    /// Reads a file to its end or its [cut](Self::cut_off). A damaged record is an error.
    pub fn read(bytes: impl Into<Cow<'a, [u8]>>) -> Result<Self, Error> {
        let (timeline, damage) = Self::salvage(bytes)?;
        damage.map_or(Ok(timeline), Err)
    }

    /// Reads a file up to any damage after its header, which is returned too.
    pub fn salvage(bytes: impl Into<Cow<'a, [u8]>>) -> Result<(Self, Option<Error>), Error> {
        let bytes = bytes.into();
        let file = Reader::open(&bytes)?;
        let (header, (index, damage)) = (file.header().clone(), Index::of(file));
        Ok((Self { bytes, header, index }, damage))
    }

    /// What the match started from.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The bytes at the file's end that are no whole record.
    pub fn cut_off(&self) -> usize {
        self.bytes.len() - self.index.len
    }

    /// The turn of the earliest world: the one before the match's first, or that of a save.
    pub fn first(&self) -> u64 {
        *self.index.worlds.keys().next().expect("there is always a world to start from")
    }

    /// The turn of the latest world.
    pub fn last(&self) -> u64 {
        self.index.ledger.turn
    }

    /// Whether the file leads to the world after `turn`.
    pub fn holds(&self, turn: u64) -> bool {
        self.index.turn(turn).is_some() || self.index.worlds.contains_key(&turn)
    }

    /// Says why the file does not [hold](Self::holds) a turn, if it does not.
    pub fn check(&self, turn: u64) -> Result<(), ReplayError> {
        self.worlds_for(turn).map(drop)
    }

    /// The first turn after `turn` that the file [holds](Self::holds).
    pub fn after(&self, turn: u64) -> Option<u64> {
        let (turns, next) = (&self.index.turns, turn.checked_add(1)?);
        let played = turns.get(turns.partition_point(|turn| turn.number < next)).map(|turn| turn.number);
        played.into_iter().chain(self.index.worlds.range(next..).next().map(|(&turn, _)| turn)).min()
    }

    /// The entries that make a turn, of which the last is its [`Entry::Turn`]. There are none for a turn that the file
    /// holds only as a world, or not at all.
    pub fn entries(&self, turn: u64) -> Vec<Entry> {
        self.decode(self.index.turn(turn).map_or(0..0, |turn| turn.entries.clone()))
    }

    /// The entries after the last turn. The next turn has begun with them.
    pub fn open_entries(&self) -> Vec<Entry> {
        self.decode(self.index.open..self.index.entries.len())
    }

    /// The print that was recorded for a turn, on its own or with a snapshot.
    pub fn print(&self, turn: u64) -> Option<Print> {
        self.index.prints.get(&turn).copied().or_else(|| Some(self.landmark(turn)?.print))
    }

    /// The print that was first recorded for a turn, if a later record took it back although the entries stayed the same.
    /// It is what a client had before it was repaired.
    #[doc(hidden)]
    pub fn withdrawn(&self, turn: u64) -> Option<Print> {
        self.index.withdrawn(turn)
    }

    /// The records of desyncs and the reports, in the file's order, each with the last turn that was sealed before it.
    pub fn notes(&self) -> &[(u64, Record)] {
        &self.index.notes
    }

    /// The snapshots that are not discredited, in the order of their turns.
    pub fn landmarks(&self) -> impl DoubleEndedIterator<Item = Landmark> {
        self.index.worlds.values().filter_map(World::landmark)
    }

    /// The snapshot of a turn, if there is one.
    pub fn landmark(&self, turn: u64) -> Option<Landmark> {
        self.index.worlds.get(&turn)?.landmark()
    }

    /// The bytes for [`Simulation::load`](phalanx_core::Simulation::load) of a turn that has a snapshot.
    pub fn world(&self, turn: u64) -> Result<Option<Vec<u8>>, Error> {
        let snapshot = self.index.worlds.get(&turn).and_then(|world| world.snapshot(&self.bytes));
        snapshot.map(|snapshot| snapshot.unpack()).transpose()
    }

    /// The ledger right after a turn: who holds each seat, under which name, and at what speed.
    pub fn ledger(&self, turn: u64) -> Result<Ledger, ReplayError> {
        let (&from, world) = self.worlds_for(turn)?.next().expect("a turn that is held has a world before it");
        let mut ledger = world.ledger.clone();
        (from + 1..=turn).flat_map(|turn| self.entries(turn)).try_for_each(|entry| follow(&mut ledger, &entry))?;
        Ok(ledger)
    }

    /// A playhead for a simulation of `game`, which must be the file's own, with its module and packs.
    pub fn playhead(&self, game: &GameId) -> Result<Playhead, ReplayError> {
        self.header.game.difference("the file", game).map_or(Ok(()), |how| Err(ReplayError::OtherGame(how)))?;
        Ok(Playhead::new(self.index.worlds[&self.first()].ledger.clone()))
    }

    /// The file's end, for a room to go on from.
    pub fn ending(&self) -> Ending {
        Ending::of(self.header.clone(), &self.index, &self.bytes)
    }

    /// The worlds at or before a turn, nearest first.
    fn worlds_for(&self, turn: u64) -> Result<impl Iterator<Item = (&u64, &World)>, ReplayError> {
        if self.holds(turn) {
            return Ok(self.index.worlds.range(..=turn).rev());
        }
        let turns = &self.index.turns;
        let played = turns[..turns.partition_point(|held| held.number < turn)].last().map(|held| held.number);
        let before = played.max(self.index.worlds.range(..turn).next_back().map(|(&turn, _)| turn));
        Err(match before.zip(self.after(turn)) {
            Some((before, after)) => ReplayError::Gap { turn, before, after },
            None => ReplayError::Outside { turn, first: self.first(), last: self.last() },
        })
    }

    fn decode(&self, entries: Range<usize>) -> Vec<Entry> {
        self.index.decode(entries, &self.bytes).collect()
    }
}

impl Index {
    pub(super) fn decode(&self, entries: Range<usize>, file: &[u8]) -> impl Iterator<Item = Entry> {
        let entry = |bytes: &Range<usize>| Entry::from_bytes(&file[bytes.clone()]).expect("it was read once before");
        self.entries[entries].iter().map(entry)
    }
}

impl World {
    fn landmark(&self) -> Option<Landmark> {
        self.snapshot.as_ref().map(|&(print, _)| Landmark { turn: self.ledger.turn, print, rebase: self.binding })
    }

    pub(super) fn snapshot(&self, file: &[u8]) -> Option<Snapshot> {
        let (_, bytes) = self.snapshot.clone()?;
        Some(Snapshot::from_bytes(&file[bytes]).expect("its form was checked"))
    }
}

/// The file's entries make a stream, so one can fail to follow only a snapshot's ledger that is not theirs.
fn follow(ledger: &mut Ledger, entry: &Entry) -> Result<(), Error> {
    ledger.append(entry).map(drop).map_err(|_| Error::Ledger)
}
