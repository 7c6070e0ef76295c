//! What packs may change. The ranges keep every sum within its type, and every search short.

use std::collections::BTreeMap;

use phalanx_core::{
    Fix32, Portable,
    pack::{Data, Key, Mistake},
};

use crate::{BuildingStats, Cost, Kind, Structure, UnitStats, Weapon};

/// The most waves. Every turn looks at each.
const MAX_WAVES: usize = 256;
/// The most damage of a hit, before the bonus.
const MAX_DAMAGE: i64 = 1_000;
/// The most hit points, before buildings grow with the battle.
const MAX_HP: i64 = 1_000_000;
/// The furthest that anything sees or strikes.
const MAX_REACH: Fix32 = Fix32::int(32);
/// The widest blast.
const MAX_BLAST: Fix32 = Fix32::int(4);

/// The numbers that do not follow from the rules of the match. [`Balance`](crate::Balance) says what most of them mean.
#[derive(Portable)]
pub(crate) struct Tuning {
    /// What each seat starts with.
    pub gold: u32,
    pub wood: u32,
    pub workers: u32,
    /// The wood in a tree, and the gold in one tile of a vein.
    pub tree: u32,
    pub vein: u32,
    pub max_housing: u32,
    pub income: u32,
    pub load: u8,
    pub stroke: u8,
    pub stroke_turns: u8,
    pub sight: Fix32,
    pub bonus_percent: i32,
    pub worker: UnitStats,
    pub soldier: UnitStats,
    pub archer: UnitStats,
    pub rider: UnitStats,
    pub catapult: UnitStats,
    pub hall: BuildingStats,
    pub house: BuildingStats,
    pub barracks: BuildingStats,
    pub stable: BuildingStats,
    pub workshop: BuildingStats,
    pub tower: BuildingStats,
    pub waves: BTreeMap<String, Wave>,
}

/// Free units that leave a hall of every seat in one turn. They need no houses, but stop at the most that a seat can have.
#[derive(Portable)]
pub(crate) struct Wave {
    pub turn: u64,
    pub kind: Kind,
    pub count: u8,
}

impl Tuning {
    /// In the order of [`Kind`].
    pub(crate) fn units(&self) -> [(&str, &UnitStats); 5] {
        let Self { worker, soldier, archer, rider, catapult, .. } = self;
        [("worker", worker), ("soldier", soldier), ("archer", archer), ("rider", rider), ("catapult", catapult)]
    }

    /// In the order of [`Structure`].
    pub(crate) fn buildings(&self) -> [(&str, &BuildingStats); 6] {
        [
            ("hall", &self.hall),
            ("house", &self.house),
            ("barracks", &self.barracks),
            ("stable", &self.stable),
            ("workshop", &self.workshop),
            ("tower", &self.tower),
        ]
    }
}

impl Default for Tuning {
    fn default() -> Self {
        use {Kind::*, Structure::*};
        let hundredths = |count| Fix32::ratio(count, 100);
        let weapon = |range, damage, reload| Weapon { range: hundredths(range), damage, reload, blast: Fix32::ZERO };
        let unit = |(gold, wood), trained_at, training, hp, speed, weapon, beats, siege_percent| {
            let (cost, speed) = (Cost { gold, wood }, hundredths(speed));
            UnitStats { cost, trained_at, training, hp, speed, weapon, beats, siege_percent }
        };
        let building = |(gold, wood), size, work, hp, housing, weapon| BuildingStats {
            cost: Cost { gold, wood },
            size,
            work,
            hp,
            housing,
            weapon,
        };
        let (unarmed, stone) = (weapon(0, (0, 0), 0), Weapon { blast: hundredths(130), ..weapon(1000, (24, 32), 70) });
        Self {
            gold: 150,
            wood: 150,
            workers: 6,
            tree: 60,
            vein: 1_000,
            max_housing: 80,
            income: 1,
            load: 10,
            stroke: 2,
            stroke_turns: 10,
            sight: Fix32::int(10),
            bonus_percent: 200,
            worker: unit((50, 0), Hall, 100, 40, 18, weapon(130, (2, 4), 20), None, 100),
            soldier: unit((50, 10), Barracks, 100, 100, 15, weapon(140, (8, 12), 20), Some(Rider), 100),
            archer: unit((40, 25), Barracks, 100, 55, 15, weapon(700, (7, 11), 24), Some(Soldier), 50),
            rider: unit((80, 10), Stable, 130, 160, 25, weapon(150, (11, 15), 20), Some(Archer), 100),
            catapult: unit((90, 110), Workshop, 220, 90, 12, stone, None, 500),
            hall: building((100, 250), 3, 700, 1_200, 15, weapon(700, (6, 10), 20)),
            house: building((0, 40), 2, 160, 200, 10, unarmed),
            barracks: building((0, 120), 3, 340, 500, 0, unarmed),
            stable: building((30, 120), 3, 340, 500, 0, unarmed),
            workshop: building((60, 140), 3, 400, 500, 0, unarmed),
            tower: building((50, 90), 2, 400, 500, 0, weapon(800, (11, 15), 16)),
            waves: BTreeMap::new(),
        }
    }
}

/// Checks whole numbers, each given with its name, least value and greatest value.
fn check_ranges(at: &Key, ranges: &[(&str, i64, i64, i64)]) -> Result<(), Mistake> {
    ranges.iter().try_for_each(|&(name, value, least, most)| at.range(name, value, least..=most))
}

fn check_weapon(at: &Key, weapon: &Weapon) -> Result<(), Mistake> {
    let (at, (least, most)) = (at.join("weapon"), weapon.damage);
    at.range("range", weapon.range, Fix32::ZERO..=MAX_REACH)?;
    at.range("blast", weapon.blast, Fix32::ZERO..=MAX_BLAST)?;
    let at = at.join("damage");
    check_ranges(&at, &[("0", least.into(), 0, MAX_DAMAGE), ("1", most.into(), 0, MAX_DAMAGE)])?;
    at.require(least <= most, &["0", "1"], "the least damage comes first")
}

impl Data for Tuning {
    fn check(&self, at: &Key) -> Result<(), Mistake> {
        let any = u32::MAX.into();
        let ranges = [
            ("workers", self.workers.into(), 0, 50),
            ("tree", self.tree.into(), 1, any),
            ("vein", self.vein.into(), 1, any),
            ("max_housing", self.max_housing.into(), 0, 1_000),
            ("load", self.load.into(), 1, 255),
            ("stroke", self.stroke.into(), 1, 255),
            ("bonus_percent", self.bonus_percent.into(), 0, 1_000),
        ];
        check_ranges(at, &ranges)?;
        at.range("sight", self.sight, Fix32::ZERO..=MAX_REACH)?;
        for (name, stats) in self.units() {
            let at = at.join(name);
            check_ranges(
                &at,
                &[("hp", stats.hp.into(), 1, MAX_HP), ("siege_percent", stats.siege_percent.into(), 0, 1_000)],
            )?;
            // A longer step could cross a tile of rock.
            at.range("speed", stats.speed, Fix32::ZERO..=Fix32::ONE)?;
            check_weapon(&at, &stats.weapon)?;
        }
        for (name, stats) in self.buildings() {
            // The island is laid out for a hall of three tiles.
            let (at, sizes) = (at.join(name), if name == "hall" { (3, 3) } else { (1, 5) });
            let ranges = [
                ("size", stats.size.into(), sizes.0, sizes.1),
                ("work", stats.work.into(), 1, any),
                ("hp", stats.hp.into(), 1, MAX_HP),
                ("housing", stats.housing.into(), 0, 1_000),
            ];
            check_ranges(&at, &ranges)?;
            check_weapon(&at, &stats.weapon)?;
        }
        at.require(self.waves.len() <= MAX_WAVES, &["waves"], &format!("there can be {MAX_WAVES} at most")[..])?;
        self.waves.iter().try_for_each(|(name, wave)| {
            let ranges =
                [("turn", wave.turn.min(i64::MAX as u64) as i64, 1, i64::MAX), ("count", wave.count.into(), 1, 40)];
            check_ranges(&at.join("waves").join(&name[..]), &ranges)
        })
    }
}
