//! A match without a network, in which every player gives the commands that the game suggests.

use phalanx_core::{Fault, Holder, Print, Seat, Simulation, Stepped};
use phalanx_netcode::{
    Command, Entry, GameId, Header, Ledger,
    file::{Record, Snapshot, Timeline, Writer, write_save},
};

use crate::Error;

/// A match that is played offline. Its commands follow from the seed and the world, so a saved match goes on exactly
/// as one that never stopped.
pub struct OfflineMatch<S> {
    simulation: S,
    header: Header,
    ledger: Ledger,
    /// The entries with which the file that was resumed had begun the next turn.
    open: Vec<Entry>,
    /// Whether the world came from a file, so that a recording must start with it.
    resumed: bool,
    recording: Option<(Writer, Vec<u8>)>,
    /// The turn after which the recording takes its next snapshot.
    snapshot_due: u64,
}

/// One turn of an [`OfflineMatch`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Played {
    /// Its number, events and outcome.
    pub stepped: Stepped,
    /// Its print.
    pub print: Print,
    /// The commands that were given.
    pub commands: u64,
    /// Those of them that were refused.
    pub refused: u64,
}

impl<S: Simulation> OfflineMatch<S> {
    /// Starts a match.
    pub fn start(mut simulation: S, header: Header) -> Result<Self, Error> {
        simulation.start(&header.setup)?;
        let (ledger, open) = (Ledger::new(&header), Vec::new());
        Ok(Self { simulation, header, ledger, open, resumed: false, recording: None, snapshot_due: 0 })
    }

    /// Goes on from the end of a save, replay or journal, checking the prints since its last good snapshot.
    pub fn resume(mut simulation: S, game: &GameId, file: &Timeline<'_>) -> Result<Self, Error> {
        let mut head = file.playhead(game)?;
        head.seek(file, &mut simulation, file.last())?;
        let (header, ledger, open) = (file.header().clone(), head.ledger().clone(), file.open_entries());
        Ok(Self { simulation, header, ledger, open, resumed: true, recording: None, snapshot_due: 0 })
    }

    /// What the match started from.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The last turn that was played.
    pub fn turn(&self) -> u64 {
        self.ledger.turn
    }

    /// The print of the last turn that was played.
    pub fn print(&mut self) -> Result<Print, Fault> {
        self.simulation.print(self.ledger.turn)
    }

    /// Records from here on, with a snapshot to seek from as often as the header's settings ask for one.
    /// [`take_recorded`](Self::take_recorded) gives the file's bytes.
    pub fn record(&mut self) -> Result<(), Error> {
        let mut bytes = Vec::new();
        self.recording = Some((Writer::begin(&self.header, &mut bytes)?, bytes));
        self.snapshot_due = self.turn() + u64::from(self.header.settings.snapshot_every);
        let first =
            if self.resumed { Record::Rebase(self.snapshot()?) } else { Record::Print(self.turn(), self.print()?) };
        self.write(&first)
    }

    /// The bytes that were recorded since the last call.
    pub fn take_recorded(&mut self) -> Vec<u8> {
        self.recording.as_mut().map(|(_, bytes)| std::mem::take(bytes)).unwrap_or_default()
    }

    /// A save: a match file that starts with the world as it is now.
    pub fn save(&mut self) -> Result<Vec<u8>, Error> {
        let snapshot = self.snapshot()?;
        Ok(write_save(&self.header, snapshot, self.open.clone())?)
    }

    /// Plays one turn.
    pub fn play_turn(&mut self) -> Result<Played, Error> {
        let turn = self.ledger.turn + 1;
        let in_turn = |fault| Error::Turn(turn, fault);
        for entry in std::mem::take(&mut self.open) {
            self.append(&entry)?;
            entry.play(&mut self.simulation, |_, _| ()).map_err(in_turn)?;
        }
        let mut commands = Vec::new();
        for (record, seat) in self.ledger.seats.iter().zip((0..).map(Seat)) {
            if record.holder == Holder::Player {
                let given = self.simulation.suggest(seat).map_err(in_turn)?.into_iter();
                commands.extend(given.zip(record.accepted + 1..).map(|(bytes, sequence)| Command {
                    seat,
                    sequence,
                    bytes,
                }));
            }
        }
        let (count, mut refused, entry) = (commands.len() as u64, 0, Entry::Turn(commands));
        self.append(&entry)?;
        let stepped = entry.play(&mut self.simulation, |_, _| refused += 1).map_err(in_turn)?;
        let print = self.print().map_err(in_turn)?;
        self.write(&Record::Print(turn, print))?;
        if self.recording.is_some() && turn >= self.snapshot_due {
            let snapshot = self.snapshot().map_err(in_turn)?;
            self.snapshot_due = turn + snapshot.spacing(&self.header.settings);
            self.write(&Record::Snapshot(snapshot))?;
        }
        Ok(Played { stepped: stepped.expect("a turn has a step"), print, commands: count, refused })
    }

    /// An entry is recorded before it is played, so that a turn on which the game panics can be played again.
    fn append(&mut self, entry: &Entry) -> Result<(), Error> {
        self.ledger.append(entry).expect("the entry was read from a file that checked it, or numbered here");
        self.write(&Record::Entry(entry.clone()))
    }

    fn write(&mut self, record: &Record) -> Result<(), Error> {
        Ok(self.recording.as_mut().map_or(Ok(()), |(writer, bytes)| writer.record(record, bytes))?)
    }

    fn snapshot(&mut self) -> Result<Snapshot, Fault> {
        Ok(Snapshot::pack(self.ledger.clone(), self.print()?, &self.simulation.save(self.ledger.turn)?))
    }
}
