//! What packs may change. The ranges keep every sum of blows within an `i32`, and every search short.

use std::collections::BTreeMap;

use phalanx_core::{
    Fix32, Portable,
    pack::{Data, Key, Mistake},
};

use crate::{Kind, Stats};

/// The most waves. Every turn looks at each.
const MAX_WAVES: usize = 256;
/// The most damage of a hit, before the bonus.
const MAX_DAMAGE: i32 = 1_000;
/// The furthest that a unit sees or strikes.
const MAX_REACH: Fix32 = Fix32::int(32);

/// The numbers that do not follow from the size of the battle. [`Balance`](crate::Balance) says what each means.
#[derive(Portable)]
pub(crate) struct Tuning {
    pub queue_limit: u32,
    pub gold: u32,
    pub income: u32,
    pub sight: Fix32,
    pub hit_percent: u32,
    pub bonus_percent: i32,
    /// For each pace of a tile's side, so that bases grow with the battle.
    pub base_hp: i32,
    pub base_damage: (i32, i32),
    pub base_reload: u8,
    pub soldier: Stats,
    pub archer: Stats,
    pub rider: Stats,
    pub waves: BTreeMap<String, Wave>,
}

/// Free squads that leave every standing base in one turn, as far as its army has room.
#[derive(Portable)]
pub(crate) struct Wave {
    pub turn: u64,
    pub kind: Kind,
    pub squads: u8,
}

impl Default for Tuning {
    fn default() -> Self {
        let hundredths = |count| Fix32::ratio(count, 100);
        let stats = |cost, training, hp, speed, range, damage, reload, beats| Stats {
            cost,
            training,
            hp,
            speed: hundredths(speed),
            range: hundredths(range),
            damage,
            reload,
            beats,
        };
        Self {
            queue_limit: 5,
            gold: 200,
            income: 1,
            sight: Fix32::int(9),
            hit_percent: 85,
            bonus_percent: 160,
            base_hp: 12_000,
            base_damage: (15, 30),
            base_reload: 20,
            soldier: stats(50, 30, 110, 13, 140, (7, 13), 20, Kind::Rider),
            archer: stats(60, 35, 55, 12, 650, (4, 9), 30, Kind::Soldier),
            rider: stats(80, 45, 150, 21, 150, (10, 17), 22, Kind::Archer),
            waves: BTreeMap::new(),
        }
    }
}

fn check_damage(at: &Key, (least, most): (i32, i32)) -> Result<(), Mistake> {
    at.range(0, least, 0..=MAX_DAMAGE)?;
    at.range(1, most, 0..=MAX_DAMAGE)?;
    at.require(least <= most, &["0", "1"], "the least damage comes first")
}

impl Data for Tuning {
    fn check(&self, at: &Key) -> Result<(), Mistake> {
        at.range("queue_limit", self.queue_limit, 0..=100)?;
        at.range("sight", self.sight, Fix32::ZERO..=MAX_REACH)?;
        at.range("hit_percent", self.hit_percent, 0..=100)?;
        at.range("bonus_percent", self.bonus_percent, 0..=1_000)?;
        at.range("base_hp", self.base_hp, 1..=1_000_000)?;
        check_damage(&at.join("base_damage"), self.base_damage)?;
        for (name, stats) in [("soldier", &self.soldier), ("archer", &self.archer), ("rider", &self.rider)] {
            let at = at.join(name);
            at.range("hp", stats.hp, 1..=1_000_000)?;
            // A longer step could cross a tile of rock.
            at.range("speed", stats.speed, Fix32::ZERO..=Fix32::ONE)?;
            at.range("range", stats.range, Fix32::ZERO..=MAX_REACH)?;
            check_damage(&at.join("damage"), stats.damage)?;
        }
        at.require(self.waves.len() <= MAX_WAVES, &["waves"], format_args!("there can be {MAX_WAVES} at most"))?;
        self.waves.iter().try_for_each(|(name, wave)| {
            let at = at.join("waves").join(name);
            at.range("turn", wave.turn, 1..=u64::MAX)?;
            at.range("squads", wave.squads, 1..=40)
        })
    }
}
