//! Finding enemies. Most units have none near, and learn that from one byte.

use phalanx_core::*;

use crate::Skirmish;

/// A zone is 2 to the power of this many paces wide.
const ZONE_SHIFT: i32 = 2;
/// A search looks this far first. In a melee that spares it most of the enemies in sight.
const CLOSE: Fix32 = Fix32::int(4);

/// Who is near whom, as the turn found them.
pub(crate) struct Foes {
    /// For each zone, a bit for each seat that has a unit or a building within sight or range of it.
    zones: Vec<u8>,
    width: usize,
    /// The units that have an enemy near, seat by seat, so that a search never wades through friends.
    fronts: Vec<SpatialIndex>,
}

#[inline]
fn bit(seat: Seat) -> u8 {
    1 << (seat.0 & 7)
}

#[inline]
fn zone(width: usize, pos: Vec2) -> usize {
    let along = |paces: Fix32| ((paces.floor() >> ZONE_SHIFT).cast_unsigned() as usize).min(width - 1);
    along(pos.y) * width + along(pos.x)
}

/// Gives each zone the bits of the two that lie `stride` from it. Bits that wrap round a row only cost a search.
#[inline(never)]
fn spread(zones: &mut [u8], stride: usize) {
    let before = zones.to_vec();
    zones.iter_mut().zip(&before[stride..]).for_each(|(zone, next)| *zone |= next);
    zones[stride..].iter_mut().zip(&before).for_each(|(zone, last)| *zone |= last);
}

/// The zones of a world, and how many there are in a row.
fn survey(world: &Skirmish) -> (Vec<u8>, usize) {
    let (ground, balance, buildings) = (world.ground(), &*world.balance, &world.buildings);
    let width = (ground.paces() >> ZONE_SHIFT) as usize + 1;
    let mut zones = vec![0; width * width];
    for (&owner, &pos) in world.units.owner.iter().zip(&world.units.pos) {
        zones[zone(width, pos)] |= bit(owner);
    }
    for ((&owner, &kind), &pos) in buildings.owner.iter().zip(&buildings.kind).zip(&buildings.pos) {
        let corner = |far| zone(width, ground.wall(pos, balance.building(kind).size, Vec2::new(far, far)));
        let (first, last) = (corner(Fix32::MIN), corner(Fix32::MAX));
        for row in first / width..=last / width {
            zones[row * width..][first % width..=last % width].iter_mut().for_each(|zone| *zone |= bit(owner));
        }
    }
    let ranges = balance.units.iter().map(|stats| stats.weapon.range + stats.weapon.blast);
    let reach = ranges.chain(balance.buildings.iter().map(|stats| stats.weapon.range + stats.weapon.blast));
    for _ in 0..=(reach.fold(balance.sight, Fix32::max).ceil() - 1) >> ZONE_SHIFT {
        spread(&mut zones, 1);
        spread(&mut zones, width);
    }
    (zones, width)
}

impl Foes {
    #[inline(never)]
    pub(crate) fn new(world: &Skirmish) -> Self {
        let ((zones, width), mut fronts) = (survey(world), vec![Vec::new(); world.players.len()]);
        for (row, (&pos, &owner)) in world.units.pos.iter().zip(&world.units.owner).enumerate() {
            if zones[zone(width, pos)] & !bit(owner) != 0
                && let Some(front) = fronts.get_mut(owner.index())
            {
                front.push((row, pos));
            }
        }
        Self { zones, width, fronts: fronts.into_iter().map(|front| SpatialIndex::new(CLOSE, front)).collect() }
    }

    /// False if nothing of another seat's is within sight or range.
    #[inline]
    pub(crate) fn may_be_near(&self, of: Seat, pos: Vec2) -> bool {
        self.zones[zone(self.width, pos)] & !bit(of) != 0
    }

    /// Visits the row and place of each enemy unit within `radius`.
    #[inline]
    pub(crate) fn each_within(&self, of: Seat, pos: Vec2, radius: Fix32, mut visit: impl FnMut(usize, Vec2)) {
        for (seat, front) in (0..).map(Seat).zip(&self.fronts) {
            if seat != of {
                front.within(pos, radius).for_each(|(row, at)| visit(row, at));
            }
        }
    }

    /// The row and place of the nearest enemy unit.
    #[inline(never)]
    pub(crate) fn nearest(&self, of: Seat, pos: Vec2, radius: Fix32) -> Option<(usize, Vec2)> {
        let (mut reach, mut best, mut found) = (radius.min(CLOSE), Fix64::MAX, None);
        loop {
            self.each_within(of, pos, reach, |row, at| {
                if pos.distance_squared(at) < best {
                    (best, found) = (pos.distance_squared(at), Some((row, at)));
                }
            });
            if found.is_some() || reach >= radius {
                return found;
            }
            reach = radius;
        }
    }
}
