//! Dead reckoning: the client moves points on by itself, and is corrected only when one has strayed.

use crate::thin::{
    change::{Change, Point},
    picture::{Sheet, point},
};

/// Two steps are alike if they differ by less than this share of the tolerance.
const STEADY_SHARE: u32 = 32;

/// The turns over which unsteady steps, as in a crowd, are averaged.
const SMOOTHING_TURNS: i32 = 8;

/// The bits below the tolerance's highest that a correction on the move keeps, of its jump and of its course. That nearly
/// halves its bytes, and a straight walk still takes 500 turns to stray.
const KEPT_BITS: (u32, u32) = (5, 8);

/// How a point has moved while in sight.
#[derive(Clone, Copy)]
pub(super) struct Trail {
    at: Point,
    step: Point,
    /// The best guess at its coming steps.
    pace: Point,
    /// Whether it has stood still for two turns.
    rests: bool,
}

fn minus(a: Point, b: Point) -> Point {
    [a[0].wrapping_sub(b[0]), a[1].wrapping_sub(b[1])]
}

fn reach([x, y]: Point) -> u32 {
    x.unsigned_abs().max(y.unsigned_abs())
}

impl Trail {
    fn new(at: Point) -> Self {
        Self { at, step: [0; 2], pace: [0; 2], rests: true }
    }

    fn follow(&mut self, at: Point, tolerance: u32) {
        let step = minus(at, self.at);
        let pace = if reach(minus(step, self.step)) <= tolerance / STEADY_SHARE {
            step
        } else {
            minus(self.pace, minus(self.pace, step).map(|lead| lead / SMOOTHING_TURNS))
        };
        *self = Self { at, step, pace, rests: reach(step) == 0 && reach(self.step) == 0 };
    }
}

/// The corrections for a column of a table: rough ones for points that move, and exact ones for those that stand.
/// `points` has each row's true place, unless that is hidden. With no tolerance, all are put right and stand still.
pub(super) fn steer(
    (part, column): (u32, u32),
    sheet: &Sheet,
    points: impl Iterator<Item = Option<Point>>,
    trails: &mut Vec<Option<Trail>>,
    tolerance: Option<u32>,
    stepped: bool,
) -> Vec<Change> {
    let (mut rough, mut exact) = (Vec::new(), Vec::new());
    trails.resize(sheet.rows, None);
    for (row, (at, trail)) in points.zip(trails).enumerate() {
        let (tolerance, at) = (tolerance.filter(|_| at.is_some()), at.unwrap_or_default());
        match (trail.as_mut(), tolerance) {
            (Some(trail), Some(tolerance)) if stepped => trail.follow(at, tolerance),
            (Some(_), Some(_)) => {}
            _ => *trail = tolerance.map(|_| Trail::new(at)),
        }
        let (jump, Trail { pace, rests, .. }) = (minus(at, point(sheet.field(row))), trail.unwrap_or(Trail::new(at)));
        if rests && (reach(jump) > 0 || reach(sheet.course(row)) > 0) {
            exact.push((row, jump, pace));
        } else if reach(jump) > tolerance.unwrap_or(0) {
            rough.push((row, jump, pace));
        }
    }
    let shift = |kept: u32| tolerance.and_then(u32::checked_ilog2).unwrap_or(0).saturating_sub(kept) as u8;
    let round = |point: Point, shift: u8| point.map(|bits| bits.wrapping_add((1 << shift) >> 1) >> shift);
    let lists = [(rough, (shift(KEPT_BITS.0), shift(KEPT_BITS.1))), (exact, (0, 0))];
    let changes = lists.into_iter().filter(|(list, _)| !list.is_empty()).map(|(list, shifts)| {
        let courses = list.iter().map(|&(_, jump, pace)| (round(jump, shifts.0), round(pace, shifts.1))).collect();
        Change::Courses { part, column, rows: list.iter().map(|correction| correction.0).collect(), shifts, courses }
    });
    changes.collect()
}
