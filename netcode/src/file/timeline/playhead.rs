//! A simulation's place in a file: seeking, playing on, and cutting a save.

use phalanx_core::{Fault, Print, Refusal, Simulation, Stepped};

use super::{Timeline, World, follow};
use crate::{
    Command, Entry, Ledger,
    file::{Error, Snapshot, write_save},
};

/// Where a simulation stands in a [`Timeline`]. Give every call the same timeline and the same simulation, and change
/// its world in no other way.
#[derive(Clone, Debug)]
pub struct Playhead {
    ledger: Ledger,
    /// Whether the simulation's world is the one after the ledger's turn. Not at first, and not after an error.
    placed: bool,
    passed_over: Vec<(u64, ReplayError)>,
}

/// One move of a [`Playhead`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Replayed {
    /// The turn that the world has reached.
    pub turn: u64,
    /// The entries that were played.
    pub entries: Vec<Entry>,
    /// Those of their commands that were refused, and why.
    pub refused: Vec<(Command, Refusal)>,
    /// The step, with its events; none where the file jumps to a rebase.
    pub stepped: Option<Stepped>,
    /// The recorded print, if there is one. The world has it.
    pub checked: Option<Print>,
    /// Whether the world is now a rebase's, and not what the entries gave.
    pub rebased: bool,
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
    /// The turn is before the file's first or after its last.
    #[error("there is no turn {turn}: the file runs from turn {first} to {last}")]
    Outside {
        /// The turn that was asked for.
        turn: u64,
        /// The file's first turn.
        first: u64,
        /// The file's last turn.
        last: u64,
    },
    /// The file skips the turn: its writer went on from a later snapshot.
    #[error("there is no turn {turn}: the file jumps from turn {before} to {after}")]
    Gap {
        /// The turn that was asked for.
        turn: u64,
        /// The last turn before the gap.
        before: u64,
        /// The first turn after it.
        after: u64,
    },
    /// The game failed in a turn.
    #[error("turn {0}: {1}")]
    Turn(u64, Fault),
    /// The file is damaged.
    #[error(transparent)]
    File(#[from] Error),
    /// The game failed.
    #[error(transparent)]
    Game(#[from] Fault),
}

impl Playhead {
    pub(super) fn new(ledger: Ledger) -> Self {
        Self { ledger, placed: false, passed_over: Vec::new() }
    }

    /// The turn that the world has reached.
    pub fn turn(&self) -> u64 {
        self.ledger.turn
    }

    /// The ledger right after that turn.
    pub fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    /// The snapshots that turned out to be bad, by turn. Seeking went through earlier ones.
    pub fn passed_over(&self) -> &[(u64, ReplayError)] {
        &self.passed_over
    }

    /// Brings the world to `turn`, from the nearest good snapshot or from where it is, checking the recorded prints.
    pub fn seek(&mut self, file: &Timeline<'_>, world: &mut dyn Simulation, turn: u64) -> Result<(), ReplayError> {
        self.approach(file, world, turn)?;
        while self.turn() < turn {
            self.step(file, world)?;
        }
        Ok(())
    }

    /// Brings the world as near to `turn` as it gets without playing. [Steps](Self::step) do the rest, for a caller
    /// that shows progress or must not block for long.
    #[doc(hidden)]
    pub fn approach(&mut self, file: &Timeline<'_>, world: &mut dyn Simulation, turn: u64) -> Result<(), ReplayError> {
        for (&from, start) in file.worlds_for(turn)? {
            if self.placed && (from..=turn).contains(&self.turn()) {
                break;
            }
            if self.passed_over.iter().any(|&(bad, _)| bad == from) {
                continue;
            }
            match self.load(file, world, start) {
                Err(
                    error @ (ReplayError::File(_)
                    | ReplayError::OtherPrint { .. }
                    | ReplayError::Game(Fault::Snapshot(_))),
                ) if !start.binding => self.passed_over.push((from, error)),
                loaded => return loaded,
            }
        }
        Ok(())
    }

    /// Plays the next turn, and checks its recorded print. Returns nothing at the file's end.
    ///
    /// After [`ReplayError::OtherPrint`] the simulation holds the world that came out. After any error, the next call
    /// starts from a snapshot.
    pub fn step(&mut self, file: &Timeline<'_>, world: &mut dyn Simulation) -> Result<Option<Replayed>, ReplayError> {
        if !self.placed {
            self.seek(file, world, self.turn())?;
        }
        let Some(turn) = file.after(self.turn()) else { return Ok(None) };
        let (entries, mut refused, mut stepped) = (file.entries(turn), Vec::new(), None);
        self.placed = false;
        for entry in &entries {
            follow(&mut self.ledger, entry)?;
            let played = entry.play(world, |command, refusal| refused.push((command.clone(), refusal)));
            stepped = played.map_err(|fault| ReplayError::Turn(turn, fault))?;
        }
        let rebase = file.index.worlds.get(&turn).filter(|start| start.binding);
        let rebased = match rebase.zip(file.landmark(turn)) {
            Some((start, landmark)) if stepped.is_none() || world.print(turn)? != landmark.print => {
                self.load(file, world, start).map(|()| true)?
            }
            _ => {
                if let Some(start) = rebase {
                    self.ledger.clone_from(&start.ledger);
                }
                check(world, turn, file.print(turn)).map(|()| false)?
            }
        };
        self.placed = true;
        Ok(Some(Replayed { turn, entries, refused, stepped, checked: file.print(turn), rebased }))
    }

    /// A save of the world as it is, from which a new match can fork.
    pub fn save(&mut self, file: &Timeline<'_>, world: &mut dyn Simulation) -> Result<Vec<u8>, ReplayError> {
        let turn = self.turn();
        self.seek(file, world, turn)?;
        let snapshot = Snapshot::pack(self.ledger.clone(), world.print(turn)?, &world.save(turn)?);
        Ok(write_save(file.header(), snapshot, [])?)
    }

    fn load(&mut self, file: &Timeline<'_>, world: &mut dyn Simulation, start: &World) -> Result<(), ReplayError> {
        let turn = start.ledger.turn;
        self.placed = false;
        match file.world(turn)? {
            Some(bytes) => match world.load(&bytes)? {
                found if found != turn => Err(Fault::Snapshot(format!("it is of turn {found}, not {turn}")))?,
                _ => check(world, turn, start.landmark().map(|landmark| landmark.print))?,
            },
            None => world.start(&file.header().setup)?,
        }
        check(world, turn, file.print(turn))?;
        (self.ledger, self.placed) = (start.ledger.clone(), true);
        Ok(())
    }
}

pub(in crate::file) fn check(world: &mut dyn Simulation, turn: u64, print: Option<Print>) -> Result<(), ReplayError> {
    let Some(recorded) = print else { return Ok(()) };
    match world.print(turn)? {
        found if found != recorded => Err(ReplayError::OtherPrint { turn, recorded, found }),
        _ => Ok(()),
    }
}
