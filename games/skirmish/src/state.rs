//! The rows and cells of the world. Lengths are in paces, the room that one unit takes, and times in turns.

use phalanx_core::*;

/// The most units that wait in one building's queue, the one in training included.
pub const QUEUE: usize = 5;

/// A square of ground, [`Balance::tile`](crate::Balance::tile) paces wide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
pub enum Tile {
    /// Open ground.
    Grass,
    /// Open ground that leads from each home to the middle.
    Road,
    /// Open ground where a tree stood.
    Stump,
    /// Open ground where a building or a vein of gold was.
    Rubble,
    /// Blocked.
    Rock,
    /// Blocked: the sea round the island.
    Water,
    /// Blocked until its wood is cut.
    Tree,
    /// Blocked until its gold is mined.
    Gold,
    /// Blocked by a building or its site.
    Building,
}

impl Tile {
    /// Whether units can walk here.
    #[inline]
    pub fn is_open(self) -> bool {
        matches!(self, Self::Grass | Self::Road | Self::Stump | Self::Rubble)
    }
}

/// The kinds of unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
pub enum Kind {
    /// Gathers, builds and repairs.
    Worker,
    /// Cheap and sturdy, with a spear. Beats riders.
    Soldier,
    /// Frail, and strikes from afar. Beats soldiers.
    Archer,
    /// Fast and dear. Beats archers, and runs down catapults.
    Rider,
    /// Slow. Outranges towers, wrecks buildings, and hurts every enemy where its stone lands.
    Catapult,
}

impl Kind {
    /// Every kind, in order.
    pub const ALL: [Self; 5] = [Self::Worker, Self::Soldier, Self::Archer, Self::Rider, Self::Catapult];
}

/// The kinds of building.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
pub enum Structure {
    /// Trains workers, takes what they gather, and shoots. A seat with no finished hall is out.
    Hall,
    /// Makes room for more units.
    House,
    /// Trains soldiers and archers.
    Barracks,
    /// Trains riders.
    Stable,
    /// Builds catapults.
    Workshop,
    /// Shoots.
    Tower,
}

impl Structure {
    /// Every kind, in order.
    pub const ALL: [Self; 6] = [Self::Hall, Self::House, Self::Barracks, Self::Stable, Self::Workshop, Self::Tower];
}

/// What a unit was told to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
pub enum Task {
    /// Nothing: it stays until it sees an enemy, and comes back after the fight. A worker with this task is idle.
    Guard,
    /// Walk to `goal`, ignoring enemies.
    Move,
    /// Walk to `goal`, fighting whatever is on the way.
    AttackMove,
    /// Kill `target`.
    Attack,
    /// Destroy `site`.
    Raze,
    /// Cut or mine the tile at `goal`.
    Gather,
    /// Bring its load to the hall `site`, and then gather again.
    Deliver,
    /// Build or repair `site`.
    Build,
}

/// What a unit is seen doing in this turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
pub enum Activity {
    /// Standing.
    Idle,
    /// On its way.
    Walking,
    /// Striking or shooting at `aim`.
    Fighting,
    /// Cutting the tree at `aim`.
    Chopping,
    /// Mining the gold at `aim`.
    Mining,
    /// Hammering at `aim`.
    Building,
    /// Handing in its load, which takes one turn.
    Unloading,
}

/// What workers gather.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Portable)]
pub enum Resource {
    /// From [`Tile::Gold`].
    Gold,
    /// From [`Tile::Tree`].
    Wood,
}

/// A worker or a fighter. The columns down to `cargo` are those to draw.
#[derive(Row)]
pub struct Unit {
    /// The seat that commands it.
    pub owner: Seat,
    /// What it is.
    pub kind: Kind,
    /// Where it is.
    pub pos: Vec2,
    /// The damage that it can still take.
    pub hp: i32,
    /// What it is seen doing.
    pub activity: Activity,
    /// Where its last blow, shot or stroke of work went.
    pub aim: Vec2,
    /// Turns until its next blow or stroke. It jumps up in the turn of one.
    pub reload: u8,
    /// How much a worker carries.
    pub load: u8,
    /// What that load is, and what the worker gathers.
    pub cargo: Resource,
    /// What it was told to do.
    pub task: Task,
    /// Its own place at the end of its march, or the middle of what it works on.
    pub goal: Vec2,
    /// Where its group is marching to, so that all of them share one search for the way.
    pub way: Vec2,
    /// How far from there its group may spread. Within this, a unit that is stuck in the crowd settles where it is.
    pub room: Fix32,
    /// The corner that it is making for, or a mark that it needs none or has yet to look for one.
    pub waypoint: Vec2,
    /// The enemy unit that it is after, or [`Id::NONE`].
    pub target: Id<Unit>,
    /// The building that it attacks, builds or delivers to, or [`Id::NONE`].
    pub site: Id<Building>,
}

/// A building, or the site of one. It covers a square of [`BuildingStats::size`](crate::BuildingStats::size) tiles.
#[derive(Row)]
pub struct Building {
    /// The seat that it belongs to.
    pub owner: Seat,
    /// What it is.
    pub kind: Structure,
    /// Its middle.
    pub pos: Vec2,
    /// The damage that it can still take. A site gains it as it is built.
    pub hp: i32,
    /// What is left of [`BuildingStats::work`](crate::BuildingStats::work); 0 once it is finished.
    pub work_left: u32,
    /// What it has been paid to train, the one in training first, with no gaps.
    pub queue: [Option<Kind>; QUEUE],
    /// The turns that the first in the queue has trained.
    pub progress: u32,
    /// Where new units go; `pos` if none is set. New workers gather there if it is a tree or gold.
    pub rally: Vec2,
    /// Turns until it can shoot again.
    pub reload: u8,
}

/// A seat's purse and record. The columns from `turns` on are for the result screen.
#[derive(Default, Row)]
pub struct Player {
    /// The gold that it can spend.
    pub gold: u32,
    /// The wood that it can spend.
    pub wood: u32,
    /// Its units, those in queues included.
    pub population: u32,
    /// The most that `population` may grow to with the buildings that it has.
    pub housing: u32,
    /// Turns until it may be told again that it is under attack.
    pub alarm: u32,
    /// A number drawn at the start, from which the computer player takes its habits in this seat.
    pub temper: u32,
    /// 0 while it is in play. Then its place: 1 for the winner, and the number of seats for the first one out.
    pub place: u32,
    /// The turns that it has been in play.
    pub turns: u32,
    /// The gold that its workers brought in.
    pub gold_gathered: u32,
    /// The wood that its workers brought in.
    pub wood_gathered: u32,
    /// The units that it trained.
    pub units_trained: u32,
    /// The enemy units that it killed.
    pub units_killed: u32,
    /// Its units that were killed.
    pub units_lost: u32,
    /// The buildings that it finished.
    pub buildings_built: u32,
    /// The enemy buildings that it destroyed.
    pub buildings_razed: u32,
    /// Its buildings that enemies destroyed.
    pub buildings_lost: u32,
}
