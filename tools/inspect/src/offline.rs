//! A match without a network, in which every player gives the commands that the game suggests.

use std::collections::BTreeMap;

use phalanx_core::{Fault, Holder, Print, Seat, Simulation, Stepped};
use phalanx_netcode::{
    Command, Entry, GameId, Header, Ledger,
    file::{Reader, Record, Snapshot, Writer},
};

use crate::Error;

/// A match that is played offline. Its commands follow from the seed and the world, so a saved match goes on exactly
/// as one that never stopped.
pub struct OfflineMatch<S> {
    simulation: S,
    header: Header,
    ledger: Ledger,
    /// Whether the world came from a file, so that a recording must start with it.
    resumed: bool,
    recording: Option<(Writer, Vec<u8>)>,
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
        Ok(Self { simulation, ledger: Ledger::new(&header), header, resumed: false, recording: None })
    }

    /// Goes on from the end of a save, replay or journal, checking the prints that it holds on the way.
    pub fn resume(mut simulation: S, game: &GameId, mut file: Reader<'_>) -> Result<Self, Error> {
        let header = file.header().clone();
        if header.game != *game {
            return Err(Error::OtherGame { recorded: Box::new(header.game), given: Box::new(game.clone()) });
        }
        let (mut snapshot, mut entries, mut prints) = (None, Vec::new(), BTreeMap::new());
        while let Some(record) = file.next().transpose()? {
            match record {
                Record::Entry(entry) => entries.push((file.ledger().entries, entry)),
                Record::Print(turn, print) => _ = prints.insert(turn, print),
                Record::Snapshot(latest) => snapshot = Some(latest),
                _ => {}
            }
        }
        let played = snapshot.as_ref().map_or(0, |snapshot| snapshot.ledger.entries);
        let check = |simulation: &mut S, turn, recorded: Option<&Print>| match recorded {
            Some(&recorded) => match simulation.print(turn)? {
                found if found != recorded => Err(Error::OtherPrint { turn, recorded, found }),
                _ => Ok(()),
            },
            None => Ok(()),
        };
        match snapshot {
            Some(snapshot) => {
                simulation.load(&snapshot.unpack()?)?;
                check(&mut simulation, snapshot.ledger.turn, Some(&snapshot.print))?;
            }
            None => simulation.start(&header.setup)?,
        }
        for (_, entry) in entries.iter().filter(|(number, _)| *number > played) {
            if let Some(Stepped { turn, .. }) = entry.play(&mut simulation, |_, _| ())? {
                check(&mut simulation, turn, prints.get(&turn))?;
            }
        }
        Ok(Self { simulation, header, ledger: file.ledger().clone(), resumed: true, recording: None })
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

    /// Records from here on. [`take_recorded`](Self::take_recorded) gives the file's bytes.
    pub fn record(&mut self) -> Result<(), Error> {
        self.recording = Some(self.begin_file(self.resumed)?);
        Ok(())
    }

    /// The bytes that were recorded since the last call.
    pub fn take_recorded(&mut self) -> Vec<u8> {
        self.recording.as_mut().map(|(_, bytes)| std::mem::take(bytes)).unwrap_or_default()
    }

    /// A save: a match file that starts with the world as it is now.
    pub fn save(&mut self) -> Result<Vec<u8>, Error> {
        Ok(self.begin_file(true)?.1)
    }

    /// Plays one turn. `extra` are further commands for the first player.
    pub fn play_turn(&mut self, mut extra: Vec<Vec<u8>>) -> Result<Played, Error> {
        let turn = self.ledger.turn + 1;
        let in_turn = |fault| Error::Turn(turn, fault);
        let mut commands = Vec::new();
        for (record, seat) in self.ledger.seats.iter().zip((0..).map(Seat)) {
            if record.holder == Holder::Player {
                let given = self.simulation.suggest(seat).map_err(in_turn)?.into_iter().chain(extra.drain(..));
                commands.extend(given.zip(record.accepted + 1..).map(|(bytes, sequence)| Command {
                    seat,
                    sequence,
                    bytes,
                }));
            }
        }
        let (count, mut refused, entry) = (commands.len() as u64, 0, Entry::Turn(commands));
        self.ledger.append(&entry).expect("the commands were numbered in order");
        // Recorded first, so that a turn on which the game panics can be played again.
        self.write(&Record::Entry(entry.clone()))?;
        let stepped = entry.play(&mut self.simulation, |_, _| refused += 1).map_err(in_turn)?;
        let print = self.print().map_err(in_turn)?;
        self.write(&Record::Print(turn, print))?;
        Ok(Played { stepped: stepped.expect("a turn has a step"), print, commands: count, refused })
    }

    fn write(&mut self, record: &Record) -> Result<(), Error> {
        Ok(self.recording.as_mut().map_or(Ok(()), |(writer, bytes)| writer.record(record, bytes))?)
    }

    fn begin_file(&mut self, with_world: bool) -> Result<(Writer, Vec<u8>), Error> {
        let (mut bytes, turn, print) = (Vec::new(), self.ledger.turn, self.print()?);
        let mut writer = Writer::begin(&self.header, &mut bytes)?;
        let first = if with_world {
            Record::Snapshot(Snapshot::pack(self.ledger.clone(), print, &self.simulation.save(turn)?))
        } else {
            Record::Print(turn, print)
        };
        writer.record(&first, &mut bytes)?;
        Ok((writer, bytes))
    }
}
