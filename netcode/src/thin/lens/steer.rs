//! Dead reckoning: the client moves points on by itself, and is corrected only when one has strayed.

use crate::thin::{
    change::{Point, Runs},
    picture::{Sheet, point},
};

/// Two steps are alike if they differ by less than this share of the tolerance.
const STEADY_SHARE: u32 = 32;

/// The turns over which unsteady steps, as in a crowd, are averaged.
const SMOOTHING_TURNS: i32 = 8;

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

/// The rows of `sheet` that need correcting, each with its jump and its new course. `points` has each row's true
/// place, unless that is hidden. With no tolerance, all are put right and stand still.
pub(super) fn steer(
    sheet: &Sheet,
    points: impl Iterator<Item = Option<Point>>,
    trails: &mut Vec<Option<Trail>>,
    tolerance: Option<u32>,
    stepped: bool,
) -> (Runs, Vec<(Point, Point)>) {
    let (mut rows, mut courses) = (Vec::new(), Vec::new());
    trails.resize(sheet.rows, None);
    for (row, (at, trail)) in points.zip(trails).enumerate() {
        let (tolerance, at) = (tolerance.filter(|_| at.is_some()), at.unwrap_or_default());
        match (trail.as_mut(), tolerance) {
            (Some(trail), Some(tolerance)) if stepped => trail.follow(at, tolerance),
            (Some(_), Some(_)) => {}
            _ => *trail = tolerance.map(|_| Trail::new(at)),
        }
        let (jump, Trail { pace, rests, .. }) = (minus(at, point(sheet.field(row))), trail.unwrap_or(Trail::new(at)));
        if reach(jump) > tolerance.unwrap_or(0) || (rests && (reach(jump) > 0 || reach(sheet.course(row)) > 0)) {
            rows.push(row);
            courses.push((jump, pace));
        }
    }
    (rows.into_iter().collect(), courses)
}
