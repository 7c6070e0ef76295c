//! What a seat can ask for.

use phalanx_core::*;

use crate::{Building, Kind, Structure, Unit};

/// Whom an order is for.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
pub enum Group {
    /// These units. Those that have died since are left out.
    Units(Vec<Id<Unit>>),
    /// The seat's fighters in the box between two opposite corners. It takes a few bytes, however many they are.
    Area(Vec2, Vec2),
    /// All of the seat's fighters.
    Army,
}

/// A building and where it is to stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
pub struct Plan {
    /// What to build.
    pub kind: Structure,
    /// Its tile with the least x and y.
    pub corner: Cell,
}

/// What a seat can do. Points are in paces, and one on blocked ground stands for the nearest open tile.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
pub enum Order {
    /// Walk to a point, ignoring enemies.
    Move {
        /// Who goes.
        who: Group,
        /// Where to.
        to: Vec2,
    },
    /// Walk to a point, fighting whatever is on the way.
    AttackMove {
        /// Who goes.
        who: Group,
        /// Where to.
        to: Vec2,
    },
    /// Chase and kill one enemy unit.
    Attack {
        /// Who attacks.
        who: Group,
        /// Whom.
        target: Id<Unit>,
    },
    /// Destroy one enemy building.
    Raze {
        /// Who attacks.
        who: Group,
        /// What.
        building: Id<Building>,
    },
    /// Drop the task, and stand guard.
    Stop {
        /// Who stops.
        who: Group,
    },
    /// Cut wood or mine gold, and go on with the tiles nearby when that one is used up.
    Gather {
        /// Who gathers. Fighters are left out.
        who: Group,
        /// A point on a tree or on gold.
        at: Vec2,
    },
    /// Pay for a building, lay out its site at once, and send workers to build it.
    Build {
        /// Who builds. Fighters are left out.
        who: Group,
        /// What and where.
        plan: Plan,
    },
    /// Help to build one's own site, or repair one's own building, which is free but slow.
    Repair {
        /// Who works. Fighters are left out.
        who: Group,
        /// On what.
        building: Id<Building>,
    },
    /// Pay for a unit, and add it to a building's queue.
    Train {
        /// Where.
        building: Id<Building>,
        /// What.
        kind: Kind,
    },
    /// Take a unit out of a queue, and get its price back.
    Cancel {
        /// Whose queue.
        building: Id<Building>,
        /// Its place there, from 0.
        index: u8,
    },
    /// Set where a building's new units go. A point on the building itself clears that.
    Rally {
        /// Whose units.
        building: Id<Building>,
        /// Where to.
        to: Vec2,
    },
    /// Pull down one's own building. Its queue is paid back, and so is the share of a site that is not yet built.
    Demolish {
        /// Which.
        building: Id<Building>,
    },
    /// Give up the match.
    Surrender,
}
