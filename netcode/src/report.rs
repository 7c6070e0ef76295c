//! What is found out about a desync. `docs/desyncs.md` tells how to read it.

use std::{fmt, str::FromStr};

use phalanx_core::{Portable, Print, Seat, compare::Difference};

use crate::MatchId;

/// Clients whose prints differ.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub struct Desync {
    /// The first compared turn on which they differ.
    pub turn: u64,
    /// The print of each seat that reported one.
    pub prints: Vec<(Seat, Print)>,
    /// The seats that are wrong; none if an observer is.
    pub odd: Vec<Seat>,
    /// The print that is right.
    pub agreed: Print,
    /// Why that one is.
    pub ruling: Ruling,
    /// Whether the match has stopped, as its room chose. If not, the odd clients are repaired.
    pub halted: bool,
}

/// Why one side of a desync is held to be right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub enum Ruling {
    /// The room had agreed on that turn before the odd client reported it.
    Agreed,
    /// Most seats have its print.
    Majority,
    /// There was a tie, and a replay in a fresh instance told the sides apart.
    Replay,
    /// There was a tie, and a linked game yields to a module.
    Module,
    /// There was a tie that nothing else broke, so the host won, or without it the lowest seat.
    Host,
    /// The room's referee has its print.
    Referee,
}

/// What a client runs its game on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Portable)]
pub struct Platform {
    /// For people, such as `wasmtime on x86_64 linux` or `Firefox 140 on Windows`.
    pub name: String,
    /// Whether it runs the module itself, and not a linked game.
    pub module: bool,
}

/// All that is known of one client's desync. Wherever there are two values, "ours" is the odd client's.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub struct Report {
    /// The match.
    pub id: MatchId,
    /// How it was noticed and ruled.
    pub desync: Desync,
    /// The client that was wrong.
    pub odd: Side,
    /// The client that it was compared with, if there was one.
    pub donor: Option<Side>,
    /// What the odd client found.
    pub findings: Findings,
    /// What became of it.
    pub remedy: Remedy,
}

/// One client in a report.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub struct Side {
    /// Its seat; none for an observer.
    pub seat: Option<Seat>,
    /// Its player's name.
    pub name: String,
    /// What it runs on.
    pub platform: Platform,
    /// Its print of the desync's turn.
    pub print: Print,
    /// Whether it got that print again, in a fresh instance and from the last agreed turn; none if it could not try.
    pub repeats: Option<bool>,
}

/// What an odd client finds by comparing its world with a donor's.
#[derive(Clone, Debug, Default, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub struct Findings {
    /// The first bad turn is one of these two or between them. They are the same if it is known exactly.
    pub turns: (u64, u64),
    /// The turn after which the worlds were compared, if they were: the earliest bad one that both sides still held.
    pub compared: Option<u64>,
    /// The way down the print tree to the first differing row.
    pub path: Vec<Fork>,
    /// The first of the fields that differ.
    pub fields: Vec<Difference>,
    /// The number of differing pieces that were found.
    pub pieces: u32,
    /// The last turns up to the first bad one, oldest first.
    pub lead_up: Vec<Moment>,
    /// The bytes of the messages that led to the first differing row, both ways.
    pub walk_bytes: u64,
    /// The compressed bytes of the pieces that were fetched.
    pub patch_bytes: u64,
}

/// A node of the print tree at which two worlds differ.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub struct Fork {
    /// How far down it is.
    pub level: Level,
    /// Which one it is, for people: a part's name, or its rows.
    pub label: String,
    /// Its position among its parent's children, and their number.
    pub among: (u32, u32),
    /// How many of them differ.
    pub differing: u32,
    /// The odd client's print; none if it lacks the node.
    pub ours: Option<Print>,
    /// The donor's, likewise.
    pub theirs: Option<Print>,
}

/// The levels of the walk down the print tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub enum Level {
    /// The whole world.
    World,
    /// A table, grid, value or map.
    Part,
    /// 16,384 rows of it.
    Chunk,
    /// 2,048 rows of one column.
    Piece,
    /// A range of those rows.
    Rows,
    /// One row, or one entry of a map.
    Row,
}

/// A turn before a desync, as the odd client played it. Commands and events are JSON, abridged if they are long.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub struct Moment {
    /// The turn.
    pub turn: u64,
    /// Its first commands.
    pub commands: Vec<(Seat, String)>,
    /// Its first events.
    pub events: Vec<String>,
    /// How many more commands and events it had.
    pub omitted: u32,
}

/// What became of an odd client.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub enum Remedy {
    /// It took the differing pieces, and played on.
    Patched,
    /// It joined again by a whole snapshot.
    Snapshot,
    /// The match stopped.
    Halted,
    /// It had been repaired too often, and was removed.
    Removed,
    /// It left or dropped first.
    Gone,
}

/// What a report's file is called, without `.phx`. It is written `ID-TURN-HASH`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ReportName {
    /// The match.
    pub id: MatchId,
    turn: u64,
    /// It tells reports of one turn apart.
    hash: u32,
}

impl From<&Report> for ReportName {
    fn from(report: &Report) -> Self {
        Self { id: report.id, turn: report.desync.turn, hash: Print::of(&report.to_bytes()).0 as u32 }
    }
}

impl fmt::Display for ReportName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}-{:08x}", self.id, self.turn, self.hash)
    }
}

impl FromStr for ReportName {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let [id, turn, hash] = Vec::from_iter(text.splitn(3, '-')).try_into().ok()?;
            Some(Self { id: id.parse().ok()?, turn: turn.parse().ok()?, hash: u32::from_str_radix(hash, 16).ok()? })
        };
        parse().ok_or("expected a report's name: ID-TURN-HASH")
    }
}

impl Report {
    /// What its file is called.
    pub fn name(&self) -> String {
        ReportName::from(self).to_string()
    }

    /// The kind of fault that the replays point to, in a sentence.
    pub fn likely_cause(&self) -> &'static str {
        let differ = self.donor.as_ref().is_some_and(|donor| donor.platform != self.odd.platform);
        match self.odd.repeats {
            Some(false) => {
                "The odd client got another result when it ran the same turns again in a fresh instance. Something \
                 outside the world took part: a static, a stale cache, a query that writes, or damaged memory."
            }
            Some(true) if differ => {
                "The odd client got its result again in a fresh instance, so the platforms compute differently: look \
                 for usize, unstable sorts, floats, or a linked game that was not built from the module's source."
            }
            Some(true) => {
                "The odd client got its result again in a fresh instance on a like platform. Either its build is not \
                 the others', or the fault is theirs: a static or a stale cache that it does not share."
            }
            None => {
                "The odd client could not run the turns again. `phalanx check` and `phalanx verify` find most causes."
            }
        }
    }
}

impl fmt::Display for Desync {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "desync on turn {}:", self.turn)?;
        for (index, (seat, print)) in self.prints.iter().enumerate() {
            let (comma, note) =
                (if index == 0 { "" } else { "," }, if self.odd.contains(seat) { " (odd)" } else { "" });
            write!(f, "{comma} seat {seat} has {print}{note}")?;
        }
        write!(f, " (the room has {}, {})", self.agreed, self.ruling)
    }
}

impl fmt::Display for Ruling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Agreed => "as agreed before",
            Self::Majority => "by the majority",
            Self::Replay => "by a replay in a fresh instance",
            Self::Module => "as a linked game yields to a module",
            Self::Host => "as the host breaks a tie",
            Self::Referee => "by the referee",
        })
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.seat.map_or(Ok(()), |seat| write!(f, "seat {seat}, "))?;
        write!(f, "{}{:?} on {:?}", if self.seat.is_none() { "observer " } else { "" }, self.name, self.platform.name)
    }
}

impl fmt::Display for Remedy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Patched => "it was repaired",
            Self::Snapshot => "it joined again by snapshot",
            Self::Halted => "the match has stopped",
            Self::Removed => "it keeps diverging, and was removed",
            Self::Gone => "it left before it could be repaired",
        })
    }
}

/// One line: who, when, the first field, and the remedy.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.findings.turns {
            (first, last) if first == last => write!(f, "{} diverged on turn {first}", self.odd)?,
            (first, last) => write!(f, "{} diverged on one of the turns {first} to {last}", self.odd)?,
        }
        self.findings.fields.first().map_or(Ok(()), |field| write!(f, ", in {field}"))?;
        write!(f, "; {}", self.remedy)
    }
}
