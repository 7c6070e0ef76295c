//! The cross-target harness: it plays one recorded match on every target, and compares every turn.
//!
//! A match becomes a tape of ABI calls. Each target plays the tape and gives its replies, so prints, refusals and events
//! are all compared. Each target also answers the known-answer vectors.

mod diagnose;
mod runner;
mod tape;
mod target;

use std::{path::Path, time::Duration};

use phalanx_core::{
    Portable, Seat, Simulation,
    abi::{Op, Reply},
    schema::Description,
};
use phalanx_netcode::{Header, file::Timeline};

pub use self::{diagnose::Diagnosis, target::Target};
use self::{
    runner::{Stopped, Transcript},
    tape::Tape,
};
use crate::{Error, Script, Tally};

/// A game, in the forms that the targets need.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// Its module.
    pub module: &'a [u8],
    /// The canonical bytes of its packs, in order.
    pub packs: &'a [Vec<u8>],
    /// What its native targets are built from.
    pub source: Source<'a>,
    /// The game as it is linked into this program, which then stands for its own processor and profile.
    pub linked: Option<&'a dyn Fn() -> Box<dyn Simulation>>,
}

/// Where a [`Subject`]'s source is.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    /// Nowhere at hand.
    None,
    /// In the crate in this folder.
    Own(&'a Path),
    /// It answers the vectors, and is built as the crate in this folder is.
    VectorsBeside(&'a Path),
}

/// What came of one target.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Every turn and vector came out the same. This is the last turn's print as the target gave it.
    Agrees(phalanx_core::Print),
    /// It first differs on this turn, in this way.
    Differs(u64, String),
    /// A known-answer vector came out wrong.
    WrongVector(String),
    /// It could not be run; this says what to install.
    NotRun(String),
    /// It broke down, for a reason that says nothing about the game's determinism.
    Failed(String),
}

/// Plays `turns` turns with [seeded](Script::seeded) commands, and returns them as a match file without prints.
pub fn record(mut simulation: impl Simulation, header: Header, turns: u64) -> Result<Vec<u8>, Error> {
    let script = Script::seeded(&mut simulation, header, turns)?;
    script.ensure_whole()?;
    Ok(script.to_file([])?)
}

/// One match, ready to be played on any target.
pub struct Harness<'a> {
    game: (Subject<'a>, Tape),
    vectors: (Subject<'a>, Tape),
    description: Description,
    time_limit: Duration,
    /// The first turn on which the module under wasmtime does not give the recorded print.
    unrecorded: Option<u64>,
}

impl<'a> Harness<'a> {
    /// Prepares at most `turns` turns of a match file. The prints that it holds are the reference; for all else the
    /// module under wasmtime is. `vectors` is the game of the `phalanx-vectors` crate.
    pub fn new(
        game: Subject<'a>,
        description: Description,
        vectors: Subject<'a>,
        file: &Timeline<'_>,
        turns: u64,
        time_limit: Duration,
    ) -> Result<Self, Error> {
        let mut tape = Tape::of_match(file, game.packs, turns)?;
        let (replies, stopped) = runner::wasmtime(game.module, &tape, time_limit);
        let failure = replies.iter().position(|reply| reply.failed);
        if let Some(fault) = failure.map(|at| tape::fault(&replies[at])).or(stopped) {
            return Err(Error::Turn(tape.calls[failure.unwrap_or(replies.len())].turn, fault));
        }
        let unrecorded = tape
            .calls
            .iter()
            .zip(&replies)
            .find(|(call, reply)| call.expected.as_ref().is_some_and(|recorded| *recorded != reply.bytes));
        let unrecorded = unrecorded.map(|(call, _)| call.turn);
        tape.calls.iter_mut().zip(replies).for_each(|(call, reply)| _ = call.expected.get_or_insert(reply.bytes));
        Ok(Self { game: (game, tape), vectors: (vectors, Tape::of_vectors()), description, time_limit, unrecorded })
    }

    /// The number of turns and of commands in the match, and the number of known-answer vectors.
    pub fn size(&self) -> (usize, usize, usize) {
        use Op::{Command, Query, Step};
        (self.game.1.count(Step), self.game.1.count(Command), self.vectors.1.count(Query))
    }

    /// The match's commands, as the module under wasmtime takes them.
    pub fn tally(&self) -> Tally {
        let mut tally = Tally::new(&self.description);
        for call in self.game.1.calls.iter().filter(|call| call.op == Op::Command) {
            let (_, command) = <(Seat, Vec<u8>)>::from_bytes(&call.input).unwrap_or_default();
            let refusal = call.expected.as_ref().and_then(|reply| Portable::from_bytes(reply).ok()?);
            tally.count(&self.description, &command, refusal);
        }
        tally
    }

    /// Plays the match and the vectors on one target.
    pub fn run(&self, target: Target) -> Verdict {
        let play = |(subject, tape): &(Subject<'_>, Tape)| runner::play(target, subject, tape, self.time_limit);
        let checked = play(&self.game).and_then(|game| {
            if let Some((_, how)) = first_difference(&self.vectors.1, &play(&self.vectors)?)? {
                return Ok(Verdict::WrongVector(how));
            }
            Ok(match first_difference(&self.game.1, &game)? {
                Some((turn, how)) => Verdict::Differs(turn, how),
                None => Verdict::Agrees(game.replies.last().map(tape::print).unwrap_or_default()),
            })
        });
        checked.unwrap_or_else(|stopped| match stopped {
            Stopped::Missing(what) => Verdict::NotRun(what),
            Stopped::Broke(why) | Stopped::Panicked(why) => Verdict::Failed(why),
        })
    }
}

fn first_difference(tape: &Tape, transcript: &Transcript) -> Result<Option<(u64, String)>, Stopped> {
    let wrong = |(call, reply): &(&tape::Call, &Reply)| reply.failed || call.expected.as_ref() != Some(&reply.bytes);
    if let Some((call, reply)) = tape.calls.iter().zip(&transcript.replies).find(wrong) {
        return Ok(Some((call.turn, call.explain(reply))));
    }
    match (tape.calls.get(transcript.replies.len()), &transcript.stopped) {
        (None, _) => Ok(None),
        // The reference did not panic there, so this is a difference: an overflow that only a debug build sees, say.
        (Some(call), Some(Stopped::Panicked(message))) => Ok(Some((call.turn, message.clone()))),
        (Some(call), Some(Stopped::Broke(why) | Stopped::Missing(why))) => {
            Err(Stopped::Broke(format!("on turn {}: {why}", call.turn)))
        }
        (Some(call), None) => Err(Stopped::Broke(format!("it ended on turn {}", call.turn))),
    }
}
