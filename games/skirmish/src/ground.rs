//! The tiles as units meet them, in paces.

use phalanx_core::*;

use crate::{Resource, Tile};

/// The four neighbours of a tile.
pub(crate) const SIDES: [(i32, i32); 4] = [(1, 0), (0, 1), (-1, 0), (0, -1)];

impl Resource {
    /// What a tile yields.
    pub(crate) fn of(tile: Tile) -> Option<Self> {
        match tile {
            Tile::Gold => Some(Self::Gold),
            Tile::Tree => Some(Self::Wood),
            _ => None,
        }
    }
}

/// The cells of a square, row by row.
pub(crate) fn square(corner: Cell, side: i32) -> impl Iterator<Item = Cell> {
    (0..side * side).map(move |index| corner.offset(index % side, index / side))
}

/// A square map.
#[derive(Clone, Copy)]
pub(crate) struct Ground<'a> {
    pub(crate) tiles: &'a [Tile],
    /// Tiles along each side.
    pub(crate) side: i32,
    /// Paces along a tile's side.
    pub(crate) tile: i32,
    /// 2²⁰ / `tile`, rounded up. It spares every step of every unit two divisions.
    inverse: i64,
}

impl<'a> Ground<'a> {
    pub(crate) fn new(tiles: &'a Grid<Tile>, tile: u16) -> Self {
        let tile = tile.max(1);
        let inverse = (1u32 << 20).div_ceil(tile.into()).into();
        Self { tiles: tiles.cells(), side: tiles.width() as i32, tile: tile.into(), inverse }
    }

    /// Paces along each side.
    pub(crate) fn paces(self) -> i32 {
        self.side * self.tile
    }

    /// The length of some tiles.
    pub(crate) fn span(self, tiles: i32) -> Fix32 {
        Fix32::int(tiles * self.tile)
    }

    pub(crate) fn middle(self) -> Vec2 {
        self.centre(Cell::new(self.side / 2, self.side / 2))
    }

    #[inline]
    pub(crate) fn cell(self, point: Vec2) -> Cell {
        let along = |paces: Fix32| ((i64::from(paces.floor()) * self.inverse) >> 20) as i32;
        Cell::new(along(point.x), along(point.y))
    }

    #[inline]
    pub(crate) fn centre(self, cell: Cell) -> Vec2 {
        self.centre_of(cell, 1)
    }

    /// The middle of a square of tiles.
    #[inline]
    pub(crate) fn centre_of(self, corner: Cell, size: u8) -> Vec2 {
        let along = |tiles: i32| Fix32::from_bits(((2 * tiles + i32::from(size)) * self.tile) << 15);
        Vec2::new(along(corner.x), along(corner.y))
    }

    /// The first tile of the square that has this middle.
    pub(crate) fn corner_of(self, centre: Vec2, size: u8) -> Cell {
        self.cell(self.wall(centre, size, Vec2::ZERO))
    }

    /// The tiles of the square that has this middle.
    pub(crate) fn footprint(self, centre: Vec2, size: u8) -> impl Iterator<Item = Cell> {
        square(self.corner_of(centre, size), size.into())
    }

    /// The point of a square of tiles that is nearest to `from`. It lies just inside.
    #[inline]
    pub(crate) fn wall(self, centre: Vec2, size: u8, from: Vec2) -> Vec2 {
        let half = Fix32::from_bits(((i32::from(size) * self.tile) << 15) - 1);
        from.clamped(centre - Vec2::new(half, half), centre + Vec2::new(half, half))
    }

    #[inline]
    pub(crate) fn index(self, cell: Cell) -> Option<usize> {
        let side = self.side.cast_unsigned();
        (cell.x.cast_unsigned() < side && cell.y.cast_unsigned() < side).then(|| (cell.y * self.side + cell.x) as usize)
    }

    /// The tile at a cell. All that lies off the map is sea.
    #[inline]
    pub(crate) fn at(self, cell: Cell) -> Tile {
        self.index(cell).map_or(Tile::Water, |index| self.tiles[index])
    }

    #[inline]
    pub(crate) fn is_open(self, point: Vec2) -> bool {
        self.at(self.cell(point)).is_open()
    }

    /// Whether a unit can step to a cell among the eight round its own. It cannot squeeze between two corners.
    #[inline]
    pub(crate) fn can_step(self, from: Cell, to: Cell) -> bool {
        let open = |x, y| self.at(Cell::new(x, y)).is_open();
        from == to || open(to.x, to.y) && (open(from.x, to.y) || open(to.x, from.y))
    }

    /// Whether every tile on the line between two points is open, leaving out the first and the last.
    #[inline(never)]
    pub(crate) fn is_clear(self, from: Vec2, to: Vec2) -> bool {
        let (mut cell, end, size) = (self.cell(from), self.cell(to), i64::from(self.tile) << 16);
        // Along one axis: the line's direction, its length, and how far it is to the next tile.
        let axis = |from: Fix32, to: Fix32, cell: i32| {
            let (from, to, edge) = (i64::from(from.to_bits()), i64::from(to.to_bits()), i64::from(cell) * size);
            if to > from { (1, to - from, edge + size - from) } else { (-1, from - to, from - edge) }
        };
        let ((step_x, dx, gap_x), (step_y, dy, gap_y)) = (axis(from.x, to.x, cell.x), axis(from.y, to.y, cell.y));
        let mut lead = gap_x * dy - gap_y * dx;
        for _ in 1..cell.x.abs_diff(end.x) + cell.y.abs_diff(end.y) {
            if cell.y == end.y || lead < 0 && cell.x != end.x {
                (cell.x, lead) = (cell.x + step_x, lead + size * dy);
            } else {
                (cell.y, lead) = (cell.y + step_y, lead - size * dx);
            }
            if !self.at(cell).is_open() {
                return false;
            }
        }
        true
    }

    /// The middle of the nearest accepted tile that is at most `reach` tiles from `point` along each axis.
    #[inline(never)]
    pub(crate) fn nearest(self, point: Vec2, reach: i32, accept: &dyn Fn(Cell) -> bool) -> Option<Vec2> {
        let (from, mut best, mut found) = (self.cell(point), Fix64::MAX, None);
        for y in (from.y - reach).max(0)..(from.y + reach + 1).min(self.side) {
            for x in (from.x - reach).max(0)..(from.x + reach + 1).min(self.side) {
                let centre = self.centre(Cell::new(x, y));
                if centre.distance_squared(point) < best && accept(Cell::new(x, y)) {
                    (best, found) = (centre.distance_squared(point), Some(centre));
                }
            }
        }
        found
    }

    /// `point` if it is open, else the middle of the nearest open tile.
    #[inline(never)]
    pub(crate) fn nearest_open(self, point: Vec2) -> Vec2 {
        let within = |reach| self.nearest(point, reach, &|cell| self.at(cell).is_open());
        if self.is_open(point) { point } else { within(3).or_else(|| within(self.side)).unwrap_or(point) }
    }

    /// The nearest tile of a resource that a worker can stand beside.
    #[inline(never)]
    pub(crate) fn nearest_source(self, point: Vec2, reach: i32, resource: Resource) -> Option<Vec2> {
        let exposed = |cell: Cell| SIDES.iter().any(|&(dx, dy)| self.at(cell.offset(dx, dy)).is_open());
        self.nearest(point, reach, &|cell| Resource::of(self.at(cell)) == Some(resource) && exposed(cell))
    }
}
