//! The self-test for a game's author. It plays one script plainly, and then in every way in which clients of one match
//! differ: they roll back, load, drop caches, and ask what they like. Nothing of that may show in the world.

mod finding;
mod pieces;
mod shrink;
mod trial;

use phalanx_core::{
    Fault, Simulation,
    compare::abridged,
    json,
    schema::{Description, Shape},
};

use self::trial::{Read, Run, Seen, Stop, Way};
pub use self::{
    finding::{Cause, Finding},
    trial::Trial,
};
use crate::{Error, Input, Script, Tally};

/// The bytes of world that a trial saves or reads out for each turn. A larger world is reloaded and reprinted only every
/// so many turns, so that a check takes about as long as playing does.
const BYTES_PER_TURN: usize = 4 << 20;

/// Makes an instance of the game that has its packs, and shares nothing with any other: not even statics.
pub type Fresh<'a> = &'a dyn Fn() -> Result<Box<dyn Simulation>, Fault>;

/// What came of a trial.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Every turn was as in the plain run.
    Passes,
    /// It first failed on this turn.
    Fails(u64),
    /// It could not be run, for this reason.
    NotRun(&'static str),
}

/// A game and a script, ready for the trials.
pub struct Checker<'a> {
    fresh: Fresh<'a>,
    game: Description,
    script: Script,
    /// The snapshot that the script starts from, unpacked.
    world: Option<Vec<u8>>,
    stride: usize,
    /// The plain run, as far as it got.
    plain: Vec<Seen>,
}

impl<'a> Checker<'a> {
    /// Makes the plain run.
    pub fn new(fresh: Fresh<'a>, script: Script) -> Result<Self, Error> {
        let (game, world) = (fresh()?.describe()?, script.start.as_ref().map(|start| start.unpack()).transpose()?);
        let mut checker = Self { fresh, game, script, world, stride: 1, plain: Vec::new() };
        let mut run = checker.run(Trial::Plain.into(), &checker.script.turns, &[])?;
        let turn = run.turn();
        let bytes = run.simulation.save(turn).map_or(0, |snapshot| snapshot.len());
        (checker.plain, checker.stride) = (run.seen, bytes.div_ceil(BYTES_PER_TURN).max(1));
        Ok(checker)
    }

    /// What the game says about itself.
    pub fn game(&self) -> &Description {
        &self.game
    }

    /// The number of turns in the script.
    pub fn turns(&self) -> usize {
        self.script.turns.len()
    }

    /// The turns from one reload or reprint to the next: 1, unless the world is large.
    pub fn stride(&self) -> usize {
        self.stride
    }

    /// The turn on which the plain run had an outcome, if it had one.
    pub fn decided(&self) -> Option<u64> {
        self.plain
            .iter()
            .map(|seen| &seen.stepped)
            .find(|stepped| stepped.outcome.is_some())
            .map(|stepped| stepped.turn)
    }

    /// The commands of the plain run.
    pub fn tally(&self) -> Tally {
        let mut tally = Tally::new(&self.game);
        for (inputs, seen) in self.script.turns.iter().zip(self.plain.iter().skip(1)) {
            for (input, refusal) in inputs.iter().zip(&seen.refusals) {
                if let Input::Command(_, bytes) = input {
                    tally.count(&self.game, bytes, refusal.clone());
                }
            }
        }
        tally
    }

    /// Runs one trial.
    pub fn trial(&self, trial: Trial) -> Result<Verdict, Error> {
        let whole = self.plain.len() > self.turns();
        Ok(match trial {
            Trial::Plain if whole => Verdict::Passes,
            Trial::Plain => Verdict::Fails(self.script.turn_after(self.plain.len())),
            _ if !whole => Verdict::NotRun("the plain run failed"),
            _ => {
                let run = self.run(trial.into(), &self.script.turns, &self.plain)?;
                match run.stop {
                    None => Verdict::Passes,
                    Some(Stop::Fault(Fault::Unsupported)) => Verdict::NotRun("the game does not offer the calls"),
                    Some(_) => Verdict::Fails(run.turn()),
                }
            }
        })
    }

    /// The first turn that the plain runs of two builds of a game see differently, if there is one.
    pub fn parting(&self, other: &Self) -> Option<u64> {
        let same = self.plain.iter().zip(&other.plain).take_while(|(ours, theirs)| ours == theirs).count();
        (same < self.plain.len().max(other.plain.len())).then(|| self.script.turn_after(same))
    }

    /// Fails if the script is shorter than was asked for. Call it when no trial has found out why.
    pub fn ensure_whole(&self) -> Result<(), Error> {
        self.script.ensure_whole()
    }

    fn reads(&self) -> impl Iterator<Item = Read<'_>> {
        self.game.queries.iter().map(Read::Query).chain([Read::Suggest, Read::Sight, Read::IsBusy])
    }

    /// An error is a failure that says nothing about the game's determinism, such as a limit of the host.
    fn run<'r>(&'r self, way: Way<'r>, turns: &[Vec<Input>], plain: &[Seen]) -> Result<Run<'r>, Error> {
        let run = Run::new(self, way, turns, plain)?;
        match &run.stop {
            Some(Stop::Fault(Fault::Panic(_))) => Ok(run),
            Some(Stop::Fault(Fault::Snapshot(_) | Fault::Unsupported)) if way.trial != Trial::Plain => Ok(run),
            Some(Stop::Fault(fault)) if run.played == 0 => Err(fault.clone().into()),
            Some(Stop::Fault(fault)) => Err(Error::Turn(run.turn(), fault.clone())),
            _ => Ok(run),
        }
    }
}

/// An encoded value as JSON for people, or else as bytes.
pub(crate) fn show(game: &Description, shape: &Shape, bytes: &[u8]) -> String {
    let json = json::decode(&game.types, shape, bytes);
    abridged(json.map_or_else(|_| format!("the malformed bytes {bytes:?}"), |json| json.to_string()))
}
