//! The world at the start: a hall and some workers for each seat, and the armies.

use phalanx_core::*;

use crate::{
    Activity, Balance, Building, Kind, Player, Resource, Skirmish, Structure, Task, Tile, Unit, act::UNPLANNED,
    balance::PITCHED_BATTLE, ground::Ground, island::Layout, tuning::Tuning,
};

/// Between neighbours in the ranks.
const SPACING: Fix32 = Fix32::lit("1.25");
/// From each army to the border of its share of the island.
const MARGIN: Fix32 = Fix32::int(3);
/// From a hall to the middle of its army, in tiles.
const MUSTER: i32 = 4;
/// What each seat has on top in a drill, of gold and of wood.
const DRILL_PURSE: u32 = 1_000;
/// The kinds in the ranks, over and over.
const MIX: [Kind; 7] =
    [Kind::Soldier, Kind::Archer, Kind::Soldier, Kind::Rider, Kind::Archer, Kind::Soldier, Kind::Archer];

impl Unit {
    /// A fresh unit on guard.
    pub(crate) fn new(owner: Seat, kind: Kind, pos: Vec2, balance: &Balance) -> Self {
        Self {
            owner,
            kind,
            pos,
            hp: balance.unit(kind).hp,
            activity: Activity::Idle,
            aim: pos,
            reload: 0,
            load: 0,
            cargo: Resource::Gold,
            task: Task::Guard,
            goal: pos,
            way: pos,
            room: Fix32::ONE,
            waypoint: UNPLANNED,
            target: Id::NONE,
            site: Id::NONE,
        }
    }
}

pub(crate) fn world(setup: &Setup) -> Skirmish {
    let (fighters, quick, tuning) =
        (setup.rule("units") as u32, setup.rule("quick") == 1, setup.packs().data::<Tuning>());
    let (layout, seats) = (Layout::new(setup, quick), setup.seats.len() as u32);
    let (armies, pitched) = (if quick { 1 } else { seats }, fighters >= PITCHED_BATTLE);
    let tiles = layout.generate(setup.dice("island"), pitched);
    let stock = Grid::from_fn(tiles.width(), tiles.height(), |cell| match tiles[cell] {
        Tile::Tree => tuning.tree,
        Tile::Gold => tuning.vein,
        _ => 0,
    });
    let balance = Value::new(Balance::new(setup));
    let (players, buildings, units) = Default::default();
    let mut world = Skirmish { balance, tiles, stock, players, buildings, units, ways: Cache::new() };

    let (hall, bonus) = (*world.balance.building(Structure::Hall), if quick { DRILL_PURSE } else { 0 });
    for seat in setup.seats() {
        let (corner, pos) = (layout.hall(seat).offset(-1, -1), world.ground().centre(layout.hall(seat)));
        world.cover(corner, hall.size, Tile::Building);
        world.buildings.spawn(Building::new(seat, Structure::Hall, pos, hall.hp));
        world.players.spawn(Player {
            gold: tuning.gold.saturating_add(bonus),
            wood: tuning.wood.saturating_add(bonus),
            population: tuning.workers + if u32::from(seat.0) < armies { fighters / armies } else { 0 },
            housing: world.housing(seat),
            temper: setup.dice("temper").of(seat).word() as u32,
            ..Player::default()
        });
        // The workers start behind the hall, and at work: two at the gold for each one at the trees.
        for worker in 0..tuning.workers as i32 {
            let (ground, row) = (world.ground(), world.units.len());
            let offset = Vec2::new(-ground.span(5) / 2, SPACING * (worker % 6 * 2 - 5) / 2);
            let spot = ground.nearest_open(pos + offset.rotated(layout.bearing(seat)));
            world.enlist(vec![Unit::new(seat, Kind::Worker, spot, &world.balance)]);
            world.gather_near(row, spot, if worker % 3 == 2 { Resource::Wood } else { Resource::Gold });
        }
    }
    let facings: Vec<_> = (0..armies as u16).map(|seat| layout.bearing(Seat(seat)).direction()).collect();
    world.enlist(ranks(fighters / armies, &facings, pitched && armies > 1, &layout, world.ground(), &world.balance));
    world
}

/// The same army of `each` units for every facing, turned about the middle of the island.
fn ranks(
    each: u32,
    facings: &[Vec2],
    pitched: bool,
    layout: &Layout,
    ground: Ground<'_>,
    balance: &Balance,
) -> Vec<Unit> {
    let middle = ground.middle();
    let muster = if pitched { Vec2::ZERO } else { Vec2::int((MUSTER - layout.home) * ground.tile, 0) };
    let place = |offset: Vec2, to: Vec2| middle + to * offset.x + Vec2::new(-to.y, to.x) * offset.y;

    // Seat 0's share is the wedge about the west, and `border` runs along its edge.
    let (border, reach) = (layout.half_share().direction(), (Fix32::int(ground.paces() / 2) / SPACING).floor());
    let mut spots = Vec::new();
    for offset in (-reach..=reach).flat_map(|y| (-reach..=reach).map(move |x| Vec2::int(x, y) * SPACING)) {
        let in_share = layout.seats == 1 || -offset.x * border.y - offset.y.abs() * border.x >= MARGIN;
        if in_share && facings.iter().all(|&facing| ground.is_open(place(offset, facing))) {
            spots.push(offset);
        }
    }
    // The least disc that holds the army. The spots stay row by row, so neighbours on the ground are so in memory.
    let mut radius = Fix32::ZERO;
    for bit in (12..28).rev() {
        let wider = radius + Fix32::from_bits(1 << bit);
        if spots.iter().filter(|spot| spot.within(muster, wider)).count() < each as usize {
            radius = wider;
        }
    }
    spots.retain(|spot| spot.within(muster, radius + Fix32::from_bits(1 << 12)));

    let mut units = Vec::new();
    for (owner, &facing) in (0..).map(Seat).zip(facings) {
        // Where the island has too few spots, units share them, and the crowd spreads out by itself.
        for (&offset, &kind) in spots.iter().cycle().zip(MIX.iter().cycle()).take(each as usize) {
            let unit = Unit::new(owner, kind, place(offset, facing), balance);
            // Each makes for the nearest point of its border, so the whole front meets at once.
            let edge = Vec2::new(-border.x, if offset.y < Fix32::ZERO { -border.y } else { border.y });
            let goal = place(edge * offset.dot(edge).narrow().max(Fix32::ZERO), facing);
            let goal = if ground.is_open(goal) { goal } else { middle };
            units.push(if pitched { Unit { task: Task::AttackMove, goal, way: middle, ..unit } } else { unit });
        }
    }
    units
}
