//! Frames: the pieces of the world that differ from those that the page holds.
//!
//! Pieces are compared by their prints, and never by what happened in between. So a rollback, a repair and a seek need
//! no care of their own.

use js_sys::{Array, Uint8Array};
use phalanx_core::{
    Fault, Node, PieceId, Print, Simulation, json,
    limits::{CHUNK_PIECES, MAP_PIECES, PIECE_ROWS},
    schema::{ColumnInfo, Description, PartInfo, PartKind},
};
use serde_json::Value;
use wasm_bindgen::JsValue;

use crate::{Outcome, js::ToJs};

/// The world as it stands.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Shown {
    /// Its last whole turn.
    pub turn: u64,
    pub predicted: bool,
}

pub(crate) struct View {
    parts: Vec<Part>,
    /// That of the last frame.
    pub last: Option<Shown>,
    /// Frames are sent only when asked for, so a slow or hidden page never piles them up.
    pub requested: bool,
    /// Whether the world may differ from the last frame, though it is at the same turn.
    pub changed: bool,
    /// Whether the world does not follow from the last frame's.
    pub jumped: bool,
}

struct Part {
    columns: Vec<Column>,
    /// The print of each chunk as the page holds it, as far as known.
    chunks: Vec<Print>,
}

#[derive(Default)]
struct Column {
    watched: bool,
    /// Whether a thin client is not sent it.
    hidden: bool,
    /// What the page holds: the number of rows, if it has the column at all, and the print of each piece.
    rows: Option<u64>,
    pieces: Vec<Option<Print>>,
}

/// The pieces of one column that go into a frame.
#[derive(Default)]
struct Change {
    pieces: Vec<u32>,
    bytes: Vec<Vec<u8>>,
}

impl View {
    pub fn new(game: &Description) -> Self {
        let columns = |info: &PartInfo| info.columns.iter().map(|_| Column::default()).collect();
        let parts = game.parts.iter().map(|info| Part { columns: columns(info), chunks: Vec::new() }).collect();
        Self { parts, last: None, requested: true, changed: false, jumped: false }
    }

    /// Has frames carry these parts and columns, or else all. Names that the game lacks are passed over, so that one
    /// list can serve several of its versions.
    pub fn watch(&mut self, game: &Description, names: Option<&[String]>) {
        for (part, info) in self.parts.iter_mut().zip(&game.parts).skip(1) {
            for (index, (column, ColumnInfo { name, .. })) in part.columns.iter_mut().zip(&info.columns).enumerate() {
                let asks = |wanted: &String| match wanted.split_once('.') {
                    // A table's ids and a grid's size come with any of its columns.
                    Some((part, column)) => part == info.name && (column == name || index == 0),
                    None => *wanted == info.name,
                };
                column.watched = name != "$slots" && names.is_none_or(|names| names.iter().any(asks));
            }
            part.chunks.clear();
        }
        self.changed = true;
    }

    /// The next frame, if one is due. Its buffers are added to `buffers`.
    pub fn frame(
        &mut self,
        world: &mut dyn Simulation,
        game: &Description,
        shown: Shown,
        buffers: &Array,
    ) -> Outcome<Option<JsValue>> {
        if !self.requested || (self.last == Some(shown) && !self.changed && !self.jumped) {
            return Ok(None);
        }
        let Shown { turn, predicted } = shown;
        // The next turn can be read only if commands that were given in a pause have opened it.
        let early = world.branch(turn + 1, Node::Part(0)).is_ok();
        let (changes, mut bytes) = (Array::new(), 0);
        for ((part, info), index) in self.parts.iter_mut().zip(&game.parts).zip(0u32..) {
            for (column, change) in part.update(world, turn + u64::from(early), early, index, info)? {
                let packed = change.map(|(rows, change)| change.pack(rows, game, info, buffers)).transpose()?;
                bytes += packed.as_ref().map_or(0, |packed| packed.1);
                changes.push(&Array::of3(&index.to_js(), &column.to_js(), &packed.map(|packed| packed.0).to_js()));
            }
        }
        let print = match (!predicted).then(|| world.print(turn)) {
            // A thin client's world has none.
            Some(Err(Fault::Unsupported)) => None,
            print => print.transpose()?,
        };
        let frame =
            object! { turn, predicted, print, early, bytes, jumped: self.jumped, changes: JsValue::from(changes) };
        (self.last, self.requested, self.changed, self.jumped) = (Some(shown), false, false, false);
        Ok(Some(frame))
    }
}

/// Columns by their index, each with its rows and change, or with none if the page is to drop it.
type Changes = Vec<(usize, Option<(u64, Change)>)>;

impl Part {
    fn update(
        &mut self,
        world: &mut dyn Simulation,
        turn: u64,
        open: bool,
        part: u32,
        info: &PartInfo,
    ) -> Outcome<Changes> {
        let mut changes = Changes::new();
        for (index, column) in self.columns.iter_mut().enumerate().filter(|(_, column)| !column.watched) {
            changes.extend(column.rows.take().map(|_| (index, None)));
            column.pieces.fill(None);
        }
        if !self.columns.iter().any(|column| column.watched) {
            return Ok(changes);
        }
        let branch = world.branch(turn, Node::Part(part))?;
        for (column, rows) in self.columns.iter_mut().zip(&branch.head) {
            // What is hidden has no rows. An empty table does not tell.
            match info.kind {
                PartKind::Value => column.hidden = *rows == 0,
                PartKind::Table(_) if branch.head[0] > 0 => column.hidden = *rows == 0,
                _ => {}
            }
            let count = if info.kind == PartKind::Map { MAP_PIECES } else { (*rows as usize).div_ceil(PIECE_ROWS) };
            if count != column.pieces.len() {
                column.pieces.resize(count, None);
                self.chunks.clear();
            }
        }
        let mut found = Vec::from_iter(self.columns.iter().map(|_| Change::default()));
        let chunks = self.columns.iter().map(|column| column.pieces.len().div_ceil(CHUNK_PIECES)).max().unwrap_or(0);
        for chunk in 0..chunks {
            if open || self.chunks.get(chunk) != branch.children.get(chunk) {
                self.compare(world, turn, open, (part, chunk), &mut found)?;
            }
        }
        self.chunks = branch.children;
        for (index, ((column, rows), change)) in self.columns.iter_mut().zip(branch.head).zip(found).enumerate() {
            if column.hidden {
                changes.extend(column.rows.take().map(|_| (index, None)));
            } else if column.watched && (column.rows.replace(rows) != Some(rows) || !change.pieces.is_empty()) {
                changes.push((index, Some((rows, change))));
            }
        }
        Ok(changes)
    }

    /// Adds the pieces of one chunk that the page lacks. An open turn has no prints, so its pieces are hashed here.
    fn compare(
        &mut self,
        world: &mut dyn Simulation,
        turn: u64,
        open: bool,
        (part, chunk): (u32, usize),
        found: &mut [Change],
    ) -> Outcome {
        let prints = if open { Vec::new() } else { world.branch(turn, Node::Chunk(part, chunk as u32))?.children };
        let mut prints = prints.into_iter();
        for ((column, change), number) in self.columns.iter_mut().zip(found).zip(0..) {
            for (held, index) in column.pieces.iter_mut().zip(0..).skip(chunk * CHUNK_PIECES).take(CHUNK_PIECES) {
                let print = prints.next();
                if !column.watched || (print.is_some() && print == *held) {
                    continue;
                }
                let bytes = world.piece(turn, PieceId { part, column: number, index })?;
                let print = print.unwrap_or_else(|| Print::of(&bytes));
                if held.replace(print) != Some(print) {
                    change.pieces.push(index);
                    change.bytes.push(bytes);
                }
            }
        }
        Ok(())
    }
}

impl Change {
    /// The change as `js/world.js` takes it, and its size.
    fn pack(self, rows: u64, game: &Description, info: &PartInfo, buffers: &Array) -> Outcome<(JsValue, usize)> {
        let Self { pieces, bytes } = self;
        if matches!(info.kind, PartKind::Value | PartKind::Map) {
            let (shape, mut lists) = (&info.columns[0].shape, Vec::new());
            for bytes in bytes {
                let list = match info.kind {
                    PartKind::Map => json::decode_all(&game.types, shape, &bytes),
                    _ => json::decode(&game.types, shape, &bytes).map(|value| vec![value]),
                };
                let unreadable = |error| format!("`{}` does not match its description: {error}", info.name);
                lists.push(Value::Array(list.map_err(unreadable)?));
            }
            let json = Value::Array(lists).to_string();
            return Ok((object! { pieces, json }, json.len()));
        }
        let size = bytes.iter().map(Vec::len).sum();
        let (all, mut at) = (Uint8Array::new_with_length(size as u32), 0);
        for bytes in bytes {
            let end = at + bytes.len() as u32;
            all.subarray(std::mem::replace(&mut at, end), end).copy_from(&bytes);
        }
        let bytes = JsValue::from(all.buffer());
        buffers.push(&bytes);
        Ok((object! { rows, pieces, bytes }, size))
    }
}
