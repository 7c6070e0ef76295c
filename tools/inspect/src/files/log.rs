//! A match as lines of text: what was done and what happened, turn by turn.
//!
//! A line holds nothing that one more command would shift in all later lines, such as a sequence number. So two logs
//! differ only where their matches do.

use std::{fmt::Display, io::Write, iter::Peekable, ops::RangeInclusive, slice};

use phalanx_core::{Holder, Refusal, Seat, compare::Difference, json, schema::Shape};
use phalanx_netcode::{
    Command, Entry, Header, Report, Side,
    file::{Record, ReplayError, Replayed},
};
use serde_json::{Value, json};

use super::{
    Recording, Style,
    text::{self, harmless},
};
use crate::Error;

/// Writes the header, and then these turns. A turn that cannot be played again gets a line that says so, and later ones
/// have no events until the next snapshot; the first such failure is returned once all is written.
pub fn log(
    recording: &mut Recording,
    turns: RangeInclusive<u64>,
    style: Style,
    out: &mut dyn Write,
) -> Result<Option<ReplayError>, Error> {
    let mut log = Log { recording, out, style, turn: None, lines: 0, failure: None, broken: false };
    if style == Style::Json {
        write!(log.out, r#"{{"lines":["#)?;
    }
    log.header(&log.recording.file.header().clone())?;

    let file = &log.recording.file;
    let (first, last, mut notes) = (file.first(), file.last(), file.notes().to_vec());
    // A report that was found later stands with the turn that it is about.
    for (turn, note) in &mut notes {
        *turn = match note {
            Record::Desync(desync) => desync.turn,
            Record::Report(report) => report.desync.turn,
            Record::Result(result) => result.turn,
            _ => *turn,
        }
        .clamp(first, last);
    }
    notes.sort_by_key(|note| note.0);
    let mut notes = notes.into_iter().filter(|note| turns.contains(&note.0)).peekable();
    let mut next = turns.start().checked_sub(1).map_or(Some(first), |before| file.after(before));
    while let Some(turn) = next.filter(|turn| turn <= turns.end()) {
        log.turn(turn)?;
        while let Some((_, note)) = notes.next_if(|note| note.0 <= turn) {
            log.note(&note)?;
        }
        next = log.recording.file.after(turn);
    }
    if *turns.end() >= last {
        log.turn = Some(last + 1);
        log.recording.file.open_entries().iter().try_for_each(|entry| log.entry(entry, &mut [].iter().peekable()))?;
    }
    if style == Style::Json {
        writeln!(log.out, "]}}")?;
    }
    Ok(log.failure)
}

struct Log<'a> {
    recording: &'a mut Recording,
    out: &'a mut dyn Write,
    style: Style,
    /// None in the header.
    turn: Option<u64>,
    lines: u64,
    failure: Option<ReplayError>,
    /// Whether the game has failed, and takes no further call.
    broken: bool,
}

pub(super) fn holder(holder: Holder) -> &'static str {
    match holder {
        Holder::Player => "player",
        Holder::Ai => "ai",
        Holder::Empty => "empty",
    }
}

/// A differing field as JSON. `sides` name our value and theirs.
pub(super) fn field_json(field: &Difference, sides: [&str; 2]) -> Value {
    json!({ "field": field.field(), "part": field.part, "column": field.column, "row": field.row,
        "entity": field.entity, "path": field.path, sides[0]: field.ours, sides[1]: field.theirs })
}

fn pairs<'a>(values: impl IntoIterator<Item = (&'a String, &'a i64)>) -> String {
    values.into_iter().map(|(name, value)| format!(" {name}={value}")).collect()
}

impl Log<'_> {
    fn write(&mut self, kind: &str, seat: Option<Seat>, text: impl Display, value: Value) -> Result<(), Error> {
        if self.style == Style::Json {
            let mut line = json!({ "turn": self.turn, "kind": kind, "seat": seat.map(|seat| seat.0),
                "text": text.to_string(), "value": value });
            line.as_object_mut().into_iter().for_each(|line| line.retain(|_, value| !value.is_null()));
            write!(self.out, "{}{line}", if self.lines == 0 { "" } else { "," })?;
        } else {
            let turn = self.turn.map_or("#".into(), |turn| turn.to_string());
            let seat = seat.map(|seat| if kind == "seat" { format!("{seat} ") } else { format!("seat {seat} ") });
            let line = format!("{turn} {kind} {}{text}", seat.unwrap_or_default());
            writeln!(self.out, "{}", harmless(line.trim_end()))?;
        }
        self.lines += 1;
        Ok(())
    }

    fn line(&mut self, kind: &str, seat: Option<Seat>, text: impl Display) -> Result<(), Error> {
        self.write(kind, seat, text, Value::Null)
    }

    /// A line with a command or an event.
    fn encoded(&mut self, kind: &str, seat: Option<Seat>, shape: &Shape, bytes: &[u8]) -> Result<(), Error> {
        let types = &self.recording.game.types;
        let value = (self.style == Style::Json).then(|| json::decode(types, shape, bytes).ok()).flatten();
        self.write(kind, seat, text::encoded(types, shape, bytes), value.unwrap_or_default())
    }

    fn header(&mut self, Header { id, room, game, setup, claims, .. }: &Header) -> Result<(), Error> {
        self.line("match", None, format_args!("{id} in room {room:?}"))?;
        self.line("game", None, game)?;
        game.packs
            .iter()
            .try_for_each(|pack| self.line("pack", None, format_args!("{:?} {}", pack.name, pack.digest)))?;
        self.line("setup", None, format_args!("seed={}{}", setup.seed, pairs(&setup.rules)))?;
        for (seat, info) in setup.seats().zip(&setup.seats) {
            let name = claims.iter().find(|claim| claim.seat == seat).map(|claim| format!(" {:?}", claim.name));
            let (holder, name, options) = (holder(info.holder), name.unwrap_or_default(), pairs(&info.options));
            self.line("seat", Some(seat), format_args!("{holder}{name}{options}"))?;
        }
        Ok(())
    }

    fn turn(&mut self, turn: u64) -> Result<(), Error> {
        self.turn = Some(turn);
        let entries = self.recording.file.entries(turn);
        let played = if self.broken || entries.is_empty() { Ok(None) } else { self.play(turn) };
        let step = played.as_ref().ok().and_then(Option::as_ref);
        let mut refused = step.map_or(&[][..], |step| &step.refused).iter().peekable();
        entries.iter().try_for_each(|entry| self.entry(entry, &mut refused))?;
        let shape = self.recording.game.event.clone();
        let mut events = step.iter().flat_map(|step| &step.stepped).flat_map(|stepped| &stepped.events);
        events.try_for_each(|event| self.encoded("event", None, &shape, event))?;

        let file = &self.recording.file;
        let (print, withdrawn) = (file.print(turn), file.withdrawn(turn));
        if file.landmark(turn).is_some_and(|landmark| landmark.rebase) {
            self.line("rebase", None, "the match goes on from a snapshot")?;
        }
        withdrawn.map_or(Ok(()), |print| self.line("withdrawn", None, print))?;
        print.map_or(Ok(()), |print| self.line("print", None, print))?;
        if let Err(failure) = played {
            self.broken = !matches!(failure, ReplayError::OtherPrint { .. });
            self.line(if self.broken { "fault" } else { "mismatch" }, None, &failure)?;
            self.failure.get_or_insert(failure);
        }
        Ok(())
    }

    /// Plays a turn, if the world before it is within reach.
    fn play(&mut self, turn: u64) -> Result<Option<Replayed>, ReplayError> {
        if self.failure.is_none() {
            self.recording.seek(turn - 1)?;
        } else if self.recording.reach(turn - 1)?.is_none() {
            return Ok(None);
        }
        self.recording.step()
    }

    fn entry(
        &mut self,
        entry: &Entry,
        refused: &mut Peekable<slice::Iter<'_, (Command, Refusal)>>,
    ) -> Result<(), Error> {
        let shape = self.recording.game.command.clone();
        for command in entry.commands() {
            self.encoded("command", Some(command.seat), &shape, &command.bytes)?;
            // Refusals come in the order of the commands.
            if let Some((_, why)) = refused.next_if(|refused| refused.0 == *command) {
                self.line("refused", Some(command.seat), why)?;
            }
        }
        match entry {
            Entry::Seat(change) => self.line("seat", Some(change.seat), holder(change.holder)),
            Entry::Claim(claim) => self.line("seat", Some(claim.seat), format_args!("taken by {:?}", claim.name)),
            Entry::Release(seat) => self.line("seat", Some(*seat), "given up"),
            Entry::Kick(seat) => self.line("seat", Some(*seat), "kicked"),
            Entry::Away(seat, away) => self.line("seat", Some(*seat), if *away { "away" } else { "no longer away" }),
            Entry::Host(seat) => self.line("seat", Some(*seat), "is the host"),
            Entry::Pause(Some(pause)) => self.line("pause", Some(pause.by), ""),
            Entry::Pause(None) => self.line("resume", None, ""),
            Entry::Speed(speed) => self.line("speed", None, format_args!("{:?} a turn", speed.period())),
            Entry::Epoch(epoch) => self.line("epoch", None, epoch.number),
            Entry::Hold(Some(reason)) => self.line("hold", None, format_args!("{reason:?}")),
            Entry::Hold(None) => self.line("hold", None, "lifted"),
            _ => Ok(()),
        }
    }

    fn note(&mut self, note: &Record) -> Result<(), Error> {
        match note {
            Record::Desync(desync) => self.line("desync", None, desync),
            Record::Result(result) => {
                let winners = Vec::from_iter(result.winners.iter().map(|seat| seat.0));
                self.write("result", None, format_args!("won by seats {winners:?}"), json!({ "winners": winners }))
            }
            Record::Report(report) => {
                let fields = report.findings.fields.iter().map(|field| field_json(field, ["odd", "donor"]));
                let value = json!({ "name": report.name(), "turns": report.findings.turns,
                    "compared": report.findings.compared, "fields": Value::from_iter(fields) });
                self.write("report", None, report, value)?;
                findings(report).iter().try_for_each(|line| self.line("finding", None, line))
            }
            _ => Ok(()),
        }
    }
}

/// All that a report holds, line by line.
fn findings(report: &Report) -> Vec<String> {
    let side = |role: &str, side: &Side| {
        let again = match side.repeats {
            Some(true) => "; a fresh instance gave it again",
            Some(false) => "; a fresh instance gave another",
            None => "",
        };
        format!("{role}: {side}, with print {}{again}", side.print)
    };
    let (found, mut lines) = (&report.findings, vec![report.desync.to_string(), side("odd", &report.odd)]);
    lines.extend(report.donor.iter().map(|donor| side("donor", donor)));
    lines.extend(found.compared.map(|turn| {
        let (pieces, walk, patch) = (found.pieces, found.walk_bytes, found.patch_bytes);
        format!("compared after turn {turn}: {pieces} pieces differ; {walk} bytes to find the first, {patch} fetched")
    }));
    lines.extend(found.path.iter().map(|fork| {
        let [ours, theirs] = [fork.ours, fork.theirs].map(|print| print.map_or("nothing".into(), |p| p.to_string()));
        let level = format!("{:?}", fork.level).to_lowercase();
        format!("{level} {}: {ours} against {theirs} ({} of {} differ)", fork.label, fork.differing, fork.among.1)
    }));
    lines.extend(found.fields.iter().map(|field| format!("field {field}")));
    for moment in &found.lead_up {
        let turn = moment.turn;
        lines.extend(
            moment.commands.iter().map(|(seat, command)| format!("turn {turn}: command seat {seat} {command}")),
        );
        lines.extend(moment.events.iter().map(|event| format!("turn {turn}: event {event}")));
        lines.extend((moment.omitted > 0).then(|| format!("turn {turn}: {} more", moment.omitted)));
    }
    lines.push(format!("likely cause: {}", report.likely_cause()));
    lines
}
