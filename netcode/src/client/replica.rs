//! A client's own copy of a match: the stream as far as it has come, and the world as far as it was played.

use phalanx_core::{Fault, Portable, Print, Refusal, Simulation, Stepped};

use super::past::Past;
use crate::{
    Command, Entry, Header, Ledger, Position,
    file::{self, Snapshot},
    limits::{KEPT_ENTRIES, MAX_LOG_BYTES},
    log::{Kept, Log},
};

pub(super) struct Replica {
    pub header: Header,
    pub log: Log,
    /// As of the entries that were played.
    pub played: Ledger,
    /// The last turn that was printed, and its print.
    pub printed: (u64, Print),
    pub past: Past,
    /// The number of entries when the last turn was played. The world can be saved as of there.
    settled: u64,
    /// The turn of the world that it began with, and the number of entries then.
    origin: (u64, u64),
    /// For a simulation that has no checkpoints: that world's print and snapshot, while a pause's commands change it.
    kept: Option<(Print, Vec<u8>)>,
}

impl Replica {
    /// A copy whose world is right after `ledger`'s turn, and has this print.
    pub fn new(header: Header, ledger: Ledger, print: Print) -> Self {
        let (printed, settled, origin) = ((ledger.turn, print), ledger.entries, (ledger.turn, ledger.entries));
        let (log, past) = (Log::new(ledger.clone()), Past::default());
        Self { header, log, played: ledger, printed, past, settled, origin, kept: None }
    }

    pub fn position(&self) -> Position {
        self.log.head().position(self.header.id)
    }

    /// The next entry that has come and is not played.
    pub fn next(&self) -> Option<Kept<'_>> {
        self.log.after(self.played.entries)?.next()
    }

    /// Plays the next entry. `guessed` is its step, if it is a turn that the simulation has played already.
    pub fn play_next(
        &mut self,
        simulation: &mut dyn Simulation,
        guessed: Option<Stepped>,
        refused: impl FnMut(&Command, Refusal),
    ) -> Result<Option<(Entry, Option<Stepped>)>, Fault> {
        let Some(entry) = self.next().map(Kept::entry) else { return Ok(None) };
        if matches!(entry, Entry::Early(_)) && !self.past.has_checkpoints() && self.kept.is_none() {
            self.kept = Some((simulation.print(self.played.turn)?, simulation.save(self.played.turn)?));
        }
        let stepped = if guessed.is_some() { guessed } else { entry.play(simulation, refused)? };
        self.played.append(&entry).expect("the log took this entry in");
        if let Some(stepped) = &stepped {
            let (turn, print_every) = (self.played.turn, self.header.settings.print_every.into());
            (self.kept, self.settled) = (None, self.played.entries);
            self.past.note(turn, &stepped.events);
            if turn.is_multiple_of(print_every) {
                self.past.anchor(simulation, self.printed.0, turn)?;
                self.printed = (turn, simulation.print(turn)?);
            }
            let (settled, spare) = (self.settled, self.settled.saturating_sub(KEPT_ENTRIES));
            self.log.trim(|dropped, bytes| dropped < spare || (dropped < settled && bytes > MAX_LOG_BYTES / 2));
        }
        Ok(Some((entry, stepped)))
    }

    /// For a thin client: goes past the next entry, which is this one, and keeps nothing of it. Returns the last turn.
    pub fn pass(&mut self, entry: &Entry, mirror: &mut dyn Simulation) -> Result<u64, Fault> {
        entry.play(mirror, |_, _| ())?;
        self.played.append(entry).expect("the log took this entry in");
        let played = self.played.entries;
        self.log.trim(|dropped, _| dropped < played);
        Ok(self.played.turn)
    }

    /// The number of entries right after a turn that was played, if the log still reaches there.
    pub fn entries_at(&self, turn: u64) -> Option<u64> {
        if turn == self.played.turn {
            return Some(self.settled);
        }
        let mut turns = self.log.backwards().filter(|(.., kept)| kept.is_turn());
        let origin = Some(self.origin).filter(|origin| origin.0 == turn && origin.1 >= self.log.start());
        let found = turns.find(|found| found.0 <= turn).filter(|found| found.0 == turn).map(|found| found.1);
        found.or(origin.map(|origin| origin.1)).filter(|_| turn < self.played.turn)
    }

    /// Plays a simulation that is right after one turn on to the end of another, or else through all that was played.
    pub fn replay(&self, simulation: &mut dyn Simulation, from: u64, to: Option<u64>) -> Result<(), Fault> {
        let at = |turn| self.entries_at(turn).ok_or(Fault::NotRetained(turn));
        let (start, end) = (at(from)?, to.map_or(Ok(self.played.entries), at)?);
        let entries = self.log.after(start).into_iter().flatten().take(end.saturating_sub(start) as usize);
        entries.into_iter().try_for_each(|kept| kept.entry().play(simulation, |_, _| ()).map(drop))
    }

    /// Whether the world after a turn that was played is within reach, and the way on from it.
    pub fn holds(&self, simulation: &mut dyn Simulation, turn: u64) -> bool {
        turn <= self.played.turn && Past::reaches(simulation, turn) && self.entries_at(turn).is_some()
    }

    /// The first turn from this one on that it [holds](Self::holds).
    pub fn earliest(&self, simulation: &mut dyn Simulation, from: u64) -> Option<u64> {
        let from = from.max(self.played.turn.saturating_sub(self.past.depth()));
        (from..=self.played.turn).find(|&turn| self.holds(simulation, turn))
    }

    /// The world after a turn that it holds: the number of entries then, its print and its snapshot.
    pub fn world(&self, simulation: &mut dyn Simulation, turn: u64) -> Result<(u64, Print, Vec<u8>), Fault> {
        let entries = self.entries_at(turn).ok_or(Fault::NotRetained(turn))?;
        match &self.kept {
            Some((print, bytes)) => Ok((entries, *print, bytes.clone())),
            None => Ok((entries, simulation.print(turn)?, simulation.save(turn)?)),
        }
    }

    /// The entries that are kept from before the world, encoded after the ledger that they follow. With them, seats
    /// that are a few turns behind a restoring one go on from their own worlds, and skip no turn.
    pub fn lead_up(&self) -> Vec<u8> {
        let start = self.log.start();
        let entries = self.log.after(start).into_iter().flatten().take((self.settled - start) as usize);
        (self.log.ledger_at(start).expect("the log starts there"), Vec::from_iter(entries.map(|kept| kept.entry())))
            .to_bytes()
    }

    /// The world after the last turn played.
    pub fn snapshot(&self, simulation: &mut dyn Simulation) -> Result<Snapshot, Fault> {
        let (entries, print, bytes) = self.world(simulation, self.played.turn)?;
        Ok(Snapshot::pack(self.log.ledger_at(entries).expect("the log keeps all since the last turn"), print, &bytes))
    }

    /// A match file with the world, and every entry that has come since.
    pub fn save(&self, simulation: &mut dyn Simulation) -> Result<Vec<u8>, Fault> {
        let snapshot = self.snapshot(simulation)?;
        let since = self.log.after(snapshot.ledger.entries).into_iter().flatten().map(|kept| kept.entry());
        file::write_save(&self.header, snapshot, since).map_err(too_large)
    }
}

pub(super) fn too_large(error: file::Error) -> Fault {
    Fault::Host(format!("the match cannot be written to a file: {error}"))
}
