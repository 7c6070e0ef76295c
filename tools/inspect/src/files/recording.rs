//! A match file together with its game.

use std::ops::RangeInclusive;

use phalanx_core::{Print, Simulation, schema::Description};
use phalanx_netcode::{
    GameId,
    file::{Playhead, ReplayError, Replayed, Timeline},
};

use crate::Error;

/// A replay, save, journal or report, and a simulation of the game that it was played with.
pub struct Recording {
    pub(super) file: Timeline<'static>,
    pub(super) game: Description,
    pub(super) simulation: Box<dyn Simulation>,
    head: Playhead,
    /// Turns whose worlds are known to be out of reach, because a print on the way does not come out.
    lost: Option<RangeInclusive<u64>>,
}

/// What came of playing a stretch of a file again.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Replay {
    /// The turn of the world from which it was played.
    pub from: u64,
    /// The turn that it reached.
    pub turn: u64,
    /// That turn's print.
    pub print: Print,
    /// The turns that were played.
    pub played: u64,
    /// The recorded prints that were checked. All came out.
    pub checked: u64,
    /// The turns after which the file went on from a world that its entries do not give.
    pub rebases: Vec<u64>,
}

impl Recording {
    /// Joins a file to a simulation of `game`, which has its packs. Any other game than the file's is refused.
    pub fn new(file: Timeline<'static>, game: &GameId, mut simulation: Box<dyn Simulation>) -> Result<Self, Error> {
        Ok(Self { head: file.playhead(game)?, game: simulation.describe()?, file, simulation, lost: None })
    }

    /// The file.
    pub fn file(&self) -> &Timeline<'static> {
        &self.file
    }

    /// What its game says about itself.
    pub fn game(&self) -> &Description {
        &self.game
    }

    /// The snapshots that turned out to be bad, by turn. Earlier ones were used.
    pub fn passed_over(&self) -> &[(u64, ReplayError)] {
        self.head.passed_over()
    }

    /// Plays up to turn `to`, checking each recorded print. It starts with the world after `from`, or without that
    /// with the nearest snapshot. `each` hears of every turn that is reached, and its print.
    pub fn replay<E: From<Error>>(
        &mut self,
        from: Option<u64>,
        to: u64,
        mut each: impl FnMut(u64, Print) -> Result<(), E>,
    ) -> Result<Replay, E> {
        let Self { file, simulation, head, .. } = self;
        let placed = file.check(to).and_then(|()| match from {
            Some(from) => head.seek(file, simulation, from),
            None => head.approach(file, simulation, to),
        });
        let turn = placed.map(|()| head.turn()).map_err(Error::from)?;
        let (print, checked) = (simulation.print(turn).map_err(Error::from)?, file.print(turn).is_some().into());
        let mut done = Replay { from: turn, turn, print, played: 0, checked, rebases: Vec::new() };
        while done.turn < to
            && let Some(step) = head.step(file, simulation).map_err(Error::from)?
        {
            (done.turn, done.print) = (step.turn, simulation.print(step.turn).map_err(Error::from)?);
            done.played += u64::from(step.stepped.is_some());
            done.checked += u64::from(step.checked.is_some());
            done.rebases.extend(step.rebased.then_some(step.turn));
            each(done.turn, done.print)?;
        }
        Ok(done)
    }

    /// A snapshot of the world after `turn`.
    pub fn world(&mut self, turn: u64) -> Result<Vec<u8>, Error> {
        self.seek(turn)?;
        Ok(self.simulation.save(turn)?)
    }

    /// A save of the match after `turn`, from which a new one can fork.
    pub fn save(&mut self, turn: u64) -> Result<Vec<u8>, Error> {
        self.seek(turn)?;
        Ok(self.head.save(&self.file, &mut self.simulation)?)
    }

    /// Brings the simulation to the file's world after `turn`, and returns its print. There is none if a recorded print
    /// since the last snapshot does not come out.
    pub(super) fn reach(&mut self, turn: u64) -> Result<Option<Print>, ReplayError> {
        if self.lost.as_ref().is_some_and(|lost| lost.contains(&turn)) {
            return Ok(None);
        }
        match self.seek(turn) {
            Ok(()) => Ok(Some(self.simulation.print(turn)?)),
            Err(ReplayError::OtherPrint { turn: bad, .. }) => {
                let next = self.file.landmarks().map(|landmark| landmark.turn).find(|&next| next > turn);
                self.lost = Some(bad..=next.map_or(u64::MAX, |next| next - 1));
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }

    pub(super) fn seek(&mut self, turn: u64) -> Result<(), ReplayError> {
        self.head.seek(&self.file, &mut self.simulation, turn)
    }

    /// Plays the turn after the one that was reached.
    pub(super) fn step(&mut self) -> Result<Option<Replayed>, ReplayError> {
        self.head.step(&self.file, &mut self.simulation)
    }
}
