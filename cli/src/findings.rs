//! What `check` and `verify` both report.

use phalanx_core::compare::Difference;
use phalanx_inspect::{Kind, Tally};
use serde_json::{Value, json};

use crate::output::{Status, note, plain, table};

pub const DEFAULT_TURNS: u64 = 200;

/// What the last line adds if the game accepted no command.
pub const EMPTY_RUN: &str = ", but no command was accepted";

pub fn tally_text(tally: &Tally) -> String {
    let row = |kind: &Kind| {
        let why = kind.refusal.as_ref().map_or(String::new(), |why| format!(", as in: {}", plain(&why.0)));
        let remark = if kind.accepted == 0 { format!("never accepted{why}") } else { String::new() };
        [plain(&kind.name), kind.given.to_string(), kind.accepted.to_string(), remark]
    };
    let malformed = ["(malformed)".into(), tally.malformed.to_string(), "0".into(), String::new()];
    let rows = tally.kinds.iter().map(row).chain((tally.malformed > 0).then_some(malformed));
    table(["command", "given", "accepted", ""], rows)
}

pub fn tally_json(tally: &Tally) -> Value {
    tally
        .kinds
        .iter()
        .map(|kind| json!({ "kind": kind.name, "given": kind.given, "accepted": kind.accepted }))
        .collect()
}

/// The status of a run on seeded commands of which the game accepted none.
pub fn refuse_empty_run() -> Status {
    note("error: the game accepted no command, so this run shows little; play more turns, or write `suggest`");
    Status::Failure
}

/// The differing fields, if any are known, and the likely cause.
pub fn cause_text(fields: &[Difference], ours: &str, theirs: &str, cause: &str) -> String {
    let title = (!fields.is_empty()).then(|| format!("The first fields that differ, {ours} against {theirs}:\n"));
    let fields = title.into_iter().chain(fields.iter().map(|field| format!("  {field}\n")));
    format!("{}Likely cause: {}", String::from_iter(fields), plain(cause))
}

pub fn fields_json(fields: &[Difference]) -> Value {
    let json = |field: &Difference| {
        json!({ "field": field.field(), "part": field.part, "column": field.column, "row": field.row,
            "entity": field.entity, "path": field.path, "ours": field.ours, "theirs": field.theirs })
    };
    fields.iter().map(json).collect()
}
