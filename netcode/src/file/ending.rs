//! The end of a match file: all that it takes to go on from there.

use std::collections::{BTreeMap, BTreeSet};

use phalanx_core::{Fault, Print, Simulation, Stepped};

use super::{Error, Reader, Record, Snapshot, Writer};
use crate::{GameId, Header, Ledger, log::Log};

/// The last good snapshot of a file, and the entries and prints since.
#[derive(Clone, Debug)]
pub struct Ending {
    pub(crate) header: Header,
    /// None if the match is played from its setup.
    pub(crate) snapshot: Option<Snapshot>,
    /// It starts at the snapshot.
    pub(crate) log: Log,
    pub(crate) prints: BTreeMap<u64, Print>,
    /// What goes on after the last good record, and the bytes up to there.
    pub(crate) writer: Writer,
    pub(crate) len: usize,
}

/// Why a file's match cannot be played again.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ReplayError {
    /// The file is of another game, module or packs.
    #[error("{0}")]
    OtherGame(String),
    /// The file does not give the print that it holds.
    #[error("turn {turn} was recorded with the print {recorded}, and now gives {found}")]
    OtherPrint {
        /// The turn.
        turn: u64,
        /// What the file holds.
        recorded: Print,
        /// What came out.
        found: Print,
    },
    /// The file is damaged.
    #[error(transparent)]
    File(#[from] Error),
    /// The game failed.
    #[error(transparent)]
    Game(#[from] Fault),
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
    pub(crate) fn salvage(mut file: Reader<'_>) -> (Self, Option<Error>) {
        let discredited: BTreeSet<_> = file
            .clone()
            .filter_map(|record| if let Ok(Record::Discredited(at)) = record { Some(at) } else { None })
            .collect();
        let (log, prints) = (Log::new(file.ledger().clone()), BTreeMap::new());
        let (header, writer, len) = (file.header().clone(), file.writer(), file.frames.offset);
        let mut ending = Self { header, snapshot: None, log, prints, writer, len };
        while let Some(record) = file.next() {
            match record {
                Err(damage) => return (ending, Some(damage)),
                Ok(Record::Entry(entry)) => ending.log.append(entry).expect("the reader took this entry in"),
                Ok(Record::Print(turn, print)) => _ = ending.prints.insert(turn, print),
                Ok(Record::Rebase(snapshot)) => {
                    ending.log = Log::new(snapshot.ledger.clone());
                    ending.prints = [(snapshot.ledger.turn, snapshot.print)].into();
                    ending.snapshot = Some(snapshot);
                }
                Ok(Record::Snapshot(snapshot)) if !discredited.contains(&snapshot.ledger.entries) => {
                    ending.advance(snapshot)
                }
                Ok(_) => {}
            }
            (ending.writer, ending.len) = (file.writer(), file.frames.offset);
        }
        (ending, None)
    }

    fn advance(&mut self, snapshot: Snapshot) {
        if self.log.ledger_at(snapshot.ledger.entries).as_ref() == Some(&snapshot.ledger) {
            self.log.trim(|dropped, _| dropped < snapshot.ledger.entries);
            self.prints = self.prints.split_off(&snapshot.ledger.turn);
            self.snapshot = Some(snapshot);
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
    pub fn open_entries(&self) -> Vec<crate::Entry> {
        let entries = Vec::from_iter(self.log.after(self.log.start()).into_iter().flatten().map(|kept| &kept.entry));
        let open = entries.rsplit(|entry| matches!(entry, crate::Entry::Turn(_))).next().unwrap_or_default();
        open.iter().copied().cloned().collect()
    }

    /// Brings a simulation of `game` to the file's last turn, checking the file's prints on the way. Returns the
    /// ledger right after that turn; the [open entries](Self::open_entries) are yet to be played.
    pub fn replay(&self, game: &GameId, simulation: &mut dyn Simulation) -> Result<Ledger, ReplayError> {
        self.header.game.difference("the file", game).map_or(Ok(()), |how| Err(ReplayError::OtherGame(how)))?;
        let check = |simulation: &mut dyn Simulation, turn, recorded: Option<&Print>| match recorded {
            Some(&recorded) => match simulation.print(turn)? {
                found if found != recorded => Err(ReplayError::OtherPrint { turn, recorded, found }),
                _ => Ok(()),
            },
            None => Ok(()),
        };
        match &self.snapshot {
            Some(snapshot) => {
                simulation.load(&snapshot.unpack()?)?;
                check(simulation, snapshot.ledger.turn, Some(&snapshot.print))?;
            }
            None => simulation.start(&self.header.setup)?,
        }
        let end = self.ledger().entries - self.open_entries().len() as u64;
        for kept in self.log.after(self.log.start()).into_iter().flatten().take((end - self.log.start()) as usize) {
            if let Some(Stepped { turn, .. }) = kept.entry.play(simulation, |_, _| ())? {
                check(simulation, turn, self.prints.get(&turn))?;
            }
        }
        Ok(self.log.ledger_at(end).expect("the log reaches there"))
    }
}
