//! Where the turns, prints and worlds of a file lie, found in one pass that copies no snapshot.

use std::{collections::BTreeMap, ops::Range};

use phalanx_core::{DecodeError, Print};

use crate::{
    Entry, Ledger,
    file::{Error, REBASE, Reader, Record, SNAPSHOT, Writer},
};

/// The one history that a file ends up with: what a rebase superseded is gone.
#[derive(Clone, Debug)]
pub(in crate::file) struct Index {
    /// The bytes of each entry.
    pub entries: Vec<Range<usize>>,
    /// In ascending order, with a gap where a rebase jumps ahead.
    pub turns: Vec<Turn>,
    pub prints: BTreeMap<u64, Print>,
    /// The first print of each turn that a later record took back, with the chain that it was recorded under.
    withdrawn: BTreeMap<u64, (Print, Print)>,
    /// By turn, and never empty. The first is a [`World::binding`] one.
    pub worlds: BTreeMap<u64, World>,
    /// Rebases that did not load. The stream is played through them instead.
    pub spurned: Vec<(u64, World)>,
    /// Desyncs and reports, each with the last turn before it.
    pub notes: Vec<(u64, Record)>,
    /// The first of the entries that no turn has closed.
    pub open: usize,
    /// The ledger after the last good record, what goes on from there, and the bytes up to there.
    pub ledger: Ledger,
    pub writer: Writer,
    pub len: usize,
}

#[derive(Clone, Debug)]
pub(in crate::file) struct Turn {
    pub number: u64,
    /// Its entries in [`Index::entries`]. The last seals it.
    pub entries: Range<usize>,
    /// The chain right after it.
    chain: Print,
}

/// A place from which the match can be played.
#[derive(Clone, Debug)]
pub(in crate::file) struct World {
    pub ledger: Ledger,
    /// The snapshot's print and bytes; none for the setup.
    pub snapshot: Option<(Print, Range<usize>)>,
    /// Whether the stream goes on from it, so that there is no way round it: the setup, or a rebase.
    pub binding: bool,
}

impl Index {
    /// Indexes a file up to its end, its cut or any damage, which is returned too.
    pub fn of(mut file: Reader<'_>) -> (Self, Option<Error>) {
        let ledger = file.ledger().clone();
        let mut index = Self {
            entries: Vec::new(),
            turns: Vec::new(),
            prints: BTreeMap::new(),
            withdrawn: BTreeMap::new(),
            worlds: [(ledger.turn, World { ledger: ledger.clone(), snapshot: None, binding: true })].into(),
            spurned: Vec::new(),
            notes: Vec::new(),
            open: 0,
            ledger,
            writer: file.writer(),
            len: file.frames.offset,
        };
        let damage = loop {
            match index.take(&mut file) {
                Ok(true) => (index.writer, index.len) = (file.writer(), file.frames.offset),
                Ok(false) => break None,
                Err(problem) => break Some(Error::Damaged { offset: index.len, problem: problem.to_string() }),
            }
        };
        (Self { ledger: file.ledger, ..index }, damage)
    }

    pub fn turn(&self, number: u64) -> Option<&Turn> {
        self.turns.binary_search_by_key(&number, |turn| turn.number).ok().map(|at| &self.turns[at])
    }

    pub fn withdrawn(&self, number: u64) -> Option<Print> {
        let &(print, chain) = self.withdrawn.get(&number)?;
        (self.turn(number)?.chain == chain && self.prints.get(&number) != Some(&print)).then_some(print)
    }

    fn withdraw(&mut self, number: u64, print: Print) {
        if let Some(chain) = self.turn(number).map(|turn| turn.chain) {
            self.withdrawn.entry(number).or_insert((print, chain));
        }
    }

    /// Takes in the next record, if there is one.
    fn take(&mut self, file: &mut Reader<'_>) -> Result<bool, Box<dyn std::error::Error>> {
        let Some((kind, body)) = file.frames.next()? else { return Ok(false) };
        let end = file.frames.offset - size_of::<u64>();
        let bytes = end - body.len()..end;
        if let SNAPSHOT | REBASE = kind {
            let (ledger, print) = skim(body)?;
            file.take_world(kind, &ledger)?;
            let world = World { ledger, snapshot: Some((print, bytes)), binding: kind == REBASE };
            if world.binding {
                self.rebase(world, print)
            } else {
                self.snapshot(world)
            }
            return Ok(true);
        }
        match file.decode(kind, body)? {
            Some(Record::Entry(entry)) => {
                self.entries.push(bytes);
                if let Entry::Turn(_) = entry {
                    let (Ledger { turn, chain, .. }, end) = (file.ledger(), self.entries.len());
                    let entries = std::mem::replace(&mut self.open, end)..end;
                    self.turns.push(Turn { number: *turn, entries, chain: *chain });
                }
            }
            Some(Record::Print(turn, print)) => {
                if let Some(earlier) = self.prints.insert(turn, print) {
                    self.withdraw(turn, earlier);
                }
            }
            Some(Record::Discredited(entries)) => {
                let mut latest = self.worlds.values().rev().take_while(|world| world.ledger.entries >= entries);
                let bad = latest.find(|world| world.ledger.entries == entries && self.is_dispensable(world));
                if let Some(turn) = bad.map(|world| world.ledger.turn) {
                    self.spurned.extend(self.worlds.remove_entry(&turn).filter(|(_, world)| world.binding));
                }
            }
            Some(Record::Unproven(turn)) => {
                self.prints.split_off(&turn);
                self.worlds.retain(|&at, world| at < turn || world.binding);
            }
            Some(note) => self.notes.push((file.ledger().turn, note)),
            None => {}
        }
        Ok(true)
    }

    /// Whether the match can do without a world, because the stream leads from an earlier one to its turn.
    fn is_dispensable(&self, world: &World) -> bool {
        !world.binding || (self.leads_to(&world.ledger) && self.worlds.range(..world.ledger.turn).next().is_some())
    }

    /// Whether a ledger stands right after a turn of this history.
    fn leads_to(&self, ledger: &Ledger) -> bool {
        self.turn(ledger.turn).is_some_and(|turn| turn.chain == ledger.chain)
    }

    fn snapshot(&mut self, world: World) {
        if self.leads_to(&world.ledger) && self.worlds.get(&world.ledger.turn).is_none_or(|there| !there.binding) {
            self.worlds.insert(world.ledger.turn, world);
        }
    }

    fn rebase(&mut self, world: World, print: Print) {
        let (number, follows) = (world.ledger.turn, self.leads_to(&world.ledger));
        self.prints.split_off(&number).into_iter().for_each(|(turn, print)| self.withdraw(turn, print));
        self.turns.truncate(self.turns.partition_point(|turn| turn.number < number + u64::from(follows)));
        self.entries.truncate(self.turns.last().map_or(0, |turn| turn.entries.end));
        self.open = self.entries.len();
        // With no turn before it, the file starts here: a save is not played from its setup.
        let superseded = if self.turns.is_empty() { 0 } else { number };
        self.prints.split_off(&superseded);
        self.worlds.split_off(&superseded);
        self.prints.insert(number, print);
        self.worlds.insert(number, world);
    }
}

/// The ledger and print of an encoded [`Snapshot`](crate::file::Snapshot). Its pieces are only stepped over.
fn skim(snapshot: &[u8]) -> Result<(Ledger, Print), DecodeError> {
    let mut input = phalanx_core::Reader::new(snapshot);
    let (ledger, print, _len, pieces): (_, _, u64, u32) = input.read()?;
    (0..pieces).try_for_each(|_| input.read::<u32>().and_then(|len| input.take(len as usize)).map(drop))?;
    input.finish().map(|()| (ledger, print))
}
