//! Where two worlds differ: down the print tree to the pieces, and from there to rows and fields.

mod fields;

use alloc::{collections::BTreeMap, string::String, vec::Vec};
use core::fmt;

pub use self::fields::{abridged, in_piece, rows};
use crate::{
    Branch, Fault, Node, PieceId, Portable, Print, Simulation,
    limits::{CHUNK_PIECES, MAP_PIECES, PIECE_ROWS},
    schema::{Description, PartInfo, PartKind},
};

/// One field on which two worlds differ.
#[derive(Clone, Debug, Default, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub struct Difference {
    /// The table, grid, value or map.
    pub part: String,
    /// Its column. `$rows` stands for a table's number of rows, and `$slots` is its id allocator.
    pub column: String,
    /// The row of a table, the cell of a grid, or the slot of an allocator.
    pub row: Option<u64>,
    /// The [bits](crate::Id::to_bits) of the id in that row of a table, if our side has the row.
    pub entity: Option<u64>,
    /// The way to the field from there: a map's key, a cell's position, or fields and indices, as in `[3].gold`.
    pub path: String,
    /// Our value as JSON, [`abridged`]; none if our side lacks it.
    pub ours: Option<String>,
    /// Their value, likewise.
    pub theirs: Option<String>,
}

impl Difference {
    /// The field alone, as in `units.hp of #12v0 (row 11)`.
    pub fn field(&self) -> String {
        let Self { part, column, path, .. } = self;
        let name = match column.as_str() {
            "$rows" => alloc::format!("the number of rows of {part}"),
            "$slots" => alloc::format!("the id allocator of {part}"),
            "value" | "entries" | "cells" if self.entity.is_none() => alloc::format!("{part}{path}"),
            _ => alloc::format!("{part}.{column}{path}"),
        };
        match (self.entity, self.row) {
            (Some(id), Some(row)) => alloc::format!("{name} of #{}v{} (row {row})", id as u32, id >> 32),
            (_, Some(slot)) if column == "$slots" => alloc::format!("{name}, slot {slot}"),
            (_, Some(row)) if column != "cells" => alloc::format!("{name} in row {row}"),
            _ => name,
        }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [ours, theirs] = [&self.ours, &self.theirs].map(|value| value.as_deref().unwrap_or("nothing"));
        f.write_str(&alloc::format!("{}: {ours} against {theirs}", self.field()).replace(char::is_control, " "))
    }
}

/// The number of pieces in a column of this part that has so many rows.
pub fn pieces(part: &PartInfo, rows: u64) -> u32 {
    if part.kind == PartKind::Map { MAP_PIECES as u32 } else { rows.div_ceil(PIECE_ROWS as u64) as u32 }
}

/// The positions at which two branches have different children, or only one has a child.
pub fn differing<'a>(ours: &'a Branch, theirs: &'a Branch) -> impl Iterator<Item = u32> + 'a {
    let count = ours.children.len().max(theirs.children.len());
    (0..count).filter(|&child| ours.children.get(child) != theirs.children.get(child)).map(|child| child as u32)
}

/// A piece on which two worlds differ, with its print in each that has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OddPiece {
    /// Which piece.
    pub id: PieceId,
    /// Our print, and theirs.
    pub prints: [Option<Print>; 2],
}

/// The differing pieces of a chunk, in the order of their rows. For our side and theirs, `sides` has the head of the
/// part's branch and the children of the chunk's, which are none if that side lacks the chunk.
pub fn in_chunk(info: &PartInfo, part: u32, chunk: u32, sides: [(&[u64], &[Print]); 2]) -> Vec<OddPiece> {
    let first = chunk.saturating_mul(CHUNK_PIECES as u32);
    let mut prints = BTreeMap::<_, [Option<Print>; 2]>::new();
    for (side, (head, children)) in sides.into_iter().enumerate() {
        let places = head.iter().zip(0..info.columns.len() as u32).flat_map(|(&rows, column)| {
            (first..pieces(info, rows)).take(CHUNK_PIECES).map(move |index| (index, column))
        });
        places.zip(children).for_each(|(place, &print)| prints.entry(place).or_default()[side] = Some(print));
    }
    let odd = prints.into_iter().filter(|(_, [ours, theirs])| ours != theirs);
    odd.map(|((index, column), prints)| OddPiece { id: PieceId { part, column, index }, prints }).collect()
}

/// The difference in a table's number of rows, given the heads of its two branches.
pub fn in_length(info: &PartInfo, ours: &[u64], theirs: &[u64]) -> Option<Difference> {
    let [ours, theirs] = [ours, theirs].map(|head| head.first().map(|rows| alloc::format!("{rows}")));
    let (part, column) = (info.name.clone(), "$rows".into());
    (matches!(info.kind, PartKind::Table(_)) && ours != theirs).then(|| Difference {
        part,
        column,
        ours,
        theirs,
        ..Difference::default()
    })
}

/// The first `limit` fields on which two simulations of `game` differ after `turn`, part by part and row by row.
pub fn worlds(
    game: &Description,
    ours: &mut dyn Simulation,
    theirs: &mut dyn Simulation,
    turn: u64,
    limit: usize,
) -> Result<Vec<Difference>, Fault> {
    let mut found = Vec::new();
    let roots = [ours.branch(turn, Node::World)?, theirs.branch(turn, Node::World)?];
    for (part, info) in differing(&roots[0], &roots[1]).filter_map(|part| Some((part, game.parts.get(part as usize)?)))
    {
        let parts = [ours.branch(turn, Node::Part(part))?, theirs.branch(turn, Node::Part(part))?];
        found.extend(in_length(info, &parts[0].head, &parts[1].head));
        for chunk in differing(&parts[0], &parts[1]) {
            let children = |side: &mut dyn Simulation, branch: &Branch| match branch.children.get(chunk as usize) {
                Some(_) => side.branch(turn, Node::Chunk(part, chunk)).map(|branch| branch.children),
                None => Ok(Vec::new()),
            };
            let (own, other) = (children(ours, &parts[0])?, children(theirs, &parts[1])?);
            let start = found.len();
            for piece in in_chunk(info, part, chunk, [(&parts[0].head, &own), (&parts[1].head, &other)]) {
                let bytes = piece.prints[1].map(|_| theirs.piece(turn, piece.id)).transpose()?;
                found.extend(in_piece(game, ours, turn, piece.id, &bytes.unwrap_or_default(), limit)?);
            }
            found[start..].sort_by_key(|difference| (difference.column == "$slots", difference.row));
            if found.len() >= limit {
                found.truncate(limit);
                return Ok(found);
            }
        }
    }
    found.truncate(limit);
    Ok(found)
}
