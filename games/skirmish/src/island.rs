//! The map: a round island that looks the same from every home, as nearly as square tiles allow.
//!
//! Lengths in this file are in tiles. Everything is laid out for seat 0, and then turned about the middle for the others.

use phalanx_core::*;

use crate::{
    Tile,
    ground::{Ground, SIDES, square},
};

/// The open ground round each hall.
const CLEARING: Fix32 = Fix32::int(8);
/// From a hall to its gold, and to the middle of its grove, where x points to the middle of the island.
const HOME_GOLD: Vec2 = Vec2::new(Fix32::lit("-3.5"), Fix32::lit("-4.5"));
const HOME_GROVE: Vec2 = Vec2::new(Fix32::lit("-3.3"), Fix32::lit("5.4"));
/// The trees in the grove of each home.
const GROVE_TREES: u32 = 36;
/// Half the width of a road.
const ROAD: Fix32 = Fix32::lit("1.1");
/// The island has one wood, outcrop or lake for this many tiles of the map.
const TILES_PER_FEATURE: u32 = 75;

/// The shape of a match's island.
pub(crate) struct Layout {
    pub(crate) seats: u32,
    /// Tiles along each side of the map. It is odd, so that a tile lies in the very middle.
    side: i32,
    /// From the middle to each hall.
    pub(crate) home: i32,
    /// How far the whole island is turned. At zero, seat 0 is in the west.
    turned: Angle,
}

impl Layout {
    pub(crate) fn new(setup: &Setup, quick: bool) -> Self {
        let seats = setup.seats.len() as u32;
        if quick {
            let side = 23 + 4 * seats.max(2) as i32;
            return Self { seats, side, home: side / 2 - 7, turned: Angle::ZERO };
        }
        let side = [49, 49, 55, 55].get(seats as usize - 1).map_or(63, |&side| side);
        Self { seats, side, home: side / 2 - 9, turned: setup.dice("bearing").of(0).angle() }
    }

    /// The turn about the middle that takes the west to a seat's share of the island.
    #[inline(never)]
    pub(crate) fn bearing(&self, seat: Seat) -> Angle {
        self.turned + Angle::from_bits(((u32::from(seat.0) << 16) / self.seats) as u16)
    }

    /// Half of the angle of a seat's share.
    pub(crate) fn half_share(&self) -> Angle {
        Angle::from_bits((32_768 / self.seats) as u16)
    }

    fn middle(&self) -> Vec2 {
        Cell::new(self.side / 2, self.side / 2).centre()
    }

    /// The middle tile of a seat's first hall.
    #[inline(never)]
    pub(crate) fn hall(&self, seat: Seat) -> Cell {
        Cell::at(self.middle() + Vec2::int(-self.home, 0).rotated(self.bearing(seat)))
    }

    /// A point for each seat, given seat 0's from the middle.
    fn for_all(&self, offset: Vec2) -> impl Iterator<Item = Vec2> {
        (0..self.seats as u16).map(move |seat| self.middle() + offset.rotated(self.bearing(Seat(seat))))
    }

    /// Turns the land within `radius` of each seat's point into `tile`. Only grass is built on, and nothing is flooded.
    #[inline(never)]
    fn paint(&self, tiles: &mut Grid<Tile>, offset: Vec2, radius: Fix32, tile: Tile) {
        for centre in self.for_all(offset) {
            let reach = radius.ceil();
            for cell in square(Cell::at(centre).offset(-reach, -reach), 2 * reach + 1) {
                if cell.centre().within(centre, radius)
                    && cell.centre().within(self.middle(), self.shore())
                    && let Some(old) = tiles.get_mut(cell)
                    && (*old == Tile::Grass || tile.is_open())
                {
                    *old = tile;
                }
            }
        }
    }

    fn paint_line(&self, tiles: &mut Grid<Tile>, mut from: Vec2, to: Vec2, tile: Tile) {
        while from != to {
            self.paint(tiles, from, ROAD, tile);
            from = from.towards(to, Fix32::ONE / 2);
        }
    }

    fn shore(&self) -> Fix32 {
        Fix32::ratio(self.side - 2, 2)
    }

    /// The tiles, without the halls. A `crowded` island has fewer obstacles, to leave room for its armies.
    pub(crate) fn generate(&self, dice: Dice, crowded: bool) -> Grid<Tile> {
        let (side, middle, home) = (self.side as u32, self.middle(), Vec2::int(-self.home, 0));
        let land = |cell: Cell| if cell.centre().within(middle, self.shore()) { Tile::Grass } else { Tile::Water };
        let (mut tiles, mut rolls) = (Grid::from_fn(side, side, land), dice.of(0));

        for feature in 0..(side * side / TILES_PER_FEATURE).div_ceil(self.seats) >> u32::from(crowded) {
            let tile = [Tile::Tree, Tile::Rock, Tile::Tree, Tile::Water, Tile::Tree][feature as usize % 5];
            let mut offset = rolls.angle().direction() * (self.shore() * rolls.fraction().sqrt());
            let along = rolls.angle().direction() * 3 / 2;
            for _ in 0..rolls.between(1, 4) {
                let least = if tile == Tile::Rock { Fix32::lit("0.8") } else { Fix32::lit("1.3") };
                self.paint(&mut tiles, offset, least + rolls.fraction(), tile);
                offset += along;
            }
        }

        // A vein of gold lies on each border between two homes, to be fought over.
        let prize = (home * Fix32::ratio(rolls.between(55, if self.seats > 4 { 65 } else { 95 }), 100))
            .rotated(self.half_share());
        let bend = home / 2 + Vec2::int(0, rolls.between(-self.home, self.home)) / (2 + self.seats as i32);
        self.paint(&mut tiles, home, CLEARING, Tile::Grass);
        self.paint(&mut tiles, prize, Fix32::lit("4.5"), Tile::Grass);
        self.paint(&mut tiles, Vec2::ZERO, Fix32::int(4), Tile::Grass);
        self.paint_line(&mut tiles, prize, Vec2::ZERO, Tile::Grass);
        self.paint_line(&mut tiles, home, bend, Tile::Road);
        self.paint_line(&mut tiles, bend, Vec2::ZERO, Tile::Road);

        // These are counted out, so that every home has exactly as much.
        for (seat, prize) in (0..).map(Seat).zip(self.for_all(prize)) {
            let beside_hall = |offset: Vec2| self.hall(seat).centre() + offset.rotated(self.bearing(seat));
            // The walk between the hall and a square of tiles is what sets the income, so it is the same for all.
            let (hall, ideal) = (self.hall(seat), beside_hall(HOME_GOLD) - Vec2::int(1, 1) / 2);
            let walk_squared = |corner: Cell, size: i32| {
                let gap = |first: i32, middle: i32| (first - middle - 2).max(middle - 1 - first - size).max(0);
                gap(corner.x, hall.x).pow(2) + gap(corner.y, hall.y).pow(2)
            };
            let own = Ground::new(&tiles, 1).nearest(ideal, 2, &|cell| (8..=10).contains(&walk_squared(cell, 2)));
            for corner in [Cell::at(own.unwrap_or(ideal)), Cell::new(prize.x.round() - 1, prize.y.round() - 1)] {
                square(corner, 2).for_each(|cell| tiles[cell] = Tile::Gold);
            }
            let grove = beside_hall(HOME_GROVE);
            for _ in 0..GROVE_TREES {
                let ground = Ground::new(&tiles, 1);
                let free = |cell: Cell| ground.at(cell) == Tile::Grass && walk_squared(cell, 1) >= 8;
                if let Some(spot) = ground.nearest(grove, 6, &free) {
                    tiles[Cell::at(spot)] = Tile::Tree;
                }
            }
        }
        fill_pockets(&mut tiles, Cell::at(middle));
        tiles
    }
}

/// Turns the open ground that has no way to `middle` into rock, so that there is a way between any two open tiles.
fn fill_pockets(tiles: &mut Grid<Tile>, middle: Cell) {
    let ground = Ground::new(tiles, 1);
    let (mut reached, mut stack) = (vec![false; ground.tiles.len()], vec![middle]);
    while let Some(cell) = stack.pop() {
        if let Some(index) = ground.index(cell).filter(|&index| !reached[index] && ground.tiles[index].is_open()) {
            reached[index] = true;
            stack.extend(SIDES.map(|(dx, dy)| cell.offset(dx, dy)));
        }
    }
    for (tile, reached) in tiles.cells_mut().iter_mut().zip(reached) {
        if tile.is_open() && !reached {
            *tile = Tile::Rock;
        }
    }
}
