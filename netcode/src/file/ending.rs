//! The end of a match file: all that it takes to go on from there.

use std::collections::BTreeMap;

use phalanx_core::{Print, Simulation, Stepped};

use super::{
    Error, Reader, Record, ReplayError, Snapshot, Writer,
    timeline::{Index, check},
};
use crate::{
    GameId, Header, Ledger,
    log::{Kept, Log},
};

/// The last good snapshot of a file, and the entries and prints since.
#[derive(Clone, Debug)]
pub struct Ending {
    pub(crate) header: Header,
    /// None if the match is played from its setup.
    pub(crate) snapshot: Option<Snapshot>,
    /// It starts at the snapshot.
    pub(crate) log: Log,
    pub(crate) prints: BTreeMap<u64, Print>,
    pub(crate) has_result: bool,
    /// What goes on after the last good record, and the bytes up to there.
    pub(crate) writer: Writer,
    pub(crate) len: usize,
}

impl Ending {
    /// Reads a file to its end or its cut. A damaged record is an error.
    pub fn read(file: Reader<'_>) -> Result<Self, Error> {
        match Self::salvage(file) {
            (ending, None) => Ok(ending),
            (_, Some(damage)) => Err(damage),
        }
    }

    /// Reads a file up to any damage, which is returned too.
    pub(crate) fn salvage(file: Reader<'_>) -> (Self, Option<Error>) {
        let (header, bytes) = (file.header().clone(), file.frames.bytes);
        let (index, damage) = Index::of(file);
        (Self::of(header, &index, bytes), damage)
    }

    pub(super) fn of(header: Header, index: &Index, file: &[u8]) -> Self {
        // A snapshot whose ledger does not lead to the file's end is of no use. The last rebase's always does.
        let spurned = index.spurned.iter().rev().map(|(turn, world)| (turn, world));
        let mut usable = index.worlds.iter().rev().chain(spurned).filter_map(|(&turn, world)| {
            let mut log = Log::new(world.ledger.clone());
            let first = index.turn(turn + 1).map_or(index.open, |next| next.entries.start);
            index.decode(first..index.entries.len(), file).try_for_each(|entry| log.append(entry)).ok()?;
            (*log.head() == index.ledger).then_some((turn, world, log))
        });
        let (turn, world, log) = usable.next().expect("the reader went on from the setup or a rebase");
        let prints = index.prints.range(turn..).map(|(&turn, &print)| (turn, print)).collect();
        let has_result = index.notes.iter().any(|(_, note)| matches!(note, Record::Result(_)));
        Self {
            header,
            snapshot: world.snapshot(file),
            log,
            prints,
            has_result,
            writer: index.writer.clone(),
            len: index.len,
        }
    }

    /// What the match started from.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The ledger at the file's end.
    pub fn ledger(&self) -> &Ledger {
        self.log.head()
    }

    /// The entries after the last turn. The next turn has begun with them.
    #[doc(hidden)]
    pub fn open_entries(&self) -> Vec<crate::Entry> {
        let entries = Vec::from_iter(self.log.after(self.log.start()).into_iter().flatten().map(Kept::entry));
        let open = entries.rsplit(|entry| matches!(entry, crate::Entry::Turn(_))).next().unwrap_or_default();
        open.to_vec()
    }

    /// Brings a simulation of `game` to the file's last turn, checking the file's prints on the way. Returns the
    /// ledger right after that turn; the [open entries](Self::open_entries) are yet to be played.
    pub fn replay(&self, game: &GameId, simulation: &mut dyn Simulation) -> Result<Ledger, ReplayError> {
        self.header.game.difference("the file", game).map_or(Ok(()), |how| Err(ReplayError::OtherGame(how)))?;
        match &self.snapshot {
            Some(snapshot) => {
                simulation.load(&snapshot.unpack()?)?;
                check(simulation, snapshot.ledger.turn, Some(snapshot.print))?;
            }
            None => simulation.start(&self.header.setup)?,
        }
        let end = self.ledger().entries - self.open_entries().len() as u64;
        for kept in self.log.after(self.log.start()).into_iter().flatten().take((end - self.log.start()) as usize) {
            if let Some(Stepped { turn, .. }) = kept.entry().play(simulation, |_, _| ())? {
                check(simulation, turn, self.prints.get(&turn).copied())?;
            }
        }
        Ok(self.log.ledger_at(end).expect("the log reaches there"))
    }
}
