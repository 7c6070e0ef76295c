//! The first turn at which two files part, what parted first, and the fields.

use std::{collections::BTreeSet, fmt};

use phalanx_core::{
    Print,
    compare::{self, Difference},
    schema::{Description, Shape, alike},
};
use phalanx_netcode::{
    Entry, Report,
    file::{Record, Timeline},
};
use serde_json::{Value, json};

use super::{
    Recording,
    log::{field_json, holder},
    text::{self, harmless},
};
use crate::Error;

/// How two files compare.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Comparison {
    /// The first and the last turn that both hold.
    pub shared: (u64, u64),
    /// Where they part, if they do. One that only goes on for longer does not.
    pub parting: Option<Parting>,
    /// What else there is to know, in sentences that call the files A and B.
    pub notes: Vec<String>,
}

/// Where two files part. In each pair A comes first.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parting {
    /// They part on one of these two turns or between them. The two are the same if it is known exactly.
    pub turns: (u64, u64),
    /// What parted first.
    pub cause: Cause,
    /// The commands and seat changes of that turn from the first that differs to the last.
    pub inputs: [Vec<String>; 2],
    /// The turn after which the worlds were compared, if they could be.
    pub compared: Option<u64>,
    /// The first of the fields that differ then; "ours" is A's.
    pub fields: Vec<Difference>,
}

/// What parted first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The commands or seat changes.
    Commands,
    /// The state, under the same commands.
    State,
    /// The state already differs where the files begin to overlap.
    Unknown,
}

const NAMES: [&str; 2] = ["A", "B"];

/// Compares two files, each on its own game, and lists at most `limit` fields. Only the turns since the last print
/// that both recorded alike are played.
pub fn diff(a: &mut Recording, b: &mut Recording, limit: usize) -> Result<Comparison, Error> {
    let mut pair = Pair { sides: [a, b], limit, notes: Vec::new() };
    let [a, b] = pair.sides.each_ref().map(|side| &side.file);
    let turns = std::iter::successors(Some(a.first()), |&turn| a.after(turn));
    let shared = Vec::from_iter(turns.filter(|&turn| b.holds(turn)));
    let span = |file: &Timeline<'_>| (file.first(), file.last());
    let (&first, &last) =
        shared.first().zip(shared.last()).ok_or(Error::Apart(a.first(), a.last(), b.first(), b.last()))?;
    let same_game = a.header().game.assets().eq(b.header().game.assets());
    if !same_game {
        pair.notes.push("A and B have other modules or packs, and each was played on its own".into());
    }
    for (file, name) in [a, b].into_iter().zip(NAMES).filter(|(file, _)| span(file) != (first, last)) {
        pair.notes.push(format!("{name} runs from turn {} to {}", file.first(), file.last()));
    }

    let (mut agreed, mut unproven, mut commands) = (false, Vec::new(), None);
    for &turn in &shared {
        commands = pair.inputs(turn).map(|inputs| (turn, inputs));
        match (claim(a, turn), claim(b, turn)) {
            _ if commands.is_some() => break,
            (Some(a), Some(b)) if a == b => (agreed, unproven) = (true, Vec::new()),
            (Some(_), Some(_)) => {
                unproven.push(turn);
                break;
            }
            _ => unproven.push(turn),
        }
    }
    // One game takes one world to one world. So where neither file has a print, playing them would show nothing.
    while same_game && agreed && unproven.pop_if(|&mut turn| claim(a, turn).or(claim(b, turn)).is_none()).is_some() {}

    let parting = match (pair.first_other_state(&unproven)?, commands) {
        (Some(turn), _) => Some(pair.in_state(turn)?),
        (None, Some((turn, inputs))) => {
            let mut parting = Parting { inputs, ..Parting::at(turn, Cause::Commands) };
            pair.compare(turn, &mut parting)?;
            Some(parting)
        }
        (None, None) => None,
    };
    Ok(Comparison { shared: (first, last), parting, notes: pair.notes })
}

/// The print that a file's writer had at the time, even if a repair made it take that back.
fn claim(file: &Timeline<'_>, turn: u64) -> Option<Print> {
    file.withdrawn(turn).or_else(|| file.print(turn))
}

/// The columns that two games do not have alike; none if their worlds have the same form.
fn other_columns(a: &Description, b: &Description) -> Option<String> {
    let [ours, theirs] = [a, b].map(|game| {
        let columns = game.parts.iter().flat_map(|part| part.columns.iter().map(move |column| (part, column)));
        Vec::from_iter(columns.map(|(part, column)| (format!("{}.{}", part.name, column.name), &column.shape)))
    });
    let same = |x: &(String, &Shape), y: &(String, &Shape)| {
        x.0 == y.0 && alike((&a.types, x.1), (&b.types, y.1), &|_, _| true)
    };
    let only_ours = ours.iter().filter(|x| !theirs.iter().any(|y| same(x, y)));
    let only_theirs = theirs.iter().filter(|y| !ours.iter().any(|x| same(x, y)));
    match Vec::from_iter(BTreeSet::from_iter(only_ours.chain(only_theirs).map(|column| &*column.0))) {
        names if !names.is_empty() => Some(names.join(", ")),
        _ => ours.iter().zip(&theirs).any(|(x, y)| x.0 != y.0).then(|| "the order of the columns".into()),
    }
}

struct Pair<'a> {
    sides: [&'a mut Recording; 2],
    limit: usize,
    notes: Vec<String>,
}

impl Pair<'_> {
    /// What reaches the game in a turn on each side, without the ends that are alike; none if all of it is.
    fn inputs(&self, turn: u64) -> Option<[Vec<String>; 2]> {
        let entries = self.sides.each_ref().map(|side| side.file.entries(turn));
        let [a, b] = self.sides.each_ref().map(|side| (&side.game.types[..], &side.game.command));
        if entries.iter().any(Vec::is_empty) || (entries[0] == entries[1] && alike(a, b, &|a, b| a == b)) {
            return None;
        }
        let lines = |(types, shape), entries: &[Entry]| {
            let each = entries.iter().flat_map(|entry| {
                let change =
                    entry.seat_change().map(|change| format!("seat {} {}", change.seat, holder(change.holder)));
                let commands = entry.commands().iter();
                commands
                    .map(move |c| format!("command seat {} {}", c.seat, text::encoded(types, shape, &c.bytes)))
                    .chain(change)
            });
            Vec::from_iter(each)
        };
        let [mut a, mut b] = [lines(a, &entries[0]), lines(b, &entries[1])];
        while !a.is_empty() && a.last() == b.last() {
            _ = (a.pop(), b.pop());
        }
        let same = a.iter().zip(&b).take_while(|(a, b)| a == b).count();
        (a != b).then(|| [a.split_off(same), b.split_off(same)])
    }

    /// The first of these turns whose prints differ, as recorded or else as played.
    fn first_other_state(&mut self, turns: &[u64]) -> Result<Option<u64>, Error> {
        for &turn in turns {
            let [a, b] = self.sides.each_mut().map(|side| match claim(&side.file, turn) {
                None => side.reach(turn),
                recorded => Ok(recorded),
            });
            if a?.zip(b?).is_some_and(|(a, b)| a != b) {
                return Ok(Some(turn));
            }
        }
        Ok(None)
    }

    fn in_state(&mut self, turn: u64) -> Result<Parting, Error> {
        let begins = |side: &&mut Recording| side.file.entries(turn).is_empty() && side.file.landmark(turn).is_some();
        let mut parting = Parting::at(turn, if self.sides.iter().any(begins) { Cause::Unknown } else { Cause::State });
        let mut reproduced = true;
        for (side, name) in self.sides.iter_mut().zip(NAMES) {
            let (found, file) = (side.reach(turn)?, &side.file);
            if found.is_some() && claim(file, turn).is_none_or(|claim| Some(claim) == found) {
                continue;
            }
            // What went wrong there did so some time after its last print.
            let mut before = (file.first()..turn).rev();
            let since = before.find(|&turn| claim(file, turn).is_some()).map_or(turn, |last| last + 1);
            (parting.turns.0, reproduced) = (parting.turns.0.min(since), false);
            let rebased = file.landmarks().any(|later| later.rebase && later.turn > turn);
            let fate = if rebased || file.withdrawn(turn).is_some() { "; it was repaired later" } else { "" };
            self.notes.push(format!("the state that {name} recorded does not follow from its commands{fate}"));
        }
        if reproduced {
            self.compare(turn, &mut parting)?;
        } else if !self.take_report(turn, &mut parting) {
            self.compare_snapshots(turn, &mut parting)?;
        }
        Ok(parting)
    }

    /// Lists the fields that differ after a turn, if both worlds can be had.
    fn compare(&mut self, turn: u64, parting: &mut Parting) -> Result<(), Error> {
        let [a, b] = &mut self.sides;
        if let Some(columns) = other_columns(&a.game, &b.game) {
            let note = format!("the two games' worlds differ in form ({columns}), so compare their dumps");
            self.notes.extend((!self.notes.contains(&note)).then_some(note));
        } else if a.reach(turn)?.is_some() && b.reach(turn)?.is_some() {
            parting.fields = compare::worlds(&a.game, &mut a.simulation, &mut b.simulation, turn, self.limit)?;
            parting.compared = Some(turn);
        }
        Ok(())
    }

    /// Takes the fields from a report, in either file, whose odd client had one side's print.
    fn take_report(&mut self, turn: u64, parting: &mut Parting) -> bool {
        let files = self.sides.each_ref().map(|side| &side.file);
        let odd_side = |report: &Report| {
            let odd = files.iter().position(|file| claim(file, report.desync.turn) == Some(report.odd.print));
            odd.filter(|_| report.findings.turns.0 <= turn && !report.findings.fields.is_empty())
        };
        let found = files.iter().zip(NAMES).find_map(|(file, name)| {
            file.notes().iter().find_map(|(_, note)| match note {
                Record::Report(report) => Some((report, odd_side(report)?, name)),
                _ => None,
            })
        });
        let Some((report, odd, name)) = found else { return false };
        let findings = &report.findings;
        (parting.turns, parting.compared) = (findings.turns, findings.compared);
        parting.fields = findings.fields.iter().take(self.limit).cloned().collect();
        if odd == 1 {
            parting.fields.iter_mut().for_each(|field| std::mem::swap(&mut field.ours, &mut field.theirs));
        }
        self.notes.push(format!("the fields are from the report in {name}: {report}"));
        true
    }

    /// Takes the fields from the first snapshot that shows a world which cannot be played again.
    fn compare_snapshots(&mut self, turn: u64, parting: &mut Parting) -> Result<(), Error> {
        let [a, b] = self.sides.each_ref().map(|side| &side.file);
        let later = a.landmarks().chain(b.landmarks()).map(|landmark| landmark.turn);
        let later = later.filter(|&later| later >= turn && a.holds(later) && b.holds(later));
        for later in BTreeSet::from_iter(later) {
            self.compare(later, parting)?;
            if parting.compared.is_some() {
                break;
            }
        }
        parting.compared.take_if(|_| parting.fields.is_empty());
        let since = std::iter::successors(Some(turn), |&turn| self.sides[0].file.after(turn));
        let until = parting.compared.unwrap_or(turn);
        let parted = since.take_while(|&turn| turn <= until).any(|turn| self.inputs(turn).is_some());
        self.notes.push(match parting.compared {
            Some(later) if parted => {
                format!("the fields are from a snapshot of turn {later}, by when the commands have parted too")
            }
            Some(later) => format!("the fields are from a snapshot of turn {later}"),
            None => "no report or snapshot in the files shows that state, so the fields are not known".into(),
        });
        Ok(())
    }
}

impl Parting {
    fn at(turn: u64, cause: Cause) -> Self {
        Self { turns: (turn, turn), cause, inputs: Default::default(), compared: None, fields: Vec::new() }
    }
}

impl Comparison {
    /// The result for scripts.
    pub fn to_json(&self) -> Value {
        let mut result = json!({ "differ": self.parting.is_some(), "shared": self.shared, "notes": self.notes });
        if let Some(Parting { turns, cause, inputs: [a, b], compared, fields }) = &self.parting {
            (result["turn"], result["earliest"], result["compared"]) =
                (json!(turns.1), json!(turns.0), json!(compared));
            (result["cause"], result["inputs"]) =
                (json!(format!("{cause:?}").to_lowercase()), json!({ "a": a, "b": b }));
            result["fields"] = fields.iter().map(|field| field_json(field, ["a", "b"])).collect();
        }
        result
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = Vec::new();
        if let Some(Parting { turns, cause, inputs, compared, fields }) = &self.parting {
            let when = match *turns {
                (first, last) if first == last => format!("turn {last}"),
                (first, last) => format!("one of the turns {first} to {last}"),
            };
            lines.push(match cause {
                Cause::Commands => format!("the files part on {when}: the commands parted first"),
                Cause::State => format!("the files part on {when}: the state parted first"),
                Cause::Unknown => format!("the files part by {when}: the state differs where they begin to overlap"),
            });
            for (inputs, name) in inputs.iter().zip(NAMES) {
                lines.extend(inputs.iter().map(|input| format!("  {name}: {input}")));
            }
            lines.extend(compared.map(|turn| match fields.len() {
                0 => format!("after turn {turn} the worlds are still the same"),
                _ => format!("after turn {turn}, A against B:"),
            }));
            lines.extend(fields.iter().map(|field| format!("  {field}")));
        } else {
            lines.push(format!("the files agree from turn {} to {}", self.shared.0, self.shared.1));
        }
        lines.extend(self.notes.iter().map(|note| format!("note: {note}")));
        f.write_str(&Vec::from_iter(lines.iter().map(|line| harmless(line))).join("\n"))
    }
}
