//! The shape of the map, and the market of one location.

use std::ops::Range;

use phalanx_core::{Date, Fix32};

use crate::{
    Job, Location, LocationId, Numbers, Offer, Realms,
    numbers::{part, share},
    state::JOBS,
};

/// The days that every month has. One district is reviewed on each.
const DISTRICTS: u32 = 28;

/// Where locations lie: in rows of equal width, of which the last may be short.
#[derive(Clone, Copy)]
pub struct Atlas {
    width: u32,
    len: u32,
}

impl Atlas {
    pub fn new(len: u32) -> Self {
        Self { width: len.saturating_sub(1).isqrt() + 1, len }
    }

    pub fn contains(self, location: LocationId) -> bool {
        location < self.len
    }

    /// The location that lies `east` and `south` of another, if that is on the map.
    pub fn offset(self, from: LocationId, (east, south): (i32, i32)) -> Option<LocationId> {
        let x = (from % self.width).checked_add_signed(east).filter(|&x| x < self.width)?;
        let y = (from / self.width).checked_add_signed(south)?;
        Some(y * self.width + x).filter(|&location| self.contains(location))
    }

    pub const DIRECTIONS: [(i32, i32); 4] = [(0, -1), (1, 0), (0, 1), (-1, 0)];

    pub fn neighbours(self, of: LocationId) -> impl Iterator<Item = LocationId> {
        Self::DIRECTIONS.into_iter().filter_map(move |direction| self.offset(of, direction))
    }

    /// The locations up to `radius` steps away, nearest first.
    pub fn around(self, centre: LocationId, radius: i32) -> impl Iterator<Item = LocationId> {
        let ring = |r: i32| (0..r).flat_map(move |i| [(i, i - r), (r - i, i), (-i, r - i), (i - r, -i)]);
        [(0, 0)].into_iter().chain((1..=radius).flat_map(ring)).filter_map(move |step| self.offset(centre, step))
    }

    /// The next location on the way. North comes first and south last, which avoids the gap in the last row.
    pub fn towards(self, from: LocationId, to: LocationId) -> LocationId {
        let (x, goal_x) = (from % self.width, to % self.width);
        if to / self.width < from / self.width {
            from - self.width
        } else if x != goal_x {
            if x < goal_x { from + 1 } else { from - 1 }
        } else {
            to.min(from + self.width)
        }
    }

    /// The locations that are reviewed on a day. They lie together, as do their pops, so a review marks few pieces.
    pub fn district(self, date: Date) -> Range<LocationId> {
        let border = |day: u32| day.min(DISTRICTS) * self.len / DISTRICTS;
        border(u32::from(date.day()) - 1)..border(date.day().into())
    }
}

impl Realms {
    pub(crate) fn atlas(&self) -> Atlas {
        Atlas::new(self.locations.len() as u32)
    }
}

impl Location {
    /// Wages fall as workers crowd their posts, and prices rise as people crowd the land.
    pub(crate) fn market(&self, workers: [u64; JOBS], date: Date, numbers: &Numbers) -> [Offer; JOBS] {
        const HALF: Fix32 = Fix32::ratio(1, 2);
        let room = part(self.land, self.development);
        let prices = HALF + HALF * share(workers.iter().sum(), part(room, self.harvest));
        Job::ALL.map(|job| {
            let rates = numbers.jobs[job as usize];
            let posts = part(room, rates.posts);
            let demand = HALF + share(posts, posts + workers[job as usize]);
            let season = numbers.seasons[usize::from(date.month() - 1)];
            let weather = if job == Job::Farmer { self.harvest * season } else { Fix32::ONE };
            let wage = rates.wage * demand * weather * (Fix32::ONE - self.ruin);
            Offer { wage, buys: Fix32::ONE / (rates.needs * prices) }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_march_arrives_by_neighbours() {
        for atlas in (1..=20).map(Atlas::new) {
            for (from, to) in (0..atlas.len).flat_map(|from| (0..atlas.len).map(move |to| (from, to))) {
                let mut at = from;
                for _ in 0..2 * atlas.width {
                    let next = atlas.towards(at, to);
                    assert!(at == to && next == to || atlas.neighbours(at).any(|near| near == next));
                    at = next;
                }
                assert_eq!(at, to);
            }
        }
    }

    #[test]
    fn a_search_meets_each_location_once() {
        let mut found: Vec<_> = Atlas::new(23).around(7, 10).collect();
        assert_eq!(found[..5], [7, 2, 8, 12, 6]);
        found.sort();
        assert_eq!(found, Vec::from_iter(0..23));
    }

    #[test]
    fn february_reviews_each_location_once() {
        for len in [1, 27, 28, 29, 30_000] {
            let days = (1..=28).filter_map(|day| Date::new(1401, 2, day));
            assert!(days.flat_map(|date| Atlas::new(len).district(date)).eq(0..len));
            assert!(Atlas::new(len).district(Date::new(1401, 1, 29).unwrap()).is_empty());
        }
    }
}
