//! Flow fields, each built when a unit first needs it.

use phalanx_core::*;

use crate::island::{self, SIDE, Tile};

/// For each tile as a goal, the step towards it from every tile.
///
/// Tiles never change, so a field is the same whenever it is built. There is at most one for each tile, at a byte for
/// each tile: 5.3 MB if orders have been given to every one. So nothing needs to be evicted.
pub(crate) struct Ways {
    fields: Vec<Cache<Vec<u8>>>,
}

impl Ways {
    pub(crate) fn new() -> Self {
        Self { fields: island::cells().map(|_| Cache::new()).collect() }
    }

    /// The step from one tile towards another, as -1, 0 or 1 along each axis. None on arrival.
    #[inline]
    pub(crate) fn step(&self, tiles: &Grid<Tile>, from: Cell, to: Cell) -> Option<(i32, i32)> {
        let field = self.fields.get(index(to)?)?.get(|| build(tiles, to));
        let step = i32::from(*field.get(index(from)?)?);
        Some((step % 3 - 1, step / 3 - 1)).filter(|&step| step != (0, 0))
    }
}

#[inline]
fn index(cell: Cell) -> Option<usize> {
    ((0..SIDE).contains(&cell.x) && (0..SIDE).contains(&cell.y)).then(|| (cell.y * SIDE + cell.x) as usize)
}

#[cold]
fn build(tiles: &Grid<Tile>, to: Cell) -> Vec<u8> {
    let field = Terrain::new(tiles, |tile| tile.is_open().then_some(1)).flow_field([to]);
    let step = |cell: Cell| {
        let next = field.next(cell).unwrap_or(cell);
        ((next.y - cell.y + 1) * 3 + next.x - cell.x + 1) as u8
    };
    island::cells().map(step).collect()
}
