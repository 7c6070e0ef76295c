//! Range and nearest queries over points.

use alloc::{vec, vec::Vec};

use crate::{Fix32, Vec2};

/// Buckets that the index may have for each point. Where the points lie further apart, the buckets grow instead, so
/// one far-off point cannot make the index large.
const MAX_BUCKETS_PER_POINT: u64 = 16;

/// Points sorted into square buckets. It is cheap enough to build anew in each turn, from a column of positions.
///
/// Each point has a key, usually its row. Results depend only on the points and their order, never on the target.
///
/// ```
/// use phalanx_core::{Fix32, SpatialIndex, Vec2};
///
/// let points = [Vec2::int(0, 0), Vec2::int(3, 4), Vec2::int(40, 40)];
/// let index = SpatialIndex::new(Fix32::int(4), points.iter().copied().enumerate());
/// assert_eq!(index.within(Vec2::ZERO, Fix32::int(5)).count(), 2);
/// assert_eq!(index.nearest(Vec2::int(1, 1), Fix32::int(100), |row| row != 0), Some((1, points[1])));
/// ```
#[derive(Clone, Debug)]
pub struct SpatialIndex {
    /// A bucket's side is 2 to the power of this, in the bits of a `Fix32`.
    shift: u32,
    /// The first bucket's column and row.
    origin: (i32, i32),
    width: i32,
    height: i32,
    /// Where each bucket starts among the points, row by row, and where the last one ends.
    starts: Vec<u32>,
    points: Vec<(Vec2, u32)>,
}

impl SpatialIndex {
    /// Indexes pairs of key and point. `bucket` is best near the usual radius of a query, and is rounded up to a power
    /// of two. Keys must fit in 32 bits.
    #[inline(never)]
    pub fn new(bucket: Fix32, points: impl IntoIterator<Item = (usize, Vec2)>) -> Self {
        let given: Vec<_> = points.into_iter().map(|(key, point)| (point, key as u32)).collect();
        let first = given.first().map_or(Vec2::ZERO, |first| first.0);
        let (low, high) = given.iter().fold((first, first), |(low, high), (point, _)| {
            (Vec2::new(low.x.min(point.x), low.y.min(point.y)), Vec2::new(high.x.max(point.x), high.y.max(point.y)))
        });
        let side = |low: Fix32, high: Fix32, shift: u32| {
            u64::from((high.to_bits() >> shift).abs_diff(low.to_bits() >> shift)) + 1
        };
        let mut shift = bucket.to_bits().clamp(4, 1 << 30).cast_unsigned().next_power_of_two().ilog2();
        while side(low.x, high.x, shift) * side(low.y, high.y, shift) > (given.len() as u64 + 1) * MAX_BUCKETS_PER_POINT
        {
            shift += 1;
        }
        let (width, height) = (side(low.x, high.x, shift) as i32, side(low.y, high.y, shift) as i32);
        let origin = (low.x.to_bits() >> shift, low.y.to_bits() >> shift);
        let bucket_of = |point: Vec2| {
            ((point.y.to_bits() >> shift) - origin.1) as usize * width as usize
                + ((point.x.to_bits() >> shift) - origin.0) as usize
        };

        // A counting sort. Filling each bucket from its end leaves `starts` at the beginnings.
        let mut starts = vec![0u32; width as usize * height as usize + 1];
        given.iter().for_each(|(point, _)| starts[bucket_of(*point)] += 1);
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut points = vec![(Vec2::ZERO, 0); given.len()];
        for &item in given.iter().rev() {
            let start = &mut starts[bucket_of(item.0)];
            *start -= 1;
            points[*start as usize] = item;
        }
        Self { shift, origin, width, height, starts, points }
    }

    /// The keys and points no further than `radius` from `centre`: bucket by bucket, and in each in the order given.
    #[inline]
    pub fn within(&self, centre: Vec2, radius: Fix32) -> impl Iterator<Item = (usize, Vec2)> {
        let reach = Vec2::new(radius, radius);
        let (low, high) = (self.bucket(centre - reach), self.bucket(centre + reach));
        let (mut rows, mut run) = (low.1.max(0)..(high.1 + 1).min(self.height), [].iter());
        // Written out, as a `flat_map` is not inlined here and keeps its state in memory.
        core::iter::from_fn(move || {
            loop {
                match run.next() {
                    Some(&(point, key)) if centre.within(point, radius) => return Some((key as usize, point)),
                    Some(_) => {}
                    None => run = self.run(rows.next()?, low.0, high.0).iter(),
                }
            }
        })
    }

    /// The nearest point within `radius` whose key is accepted. Of equally near ones, the lowest key wins.
    pub fn nearest(&self, centre: Vec2, radius: Fix32, mut accept: impl FnMut(usize) -> bool) -> Option<(usize, Vec2)> {
        let radius = u64::try_from(radius.to_bits()).ok()?;
        let (mut best, mut found) = ((radius * radius, u64::MAX), None);
        let (x, y) = self.bucket(centre);
        let (to_right, to_bottom) = (self.width - 1 - x, self.height - 1 - y);
        // Search rings of buckets outwards, from the first that touches the index to the last.
        for ring in (-x).max(-to_right).max(-y).max(-to_bottom).max(0)..=x.max(to_right).max(y).max(to_bottom) {
            let gap = ((ring - 1).max(0) as u64) << self.shift;
            if gap.saturating_mul(gap) > best.0 {
                break;
            }
            let mut search = |row: i32, from: i32, to: i32| {
                for &(point, key) in self.run(row, from, to) {
                    let rank = (centre.squared_bits(point), u64::from(key));
                    if rank < best && accept(key as usize) {
                        (best, found) = (rank, Some((key as usize, point)));
                    }
                }
            };
            let (top, bottom) = (y - ring, y + ring);
            if top >= 0 {
                search(top, x - ring, x + ring);
            }
            // Once both sides lie outside the index, walking them would only make a tall index cost its height squared.
            if ring <= x.max(to_right) {
                for row in (top + 1).max(0)..bottom.min(self.height) {
                    search(row, x - ring, x - ring);
                    search(row, x + ring, x + ring);
                }
            }
            if ring > 0 && bottom < self.height {
                search(bottom, x - ring, x + ring);
            }
        }
        found
    }

    /// The column and row of a point's bucket, which may lie outside the index.
    #[inline]
    fn bucket(&self, point: Vec2) -> (i32, i32) {
        ((point.x.to_bits() >> self.shift) - self.origin.0, (point.y.to_bits() >> self.shift) - self.origin.1)
    }

    /// The points of the buckets `from..=to` in one row, which lie side by side.
    #[inline]
    fn run(&self, row: i32, from: i32, to: i32) -> &[(Vec2, u32)] {
        let (from, end) = (from.max(0), (to + 1).min(self.width));
        if from >= end {
            return &[];
        }
        let first = row as usize * self.width as usize;
        &self.points[self.starts[first + from as usize] as usize..self.starts[first + end as usize] as usize]
    }
}
