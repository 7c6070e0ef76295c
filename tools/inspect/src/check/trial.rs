//! The ways in which a script is played, none of which may change what comes of it.

use std::fmt;

use phalanx_core::{Dice, Fault, Print, Refusal, Retention, Seat, Setup, Simulation, Stepped, schema::QueryInfo};

use super::{Checker, pieces::Pieces, show};
use crate::script::{Input, Inventor};

/// Seats that read the world in one turn. They take turns, as a match may have a thousand.
const READING_SEATS: usize = 4;

/// The turns from one reading to the next in [`Trial::FewReads`]. A prime, so as not to keep step with the rules.
const FEW_READS_EVERY: u64 = 7;

/// The turns of the match that comes first in [`Trial::Restart`].
const EARLIER_TURNS: usize = 10;

/// One way to play a match. They are in the order of diagnosis: a fault that an earlier one finds tends to fail later
/// ones too, but not the other way round.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Trial {
    /// Commands and steps alone. The others are compared with it.
    Plain,
    /// Each print is worked out again from the pieces.
    Hashes,
    /// Caches are dropped before each turn.
    Caches,
    /// Queries, `suggest` and `sight` are called before each turn, and again between its commands and its step.
    ManyReads,
    /// They are called only now and then.
    FewReads,
    /// Each turn is played, taken back, and played again.
    Twice,
    /// The instance has played another match before.
    Restart,
    /// Each turn is played by a fresh instance, from the snapshot of the one before.
    Reload,
}

impl Trial {
    /// Every trial, in order.
    pub const ALL: [Self; 8] = [
        Self::Plain,
        Self::Hashes,
        Self::Caches,
        Self::ManyReads,
        Self::FewReads,
        Self::Twice,
        Self::Restart,
        Self::Reload,
    ];

    /// Its name, for scripts.
    pub fn name(self) -> &'static str {
        self.words().0
    }

    /// What it does, in a few words.
    pub fn about(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Plain => ("plain", "commands and steps alone"),
            Self::Hashes => ("hashes", "prints recomputed from the pieces"),
            Self::Caches => ("caches", "caches dropped before each turn"),
            Self::ManyReads => ("many-reads", "queries, suggest and sight twice a turn"),
            Self::FewReads => ("few-reads", "queries, suggest and sight now and then"),
            Self::Twice => ("twice", "each turn twice from a checkpoint"),
            Self::Restart => ("restart", "in an instance that played another match"),
            Self::Reload => ("reload", "saved and loaded into fresh instances"),
        }
    }

    pub(super) fn reads(self) -> bool {
        matches!(self, Self::ManyReads | Self::FewReads)
    }
}

/// A call that must leave the world as it was.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Read<'a> {
    Query(&'a QueryInfo),
    Suggest,
    Sight,
    IsBusy,
}

impl fmt::Display for Read<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Query(query) => write!(f, "the query `{}`", query.name),
            Self::Suggest => f.write_str("`suggest`"),
            Self::Sight => f.write_str("`sight`"),
            Self::IsBusy => f.write_str("`is_busy`"),
        }
    }
}

/// A trial, narrowed in order to find a cause.
#[derive(Clone, Copy)]
pub(super) struct Way<'a> {
    pub trial: Trial,
    /// The only read that is made.
    pub only: Option<Read<'a>>,
    pub drops_caches: bool,
}

impl From<Trial> for Way<'_> {
    fn from(trial: Trial) -> Self {
        Self { trial, only: None, drops_caches: trial == Trial::Caches }
    }
}

/// All that a client sees of a turn. The first of a run is the world that it starts from.
#[derive(PartialEq)]
pub(super) struct Seen {
    pub refusals: Vec<Option<Refusal>>,
    pub stepped: Stepped,
    pub print: Print,
}

/// What ends a run early.
pub(super) enum Stop {
    /// It differs from the plain run, in this way.
    Differs(String),
    /// The pieces do not give the print. This holds the print that they give, and the last pieces that did.
    Misprinted(Print, Option<Pieces>),
    /// A read panicked.
    ReadPanicked(String),
    Fault(Fault),
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

/// One instance of the game going through a script.
pub(super) struct Run<'a> {
    checker: &'a Checker<'a>,
    way: Way<'a>,
    pub simulation: Box<dyn Simulation>,
    /// The turns that it has begun.
    pub played: usize,
    /// What it saw. Only the plain run keeps this.
    pub seen: Vec<Seen>,
    pub stop: Option<Stop>,
    reprinted: Option<Pieces>,
}

impl<'a> Run<'a> {
    /// Plays `turns` up to the first that is not as in `plain`, which is empty for the plain run itself.
    pub fn new(checker: &'a Checker<'a>, way: Way<'a>, turns: &[Vec<Input>], plain: &[Seen]) -> Result<Self, Fault> {
        let simulation = (checker.fresh)()?;
        let mut run = Self { checker, way, simulation, played: 0, seen: Vec::new(), stop: None, reprinted: None };
        run.stop = run.play(turns, plain).err();
        Ok(run)
    }

    /// The turn that it is in, or has last played.
    pub fn turn(&self) -> u64 {
        self.checker.script.turn_after(self.played)
    }

    fn play(&mut self, turns: &[Vec<Input>], plain: &[Seen]) -> Result<(), Stop> {
        let (trial, stride) = (self.way.trial, self.checker.stride);
        self.begin()?;
        let print = self.simulation.print(self.turn())?;
        self.observe(&[], Seen { refusals: Vec::new(), stepped: Stepped::new(self.turn()), print }, plain)?;
        if trial == Trial::Hashes {
            self.reprint(print)?;
        }
        for inputs in turns {
            let (before, reloads) = (self.turn(), trial == Trial::Reload && self.played.is_multiple_of(stride));
            if reloads {
                let snapshot = self.simulation.save(before)?;
                self.simulation = (self.checker.fresh)()?;
                self.simulation.load(&snapshot)?;
            }
            self.played += 1;
            let print = self.play_turn(inputs, plain)?;
            if trial == Trial::Twice {
                self.simulation.restore(before)?;
                self.play_turn(inputs, plain)?;
            }
            let due = self.played.is_multiple_of(stride) || self.played == turns.len();
            if due && (trial == Trial::Hashes || (trial.reads() && !self.checker.game.parts.is_empty())) {
                self.reprint(print)?;
            }
        }
        Ok(())
    }

    fn begin(&mut self) -> Result<(), Fault> {
        let (setup, simulation) = (&self.checker.script.header.setup, &mut self.simulation);
        if self.way.trial == Trial::Twice {
            simulation.keep_checkpoints(Retention::turns(1))?;
        }
        if self.way.trial == Trial::Restart {
            play_other_match(simulation, setup)?;
        }
        match &self.checker.world {
            Some(world) => simulation.load(world).map(drop),
            None => simulation.start(setup),
        }
    }

    fn play_turn(&mut self, inputs: &[Input], plain: &[Seen]) -> Result<Print, Stop> {
        let reads = self.choose_reads();
        self.read(&reads)?;
        if self.way.drops_caches {
            self.simulation.drop_caches()?;
        }
        let refusals = inputs.iter().map(|input| input.give(&mut self.simulation)).collect::<Result<_, _>>()?;
        if self.way.trial == Trial::ManyReads {
            self.read(&reads)?;
        }
        let (stepped, print) = (self.simulation.step()?, self.simulation.print(self.turn())?);
        self.observe(inputs, Seen { refusals, stepped, print }, plain).map(|()| print)
    }

    /// The reads of this turn, each with its seat and question.
    fn choose_reads(&mut self) -> Vec<(Read<'a>, Seat, Vec<u8>)> {
        let (game, setup, turn) = (&self.checker.game, &self.checker.script.header.setup, self.turn());
        let seats = match self.way.trial {
            Trial::ManyReads => setup.seats.len().min(READING_SEATS),
            Trial::FewReads => usize::from(turn.is_multiple_of(FEW_READS_EVERY)),
            _ => 0,
        };
        let (inventor, mut reads) = (Inventor::new(game, setup.seats.len()), Vec::new());
        for read in self.checker.reads().filter(|&read| self.way.only.is_none_or(|only| only == read)) {
            let dice = Dice::new(setup.seed, turn, &read.to_string());
            let first = dice.of(u32::MAX).below(setup.seats.len() as u32) as usize;
            for seat in (first..first + seats).map(|seat| Seat((seat % setup.seats.len()) as u16)) {
                let question = match read {
                    Read::Query(query) => {
                        inventor.invent(&query.question, None, seat, dice.of(seat), &mut self.simulation, turn - 1)
                    }
                    _ => Some(Vec::new()),
                };
                reads.extend(question.map(|question| (read, seat, question)));
            }
        }
        reads
    }

    fn read(&mut self, reads: &[(Read<'_>, Seat, Vec<u8>)]) -> Result<(), Stop> {
        for (read, seat, question) in reads {
            let answered = match read {
                Read::Query(query) => self.simulation.query(&query.name, *seat, question).map(drop),
                Read::Suggest => self.simulation.suggest(*seat).map(drop),
                Read::IsBusy => self.simulation.is_busy().map(drop),
                Read::Sight => self.simulation.sight(Some(*seat)).map(drop),
            };
            match answered {
                // A question of a type with its own order or decoding may be refused.
                Ok(()) | Err(Fault::Unsupported | Fault::BadCall(_)) => {}
                Err(fault @ Fault::Panic(_)) => {
                    let about = match read {
                        Read::Query(query) => format!(" about {}", show(&self.checker.game, &query.question, question)),
                        _ => String::new(),
                    };
                    return Err(Stop::ReadPanicked(format!("in {read} for seat {seat}{about}, {fault}")));
                }
                Err(fault) => return Err(fault.into()),
            }
        }
        Ok(())
    }

    fn reprint(&mut self, print: Print) -> Result<(), Stop> {
        let turn = self.turn();
        let pieces = Pieces::read(&self.checker.game, &mut self.simulation, turn)?;
        let (found, before) = (pieces.print(), self.reprinted.replace(pieces));
        if found == print { Ok(()) } else { Err(Stop::Misprinted(found, before)) }
    }

    fn observe(&mut self, inputs: &[Input], seen: Seen, plain: &[Seen]) -> Result<(), Stop> {
        let game = &self.checker.game;
        let Some(plain) = plain.get(self.played) else {
            self.seen.push(seen);
            return Ok(());
        };
        let verdict =
            |refusal: &Option<Refusal>| refusal.as_ref().map_or("accepted".into(), |why| format!("refused ({why})"));
        let event = |seen: &Seen, at: usize| {
            seen.stepped.events.get(at).map_or("nothing".into(), |event| show(game, &game.event, event))
        };
        let (ours, theirs) = (&seen.stepped.events, &plain.stepped.events);
        Err(Stop::Differs(if seen == *plain {
            return Ok(());
        } else if let Some(at) = (0..inputs.len()).find(|&at| seen.refusals[at] != plain.refusals[at]) {
            let [ours, theirs] = [&seen, plain].map(|seen| verdict(&seen.refusals[at]));
            format!("{}, which is {ours}, not {theirs}", inputs[at].describe(game))
        } else if seen.print != plain.print {
            format!("the print is {}, not {}", seen.print, plain.print)
        } else if let Some(at) = (0..ours.len().max(theirs.len())).find(|&at| ours.get(at) != theirs.get(at)) {
            format!("event {at} is {}, not {}", event(&seen, at), event(plain, at))
        } else {
            "the outcome or the speed condition differs".into()
        }))
    }
}

/// Plays the first turns of a match with another seed, unless the game refuses that seed.
pub(super) fn play_other_match(simulation: &mut dyn Simulation, setup: &Setup) -> Result<(), Fault> {
    let mut other = setup.clone();
    other.seed ^= 1;
    match simulation.start(&other) {
        Err(Fault::Setup(_)) => Ok(()),
        started => started.and_then(|()| (0..EARLIER_TURNS).try_for_each(|_| simulation.step().map(drop))),
    }
}
