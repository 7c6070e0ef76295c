//! From a failed trial to the fields, the likely cause, and the commands that matter.

use std::{fmt, mem::discriminant};

use phalanx_core::{Fault, compare::Difference};

use super::{
    Checker, Trial,
    pieces::Pieces,
    shrink::shrink,
    trial::{Run, Stop, Way},
};
use crate::{Error, Input, SHOWN_FIELDS, Script};

/// A fault, as it shows with the fewest inputs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// The trial that shows it.
    pub trial: Trial,
    /// The turn on which it shows.
    pub turn: u64,
    /// What went wrong there.
    pub symptom: String,
    /// The first fields that differ. Ours are the trial's.
    pub fields: Vec<Difference>,
    /// What theirs are, as in "the plain run".
    pub against: String,
    /// What most likely lies behind it.
    pub cause: Cause,
    /// The inputs that remain.
    pub script: Script,
    /// The number of inputs up to the fault, before they were shrunk.
    pub shrunk_from: usize,
    /// Whether the fault goes away if any one of them is left out. If not, shrinking ran out of time.
    pub minimal: bool,
    /// That script as a replay, with the prints of the plain run.
    pub replay: Vec<u8>,
}

/// The likely cause of a fault. `docs/desyncs.md` has a section for each.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// The game panics, on every client alike.
    Panic,
    /// The rules change state through a shared reference.
    Untracked,
    /// A cache differs from one built anew.
    StaleCache,
    /// These reads leave a cache that differs from one built anew.
    ReadFillsCache(String),
    /// These reads change state.
    ReadWrites(String),
    /// State is kept outside the world.
    Static,
    /// State does not survive saving and loading.
    Unsaved,
}

impl Cause {
    /// Its name, for scripts.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Panic => "panic",
            Self::Untracked => "untracked-write",
            Self::StaleCache | Self::ReadFillsCache(_) => "stale-cache",
            Self::ReadWrites(_) => "read-writes",
            Self::Static => "static",
            Self::Unsaved => "unsaved",
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const CLEAR: &str = "Clear or update it wherever its source changes, and keep no state in it.";
        match self {
            Self::Panic => f.write_str(
                "the game does not check what it is given. A client can send any value of a command's or question's \
                 type, and a panic ends the match.",
            ),
            Self::Untracked => f.write_str(
                "the rules change this through a shared reference (a Cell, atomic or lock inside the world), which \
                 prints and checkpoints miss. Make it a plain field, and write it through `&mut self`.",
            ),
            Self::StaleCache => write!(f, "a stale Cache feeds the rules: it is not what it would be if built anew. {CLEAR}"),
            Self::ReadFillsCache(reads) => write!(f, "{reads} fills or changes a Cache, which then feeds the rules while stale. {CLEAR}"),
            Self::ReadWrites(reads) => write!(
                f,
                "{reads} changes state, through a Cell, atomic, lock or static. Clients read as often as they like, so \
                 a read may change nothing but a Cache."
            ),
            Self::Static => f.write_str(
                "a static or thread-local, such as a counter, feeds the rules. It is neither saved nor rolled back, and \
                 outlives the match. Move it into the world.",
            ),
            Self::Unsaved => f.write_str(
                "some state does not survive a snapshot: a field that a hand-written `Portable` leaves out, a value \
                 nested too deeply, or a static that `start` fills. Derive `Portable`, and keep all state in the world.",
            ),
        }
    }
}

impl Checker<'_> {
    /// Explains a trial that failed; none if it passes. It shrinks the inputs for as long as `go_on` says so.
    pub fn explain(&self, trial: Trial, go_on: impl Fn() -> bool) -> Result<Option<Finding>, Error> {
        let first = self.attempt(trial.into(), &self.script.turns)?;
        let Some(kind) = first.stop.as_ref().map(discriminant) else { return Ok(None) };
        let mut script = self.script.clone();
        script.turns.truncate(first.played);
        let shrunk_from = script.inputs().count();
        drop(first);
        let fails = |turns: &[Vec<Input>]| {
            let run = self.attempt(trial.into(), turns);
            run.map(|run| (run.stop.as_ref().map(discriminant) == Some(kind)).then_some(run.played))
        };
        let minimal = shrink(&mut script.turns, fails, go_on)?;

        let mut plain = self.run(Trial::Plain.into(), &script.turns, &[])?;
        let mut run = self.attempt(trial.into(), &script.turns)?;
        let (Some(stop), turn) = (run.stop.take(), run.turn()) else { return Ok(None) };
        let cause = self.cause(trial, &stop, &script.turns)?;
        let (mut fields, mut against) = (Vec::new(), "the plain run".into());
        if !matches!(stop, Stop::Fault(_) | Stop::ReadPanicked(_)) && !self.game.parts.is_empty() {
            let (game, simulation) = (&self.game, &mut run.simulation);
            let ours = Pieces::read(game, simulation, turn)?;
            fields = match &stop {
                // The plain run has the same bytes, so what counts is what changed unnoticed.
                Stop::Misprinted(_, Some(before)) if trial == Trial::Hashes => {
                    let misprinted = ours.misprinted(game, simulation)?;
                    against = format!("turn {}, whose hash was kept", before.turn);
                    ours.fields(game, simulation, before, |id| misprinted.contains(id), SHOWN_FIELDS)?
                }
                _ => ours.fields(
                    game,
                    simulation,
                    &Pieces::read(game, &mut plain.simulation, turn)?,
                    |_| true,
                    SHOWN_FIELDS,
                )?,
            };
        }
        let symptom = match stop {
            Stop::Differs(how) | Stop::ReadPanicked(how) => how,
            Stop::Misprinted(found, _) => format!("the pieces give the print {found}, and the kept hashes another"),
            Stop::Fault(fault) => fault.to_string(),
        };
        let replay = script.to_file(plain.seen.iter().skip(1).map(|seen| seen.print))?;
        Ok(Some(Finding { trial, turn, symptom, fields, against, cause, script, shrunk_from, minimal, replay }))
    }

    /// Plays other turns than the script's, as far as their own plain run gets.
    fn attempt<'r>(&'r self, way: Way<'r>, turns: &[Vec<Input>]) -> Result<Run<'r>, Error> {
        let plain = self.run(Trial::Plain.into(), turns, &[])?;
        if way.trial == Trial::Plain {
            return Ok(plain);
        }
        self.run(way, &turns[..plain.seen.len().saturating_sub(1)], &plain.seen)
    }

    /// The trials before this one have passed, which rules out their causes.
    fn cause(&self, trial: Trial, stop: &Stop, turns: &[Vec<Input>]) -> Result<Cause, Error> {
        let fails = |way| self.attempt(way, turns).map(|run| run.stop.is_some());
        Ok(match trial {
            _ if matches!(stop, Stop::ReadPanicked(_)) => Cause::Panic,
            Trial::Plain => Cause::Panic,
            Trial::Hashes => Cause::Untracked,
            Trial::Caches => Cause::StaleCache,
            Trial::ManyReads | Trial::FewReads => {
                let mut guilty = Vec::new();
                for read in self.reads() {
                    guilty.extend(fails(Way { only: Some(read), ..trial.into() })?.then(|| read.to_string()));
                }
                let reads =
                    if guilty.is_empty() { "a query, `suggest` or `sight`".into() } else { guilty.join(" or ") };
                if fails(Way { drops_caches: true, ..trial.into() })? {
                    Cause::ReadWrites(reads)
                } else {
                    Cause::ReadFillsCache(reads)
                }
            }
            // The earlier match has another seed, and the game may simply fail on that.
            Trial::Restart if matches!(stop, Stop::Fault(Fault::Panic(_))) && self.fails_on_other_seed()? => {
                Cause::Panic
            }
            Trial::Twice | Trial::Restart => Cause::Static,
            Trial::Reload => Cause::Unsaved,
        })
    }

    fn fails_on_other_seed(&self) -> Result<bool, Error> {
        Ok(super::trial::play_other_match(&mut (self.fresh)()?, &self.script.header.setup).is_err())
    }
}
