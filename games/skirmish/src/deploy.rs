//! The armies at the start.

use phalanx_core::*;

use crate::{
    Balance, Kind, Stance, Unit,
    island::{Ground, HOME, SIDE, bearing},
};

/// From this many units on, the armies start face to face and advancing: the island is too large to walk first.
const PITCHED_BATTLE: u32 = 2_000;
/// Between neighbours in the ranks.
const SPACING: Fix32 = Fix32::lit("1.25");
/// From each army to the border of its share of the island.
const MARGIN: Fix32 = Fix32::int(3);
/// The kinds in the ranks, over and over.
const MIX: [Kind; 7] =
    [Kind::Soldier, Kind::Archer, Kind::Soldier, Kind::Rider, Kind::Archer, Kind::Soldier, Kind::Archer];

impl Unit {
    /// A fresh unit on guard.
    pub(crate) fn new(owner: Seat, kind: Kind, pos: Vec2, balance: &Balance) -> Self {
        let (hp, stance, way) = (balance.of(kind).hp, Stance::Guard, Cell::default());
        Self { owner, kind, pos, hp, stance, goal: pos, way, room: Fix32::ZERO, target: Id::NONE, aim: pos, reload: 0 }
    }
}

/// The same army of `each` units for every seat, turned about the middle of the island.
pub(crate) fn armies(each: u32, seats: u32, ground: Ground<'_>, balance: &Balance) -> Table<Unit> {
    let (middle, pitched) = (ground.middle(), each * seats >= PITCHED_BATTLE);
    let muster = if pitched { Vec2::ZERO } else { Vec2::int((5 - HOME) * ground.tile, 0) };
    let facings: Vec<_> = (0..seats as u16).map(|seat| bearing(Seat(seat), seats).direction()).collect();
    let place = |offset: Vec2, to: Vec2| middle + to * offset.x + Vec2::new(-to.y, to.x) * offset.y;

    // Seat 0's share is the wedge about the west, and `border` runs along its edge.
    let border = Angle::from_bits((32_768 / seats) as u16).direction();
    let in_share = |offset: &Vec2| seats == 1 || -offset.x * border.y - offset.y.abs() * border.x >= MARGIN;
    let reach = (Fix32::int(SIDE / 2 * ground.tile) / SPACING).floor();
    let mut spots: Vec<_> = (-reach..=reach)
        .flat_map(|y| (-reach..=reach).map(move |x| Vec2::int(x, y) * SPACING))
        .filter(in_share)
        .filter(|&offset| facings.iter().all(|&facing| ground.is_open(place(offset, facing))))
        .collect();
    spots.sort_by_key(|offset| offset.distance_squared(muster));
    spots.truncate(each as usize);
    // Neighbours on the ground become neighbours in memory.
    spots.sort_by_key(|offset| (offset.y, offset.x));

    let mut units = Vec::new();
    for (owner, &facing) in (0..).map(Seat).zip(&facings) {
        // Where rock leaves too few spots, units share them, and the crowd spreads out by itself.
        for (&offset, &kind) in spots.iter().cycle().zip(MIX.iter().cycle()).take(each as usize) {
            let unit = Unit::new(owner, kind, place(offset, facing), balance);
            // Each makes for the nearest point of its border, so the whole front meets at once.
            let edge = Vec2::new(-border.x, if offset.y < Fix32::ZERO { -border.y } else { border.y });
            let goal = place(edge * offset.dot(edge).narrow().max(Fix32::ZERO), facing);
            let (stance, way) = (Stance::Attack, ground.cell(middle));
            units.push(if pitched && seats > 1 { Unit { stance, goal, way, ..unit } } else { unit });
        }
    }
    units.into_iter().collect()
}
