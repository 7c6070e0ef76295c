//! The referee's copy of the world, which all seats' lenses share. A module is outside input, so all of it is checked.

use phalanx_core::{
    Fault, Node, PieceId, Print, Simulation,
    limits::{CHUNK_PIECES, MAP_PIECES, PIECE_ROWS},
    schema::{Description, PartKind},
};

use super::unfit;
use crate::limits::MAX_SCENE_BYTES;

pub(crate) struct Scene {
    pub(super) parts: Vec<Vec<Column>>,
    /// The number of refreshes so far.
    pub(super) stamp: u64,
    /// The last whole turn.
    pub(super) turn: u64,
}

pub(super) struct Column {
    /// The bytes in a row; none where rows vary.
    size: Option<usize>,
    is_map: bool,
    /// Whether a thin client can ever be sent it.
    wanted: bool,
    pub rows: usize,
    pub pieces: Vec<Piece>,
    /// The refresh that last changed anything in it.
    pub stamp: u64,
}

#[derive(Clone, Default)]
pub(super) struct Piece {
    pub bytes: Vec<u8>,
    print: Option<Print>,
    pub stamp: u64,
}

impl Column {
    /// The stored form of a row.
    pub fn field(&self, row: usize) -> &[u8] {
        let size = self.size.unwrap_or(0);
        &self.pieces[row / PIECE_ROWS].bytes[row % PIECE_ROWS * size..][..size]
    }
}

fn malformed() -> Fault {
    unfit("the game's world does not match its description")
}

impl Scene {
    pub fn new(game: &Description) -> Self {
        let parts = game.parts.iter().enumerate().map(|(part, info)| {
            let fixed = matches!(info.kind, PartKind::Table(_) | PartKind::Grid);
            let count = info.columns.len().saturating_sub(usize::from(matches!(info.kind, PartKind::Table(_))));
            let columns = info.columns.iter().enumerate().map(|(index, column)| Column {
                size: column.size.filter(|_| fixed).map(|size| size as usize),
                is_map: info.kind == PartKind::Map,
                wanted: part > 0 && index < count,
                rows: 0,
                pieces: Vec::new(),
                stamp: 0,
            });
            columns.collect()
        });
        Self { parts: parts.collect(), stamp: 0, turn: 0 }
    }

    /// Fetches the pieces that have changed. `open` says whether commands have been run since that turn.
    pub fn refresh(&mut self, world: &mut dyn Simulation, turn: u64, open: bool) -> Result<(), Fault> {
        (self.stamp, self.turn) = (self.stamp + 1, turn);
        let (stamp, turn, mut room) = (self.stamp, turn + u64::from(open), MAX_SCENE_BYTES);
        let mut take = |bytes: u64| {
            room = room.checked_sub(bytes).ok_or_else(|| {
                unfit(format_args!("the world is over the {} MiB that can be shown", MAX_SCENE_BYTES >> 20))
            })?;
            Ok::<(), Fault>(())
        };
        for (columns, part) in self.parts.iter_mut().zip(0..).skip(1) {
            let head = world.branch(turn, Node::Part(part))?.head;
            if head.len() != columns.len() {
                return Err(malformed());
            }
            for (column, rows) in columns.iter_mut().zip(head) {
                take(rows.saturating_mul(column.size.unwrap_or(0).max(1) as u64))?;
                if column.rows != rows as usize {
                    (column.rows, column.stamp) = (rows as usize, stamp);
                }
                let count = if column.is_map { MAP_PIECES } else { column.rows.div_ceil(PIECE_ROWS) };
                column.pieces.resize(count, Piece::default());
            }
            let chunks = columns.iter().map(|column| column.pieces.len().div_ceil(CHUNK_PIECES)).max().unwrap_or(0);
            for chunk in 0..chunks {
                // An open turn has no prints, so all its pieces are fetched.
                let prints =
                    if open { Vec::new() } else { world.branch(turn, Node::Chunk(part, chunk as u32))?.children };
                let mut prints = prints.into_iter();
                for (column, number) in columns.iter_mut().zip(0..) {
                    let pieces = column.pieces.iter_mut().enumerate().skip(chunk * CHUNK_PIECES).take(CHUNK_PIECES);
                    for (index, piece) in pieces {
                        let print = prints.next();
                        if !column.wanted {
                            continue;
                        }
                        if print.is_none() || print != piece.print {
                            let bytes = world.piece(turn, PieceId { part, column: number, index: index as u32 })?;
                            if bytes != piece.bytes {
                                (piece.bytes, piece.stamp, column.stamp) = (bytes, stamp, stamp);
                            }
                            piece.print = print;
                        }
                        match column.size {
                            None => take(piece.bytes.len() as u64)?,
                            Some(size)
                                if piece.bytes.len() == size * PIECE_ROWS.min(column.rows - index * PIECE_ROWS) => {}
                            Some(_) => return Err(malformed()),
                        }
                    }
                }
            }
        }
        Ok(())
    }
}
