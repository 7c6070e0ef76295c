//! Ways across a grid: A* for one traveller, flow fields for many.

use alloc::{
    collections::{BTreeMap, BinaryHeap},
    vec,
    vec::Vec,
};
use core::cmp::Reverse;

use crate::{Cell, Grid, Stored};

/// The eight steps with their lengths, in the order in which ties are settled.
const STEPS: [(i32, i32, u64); 8] =
    [(1, 0, 10), (0, 1, 10), (-1, 0, 10), (0, -1, 10), (1, 1, 14), (-1, 1, 14), (-1, -1, 14), (1, -1, 14)];

/// A grid seen as ground to walk on.
///
/// A step goes to one of the eight neighbours, and never past the corner of a blocked tile. It costs 10, or 14 on a
/// diagonal, times the cost of the tile that it enters. Among ways of equal cost, each step takes the first of east,
/// south, west, north, south-east, south-west, north-west and north-east that lies on one. A path and a flow field
/// follow this same rule, so they give the same way.
///
/// ```
/// use phalanx_core::{Cell, Grid, Terrain};
///
/// let walls = Grid::from_fn(3, 3, |cell| cell == Cell::new(1, 0));
/// let terrain = Terrain::new(&walls, |wall| (!wall).then_some(1));
/// let way = terrain.path(Cell::new(0, 0), Cell::new(2, 0)).unwrap();
/// assert_eq!(way, [(0, 1), (1, 1), (2, 1), (2, 0)].map(|(x, y)| Cell::new(x, y)));
/// assert_eq!(terrain.flow_field([Cell::new(2, 0)]).next(Cell::new(0, 0)), Some(way[0]));
/// ```
pub struct Terrain<'a, T, F> {
    grid: &'a Grid<T>,
    cost: F,
}

impl<'a, T: Stored, F: Fn(T) -> Option<u16>> Terrain<'a, T, F> {
    /// `cost` gives the cost of entering a tile, or none if it is blocked. A cost of 0 counts as 1.
    pub fn new(grid: &'a Grid<T>, cost: F) -> Self {
        Self { grid, cost }
    }

    /// The cheapest way from `from` to `to`, if there is one: each cell after `from`, ending with `to`.
    /// Its time and memory follow the cells that it looks at, not the size of the grid.
    pub fn path(&self, from: Cell, to: Cell) -> Option<Vec<Cell>> {
        self.cost(from).and(self.cost(to))?;
        let estimate = |cell: Cell| {
            let (dx, dy) = (u64::from(cell.x.abs_diff(from.x)), u64::from(cell.y.abs_diff(from.y)));
            10 * dx.max(dy) + 4 * dx.min(dy)
        };
        // Search from the goal, and on until every cell on any cheapest way is settled. The walk then settles ties.
        let (mut costs, mut open) = (BTreeMap::from([(to, 0)]), BinaryHeap::from([Reverse((estimate(to), to))]));
        while let Some(Reverse((bound, cell))) = open.pop()
            && costs.get(&from).is_none_or(|&best| bound <= best)
        {
            let so_far = costs[&cell];
            if bound == so_far + estimate(cell) {
                self.steps_into(cell, |before, step| {
                    if costs.get(&before).is_none_or(|&known| so_far + step < known) {
                        costs.insert(before, so_far + step);
                        open.push(Reverse((so_far + step + estimate(before), before)));
                    }
                });
            }
        }
        costs.get(&from)?;
        let next = |&cell: &Cell| self.best_step(cell, |cell| costs.get(&cell).copied()).map(|step| after(cell, step));
        Some(core::iter::successors(next(&from), next).collect())
    }

    /// The cheapest way from every cell to the nearest of `goals`. Blocked goals are left out.
    pub fn flow_field(&self, goals: impl IntoIterator<Item = Cell>) -> FlowField {
        let (width, height) = (self.grid.width(), self.grid.height());
        let mut field = FlowField { width, height, costs: vec![u64::MAX; self.grid.cells().len()], steps: Vec::new() };
        let mut open = BinaryHeap::new();
        let mut reach = |open: &mut BinaryHeap<_>, cell: Cell, cost: u64| {
            let known = cell.index(width, height).map(|index| &mut field.costs[index]);
            let known = known.expect("only cells on the grid are reached");
            if cost < *known {
                *known = cost;
                open.push(Reverse((cost, cell)));
            }
            *known
        };
        goals.into_iter().filter(|&goal| self.cost(goal).is_some()).for_each(|goal| _ = reach(&mut open, goal, 0));
        while let Some(Reverse((so_far, cell))) = open.pop() {
            if reach(&mut open, cell, so_far) == so_far {
                self.steps_into(cell, |before, step| _ = reach(&mut open, before, so_far + step));
            }
        }
        let cells = (0..height as i32).flat_map(|y| (0..width as i32).map(move |x| Cell::new(x, y)));
        field.steps = cells.map(|cell| self.best_step(cell, |cell| field.cost(cell))).collect();
        field
    }

    #[inline]
    fn cost(&self, cell: Cell) -> Option<u64> {
        (self.cost)(self.grid.get(cell)?).map(|cost| cost.max(1).into())
    }

    /// Whether a step between `cell` and its neighbour is possible, as far as the neighbour and the corners go.
    #[inline]
    fn open(&self, cell: Cell, dx: i32, dy: i32) -> bool {
        let free = |dx, dy| self.cost(cell.offset(dx, dy)).is_some();
        free(dx, dy) && (dx == 0 || dy == 0 || (free(dx, 0) && free(0, dy)))
    }

    /// Each cell from which `cell` can be entered, with the cost of that step.
    #[inline]
    fn steps_into(&self, cell: Cell, mut visit: impl FnMut(Cell, u64)) {
        let cost = self.cost(cell).unwrap_or(1);
        for (dx, dy, length) in STEPS {
            if self.open(cell, dx, dy) {
                visit(cell.offset(dx, dy), length * cost);
            }
        }
    }

    /// The first step from `cell` that lies on a cheapest way, given each cell's cost to the goal.
    fn best_step(&self, cell: Cell, to_goal: impl Fn(Cell) -> Option<u64>) -> Option<u8> {
        let total = to_goal(cell)?;
        let on_way = |&(dx, dy, length): &(i32, i32, u64)| {
            let next = cell.offset(dx, dy);
            to_goal(next).zip(self.cost(next)).is_some_and(|(rest, cost)| rest + length * cost == total)
                && self.open(cell, dx, dy)
        };
        STEPS.iter().position(on_way).map(|step| step as u8)
    }
}

#[inline]
fn after(cell: Cell, step: u8) -> Cell {
    let (dx, dy, _) = STEPS[usize::from(step)];
    cell.offset(dx, dy)
}

/// For every cell of a grid, the next step towards a goal. Keep it in a [`Cache`](crate::Cache).
#[derive(Clone, Debug)]
pub struct FlowField {
    width: u32,
    height: u32,
    costs: Vec<u64>,
    steps: Vec<Option<u8>>,
}

impl FlowField {
    /// The cell to go to next; none at a goal, or where there is no way.
    #[inline]
    pub fn next(&self, cell: Cell) -> Option<Cell> {
        self.steps[cell.index(self.width, self.height)?].map(|step| after(cell, step))
    }

    /// The cost of the way to the nearest goal, if there is a way.
    #[inline]
    pub fn cost(&self, cell: Cell) -> Option<u64> {
        Some(self.costs[cell.index(self.width, self.height)?]).filter(|&cost| cost != u64::MAX)
    }
}
