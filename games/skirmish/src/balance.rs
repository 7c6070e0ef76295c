//! Every number that sets how a match plays. Lengths are in paces, the room that one unit takes, and times in turns.

use phalanx_core::*;

use crate::{Kind, Structure, tuning::Tuning};

/// From this many fighters on, the armies start face to face and advancing: the island is too large to walk first.
pub(crate) const PITCHED_BATTLE: u32 = 2_000;

/// A price.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
pub struct Cost {
    /// In gold.
    pub gold: u32,
    /// In wood.
    pub wood: u32,
}

/// How a unit or a building strikes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
pub struct Weapon {
    /// How far, from a unit's middle or a building's wall.
    pub range: Fix32,
    /// The least and most damage of a hit. A building whose most is 0 does not shoot.
    pub damage: (i32, i32),
    /// The wait between blows.
    pub reload: u8,
    /// How far round its target a hit hurts other enemy units.
    pub blast: Fix32,
}

/// The numbers of one kind of unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
pub struct UnitStats {
    /// Its price.
    pub cost: Cost,
    /// Where it is trained.
    pub trained_at: Structure,
    /// How long that takes.
    pub training: u32,
    /// The damage that it can take.
    pub hp: i32,
    /// Its step in one turn.
    pub speed: Fix32,
    /// How it strikes.
    pub weapon: Weapon,
    /// The kind that takes [`Balance::bonus_percent`] from it.
    pub beats: Option<Kind>,
    /// Its damage to buildings, in percent.
    pub siege_percent: i32,
}

/// The numbers of one kind of building.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
pub struct BuildingStats {
    /// Its price.
    pub cost: Cost,
    /// Its side, in tiles.
    pub size: u8,
    /// The turns that one worker takes to build it. Two take half as long.
    pub work: u32,
    /// The damage that it can take.
    pub hp: i32,
    /// The units that it makes room for.
    pub housing: u32,
    /// How it shoots.
    pub weapon: Weapon,
}

/// The numbers of a match: what the packs set, fitted to its rules.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
pub struct Balance {
    /// The side of a tile. The island grows by this, so finding a way costs the same in any battle.
    pub tile: u16,
    /// The fighters that one purchase gives: 1, but more in a large battle. Workers always come singly.
    pub squad: u32,
    /// The room that a seat has without any building: as much as its first army takes.
    pub camp: u32,
    /// The most room that a seat can have.
    pub max_housing: u32,
    /// The gold that a seat gets each second, so that none is ever stuck.
    pub income: u32,
    /// The most that a worker carries.
    pub load: u8,
    /// What a worker gathers with one stroke.
    pub stroke: u8,
    /// The wait between strokes.
    pub stroke_turns: u8,
    /// How far a unit looks for enemies.
    pub sight: Fix32,
    /// The damage to a kind that the attacker beats, in percent.
    pub bonus_percent: i32,
    /// The numbers of each [`Kind`], in order.
    pub units: [UnitStats; 5],
    /// The numbers of each [`Structure`], in order.
    pub buildings: [BuildingStats; 6],
}

impl Balance {
    pub(crate) fn new(setup: &Setup) -> Self {
        let (fighters, quick) = (setup.rule("units") as u32, setup.rule("quick") == 1);
        let (army, tuning) =
            (if quick { fighters } else { fighters / setup.seats.len() as u32 }, setup.packs().data::<Tuning>());
        let (tile, squad) = (((fighters / 375).isqrt() + 1).max(2), (army / 100).max(1));
        let (mut units, mut buildings) =
            (tuning.units().map(|named| *named.1), tuning.buildings().map(|named| *named.1));
        for stats in &mut buildings {
            // More attackers fit round a larger building.
            stats.hp *= (tile * tile / 4) as i32;
            stats.housing *= squad;
        }
        if quick {
            for stats in &mut units {
                (stats.training, stats.speed) = (stats.training / 5, (stats.speed * 2).min(Fix32::ONE));
            }
            for stats in &mut buildings {
                (stats.work, stats.hp, stats.weapon.damage) = (stats.work.div_ceil(10), (stats.hp / 10).max(1), (0, 0));
            }
        }
        Self {
            tile: tile as u16,
            squad,
            camp: army,
            max_housing: army + tuning.max_housing * squad,
            income: tuning.income,
            load: tuning.load,
            stroke: tuning.stroke,
            stroke_turns: if quick { tuning.stroke_turns / 3 } else { tuning.stroke_turns },
            sight: tuning.sight,
            bonus_percent: tuning.bonus_percent,
            units,
            buildings,
        }
    }

    /// The numbers of one kind of unit.
    #[inline]
    pub fn unit(&self, kind: Kind) -> &UnitStats {
        &self.units[kind as usize]
    }

    /// The numbers of one kind of building.
    #[inline]
    pub fn building(&self, kind: Structure) -> &BuildingStats {
        &self.buildings[kind as usize]
    }

    /// The units that one purchase of a kind gives.
    pub fn batch(&self, kind: Kind) -> u32 {
        if kind == Kind::Worker { 1 } else { self.squad }
    }
}
