//! Every number that sets how the game plays. Lengths are in paces, the room that one unit takes, and times in turns.

use phalanx_core::{Fix32, Portable};

use crate::tuning::Tuning;

/// The three kinds of unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
pub enum Kind {
    /// Cheap and sturdy.
    Soldier,
    /// Frail, and strikes from afar.
    Archer,
    /// Fast and dear.
    Rider,
}

impl Kind {
    /// Every kind, in order.
    pub const ALL: [Self; 3] = [Self::Soldier, Self::Archer, Self::Rider];
}

/// The numbers of one kind of unit.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
pub struct Stats {
    /// The gold for one squad.
    pub cost: u32,
    /// How long a squad trains.
    pub training: u16,
    /// The damage that it can take.
    pub hp: i32,
    /// Its step in one turn.
    pub speed: Fix32,
    /// How far it strikes.
    pub range: Fix32,
    /// The least and most damage of a hit.
    pub damage: (i32, i32),
    /// The wait between blows.
    pub reload: u8,
    /// The kind that takes extra damage from it.
    pub beats: Kind,
}

/// The numbers of a match.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
pub struct Balance {
    /// The side of a tile. The island grows by this, so finding a way costs the same in any battle.
    pub tile: u16,
    /// The units in a squad.
    pub squad: u32,
    /// The most units that a seat may have, those in training included.
    pub army_limit: u32,
    /// The most squads that a seat may have waiting.
    pub queue_limit: u32,
    /// Each seat's gold at the start.
    pub gold: u32,
    /// The gold that a base earns in a turn.
    pub income: u32,
    /// How far a unit looks for enemies.
    pub sight: Fix32,
    /// Of a hundred blows, how many hit.
    pub hit_percent: u32,
    /// The damage to a kind that the attacker beats, in percent.
    pub bonus_percent: i32,
    /// The damage that a base can take.
    pub base_hp: i32,
    /// How far a base shoots, from its middle.
    pub base_range: Fix32,
    /// How far from where it lands a base's shot hurts.
    pub base_blast: Fix32,
    /// The least and most damage of a base's shot.
    pub base_damage: (i32, i32),
    /// The wait between a base's shots.
    pub base_reload: u8,
    /// The numbers of each [`Kind`], in order.
    pub kinds: [Stats; 3],
}

impl Balance {
    /// The numbers for a match that starts with `units` among `seats`. Prices stay the same and squads grow.
    pub(crate) fn new(units: u32, seats: u32, tuning: &Tuning) -> Self {
        let tile = ((units / 375).isqrt() + 1).max(2) as i32;
        let army_limit = (units / seats * 6 / 5).max(100);
        Self {
            tile: tile as u16,
            squad: army_limit / 33,
            army_limit,
            queue_limit: tuning.queue_limit,
            gold: tuning.gold,
            income: tuning.income,
            sight: tuning.sight,
            hit_percent: tuning.hit_percent,
            bonus_percent: tuning.bonus_percent,
            base_hp: tuning.base_hp * tile,
            base_range: Fix32::int(8 + 3 * tile),
            base_blast: Fix32::ratio(2 + tile, 2),
            base_damage: tuning.base_damage,
            base_reload: tuning.base_reload,
            kinds: [&tuning.soldier, &tuning.archer, &tuning.rider].map(Stats::clone),
        }
    }

    /// The numbers of one kind.
    #[inline]
    pub fn of(&self, kind: Kind) -> &Stats {
        &self.kinds[kind as usize]
    }
}
