//! The cross-target harness: it plays one recorded match on every target, and compares every turn.
//!
//! A match becomes a tape of ABI calls. Each target plays the tape and gives its replies, so prints, refusals and events
//! are all compared. Each target also answers the known-answer vectors.

mod runner;
mod tape;
mod target;

use std::{path::PathBuf, time::Duration};

use phalanx_core::{Simulation, abi::Reply};
use phalanx_netcode::{Header, file::Timeline};

pub use self::target::Target;
use self::{
    runner::{Stopped, Transcript},
    tape::Tape,
};
use crate::{Error, OfflineMatch};

/// Every so many turns a recording adds commands that are malformed, which every target must refuse alike.
const MALFORMED_EVERY: u64 = 25;

/// A game, in the forms that the targets need.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// Its module.
    pub module: &'a [u8],
    /// The canonical bytes of its packs, in order.
    pub packs: &'a [Vec<u8>],
    /// The folder of its crate, from which native targets are built.
    pub source: Option<&'a PathBuf>,
    /// The game as it is linked into this program, which then stands for its own processor and profile.
    pub linked: Option<&'a dyn Fn() -> Box<dyn Simulation>>,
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

/// Plays `turns` turns with seeded commands, some of them malformed, and returns the match file.
pub fn record(simulation: impl Simulation, header: Header, turns: u64) -> Result<Vec<u8>, Error> {
    let mut game = OfflineMatch::start(simulation, header)?;
    game.record()?;
    for turn in 1..=turns {
        // Empty; a padded variant; a length that only 64-bit postcard takes; a variant that no enum has.
        let malformed: [&[u8]; 4] = [&[], &[0x80, 0], &[0x81, 0x80, 0x80, 0x80, 0x80, 0, 7], &[0xff; 12]];
        game.play_turn(if turn % MALFORMED_EVERY == 0 { malformed.map(Vec::from).into() } else { Vec::new() })?;
    }
    Ok(game.take_recorded())
}

/// One match, ready to be played on any target.
pub struct Harness<'a> {
    game: (Subject<'a>, Tape),
    vectors: (Subject<'a>, Tape),
    time_limit: Duration,
}

impl<'a> Harness<'a> {
    /// Prepares at most `turns` turns of a match file. The prints that it holds are the reference; for all else the
    /// module under wasmtime is. `vectors` is the game of the `phalanx-vectors` crate.
    pub fn new(
        game: Subject<'a>,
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
        tape.calls.iter_mut().zip(replies).for_each(|(call, reply)| _ = call.expected.get_or_insert(reply.bytes));
        Ok(Self { game: (game, tape), vectors: (vectors, Tape::of_vectors()), time_limit })
    }

    /// The number of turns and of commands in the match, and the number of known-answer vectors.
    pub fn size(&self) -> (usize, usize, usize) {
        use phalanx_core::abi::Op::{Command, Query, Step};
        (self.game.1.count(Step), self.game.1.count(Command), self.vectors.1.count(Query))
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
