//! The index of borders, which lets a turn find the tiles that change without searching the map.

use crate::{Owner, Territory, WILD, map::Land};
use phalanx_core::*;

/// A front's tiles fall in this many waves, one in each turn.
pub(crate) const WAVES: u8 = 8;

/// A land tile that touches a tile of another owner. The order of the fields keeps each wave of a front together.
#[derive(Portable, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Front {
    /// Who holds the tile.
    pub owner: Owner,
    /// Who holds the tile beside it. Sea, mountains and all beyond the map are [`WILD`].
    pub facing: Owner,
    /// The wave in which it can fall. Waves are scattered, so that nations grow round.
    pub wave: u8,
    /// Where it is.
    pub cell: Cell,
}

impl Front {
    fn new(owner: Owner, facing: Owner, cell: Cell) -> Self {
        let mixed = ((cell.x as u32) << 16 | cell.y as u32).wrapping_mul(0x9e37_79b1);
        let mixed = (mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b);
        Self { owner, facing, wave: (mixed >> 24) as u8 % WAVES, cell }
    }
}

impl Territory {
    fn owner_at(&self, cell: Cell) -> Owner {
        self.owners.get(cell).unwrap_or(WILD)
    }

    /// Whether a tile is land that nobody holds.
    pub(crate) fn is_free(&self, land: &Land, cell: Cell) -> bool {
        land.is_open(cell) && self.owners[cell] == WILD
    }

    /// The border tiles of `owner`, from the given neighbour and wave on.
    pub(crate) fn border(&self, owner: Owner, facing: Owner, wave: u8) -> impl Iterator<Item = &Front> {
        let first = Front { owner, facing, wave, cell: Cell::new(0, 0) };
        self.fronts.range(first..).map(|(front, ())| front).take_while(move |front| front.owner == owner)
    }

    /// Whether `attacker` touches land of `target`.
    pub(crate) fn reaches(&self, attacker: Owner, target: Owner) -> bool {
        self.border(target, attacker, 0).next().is_some_and(|front| front.facing == attacker)
    }

    /// Gives a land tile to another owner, and mends the fronts round it. Nothing else writes `owners`.
    pub(crate) fn transfer(&mut self, land: &Land, cell: Cell, new: Owner) {
        let old = std::mem::replace(&mut self.owners[cell], new);
        for next in cell.neighbours() {
            let other = self.owner_at(next);
            if other != old {
                self.fronts.remove(&Front::new(old, other, cell));
                if land.is_open(next) && next.neighbours().iter().all(|&beyond| self.owner_at(beyond) != old) {
                    self.fronts.remove(&Front::new(other, old, next));
                }
            }
            if other != new {
                self.fronts.insert(Front::new(new, other, cell), ());
                if land.is_open(next) {
                    self.fronts.insert(Front::new(other, new, next), ());
                }
            }
        }
        for (owner, sign) in [(old, -1), (new, 1)] {
            if owner != WILD {
                let row = usize::from(owner);
                self.nations.tiles[row] = self.nations.tiles[row].strict_add_signed(sign);
                self.nations.sum_x[row] += i64::from(sign * cell.x);
                self.nations.sum_y[row] += i64::from(sign * cell.y);
            }
        }
    }
}
