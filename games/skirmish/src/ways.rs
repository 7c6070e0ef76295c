//! Finding the way.
//!
//! A unit keeps its next corner in the state, and walks straight while it can see its goal. So a search is needed only
//! now and then, and a rollback, which drops them all, has few to do again.

use phalanx_core::*;

use crate::{
    Tile,
    ground::{Ground, square},
};

/// How many tiles along its way a unit looks for the furthest that it can walk straight to.
const LOOK_AHEAD: usize = 8;
const UNREACHED: u16 = u16::MAX;

/// For each tile as a goal, alone or as the middle of a building, the steps to it from every tile. They are found when first needed, and hold until a tile
/// opens or closes.
pub(crate) struct Ways(Vec<[Cache<Box<[u16]>>; 2]>);

impl Ways {
    pub(crate) fn new(ground: Ground<'_>) -> Self {
        Self(ground.tiles.iter().map(|_| Default::default()).collect())
    }

    /// The next point to walk straight to on the way to the square of `size` tiles about `to`. None if the unit is as near as it can get.
    #[inline(never)]
    pub(crate) fn corner(&self, ground: Ground<'_>, from: Vec2, to: Vec2, size: u8) -> Option<Vec2> {
        let goal = ground.index(ground.cell(to))?;
        let steps = self.0[goal][usize::from(size > 1)].get(|| flood(ground, to, size));
        let (mut cell, mut corner) = (ground.cell(from), None);
        for _ in 0..LOOK_AHEAD {
            let Some(next) = downhill(ground, steps, cell) else { break };
            if corner.is_some() && !ground.is_clear(from, ground.centre(next)) {
                break;
            }
            (cell, corner) = (next, Some(ground.centre(next)));
        }
        corner
    }
}

/// The open neighbour that is fewest steps from the goal, if it is fewer than `cell` is.
fn downhill(ground: Ground<'_>, steps: &[u16], cell: Cell) -> Option<Cell> {
    // Clockwise, so each diagonal lies between the two sides whose corner it must not cut.
    const ROUND: [(i32, i32); 8] = [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)];
    let (from, mut round) = (ground.index(cell)?, [UNREACHED; 8]);
    for (found, (dx, dy)) in round.iter_mut().zip(ROUND) {
        let index = from.wrapping_add_signed((dy * ground.side + dx) as isize);
        if ground.tiles.get(index).is_some_and(|tile| tile.is_open()) {
            *found = steps[index];
        }
    }
    let (mut best, mut found) = (steps[from], None);
    for (way, (dx, dy)) in ROUND.into_iter().enumerate() {
        if round[way] < best && (way % 2 == 0 || round[way - 1].max(round[(way + 1) % 8]) < UNREACHED) {
            (best, found) = (round[way], Some(Cell::new(cell.x + dx, cell.y + dy)));
        }
    }
    found
}

/// Counts the steps from `goal` over open ground, then through one blocked tile and on, then through two, and so on.
/// So a goal that is blocked or walled in draws units to where the wall is thinnest.
#[inline(never)]
fn flood(ground: Ground<'_>, goal: Vec2, size: u8) -> Box<[u16]> {
    let (tiles, side) = (ground.tiles, ground.side as usize);
    let mut steps = vec![UNREACHED; tiles.len()].into_boxed_slice();
    let corner = if size > 1 { ground.corner_of(goal, size) } else { ground.cell(goal) };
    let (mut queue, mut walls) = (Vec::with_capacity(tiles.len()), Vec::new());
    for index in square(corner, size.into()).filter_map(|cell| ground.index(cell)) {
        steps[index] = 0;
        walls.push(index);
    }
    while !walls.is_empty() {
        queue.clear();
        queue.append(&mut walls);
        let mut head = 0;
        while let Some(&from) = queue.get(head) {
            head += 1;
            // The sea is never entered, and it lines the map, so no step wraps round to another row.
            for next in [from + 1, from + side, from.wrapping_sub(1), from.wrapping_sub(side)] {
                if steps.get(next) == Some(&UNREACHED) && tiles[next] != Tile::Water {
                    steps[next] = steps[from] + 1;
                    if tiles[next].is_open() { queue.push(next) } else { walls.push(next) }
                }
            }
        }
    }
    steps
}
