//! A dense map of tiles.

use alloc::{vec, vec::Vec};
use core::ops::{Index, IndexMut};

use super::{Column, Invalid, Part, Rows, Track};
use crate::{
    __private::column,
    Fix32, Portable, Rolls, Stored, Vec2,
    limits::MAX_ROWS,
    schema::{PartInfo, PartKind, Registry},
};

/// The position of a tile. It may lie outside any grid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Portable)]
pub struct Cell {
    /// The column.
    pub x: i32,
    /// The row.
    pub y: i32,
}

impl Cell {
    /// A cell from its column and row.
    #[inline]
    pub const fn new(x: i32, y: i32) -> Self {
        Self { x, y }
    }

    /// The cell that a point lies in, where tiles have a side of 1.
    #[inline]
    pub const fn at(point: Vec2) -> Self {
        Self::new(point.x.floor(), point.y.floor())
    }

    /// The middle of this cell, where tiles have a side of 1.
    #[inline]
    pub fn centre(self) -> Vec2 {
        Vec2::int(self.x, self.y) + Vec2::new(Fix32::ONE, Fix32::ONE) / 2
    }

    /// The cell `dx` columns and `dy` rows away.
    #[inline]
    pub const fn offset(self, dx: i32, dy: i32) -> Self {
        Self::new(self.x.saturating_add(dx), self.y.saturating_add(dy))
    }

    /// The four cells that share a side with this one: east, south, west and north.
    #[inline]
    pub const fn neighbours(self) -> [Self; 4] {
        [self.offset(1, 0), self.offset(0, 1), self.offset(-1, 0), self.offset(0, -1)]
    }

    /// This cell's position among those of a `width` × `height` grid, row by row.
    #[inline]
    pub(crate) fn index(self, width: u32, height: u32) -> Option<usize> {
        let (x, y) = (self.x.cast_unsigned(), self.y.cast_unsigned());
        (x < width && y < height).then(|| y as usize * width as usize + x as usize)
    }
}

/// A rectangle of tiles, stored row by row and tracked in pieces like a table's column.
///
/// ```
/// use phalanx_core::{Cell, Grid};
///
/// let mut walls = Grid::from_fn(8, 4, |cell| cell.x == 0);
/// walls[Cell::new(3, 1)] = true;
/// assert_eq!(walls.get(Cell::new(3, 1)), Some(true));
/// assert_eq!(walls.get(Cell::new(-1, 0)), None);
/// assert_eq!(Cell::new(0, 3).neighbours().map(|cell| walls.contains(cell)), [true, false, false, true]);
///
/// assert_eq!(Grid::from_tiles(2, 2, &[1, 2, 3, 4]).unwrap()[Cell::new(0, 1)], 3);
/// assert!(Grid::from_tiles(2, 2, &[1, 2, 3]).is_none());
/// ```
pub struct Grid<T> {
    /// Width, then height.
    size: Column<u32>,
    cells: Column<T>,
}

impl<T: Stored> Grid<T> {
    /// A grid with the same tile everywhere.
    pub fn new(width: u32, height: u32, tile: T) -> Self {
        Self::from_fn(width, height, |_| tile)
    }

    /// A grid with the tile that `tile` gives for each cell, row by row.
    ///
    /// # Panics
    /// If it would have more than [`MAX_ROWS`] cells, or a side that long.
    pub fn from_fn(width: u32, height: u32, mut tile: impl FnMut(Cell) -> T) -> Self {
        let count = cell_count(width, height).expect("a grid has at most 2^31 - 2 cells");
        let mut grid = Self::unloaded();
        grid.size.stage(width);
        grid.size.stage(height);
        grid.cells.reserve(count);
        for y in 0..height as i32 {
            (0..width as i32).for_each(|x| grid.cells.stage(tile(Cell::new(x, y))));
        }
        grid.size.reveal();
        grid.cells.reveal();
        grid
    }

    /// A grid of these tiles, row by row, unless they are not `width` × `height`.
    pub fn from_tiles(width: u32, height: u32, tiles: &[T]) -> Option<Self> {
        let tile = |cell: Cell| tiles[cell.y as usize * width as usize + cell.x as usize];
        (cell_count(width, height) == Some(tiles.len())).then(|| Self::from_fn(width, height, tile))
    }

    /// Whether a cell is on the grid.
    #[inline]
    pub fn contains(&self, cell: Cell) -> bool {
        cell.index(self.width(), self.height()).is_some()
    }

    /// A cell of the grid, each as likely as any other. On an empty grid it is off the grid.
    pub fn any_cell(&self, rolls: &mut Rolls) -> Cell {
        Cell::new(rolls.below(self.width()) as i32, rolls.below(self.height()) as i32)
    }

    /// The number of columns.
    #[inline]
    pub fn width(&self) -> u32 {
        self.size[0]
    }

    /// The number of rows.
    #[inline]
    pub fn height(&self) -> u32 {
        self.size[1]
    }

    /// The tile at a cell, if that is on the grid.
    #[inline]
    pub fn get(&self, cell: Cell) -> Option<T> {
        cell.index(self.width(), self.height()).map(|index| self.cells[index])
    }

    /// The tile at a cell, to change, if that is on the grid.
    #[inline]
    pub fn get_mut(&mut self, cell: Cell) -> Option<&mut T> {
        cell.index(self.width(), self.height()).map(|index| &mut self.cells[index])
    }

    /// All tiles, row by row.
    pub fn cells(&self) -> &Column<T> {
        &self.cells
    }

    /// All tiles, row by row, to change or to hand to a [pass](crate::Turn::pass).
    pub fn cells_mut(&mut self) -> &mut Column<T> {
        &mut self.cells
    }
}

fn cell_count(width: u32, height: u32) -> Option<usize> {
    let count = u64::from(width) * u64::from(height);
    (count.max(width.max(height).into()) <= MAX_ROWS as u64).then_some(count as usize)
}

impl<T: Stored> Index<Cell> for Grid<T> {
    type Output = T;

    #[inline]
    fn index(&self, cell: Cell) -> &T {
        &self.cells[cell.index(self.width(), self.height()).expect("the cell is on the grid")]
    }
}

impl<T: Stored> IndexMut<Cell> for Grid<T> {
    #[inline]
    fn index_mut(&mut self, cell: Cell) -> &mut T {
        self.get_mut(cell).expect("the cell is on the grid")
    }
}

impl<T: Stored> Part for Grid<T> {
    fn describe(name: &str, types: &mut Registry) -> Option<PartInfo> {
        let columns = vec![column::<u32>("size", types), column::<T>("cells", types)];
        Some(PartInfo { name: name.into(), kind: PartKind::Grid, columns })
    }

    fn unloaded() -> Self {
        Self { size: Column::default(), cells: Column::default() }
    }

    fn tracks<'a>(&'a mut self, out: &mut Vec<&'a mut dyn Track>) {
        out.push(&mut self.size);
        out.push(&mut self.cells);
    }

    fn validate(&mut self) -> Result<(), Invalid> {
        match *self.size {
            [width, height] if cell_count(width, height) == Some(self.cells.len()) => Ok(()),
            _ => Err("its size does not match its cells"),
        }
    }
}
