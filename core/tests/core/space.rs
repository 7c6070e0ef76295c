//! The spatial index against brute force, and ways against plain Dijkstra.

use std::{collections::BTreeMap, iter::successors};

use phalanx_core::{Cell, Fix32, Grid, SpatialIndex, Terrain, Vec2};
use proptest::{collection::vec, prelude::*, sample::select};

use crate::for_all;

fn check_index<S: Strategy<Value = i32> + Clone>(coordinate: S, radius: impl Strategy<Value = i32>) {
    let point = (coordinate.clone(), coordinate).prop_map(|(x, y)| Vec2::new(Fix32::from_bits(x), Fix32::from_bits(y)));
    let bucket = select(vec![i32::MIN, 0, 1, 40_000, 1 << 17, 1 << 28, i32::MAX]);
    for_all(150, (bucket, vec(point.clone(), 0..30), vec((point, radius), 6)), |(bucket, points, queries)| {
        // Keys descend, so that the lowest key is not simply the first point met.
        let keyed: Vec<_> = points.into_iter().enumerate().map(|(row, point)| (100 - row, point)).collect();
        let index = SpatialIndex::new(Fix32::from_bits(bucket), keyed.iter().copied());
        for (centre, radius) in queries {
            let gap = |a: Fix32, b: Fix32| i128::from(a.to_bits()) - i128::from(b.to_bits());
            let squared = |point: Vec2| gap(point.x, centre.x).pow(2) + gap(point.y, centre.y).pow(2);
            let near =
                keyed.iter().rev().filter(|(_, point)| radius >= 0 && squared(*point) <= i128::from(radius).pow(2));
            let (near, radius) = (Vec::from_iter(near.copied()), Fix32::from_bits(radius));
            let mut found: Vec<_> = index.within(centre, radius).collect();
            found.sort();
            assert_eq!(found, near);
            let accepted = near.into_iter().filter(|(key, _)| key % 3 > 0);
            let nearest = accepted.min_by_key(|&(key, point)| (squared(point), key));
            assert_eq!(index.nearest(centre, radius, |key| key % 3 > 0), nearest);
        }
    });
}

#[test]
fn the_index_settles_ties_on_a_lattice() {
    check_index((-5..=5).prop_map(|whole| whole << 16), (-1..=9).prop_map(|whole| whole << 16));
    check_index(-20..20, 0..40);
}

#[test]
fn the_index_holds_at_extreme_coordinates() {
    let extreme = || prop_oneof![any::<i32>(), select(vec![i32::MIN, i32::MIN + 1, -1, 0, i32::MAX - 1, i32::MAX])];
    check_index(extreme(), extreme());
    for corner in [i32::MIN, i32::MAX] {
        let (point, far) = [corner, !corner].map(Fix32::from_bits).map(|value| Vec2::new(value, value)).into();
        let index = SpatialIndex::new(Fix32::EPSILON, [(0, point)]);
        assert_eq!(index.nearest(far, Fix32::MAX, |_| true), None);
        assert_eq!(index.nearest(point, Fix32::MAX, |_| true), Some((0, point)));
    }
}

/// Half a million rings of up to half a million rows: this ends only if rings skip what lies outside the index.
#[test]
fn the_nearest_is_found_at_the_far_end_of_a_tall_thin_index() {
    let points = Vec::from_iter((0..32_000).map(|y| Vec2::int(0, y)));
    let index = SpatialIndex::new(Fix32::ratio(1, 16), points.iter().copied().enumerate());
    assert_eq!(index.nearest(Vec2::ZERO, Fix32::MAX, |key| key == 31_999), Some((31_999, points[31_999])));
}

/// East, south, west, north, then the diagonals from the south-east: the documented order of ties.
const STEPS: [(i32, i32); 8] = [(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)];

/// The cells that one step from `cell` can reach, with the cost. A tile of 0 is blocked.
fn steps(grid: &Grid<u16>, cell: Cell) -> impl Iterator<Item = (Cell, u64)> {
    let tile = move |dx, dy| grid.get(cell.offset(dx, dy)).filter(|&tile| tile > 0);
    STEPS.into_iter().filter_map(move |(dx, dy)| {
        let cost = tile(0, 0).and(tile(dx, 0)).and(tile(0, dy)).and(tile(dx, dy))?;
        Some((cell.offset(dx, dy), u64::from(cost) * if dx * dy == 0 { 10 } else { 14 }))
    })
}

/// The cost from each cell to the nearest goal.
fn dijkstra(grid: &Grid<u16>, goals: &[Cell]) -> BTreeMap<Cell, u64> {
    let mut open: Vec<_> = goals.iter().filter(|&&goal| grid.get(goal) > Some(0)).map(|&goal| (0, goal)).collect();
    let mut settled = BTreeMap::new();
    while let Some(cheapest) = (0..open.len()).min_by_key(|&at| open[at].0) {
        let (cost, cell) = open.swap_remove(cheapest);
        if settled.contains_key(&cell) {
            continue;
        }
        settled.insert(cell, cost);
        for (before, _) in steps(grid, cell).filter(|(before, _)| !settled.contains_key(before)) {
            open.extend(steps(grid, before).find(|step| step.0 == cell).map(|step| (cost + step.1, before)));
        }
    }
    settled
}

#[test]
fn paths_and_flow_fields_take_the_same_cheapest_way() {
    let tile = prop_oneof![2 => Just(0), 7 => Just(1), 1 => select(vec![2, 3, u16::MAX])];
    let cell = (0..8, 0..6).prop_map(|(x, y)| Cell::new(x, y));
    for_all(40, (vec(tile, 42), vec(cell, 1..3)), |(tiles, goals)| {
        let grid = Grid::from_fn(7, 6, |cell| tiles[(cell.y * 7 + cell.x) as usize]);
        let terrain = Terrain::new(&grid, |tile| (tile > 0).then_some(tile));
        let (costs, field) = (dijkstra(&grid, &goals), terrain.flow_field(goals.iter().copied()));
        let next = |&cell: &Cell| {
            let on_way = |(next, step): &(Cell, u64)| costs.get(next).is_some_and(|rest| rest + step == costs[&cell]);
            steps(&grid, cell).find(on_way).map(|step| step.0)
        };
        for from in (-1..=7).flat_map(|x| (-1..=6).map(move |y| Cell::new(x, y))) {
            assert_eq!((field.cost(from), field.next(from)), (costs.get(&from).copied(), next(&from)));
            if let [goal] = goals[..] {
                let way = costs.get(&from).map(|_| successors(next(&from), next).collect());
                assert_eq!(terrain.path(from, goal), way);
            }
        }
    });
}

#[test]
fn free_tiles_and_far_cells_do_no_harm() {
    let grid = Grid::new(3, 1, 0u16);
    let (terrain, far) = (Terrain::new(&grid, Some), Cell::new(i32::MIN, i32::MAX));
    assert_eq!(terrain.flow_field([Cell::new(2, 0), far]).cost(Cell::new(0, 0)), Some(20));
    assert_eq!((terrain.path(far, Cell::new(0, 0)), terrain.path(Cell::new(0, 0), far)), (None, None));
}
