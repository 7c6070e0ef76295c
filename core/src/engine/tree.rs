//! The print tree above the pieces: chunk, part, world.

use alloc::{vec, vec::Vec};

use crate::{Branch, Print, Workers, limits::CHUNK_PIECES, print, world::Track};

/// The columns of each part.
pub(super) type Parts<'a> = Vec<Vec<&'a mut dyn Track>>;

const PIECES: u32 = CHUNK_PIECES as u32;

impl Branch {
    /// The print of the node.
    pub fn print(&self) -> Print {
        let words: Vec<u64> = self.head.iter().copied().chain(self.children.iter().map(|print| print.0)).collect();
        Print(print::join(&words))
    }
}

pub(super) fn chunks(columns: &[&mut dyn Track], back: usize) -> u32 {
    columns.iter().map(|column| column.pieces(back).div_ceil(PIECES)).max().unwrap_or(0)
}

pub(super) fn chunk(columns: &mut [&mut dyn Track], chunk: u32, back: usize) -> Branch {
    let mut children = Vec::with_capacity(columns.len() * CHUNK_PIECES);
    for column in columns {
        let pieces = chunk * PIECES..column.pieces(back).min((chunk + 1) * PIECES);
        children.extend(pieces.map(|piece| Print(column.piece_print(back, piece))));
    }
    Branch { head: Vec::new(), children }
}

fn head(columns: &[&mut dyn Track], back: usize) -> Vec<u64> {
    columns.iter().map(|column| column.rows(back).into()).collect()
}

pub(super) fn part(columns: &mut [&mut dyn Track], back: usize) -> Branch {
    let children = (0..chunks(columns, back)).map(|index| chunk(columns, index, back).print()).collect();
    Branch { head: head(columns, back), children }
}

pub(super) fn world(parts: &mut Parts<'_>, turn: u64, back: usize) -> Branch {
    Branch { head: vec![turn], children: parts.iter_mut().map(|columns| part(columns, back).print()).collect() }
}

/// The tree as it was last printed, so that the next print visits only the chunks that changed.
#[derive(Default)]
pub(super) struct Tree {
    parts: Vec<KnownPart>,
}

#[derive(Default)]
struct KnownPart {
    /// Each column's number of pieces.
    pieces: Vec<u32>,
    chunks: Vec<Print>,
    print: Print,
}

impl Tree {
    /// The print of the world as it is now, between turns.
    pub fn update(&mut self, parts: &mut Parts<'_>, turn: u64, workers: &Workers) -> Print {
        self.parts.resize_with(parts.len(), KnownPart::default);
        let children = self.parts.iter_mut().zip(parts).map(|(known, columns)| known.update(columns, workers));
        Branch { head: vec![turn], children: children.collect() }.print()
    }
}

impl KnownPart {
    fn update(&mut self, columns: &mut [&mut dyn Track], workers: &Workers) -> Print {
        let first = self.pieces.is_empty();
        self.pieces.resize(columns.len(), 0);
        let mut stale = Vec::new();
        for (column, known) in columns.iter_mut().zip(&mut self.pieces) {
            let mut note = |piece: u32| {
                if stale.last() != Some(&(piece / PIECES)) {
                    stale.push(piece / PIECES);
                }
            };
            column.refresh(workers, &mut note);
            // Pieces that came or went change their chunks, even if no row was written.
            let (was, now) = (core::mem::replace(known, column.pieces(0)), column.pieces(0));
            (was.min(now)..was.max(now)).for_each(note);
        }
        if first || !stale.is_empty() {
            self.chunks.resize(chunks(columns, 0) as usize, Print::default());
            stale.sort_unstable();
            stale.dedup();
            for index in stale {
                if let Some(known) = self.chunks.get_mut(index as usize) {
                    *known = chunk(columns, index, 0).print();
                }
            }
            self.print = Branch { head: head(columns, 0), children: self.chunks.clone() }.print();
        }
        self.print
    }
}
