//! The map: a round island that looks the same from every base, as nearly as square tiles allow.

use phalanx_core::*;

/// Tiles along each side of the map.
pub(crate) const SIDE: i32 = 48;
/// The middle of the map. Lengths in this file are in tiles.
const MIDDLE: Vec2 = Vec2::int(SIDE / 2, SIDE / 2);
/// From the middle to the shore.
const SHORE: Fix32 = Fix32::int(23);
/// From the middle to each base.
pub(crate) const HOME: i32 = 17;
/// The open ground round each base and round the middle.
const CLEARING: Fix32 = Fix32::int(5);
/// Outcrops of rock on the whole island.
const OUTCROPS: u32 = 26;

/// A square of ground.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
pub enum Tile {
    /// Open ground.
    Grass,
    /// Open ground that leads from each base to the middle.
    Road,
    /// Blocked.
    Rock,
    /// Blocked: the sea round the island.
    Water,
    /// Blocked by a base, or its ruin.
    Base,
}

impl Tile {
    /// Whether units can walk here.
    #[inline]
    pub fn is_open(self) -> bool {
        matches!(self, Self::Grass | Self::Road)
    }
}

/// The tiles as units walk them, in paces.
#[derive(Clone, Copy)]
pub(crate) struct Ground<'a> {
    pub(crate) tiles: &'a Grid<Tile>,
    pub(crate) tile: i32,
}

impl<'a> Ground<'a> {
    pub(crate) fn new(tiles: &'a Grid<Tile>, tile: u16) -> Self {
        Self { tiles, tile: tile.max(1).into() }
    }

    pub(crate) fn middle(self) -> Vec2 {
        MIDDLE * self.tile
    }

    #[inline]
    pub(crate) fn cell(self, point: Vec2) -> Cell {
        // A negative coordinate becomes a huge one, which is off the map too.
        let along = |paces: Fix32| (paces.floor().cast_unsigned() / self.tile.cast_unsigned()).cast_signed();
        Cell::new(along(point.x), along(point.y))
    }

    #[inline]
    pub(crate) fn centre(self, cell: Cell) -> Vec2 {
        cell.centre() * self.tile
    }

    #[inline]
    pub(crate) fn is_open(self, point: Vec2) -> bool {
        self.tiles.get(self.cell(point)).is_some_and(Tile::is_open)
    }

    /// `point` if it is open, else the middle of the nearest open tile. None if it is off the map.
    pub(crate) fn nearest_open(self, point: Vec2) -> Option<Vec2> {
        if self.tiles.get(self.cell(point))?.is_open() {
            return Some(point);
        }
        let open = cells().map(|cell| self.centre(cell)).filter(|&centre| self.is_open(centre));
        open.min_by_key(|centre| centre.distance_squared(point))
    }
}

/// Every cell of the map, row by row.
pub(crate) fn cells() -> impl Iterator<Item = Cell> {
    (0..SIDE).flat_map(|y| (0..SIDE).map(move |x| Cell::new(x, y)))
}

/// The turn about the middle that takes seat 0's share of the island to this seat's.
pub(crate) fn bearing(seat: Seat, seats: u32) -> Angle {
    Angle::from_bits(((u32::from(seat.0) << 16) / seats) as u16)
}

/// The corner at which the four tiles of a seat's base meet. Seat 0 is in the west.
pub(crate) fn home(seat: Seat, seats: u32) -> Vec2 {
    let offset = Vec2::int(-HOME, 0).rotated(bearing(seat, seats));
    MIDDLE + Vec2::int(offset.x.round(), offset.y.round())
}

pub(crate) fn generate(setup: &Setup) -> Grid<Tile> {
    let seats = setup.seats.len() as u32;
    let for_all = |offset: Vec2| setup.seats().map(move |seat| MIDDLE + offset.rotated(bearing(seat, seats)));
    let near = |cell: Cell, point: Vec2, radius: Fix32| cell.centre().within(point, radius);

    let (dice, mut outcrops) = (setup.dice("outcrops"), Vec::new());
    for mut rolls in (0..OUTCROPS.div_ceil(seats)).map(|outcrop| dice.of(outcrop)) {
        let mut offset = rolls.angle().direction() * rolls.between(7, 22);
        let along = rolls.angle().direction();
        for _ in 0..rolls.between(1, 4) {
            let radius = Fix32::ONE + rolls.fraction() / 2;
            outcrops.extend(for_all(offset).map(|centre| (centre, radius)));
            offset += along;
        }
    }
    let homes: Vec<_> = setup.seats().map(|seat| home(seat, seats)).collect();
    let mut tiles = Grid::from_fn(SIDE as u32, SIDE as u32, |cell| {
        if !near(cell, MIDDLE, SHORE) {
            Tile::Water
        } else if homes.iter().any(|&home| near(cell, home, Fix32::ONE)) {
            Tile::Base
        } else if homes.iter().chain([&MIDDLE]).any(|&place| near(cell, place, CLEARING)) {
            Tile::Grass
        } else if outcrops.iter().any(|&(centre, radius)| near(cell, centre, radius)) {
            Tile::Rock
        } else {
            Tile::Grass
        }
    });

    // Seat 0's road goes round rock where that is cheaper than cutting through. Every seat gets the same road.
    let digging = Terrain::new(&tiles, |tile| (tile != Tile::Water).then_some(if tile == Tile::Rock { 4 } else { 1 }));
    for step in digging.path(Cell::at(homes[0]), Cell::at(MIDDLE)).unwrap_or_default() {
        for point in for_all(Vec2::int(step.x, step.y) - MIDDLE) {
            let corner = Cell::new(point.x.round(), point.y.round());
            for (dx, dy) in [(-1, -1), (0, -1), (-1, 0), (0, 0)] {
                if let Some(tile @ (Tile::Grass | Tile::Rock)) = tiles.get_mut(corner.offset(dx, dy)) {
                    *tile = Tile::Road;
                }
            }
        }
    }

    // With the pockets filled in, there is a way between any two open tiles.
    let reached = Terrain::new(&tiles, |tile| tile.is_open().then_some(1)).flow_field([Cell::at(MIDDLE)]);
    for cell in cells().filter(|&cell| reached.cost(cell).is_none()) {
        if tiles[cell].is_open() {
            tiles[cell] = Tile::Rock;
        }
    }
    tiles
}
