//! A client's own copy of a match: the stream as far as it has come, and the world as far as it was played.

use phalanx_core::{Fault, Portable, Print, Refusal, Retention, Simulation, Stepped};

use crate::{
    Command, Entry, Header, Ledger, Position,
    file::{self, Record, Snapshot, Writer},
    limits::{KEPT_ENTRIES, MAX_LOG_BYTES},
    log::Log,
};

pub(super) struct Replica {
    pub header: Header,
    pub log: Log,
    /// As of the entries that were played.
    pub played: Ledger,
    /// The last turn that was printed, and its print.
    pub printed: (u64, Print),
    /// The number of entries when the last turn was played. The world can be saved as of there.
    settled: u64,
    /// How that world is kept while a pause's commands change it.
    kept: Option<Kept>,
}

enum Kept {
    Checkpoint,
    /// For a simulation that has no checkpoints: its print and snapshot.
    Bytes(Print, Vec<u8>),
}

impl Replica {
    /// A copy whose world is right after `ledger`'s turn, and has this print.
    pub fn new(header: Header, ledger: Ledger, print: Print) -> Self {
        let (printed, settled) = ((ledger.turn, print), ledger.entries);
        Self { header, log: Log::new(ledger.clone()), played: ledger, printed, settled, kept: None }
    }

    pub fn position(&self) -> Position {
        self.log.head().position(self.header.id)
    }

    pub fn has_unplayed(&self) -> bool {
        self.played.entries < self.log.head().entries
    }

    /// Plays the next entry that has come.
    pub fn play_next(
        &mut self,
        simulation: &mut dyn Simulation,
        refused: impl FnMut(&Command, Refusal),
    ) -> Result<Option<(Entry, Option<Stepped>)>, Fault> {
        let next = self.log.after(self.played.entries).and_then(|mut entries| entries.next());
        let Some(entry) = next.map(|kept| kept.entry.clone()) else { return Ok(None) };
        if matches!(entry, Entry::Early(_)) && self.kept.is_none() {
            let turn = self.played.turn;
            self.kept = Some(match simulation.keep_checkpoints(Retention::turns(1)) {
                Err(Fault::Unsupported) => Kept::Bytes(simulation.print(turn)?, simulation.save(turn)?),
                result => result.map(|()| Kept::Checkpoint)?,
            });
        }
        let stepped = entry.play(simulation, refused)?;
        self.played.append(&entry).expect("the log took this entry in");
        if stepped.is_some() {
            if matches!(self.kept.take(), Some(Kept::Checkpoint)) {
                simulation.keep_checkpoints(Retention::default())?;
            }
            self.settled = self.played.entries;
            if self.played.turn.is_multiple_of(self.header.settings.print_every.into()) {
                self.printed = (self.played.turn, simulation.print(self.played.turn)?);
            }
            let (settled, spare) = (self.settled, self.settled.saturating_sub(KEPT_ENTRIES));
            self.log.trim(|dropped, bytes| dropped < spare || (dropped < settled && bytes > MAX_LOG_BYTES / 2));
        }
        Ok(Some((entry, stepped)))
    }

    /// The world after the last turn played: the number of entries then, its print and its snapshot.
    pub fn world(&self, simulation: &mut dyn Simulation) -> Result<(u64, Print, Vec<u8>), Fault> {
        match &self.kept {
            Some(Kept::Bytes(print, bytes)) => Ok((self.settled, *print, bytes.clone())),
            _ => Ok((self.settled, simulation.print(self.played.turn)?, simulation.save(self.played.turn)?)),
        }
    }

    pub fn snapshot(&self, simulation: &mut dyn Simulation) -> Result<Snapshot, Fault> {
        let (entries, print, bytes) = self.world(simulation)?;
        Ok(Snapshot::pack(self.log.ledger_at(entries).expect("the log keeps all since the last turn"), print, &bytes))
    }

    /// The entries that are kept from before the world, encoded after the ledger that they follow. With them, seats
    /// that are a few turns behind a restoring one go on from their own worlds, and skip no turn.
    pub fn lead_up(&self) -> Vec<u8> {
        let start = self.log.start();
        let entries = self.log.after(start).into_iter().flatten().take((self.settled - start) as usize);
        (
            self.log.ledger_at(start).expect("the log starts there"),
            Vec::from_iter(entries.map(|kept| kept.entry.clone())),
        )
            .to_bytes()
    }

    /// A match file with the world, and every entry that has come since.
    pub fn save(&self, simulation: &mut dyn Simulation) -> Result<Vec<u8>, Fault> {
        let (mut bytes, first) = (Vec::new(), Record::Rebase(self.snapshot(simulation)?));
        let since = self.log.after(self.settled).into_iter().flatten().map(|kept| Record::Entry(kept.entry.clone()));
        let written = Writer::begin(&self.header, &mut bytes).and_then(|mut writer| {
            [first].into_iter().chain(since).try_for_each(|record| writer.record(&record, &mut bytes))
        });
        written.map(|()| bytes).map_err(too_large)
    }
}

pub(super) fn too_large(error: file::Error) -> Fault {
    Fault::Host(format!("the match cannot be written to a file: {error}"))
}
