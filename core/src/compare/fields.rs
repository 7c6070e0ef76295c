//! From the bytes of a piece on two sides to the fields that differ.

use alloc::{
    collections::BTreeMap,
    format,
    string::{String, ToString},
    vec::Vec,
};

use serde_json::Value;

use super::{Difference, pieces};
use crate::{
    Fault, Node, PieceId, Simulation, json,
    limits::{MAX_SHOWN_BYTES, PIECE_ROWS},
    schema::{ColumnInfo, Description, PartInfo, PartKind, Shape},
};

/// Text for people, cut to [`MAX_SHOWN_BYTES`] and marked if it was longer.
pub fn abridged(mut text: String) -> String {
    if text.len() > MAX_SHOWN_BYTES {
        text.truncate(text.floor_char_boundary(MAX_SHOWN_BYTES - '…'.len_utf8()));
        text.push('…');
    }
    text
}

fn described(game: &Description, id: PieceId) -> Result<(&PartInfo, &ColumnInfo), Fault> {
    let part = game.parts.get(id.part as usize);
    let found = part.and_then(|part| Some((part, part.columns.get(id.column as usize)?)));
    found.ok_or_else(|| Fault::BadCall(format!("there is no {id:?}")))
}

fn malformed(part: &PartInfo, problem: impl core::fmt::Display) -> Fault {
    Fault::Snapshot(format!("a piece of {:?} does not match its description: {problem}", part.name))
}

/// The rows of a piece: those of a table or grid, a map's entries, or a value as the only one.
pub fn rows<'a>(game: &Description, id: PieceId, bytes: &'a [u8]) -> Result<Vec<&'a [u8]>, Fault> {
    let (part, column) = described(game, id)?;
    match column.size {
        Some(0) => Err(malformed(part, "its rows have no size")),
        Some(size) => Ok(bytes.chunks(size as usize).collect()),
        None if part.kind == PartKind::Value => Ok([bytes].into()),
        None => json::split(&game.types, &column.shape, bytes).map_err(|error| malformed(part, error)),
    }
}

/// A piece; no bytes if the column ends before it.
fn piece_if_there(info: &PartInfo, side: &mut dyn Simulation, turn: u64, id: PieceId) -> Result<Vec<u8>, Fault> {
    let rows = side.branch(turn, Node::Part(id.part))?.head.get(id.column as usize).copied().unwrap_or(0);
    if id.index < pieces(info, rows) { side.piece(turn, id) } else { Ok(Vec::new()) }
}

/// The first `limit` fields on which a piece of our world after `turn` differs from the same piece of theirs, which
/// has no bytes if they lack it.
pub fn in_piece(
    game: &Description,
    ours: &mut dyn Simulation,
    turn: u64,
    id: PieceId,
    theirs: &[u8],
    limit: usize,
) -> Result<Vec<Difference>, Fault> {
    let (part, column) = described(game, id)?;
    let own = piece_if_there(part, ours, turn, id)?;
    let sides = [rows(game, id, &own)?, rows(game, id, theirs)?];
    let mut found = Found { all: Vec::new(), limit };
    let mut place = Difference { part: part.name.clone(), column: column.name.clone(), ..Difference::default() };
    let decode = |bytes: &[u8]| {
        let decode = if column.size.is_some() { json::decode_stored } else { json::decode };
        decode(&game.types, &column.shape, bytes).map_err(|error| malformed(part, error))
    };
    if part.kind == PartKind::Map {
        let mut entries = BTreeMap::<_, [Option<Value>; 2]>::new();
        for (side, rows) in sides.iter().enumerate() {
            for row in rows {
                let mut pair = decode(row)?;
                entries.entry(pair[0].to_string()).or_default()[side] = pair.get_mut(1).map(Value::take);
            }
        }
        for (key, [ours, theirs]) in entries {
            found.within(&place, format!("[{key}]"), ours.as_ref(), theirs.as_ref());
        }
        return Ok(found.all);
    }

    // The first column of a table holds its ids, and that of a grid its width and height.
    let (is_entity, is_cell) = match part.kind {
        PartKind::Table(_) => (column.name != "$slots", false),
        _ => (false, part.kind == PartKind::Grid && id.column == 1),
    };
    let first = PieceId { column: 0, index: if is_cell { 0 } else { id.index }, ..id };
    let first = if is_entity || is_cell { piece_if_there(part, ours, turn, first)? } else { Vec::new() };
    let width = first.first_chunk().map(|&width| u64::from(u32::from_le_bytes(width))).filter(|_| is_cell);
    for at in 0..sides[0].len().max(sides[1].len()) {
        let [ours, theirs] = [sides[0].get(at), sides[1].get(at)];
        if ours != theirs && found.all.len() < limit {
            let row = u64::from(id.index) * PIECE_ROWS as u64 + at as u64;
            place.row = column.size.map(|_| row);
            place.entity = first.as_chunks().0.get(at).filter(|_| is_entity).map(|&id| u64::from_le_bytes(id));
            let path = width.filter(|&width| width > 0).map(|width| format!("[{}, {}]", row % width, row / width));
            let [ours, theirs] = [ours, theirs].map(|bytes| bytes.map(|bytes| decode(bytes)).transpose());
            let (path, ours, theirs) = (path.unwrap_or_default(), ours?, theirs?);
            // A slot's two words mean nothing apart.
            if matches!(column.shape, Shape::Array(..)) && column.name == "$slots" {
                found.add(&place, path, ours.as_ref(), theirs.as_ref());
            } else {
                found.within(&place, path, ours.as_ref(), theirs.as_ref());
            }
        }
    }
    Ok(found.all)
}

struct Found {
    all: Vec<Difference>,
    limit: usize,
}

impl Found {
    /// Goes into two values as far as they have the same form. Decoding has bounded their depth.
    fn within(&mut self, place: &Difference, path: String, ours: Option<&Value>, theirs: Option<&Value>) {
        match (ours, theirs) {
            _ if ours == theirs || self.all.len() >= self.limit => {}
            (Some(Value::Object(ours)), Some(Value::Object(theirs))) if ours.keys().eq(theirs.keys()) => {
                for (key, value) in ours {
                    self.within(place, format!("{path}.{key}"), Some(value), theirs.get(key));
                }
            }
            (Some(Value::Array(ours)), Some(Value::Array(theirs))) => {
                for index in 0..ours.len().max(theirs.len()) {
                    self.within(place, format!("{path}[{index}]"), ours.get(index), theirs.get(index));
                }
            }
            _ => self.add(place, path, ours, theirs),
        }
    }

    fn add(&mut self, place: &Difference, path: String, ours: Option<&Value>, theirs: Option<&Value>) {
        let [ours, theirs] = [ours, theirs].map(|value| value.map(|value| abridged(value.to_string())));
        self.all.push(Difference { path: abridged(path), ours, theirs, ..place.clone() });
    }
}
