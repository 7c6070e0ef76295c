//! What one unit does in a turn: look round, strike or work, and walk.

use phalanx_core::*;

use crate::{
    Activity, Balance, Building, Kind, Resource, Task, Unit,
    battle::{Strike, Victim},
    crowd::Crowd,
    foes::Foes,
    ground::Ground,
    march::{Manner, stride, walk},
    ways::Ways,
};

/// As a waypoint: the unit has yet to look for its way. Both marks lie in the sea.
pub(crate) const UNPLANNED: Vec2 = Vec2::ZERO;
/// As a waypoint: the unit can walk straight to its goal.
const STRAIGHT: Vec2 = Vec2::int(1, 0);

/// A unit looks round for the nearest enemy once in this many turns. Looking is the dearest thing that it does.
const LOOK_EVERY: u32 = 8;
/// It checks its way once in this many turns, as the crowd may have carried it off.
const PLAN_EVERY: u32 = 16;
/// The same while it scrapes along a wall.
const PLAN_AT_WALL_EVERY: u32 = 4;
/// A unit that is held up near the end of its march settles within this many turns.
const PATIENCE: u32 = 32;
/// This near to its goal or its waypoint, a unit has arrived.
const ARRIVED: Fix32 = Fix32::lit("0.4");
/// How near a worker must be to what it works on.
const ARMS_LENGTH: Fix32 = Fix32::lit("0.8");
/// A unit that has begun to fight or work goes on from this much further, so that a nudge does not stop it.
const SLACK: Fix32 = Fix32::lit("0.3");
/// Workers fight only what comes this near.
const WORKERS_SIGHT: Fix32 = Fix32::int(3);

/// The world as the turn found it.
pub(crate) struct Scene<'a> {
    pub(crate) turn: u32,
    pub(crate) balance: &'a Balance,
    pub(crate) ground: Ground<'a>,
    pub(crate) ways: &'a Ways,
    pub(crate) crowd: &'a Crowd,
    pub(crate) foes: &'a Foes,
    pub(crate) buildings: &'a Table<Building>,
    pub(crate) ids: &'a Ids<Unit>,
    pub(crate) owner: &'a [Seat],
    pub(crate) kind: &'a [Kind],
    pub(crate) pos: &'a [Vec2],
    pub(crate) cargo: &'a [Resource],
    pub(crate) task: &'a [Task],
    pub(crate) goal: &'a [Vec2],
    pub(crate) way: &'a [Vec2],
    pub(crate) room: &'a [Fix32],
}

/// What a unit changes of its own.
pub(crate) struct Own<'a> {
    pub(crate) pos: &'a mut Vec2,
    pub(crate) activity: &'a mut Activity,
    pub(crate) reload: &'a mut u8,
    pub(crate) waypoint: &'a mut Vec2,
    pub(crate) target: &'a mut Id<Unit>,
    pub(crate) site: &'a mut Id<Building>,
}

/// What is left to do after all units have acted: their blows, and the rows whose tasks change.
pub(crate) type Deeds = (Vec<Strike>, Vec<(usize, Task)>);

/// Something that a unit has to get near to.
struct Errand {
    /// Its nearest point.
    at: Vec2,
    reach: Fix32,
    activity: Activity,
    victim: Option<Victim>,
}

impl Scene<'_> {
    #[inline]
    pub(crate) fn act(&self, row: usize, id: Id<Unit>, mut own: Own<'_>, deeds: &mut Deeds) {
        let (pos, task, stats) = (*own.pos, self.task[row], self.balance.unit(self.kind[row]));
        // Units look and plan in different turns, which spreads the work.
        let quirk = id.to_bits() as u32;
        let tick = self.turn.wrapping_add(quirk);
        let roams = matches!(task, Task::Guard | Task::AttackMove);
        if roams && tick.is_multiple_of(LOOK_EVERY) {
            self.look(row, &mut own, deeds);
        }
        *own.reload = own.reload.saturating_sub(1);

        let has_errand = *own.target != Id::NONE || *own.site != Id::NONE || task == Task::Gather;
        let (mut activity, mut towards, mut marches) = (Activity::Walking, None, false);
        if has_errand {
            match self.errand(row, &mut own, deeds) {
                Some(errand) if pos.within(errand.at, errand.reach) => {
                    activity = errand.activity;
                    if let Some(victim) = errand.victim.filter(|_| *own.reload == 0) {
                        *own.reload = stats.weapon.reload;
                        deeds.0.push(Strike { row, victim, at: errand.at });
                    }
                }
                // It chose this foe because the way there is clear.
                Some(errand) if roams => towards = Some(errand.at),
                Some(errand) => towards = self.steer(row, &mut own, tick, errand.at, deeds),
                None => activity = *own.activity,
            }
        } else if matches!(task, Task::Move | Task::AttackMove) {
            (towards, marches) = (self.steer(row, &mut own, tick, self.goal[row], deeds), true);
        } else {
            activity = Activity::Idle;
        }

        let busy = activity == Activity::Fighting || matches!(task, Task::Gather | Task::Deliver | Task::Build);
        let wish = towards.map_or((0, 0), |to| stride(pos, to, stats.speed));
        let step = walk(self.ground, self.crowd, pos, wish, if busy { Manner::Busy } else { Manner::Yielding }, quirk);
        (*own.pos, *own.activity) = (step.to, activity);
        if step.met_wall && tick % PLAN_AT_WALL_EVERY == 1 {
            *own.waypoint = UNPLANNED;
        }
        if marches {
            let held_up = tick.is_multiple_of(PATIENCE) && step.met_unit && self.near_end(row);
            if held_up || step.to.within(self.goal[row], ARRIVED) {
                deeds.1.push((row, Task::Guard));
            }
        }
    }

    /// Whether a unit is among its group at the end of the march, even if walls take up half of their room.
    fn near_end(&self, row: usize) -> bool {
        self.pos[row].within(self.way[row], self.room[row] * 3 / 2 + Fix32::ONE)
    }

    /// The point to walk straight to, on the way to `goal`. A unit that can get no nearer gives up.
    #[inline]
    fn steer(&self, row: usize, own: &mut Own<'_>, tick: u32, goal: Vec2, deeds: &mut Deeds) -> Option<Vec2> {
        if tick % PLAN_EVERY == 2 || *own.waypoint == UNPLANNED || own.pos.within(*own.waypoint, ARRIVED) {
            *own.waypoint = self.plan(row, goal, *own.target, *own.site).unwrap_or(UNPLANNED);
            if *own.waypoint == UNPLANNED {
                deeds.1.push((row, Task::Guard));
                return None;
            }
        }
        Some(if *own.waypoint == STRAIGHT { goal } else { *own.waypoint })
    }

    /// A unit's next waypoint.
    #[inline(never)]
    fn plan(&self, row: usize, goal: Vec2, target: Id<Unit>, site: Id<Building>) -> Option<Vec2> {
        if self.ground.is_clear(self.pos[row], goal) {
            return Some(STRAIGHT);
        }
        let (to, size) = match self.buildings.row(site) {
            Some(site) => (self.buildings.pos[site], self.balance.building(self.buildings.kind[site]).size),
            None => (if target == Id::NONE { self.way[row] } else { goal }, 1),
        };
        self.ways.corner(self.ground, self.pos[row], to, size)
    }

    /// What a unit has to get near to. None, for this turn, if that has gone.
    #[inline]
    fn errand(&self, row: usize, own: &mut Own<'_>, deeds: &mut Deeds) -> Option<Errand> {
        let (pos, task, range) = (*own.pos, self.task[row], self.balance.unit(self.kind[row]).weapon.range);
        let fight = |at, victim| Errand { at, reach: range, activity: Activity::Fighting, victim };
        let work = |at, activity| Errand { at, reach: ARMS_LENGTH, activity, victim: None };
        let mut errand = if let Some(foe) = self.ids.row(*own.target) {
            fight(self.pos[foe], Some(Victim::Unit(foe)))
        } else if let Some(site) = self.buildings.row(*own.site) {
            let at = self.wall(site, pos);
            match task {
                Task::Build => work(at, Activity::Building),
                Task::Deliver => work(at, Activity::Unloading),
                _ => fight(at, Some(Victim::Building(site))),
            }
        } else if task == Task::Gather {
            let activity = if self.cargo[row] == Resource::Wood { Activity::Chopping } else { Activity::Mining };
            work(self.ground.wall(self.goal[row], 1, pos), activity)
        } else {
            match task {
                Task::Guard | Task::AttackMove => self.look(row, own, deeds),
                // `work` finds these something else.
                Task::Build | Task::Deliver => *own.activity = Activity::Idle,
                _ => deeds.1.push((row, Task::Guard)),
            }
            return None;
        };
        if *own.activity == errand.activity {
            errand.reach += SLACK;
        }
        Some(errand)
    }

    fn wall(&self, building: usize, from: Vec2) -> Vec2 {
        self.ground.wall(self.buildings.pos[building], self.balance.building(self.buildings.kind[building]).size, from)
    }

    /// Picks the nearest enemy that the unit can hit from where it is, or walk straight to.
    #[inline(never)]
    fn look(&self, row: usize, own: &mut Own<'_>, deeds: &mut Deeds) {
        let (pos, owner, kind) = (*own.pos, self.owner[row], self.kind[row]);
        let (stats, mut choice) = (self.balance.unit(kind), (Id::NONE, Id::NONE));
        if self.foes.may_be_near(owner, pos) {
            let range = stats.weapon.range;
            if self.ids.row(*own.target).is_some_and(|foe| pos.within(self.pos[foe], range)) {
                return;
            }
            let sight = if kind == Kind::Worker { WORKERS_SIGHT.min(self.balance.sight) } else { self.balance.sight };
            let (sight, open) = (sight.max(range), |at| pos.within(at, range) || self.ground.is_clear(pos, at));
            let unit = self.foes.nearest(owner, pos, sight).filter(|&(_, at)| open(at));
            if let Some((foe, _)) = unit {
                choice = (self.ids[foe], Id::NONE);
            }
            if unit.is_none() || stats.siege_percent > 100 {
                let hostile = (0..self.buildings.len()).filter(|&site| self.buildings.owner[site] != owner);
                let walls = hostile.map(|site| (site, self.wall(site, pos)));
                let near = walls.filter(|&(_, at)| pos.within(at, sight) && open(at));
                if let Some((site, _)) = near.min_by_key(|&(_, at)| pos.distance_squared(at)) {
                    choice = (Id::NONE, self.buildings.ids()[site]);
                }
            }
        }
        if choice != (*own.target, *own.site) {
            (*own.target, *own.site, *own.waypoint) = (choice.0, choice.1, UNPLANNED);
            if self.task[row] == Task::Guard {
                deeds.1.push((row, Task::AttackMove));
            }
        }
    }
}
